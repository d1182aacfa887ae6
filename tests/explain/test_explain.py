"""`explain`, and the rules by which a cost meets its rate."""
import json
import re

import pytest

from common import FIXTURES, assert_fits_mail, checked
from hosts import MITIGATED
from simulated import simulate
from test_estimate import BARRIER, costs, figure, watch

EXIT, ENTRY, CALL, SWITCH, USER = "vm-exit", "vm-entry", "syscall", "context-switch", "userspace-exit"
OTHER_ENTRIES = {"page-fault", "interrupt"}
# From arch/x86/kernel/cpu/bugs.c: for each text, the events of each step that it makes the kernel run.
TEXTS = [
    ("vmscape", "IBPB before exit to userspace", [{USER}]), ("vmscape", "Clear BHB before exit to userspace", [{USER}]),
    ("vmscape", "IBPB on VMEXIT", [{EXIT}]), ("spec_rstack_overflow", "IBPB on VMEXIT only", [{EXIT}]),
    ("spec_rstack_overflow", "IBPB", [{EXIT, CALL}]), ("retbleed", "IBPB", [{EXIT, CALL}]),
    ("spec_rstack_overflow", "IBPB on context switch", [{SWITCH}]),
    ("spec_rstack_overflow", "Safe RET", [{EXIT, CALL}]),
    ("spec_rstack_overflow", "Vulnerable: Safe RET, no microcode", [{EXIT, CALL}]),
    ("spec_rstack_overflow", "Reduced Speculation", [set()]), ("retbleed", "untrained return thunk", [{EXIT, CALL}]),
    ("retbleed", "Stuffing", [set()]), ("indirect_target_selection", "Retpolines, Stuffing RSB", [set()]),
    ("indirect_target_selection", "Aligned branch/return thunks", [set()]),
    ("spectre_v2", "IBRS", [{EXIT, SWITCH}, {EXIT, CALL}]), ("retbleed", "IBRS", [{EXIT, CALL}]),
    ("spectre_v2", "Retpolines; RSB filling", [set(), {EXIT, SWITCH}]),
    ("spectre_v2", "Vulnerable: LFENCE", [set(), {EXIT, SWITCH}]),
    ("spectre_v2", "Enhanced / Automatic IBRS; STIBP: always-on; BHI: BHI_DIS_S", [set(), {ENTRY, EXIT}, set(), set()]),
    ("spectre_v2", "PBRSB-eIBRS: SW sequence", [{EXIT}]), ("spectre_v2", "BHI: SW loop, KVM: SW loop", [{EXIT, CALL}]),
    ("spectre_v2", "BHI: Vulnerable, KVM: SW loop", [{EXIT}]),
    ("spectre_v2", "Vulnerable: eIBRS with unprivileged eBPF", [set(), {ENTRY, EXIT}, set()]),
    ("spectre_v2", "IBPB: conditional", [{SWITCH}]), ("spectre_v2", "IBPB: always-on", [{SWITCH}]),
    ("mds", "Clear CPU buffers; SMT vulnerable", [{ENTRY, CALL}]),
    ("tsx_async_abort", "Vulnerable: Clear CPU buffers attempted, no microcode", [{ENTRY, CALL}]),
    ("mmio_stale_data", "Clear CPU buffers", [{ENTRY}]),
    ("reg_file_data_sampling", "Clear Register File", [{ENTRY, CALL}]),
    ("tsa", "Clear CPU buffers", [{ENTRY, CALL}]), ("tsa", "Clear CPU buffers: VM", [{ENTRY}]),
    ("tsa", "Clear CPU buffers: user/kernel boundary", [{CALL}]),
    ("l1tf", "PTE Inversion; VMX: conditional cache flushes", [{USER}]), ("l1tf", "VMX: cache flushes", [{ENTRY}]),
    ("meltdown", "PTI", [{CALL}]),
    ("spec_store_bypass", "Speculative Store Bypass disabled via prctl", []),
    ("spec_store_bypass", "Speculative Store Bypass disabled", [set()])]


def host(**files):
    return {"vulnerabilities": {name: text if text.startswith(("Vuln", "Not", "Mit")) else f"Mitigation: {text}"
                                for name, text in files.items()}}


