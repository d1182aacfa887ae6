"""What only an emulated SVM or VMX host can show."""
import pytest

from common import EXITLESS, KERNEL_EXITS, NO_VM_EXITS, PEER_EXITS, USER_EXITS, assert_exact, assert_no_figure
from labs import barriers

PARTS = {"cancelled", "outl-unrolled"}

# Neither emulator has TSX_CTRL, and these labs have one CPU.
LACKING = {"wr-tsx-ctrl-msr"} | PEER_EXITS


def check_every_exit(step, module):
    assert step.status == 0, step.errors
    assert (step.record["host"]["backend"], step.record["host"]["kvm_module"]) == ("emulated", module)
    assert step.record["functional_only"] and step.record["guest"]["clock"] == "rdtscp"
    assert {row["exit"] for row in step.rows} == USER_EXITS | KERNEL_EXITS | NO_VM_EXITS | {"wbinvd"}
    for row in step.rows:
        if row["exit"] in LACKING:
            assert_no_figure(row, "unavailable")
            assert ("second CPU" if row["exit"] in PEER_EXITS else "no TSX_CTRL") in row["reason"]
            continue
        if row["exit"] not in USER_EXITS | NO_VM_EXITS and row["site"] == "vmm" and row["mitigation"] != "none":
            assert_no_figure(row, "not-applicable")
            continue
        if row["exit"] in NO_VM_EXITS | PARTS and row["site"] == "guest":
            assert_no_figure(row, "unavailable")
            continue
        assert_exact(row)
        if row["exit"] == "cancelled":
            assert (row["counts"]["kvm_exits"], row["counts"]["signal_exits"]) == (0, row["counts"]["iterations"])
        elif row["exit"] in EXITLESS and row["mitigation"] == "none":
            assert ("fewer exits" in row.get("note", "")) == (row["counts"]["kvm_exits"] < row["counts"]["iterations"])
        elif row["exit"] not in EXITLESS | NO_VM_EXITS | {"no-exit"}:
            assert row["counts"]["kvm_exits"] >= row["counts"]["iterations"]


def check_traced_writes(lab):
    row = lab["msr"].row(mitigation="ibpb")
    assert_exact(row)
    assert row["route"] == "msr" and "taints the kernel" in lab["msr"].errors
    assert int(lab["msr-trace"].out) == (row["counts"]["mitigation_runs"] + row["effect_check"]["runs"] +
                                         row["recovery"]["runs"])


@pytest.mark.parametrize("step", ["exits", "guest"])
def test_svm_runs_every_exit_with_exact_counts(amd, step):
    check_every_exit(amd[step], "svm")


def test_a_tracepoint_counts_userspace_exits_only(amd):
    counted = {name: amd["counters"].row(exit=name, mitigation="none")["counters"] for name in ("outl", "cpuid")}
    assert [counters["kvm:kvm_userspace_exit"]["per_exit"]["value"] for counters in counted.values()] == [1, 0]
    assert "cycles is left out" in amd["counters"].errors


def test_svm_tracepoint_sees_the_claimed_writes(amd):
    check_traced_writes(amd)


def test_unprivileged_routes_run_marked_and_do_not_taint(amd):
    for step, route in ("exits", "kvm"), ("prctl", "prctl"), ("lockdown-kvm", "kvm"):
        row = amd[step].row(exit="outl", mitigation="ibpb")
        assert_exact(row)
        assert (row["route"], row["unverified"], row["effect_check"]["effect"]) == (route, True, "inconclusive")
    assert amd["auto"].row(mitigation="auto")["stands_for"] == "ibpb"
    assert int(amd["untainted"].out) & 4 == 0


def test_lockdown_and_allow_writes_are_told_apart(amd):
    for step, named, other in ("lockdown", "lockdown", "allow_writes"), ("writes-off", "allow_writes=off", "lockdown"):
        row = amd[step].row(mitigation="ibpb")
        assert_no_figure(row, "unavailable")
        assert amd[step].status == 77 and named in row["reason"] and other not in row["reason"]


def test_isolation_does_not_pass_where_the_msr_keeps_nothing(amd):
    assert amd["isolation"].status == 77
    assert {row["result"] for row in amd["isolation"].rows} == {"not-checked"}


def test_verify_is_inconclusive_in_an_emulator(amd):
    assert amd["verify"].status == 0
    assert [row["effect"] for row in amd["verify"].rows] == ["inconclusive"] * 4
    assert amd["verify"].row(mitigation="bhb-long")["taken_branches"] == 194


def test_vhost_and_four_vcpus_move_checked_data(amd):
    for step, workload in ("vhost", "net-vhost/1vcpu/evfd"), ("smp", "disk-write/4vcpu/no-evfd"):
        assert amd[step].status == 0, amd[step].errors
        assert all(row["workload"] == workload and row["rate"]["value"] > 0 for row in amd[step].rows)
    assert amd["vhost"].row(mitigation="bhb-long")["exits_per_op"]["value"] < 0.1
    assert amd["smp"].row(mitigation="ibpb", route="msr")["counts"]["mitigation_runs"] > 0
    assert amd["interfaces"].out.split() == ["lo"]


def test_a_kernel_without_the_barrier_is_not_said_to_have_it(amd):
    assert not any("on_top_of" in row for row in amd["exits"].rows)


def test_wrap_counts_every_exit_of_a_vmm(amd):
    step = amd["wrap"]
    totals = {reason: sum(row["counts"]["user_exits"] for row in step.rows if row["exit"] == reason)
              for reason in ("io", "mmio", "hlt")}
    assert totals == {"io": 3000, "mmio": 1000, "hlt": 1000}
    row = amd["wrap-ibpb"].row(exit="io", mitigation="ibpb")
    assert row["route"] == "kvm" and row["counts"]["mitigation_runs"] == row["counts"]["user_exits"] > 0


def test_a_mitigated_baseline_is_announced(mitigated):
    record = mitigated["mitigated"].record
    assert record["host"]["vulnerabilities"]["vmscape"] == "Mitigation: IBPB before exit to userspace"
    assert mitigated["mitigated"].row(exit="outl", mitigation="bhb-long")["quoted"]["basis"] == "at-least"
    parts = [mitigated["mitigated"].row(exit=name, mitigation="none") for name in ("cancelled", "outl-unrolled")]
    assert record["plain_without_barrier"]["value"] == pytest.approx(sum(row["quoted"]["value"] for row in parts),
                                                                     rel=1e-4)


def test_the_kernel_issues_a_barrier_for_each_real_exit_and_for_no_cancelled_one(mitigated):
    on_outl, on_cancelled, on_brief = barriers("mitigated")[:3]
    outl, cancelled, brief = (mitigated[name].rows[0]["counts"]["user_exits"]
                              for name in ("outl", "cancelled", "brief"))
    # Booting a guest and the check of the barrier make real exits too, and as many in every run.
    assert cancelled > brief + 1000 and on_cancelled == on_brief
    trial_and_stops = 4 * 32 + 3
    assert outl > 1000 and on_outl - on_brief == trial_and_stops + outl


def test_the_kernel_issues_no_barrier_for_an_exit_that_stays_in_it(mitigated):
    """Each block of 32 iterations is timed twice, and returns to the VMM after each.

    The long run has two launches more, and each launch ends with an exit that stops its VM."""
    long, brief = (mitigated[name].rows[0]["counts"]["iterations"] for name in ("unrolled", "brief-unrolled"))
    on_long, on_brief = barriers("mitigated")[5:7]
    assert long > brief and on_long - on_brief == 2 * (long - brief) // 32 + 2


@pytest.mark.parametrize("place, name", [(3, "halting"), (4, "exiting")])
def test_the_barriers_lie_in_the_range_that_an_estimate_uses(mitigated, place, name):
    (row,) = mitigated[name].rows
    counted, least, most = barriers("mitigated")[place], row["user_exits"], row["reloads_per_second"] * row["seconds"]
    print(f"{name}: {counted} barriers, in a range from {least} to {most:.0f}")
    # The return that stops the VM reaches userspace only after the count has ended.
    assert least - 1 <= counted <= most + 1 and counted > 50
    assert (counted > 10 * least) == (name == "halting")