@pytest.mark.parametrize("file, text, paid_on", TEXTS)
def test_each_text_gives_its_events(command, file, text, paid_on):
    done = command("explain", "w", w=watch(1e5, **host(**{file: text})))
    assert [(row["vulnerability"], set(row["paid_on"])) for row in done.rows] == [
        (file, events | OTHER_ENTRIES if CALL in events and "BHI: SW" not in text else events) for events in paid_on]
    assert all(row["status"] == "unavailable" and not {"cost", "cores"} & row.keys() for row in done.rows)


def test_an_unknown_text_is_called_unknown(command):
    command("explain", "w", w=watch(1e5, **host(vmscape="Something new")))
    assert "'Something new' is unknown" in command("explain", "w", "--format=text", "--verbose").said


def test_a_step_for_several_flaws_is_paid_once(command):
    rates = watch(1e3, **host(mds="Clear CPU buffers", tsx_async_abort="Clear CPU buffers"))
    rates["results"][0]["exits_per_second"] = 1e5
    rates["system_calls_per_second"] = 3e5
    first, second = command("explain", "c", "w", c=costs(verw=500), w=rates).rows
    assert first["cores"]["value"] == pytest.approx(1e5 * 500 / 2e9) and first["lower_bound"]
    first, second = command("explain", "c", "s", "w", s=costs(exit="syscall", verw=100)).rows
    assert first["cores"]["value"] == pytest.approx((1e5 * 500 + 3e5 * 100) / 2e9)
    assert second["same_as"] == "mds" and "cores" not in second


def test_ibpb_on_every_exit_is_multiplied_by_every_exit(command):
    every = {**host(spec_rstack_overflow="IBPB on VMEXIT only", vmscape="IBPB on VMEXIT"), "tsc_hz": 4000000000}
    clean = {"ibpb": {"without_kernel_barrier": {"at_least": figure(5000)}}}
    rates = watch(400, **every)
    done = command("estimate", "c", "w", c=costs(ibpb=700, host=every, more=clean), w=rates)
    assert done.rows[0]["misses_exits"] and "LOWER BOUND" in done.errors
    rates["results"][0]["exits_per_second"] = 80000
    assert command("estimate", "c", "w", w=rates).rows[0]["cores"]["value"] == pytest.approx(0.1)
    assert command("report", "c", "w").record["summary"]["cores"]["value"] == pytest.approx(0.1)
    assert "10% of one core" in command("explain", "c", "w").record["conclusion"]
    (row,) = command("estimate", "c", "--total-rate=80000").rows
    assert (row["cores"]["value"], row["upper_bound"]) == (pytest.approx(0.1), False)


def test_the_route_is_taken_out_and_an_estimate_is_never_below_its_bound(command):
    route = {"ibpb": {"route": "prctl", "route_cost": figure(200, 10)}}
    assert command("estimate", "c", "--rate=1", c=costs(ibpb=1000, more=route)).rows[0]["cost"]["value"] == 800
    below = {"ibpb": {"without_kernel_barrier": {"at_least": figure(800), "estimate": figure(750)}}}
    mitigated = costs(ibpb=90, host=host(vmscape=BARRIER), more=below)
    assert command("estimate", "c", "--rate=1", c=mitigated).rows[0]["cost"]["value"] == 800


def fleet():
    intel = {**host(vmscape=BARRIER), "features": ["IBPB", "BHI_CTRL"]}
    amd = {**host(vmscape=BARRIER), "features": ["IBPB"], "family": 25, "model": 17, "cpu": "EPYC"}
    spared = {**amd, **host(vmscape="Not affected"), "model": 1}
    clean = {name: {"without_kernel_barrier": {"estimate": figure(cost, 5)}}
             for name, cost in (("ibpb", 4000), ("bhb_long", 200))}
    files = {f"{name}.json": costs(ibpb=700, bhb_long=300, host=kind, more=clean)
             for name, kind in (("intel1", intel), ("amd1", amd))}
    files["amd2.json"] = costs(ibpb=4000, bhb_long=200, host=spared)
    for name, kind, rates in (("intel1", intel, (2e5, 1e5)), ("intel2", intel, (1e5,)), ("amd1", amd, (2e5,)),
                              ("amd2", spared, (1e5,))):
        files[f"{name}.watch.json"] = {**watch(*rates, **kind), "online_cpus": 64}
    return files