def test_spectre_v2_off_removes_the_barrier_and_not_its_report(patched):
    step = patched["outl"]
    assert step.record["host"]["vulnerabilities"]["vmscape"] == "Mitigation: IBPB before exit to userspace"
    assert step.rows[0]["counts"]["user_exits"] > 1000 and barriers("patched")[0] < 10


def test_the_headline_leads_with_the_clean_rows(mitigated):
    step = mitigated["headline"]
    for name in "ibpb", "bhb-long":
        real, clean = step.row(exit="outl", mitigation=name), step.row(exit="cancelled", mitigation=name)
        assert real["on_top_of"] == "IBPB before exit to userspace" and "on_top_of" not in clean
        route = clean.get("route_cost", {"value": 0})
        assert real["without_kernel_barrier"]["at_least"]["value"] == pytest.approx(
            clean["cost"]["value"] - route["value"], abs=0.1, rel=1e-5)
    assert "estimate" not in real["without_kernel_barrier"]
    text = mitigated["headline-text"].out
    assert "without the kernel's own barrier" in text.splitlines()[0] and "cancelled" not in text


def test_named_exits_get_their_own_rows_and_the_clean_cost(mitigated):
    step = mitigated["named"]
    assert {row["exit"] for row in step.rows} == {"outl", "cpuid"}
    assert "at_least" in step.row(exit="outl", mitigation="bhb-long")["without_kernel_barrier"]
    assert "on_top_of" not in step.row(exit="cpuid", mitigation="none")


def test_the_self_test_passes_every_exit_and_route(mitigated):
    step = mitigated["self-test"]
    passed = {(check["group"], check["name"]) for check in step.record["self_test"] if check["outcome"] == "pass"}
    assert step.status == 0 and {("exit", name) for name in USER_EXITS | KERNEL_EXITS - LACKING} <= passed
    assert {("after outl", "ibpb by kvm"), ("after outl", "ibpb by prctl"), ("in the guest", "ibpb")} <= passed
    assert not any("cycles" in check for check in step.record["self_test"])


def test_a_route_is_never_cold_where_nothing_predicts(intel):
    assert abs(intel["kvm"].row(mitigation="ibpb")["route_cost"]["value"]) <= 2


def test_the_guest_has_the_hosts_spec_ctrl_by_default(intel):
    assert intel["kvm"].record["guest"]["spec_ctrl"] == intel["kvm"].record["host"]["spec_ctrl"] == "0x1"


def test_missing_devices_name_their_remedy(mitigated):
    assert "modprobe msr" in mitigated["no-device"].row(mitigation="ibpb")["reason"]
    mitigated["no-kvm-outl"].refused(77, "/dev/kvm", "kvm_amd")


def test_without_kvm_ibpb_runs_by_prctl_after_a_system_call(mitigated):
    step = mitigated["no-kvm"]
    row = step.row(exit="syscall", mitigation="ibpb")
    assert_exact(row)
    assert step.status == 77 and "kvm_amd" in step.errors
    assert row["route"] == "prctl" and "effect_check" in row and "on_top_of" not in row


def test_vmx_runs_every_exit_with_exact_counts(intel):
    check_every_exit(intel["exits"], "vmx")


def test_vmx_runs_the_exits_with_two_vcpus(retpoline):
    assert {row["exit"] for row in retpoline["peers"].rows} == PEER_EXITS
    for row in retpoline["peers"].rows:
        assert_exact(row)


def test_vmx_tracepoint_sees_the_claimed_writes(intel):
    check_traced_writes(intel)
    assert_exact(intel["kvm"].row(mitigation="ibpb", route="kvm"))


def bhb_instructions(outer, inner):
    """Entry 5, a level 6 with its return, a pass 3, the tail 2; its last RET is in the control too."""
    return 5 + outer * (6 + 3 * inner) + 2 - outer + 1


def test_costs_equal_instruction_counts_where_the_tsc_counts_instructions(intel):
    expected = [(intel["exits"].row(exit=name, mitigation="bhb-long"), bhb_instructions(12, 7)) for name in USER_EXITS]
    expected += [(intel["kvm"].row(mitigation="bhb-short"), bhb_instructions(5, 5)),
                 (intel["kvm"].row(mitigation="delay:18"), 18),
                 (intel["pbrsb"].row(exit="outl-to-kernel", mitigation="rsb-one"), 3),
                 (intel["pbrsb"].row(exit="outl-to-kernel", mitigation="rsb-fill"), 1 + 16 * 5 + 1)]
    for row, instructions in expected:
        assert row["cost"]["value"] == pytest.approx(instructions, abs=1.5)
        assert row["direct"]["value"] == pytest.approx(instructions, abs=1.5)


def test_guest_site_runs_privileged_sequences_without_exiting(intel):
    step = intel["pbrsb"]
    assert step.status == 0 and len(step.rows) == 10 and "itself exits" not in step.errors
    for row in step.rows:
        assert_exact(row)
    assert step.record["guest"]["spec_ctrl"] == step.record["host"]["spec_ctrl"] == "0x1"
    assert step.record["host"]["spec_ctrl_source"] == "read"


def test_spec_ctrl_switch_sees_kvms_extra_writes(intel):
    row = intel["switch"].row(mitigation="spec-ctrl-switch")
    assert_exact(row)
    assert (row["guest"]["spec_ctrl"], row["control_guest"]["spec_ctrl"]) == ("0x0", "0x1")
    assert 4 < row["cost"]["value"] < 60
    intel["bad-value"].refused(77, "0x80000000", "#GP")


def test_fb_clear_dis_runs_two_guests(intel):
    row = intel["switch"].row(mitigation="fb-clear-dis")
    assert_exact(row)
    hidden, shown = (int(row[side]["arch_capabilities"], 16) for side in ("guest", "control_guest"))
    assert shown - hidden == 1 << 17
    assert row["unverified"] and "no FB_CLEAR_CTRL" in row["note"]


def test_isolation_passes_with_eibrs(intel):
    assert {row["result"] for row in intel["isolation"].rows} == {"pass"}


def test_isolation_passes_with_both_halves(retpoline):
    step = retpoline["isolation"]
    assert (step.status, step.record["outcome"]) == (0, "pass") and "Migration" not in step.errors
    assert {(row["cpu"], row["bit"], row["direction"]) for row in step.rows} == {
        (cpu, bit, direction) for cpu in (0, 1) for bit in ("IBRS", "STIBP", "SSBD")
        for direction in ("guest-to-host", "host-to-guest")}


def test_isolation_allows_for_the_tasks_own_ssbd_and_stibp(retpoline):
    step = retpoline["restricted"]
    assert (step.status, step.record["outcome"]) == (0, "pass")
    assert step.row(bit="IBRS", direction="guest-to-host")["expected"] == "0x6"


def check_inferred_spec_ctrl(lab, value):
    host = lab["inferred"].record["host"]
    assert (host["spec_ctrl"], host["spec_ctrl_source"]) == (value, "inferred")


def test_inferred_spec_ctrl_is_what_the_register_holds_with_eibrs(intel):
    check_inferred_spec_ctrl(intel, "0x1")


def test_inferred_spec_ctrl_is_what_the_register_holds_with_retpolines(retpoline):
    check_inferred_spec_ctrl(retpoline, "0x6")


def test_isolation_finds_a_guest_that_loses_its_value(retpoline):
    step = retpoline["guest-leak"]
    assert step.status == 1 and "CPU 1, STIBP, host-to-guest" in step.errors
    assert [(row["bit"], row["direction"]) for row in step.rows if row["result"] == "leak"] == [
        ("STIBP", "host-to-guest")]


def test_isolation_finds_a_guest_value_left_in_the_host(retpoline):
    step = retpoline["host-leak"]
    assert step.status == 1 and "CPU 0, SSBD, guest-to-host" in step.errors
    assert "0    ok    ok     LEAK" in step.out


def test_isolation_without_the_msr_device_is_only_half_a_check(retpoline):
    step = retpoline["half"]
    assert (step.status, step.record["outcome"]) == (0, "partial")
    assert {(row["direction"], row["result"]) for row in step.rows} == {
        ("guest-to-host", "not-checked"), ("host-to-guest", "pass")}