def test_a_mixed_fleet_has_one_saving_in_all_three_commands(command):
    files = fleet()
    records = [command(*words, *files, **files).record
               for words in (["report"], ["explain"], ["estimate", "--baseline=ibpb"])]
    assert records[0]["summary"] == records[1]["summary"] == records[2]["summary"]
    summary, (ibpb, clear) = records[0]["summary"], records[2]["total"]
    assert (summary["cores"]["value"], summary["saving"]["value"]) == pytest.approx((1.2, 4e5 * 3800 / 2e9))
    assert (ibpb["cores"], clear["saving"], ibpb["vms"], clear["vms"]) == (summary["cores"], summary["saving"], 4, 3)
    assert {row["host"] for row in records[2]["results"] if "saving" in row} == {"intel1.watch.json",
                                                                                 "intel2.watch.json"}
    text = command("explain", *files, "--format=text").out
    assert_fits_mail(text)
    assert len(text.splitlines()) <= 24 and "\nintel1 " in text and "1.2 cores" in text
    assert command("explain", *files, "--format=html").out.count("<table") == 2
    del files["amd1.json"]
    assert "at least 0.80 cores" in command("estimate", *files).record["summary"]["conclusion"]


def hosts_in_each_state():
    """Only the protected one has a watch. All have one boot id, as recorded hosts do."""
    def measured(text, **more):
        return {**costs(ibpb=4000, host=host(**text), more=clean), "boot_id": "same", **more}
    clean = {"ibpb": {"without_kernel_barrier": {"estimate": figure(4000, 5)}}}
    files = {"safe.json": measured({"vmscape": BARRIER}), "spared.json": measured({"vmscape": "Not affected"}),
             "open.json": measured({"vmscape": "Vulnerable"}), "old.json": measured({"mds": "Not affected"}),
             "hollow.json": measured({"vmscape": BARRIER}, boot_id="other", run_id="other",
                                     kernel_barrier={"effect": "absent"}, warnings=["The barrier did nothing."])}
    files["safe.watch.json"] = {**watch(1e5, **host(vmscape=BARRIER)), "boot_id": "same", "online_cpus": 8,
                                "warnings": ["A VM was missed."]}
    return files


def test_three_commands_list_every_host_worst_first_with_the_same_figure_and_warnings(command):
    files = hosts_in_each_state()
    records = [command(name, *files, **files).record for name in ("report", "explain", "estimate")]
    summary = records[0]["summary"]
    assert [(one["name"], one["protection"]) for one in summary["hosts"]] == [
        ("open", "unprotected"), ("hollow", "no effect"), ("old", "unknown"), ("safe", "protected"),
        ("spared", "not affected")]
    assert [bool(one.get("doubt")) for one in summary["hosts"]] == [False, True, True, False, False]
    assert summary["cores"]["value"] == pytest.approx(1e5 * 4000 / 2e9)
    for record in records:
        assert record["summary"] == summary
        assert record["warnings"] == ["hollow.json: The barrier did nothing.", "safe.watch.json: A VM was missed."]


@pytest.mark.parametrize("name, formats", [
    ("explain", "text csv markdown html"), ("report", "text csv markdown html tap prometheus"),
    ("estimate", "text csv markdown html prometheus")])
def test_every_warning_of_every_input_reaches_every_format(command, name, formats):
    files = hosts_in_each_state()
    for format in formats.split():
        shown = " ".join(command(name, *files, f"--format={format}", **files).out.split())
        assert "The barrier did nothing." in shown and "A VM was missed." in shown, format


def test_hosts_with_no_watch_at_all_are_listed(command):
    files = hosts_in_each_state()
    del files["safe.watch.json"]
    for name in "explain", "report":
        assert command(name, *files, **files).record["summary"]["conclusion"].startswith(
            "Against VMSCAPE, of 5 hosts, 1 is unprotected, 1 has a fix that showed no effect, 1 is unknown")


@pytest.mark.parametrize("effect, state", [({}, "unknown"), ({"effect": "shown"}, "protected")])
def test_a_barrier_beside_disabled_ibpb_protects_only_if_it_was_shown(command, effect, state):
    texts = host(vmscape=BARRIER, spectre_v2="Retpolines; IBPB: disabled")
    done = command("report", "c", "w", c={**costs(ibpb=1, host=texts), "kernel_barrier": effect}, w=watch(1, **texts))
    assert done.record["summary"]["hosts"][0]["protection"] == state


def test_a_pasted_block_keeps_its_warning_and_is_not_taken_for_a_kernel_without_fixes():
    explained, reported = (checked(name, FIXTURES / "stress/block.txt", "--format=json").record
                           for name in ("explain", "report"))
    assert explained["warnings"] == reported["warnings"] != [] and explained["conclusion"].startswith("It is unknown")


def test_a_barrier_on_each_exit_replaces_the_fill_there_and_is_against_guests(command):
    rows = command("explain", "w", w=watch(1e5, **host(spectre_v2="Retpolines; RSB filling",
                                                       spec_rstack_overflow="IBPB on VMEXIT only"))).rows
    by_step = {row["step"]: row for row in rows}
    assert by_step["return stack fill"]["paid_on"] == [SWITCH]
    assert by_step["VM exit barrier"]["prevents"].startswith("a guest")


@pytest.mark.parametrize("file, text, step", [
    ("spectre_v2", "Vulnerable: eIBRS+LFENCE with unprivileged eBPF and SMT", "IBRS mode"),
    ("retbleed", "Vulnerable: untrained return thunk / IBPB on non-AMD based uarch", "return thunk or barrier")])
def test_rare_texts_are_known(command, file, text, step):
    assert command("explain", "w", w=watch(1, **host(**{file: text}))).rows[0]["step"] == step


def test_fred_and_eraps_are_recorded():
    done = simulate("", "doctor", "--format=json", changes=["proc/cpuinfo: flags : fpu fred eraps"])
    assert {"FRED", "ERAPS"} <= set(done.record["host"]["features"])


def test_the_total_of_a_watch_is_its_exits_over_its_length():
    """One VM makes 10,000 exits in the 10 s, and three that live for a second make 30,000 each."""
    said = simulate("vms=1000:0-99,30000:1-2,30000:4-5,30000:7-8", "watch").said
    assert float(re.search(r"exited to userspace (\d+) times", said)[1]) == pytest.approx(10000, rel=0.01)


def test_a_halting_vcpu_gives_a_range(command):
    files = fleet()
    files["amd1.watch.json"]["results"][0]["reloads_per_second"] = 5e5
    (row,) = command("explain", "amd1.json", "amd1.watch.json", **files).rows
    assert (row["cores"]["value"], row["cores_at_most"]) == pytest.approx((0.4, 1))


def test_a_described_host_is_explained_on_one_screen(tmp_path):
    done = simulate("barrier=1", "explain", f"--save={tmp_path}/r", changes=[MITIGATED])
    rows = json.loads((tmp_path / "r").read_text())["results"]
    (entry,) = [row for row in rows if row.get("mitigation") == "rsb-one"]
    assert done.status == 0 and entry["paid_on"] == [EXIT]
    assert entry["cost_ns"]["value"] == pytest.approx(5, abs=0.3)
    assert_fits_mail(done.out)
    assert len(done.out.splitlines()) <= 25 and "=off" not in done.out


def test_the_states_reach_estimate_and_the_dashboards(command):
    files = hosts_in_each_state()
    sentence = command("explain", *files, **files).record["conclusion"]
    assert sentence in command("estimate", *files, "--format=text").said
    lines = [line for line in command("report", *files, "--format=tap").out.splitlines() if "VMSCAPE" in line]
    assert [line.split(" # ")[0] for line in lines] == [
        f"{outcome} {number} - {name} against VMSCAPE" for number, (outcome, name) in enumerate(
            [("not ok", "open"), ("not ok", "hollow"), ("ok", "old"), ("ok", "safe"), ("ok", "spared")], 1)]
    assert "# SKIP" in lines[2]
    assert 'host="open",state="unprotected"} 1' in command("report", *files, "--format=prometheus").out


def test_one_host_that_is_unknown_is_called_so(command):
    done = command("explain", "w", w=watch(1e5, vulnerabilities={"spectre_v2": "Mitigation: Retpolines"}))
    assert "protected against VMSCAPE is unknown: its kernel does not report" in done.record["remarks"][0]


def test_hosts_of_one_name_in_two_folders_are_numbered(command, tmp_path):
    for folder in "a", "b":
        (tmp_path / folder).mkdir()
    files = {"a/db.watch.json": watch(1e5), "b/db.watch.json": watch(1e5)}
    assert [host["name"] for host in command("report", *files, **files).record["summary"]["hosts"]] == ["db", "db (2)"]
