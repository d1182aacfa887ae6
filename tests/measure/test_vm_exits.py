"""`measure` on this machine's KVM. tests/measure/test_measure.py has what needs no VM."""
import pytest

from common import (HELPERS, KERNEL_EXITS, MSR_EXITS, NO_VM_EXITS, PEER_EXITS, QUICK, SELF_IPIS, SHORT_WATCHDOG, TOP,
                    USER_EXITS, as_another_user, assert_exact, assert_no_figure, checked, count,
                    measure, needs_kvm,
                    needs_root, needs_software_kvm, run, slow, vmm)

pytestmark = needs_kvm
HANGING = {"FAULT": "inl-hangs", **SHORT_WATCHDOG}
# What a CPU may lack, and what the software KVM cannot do: it looks for interrupts too seldom for a lone STI.
MAY_BE_MISSING = {"hypercall", "vmcall"} | MSR_EXITS | PEER_EXITS | {name for name in SELF_IPIS if "hlt" not in name}


def test_headline_command():
    done = vmm("--mitigation=bhb-long", "--time=0.1", "--format=json", "guest.elf", cwd=TOP)
    assert done.status == 0 and "kvm_unavailable" not in done.record["host"]
    assert [(row["exit"], row["mitigation"]) for row in done.rows if row["reach"] == "userspace-exit"] == [
        ("outl", "none"), ("outl", "bhb-long")]


def test_names_of_exits_as_typed():
    assert {row["exit"] for row in measure("--exit=inl_from_qemu,inl", "--mitigation=none").rows} == {"inl"}


@pytest.mark.full
def test_sanitised_build_measures_vm_exits_cleanly():
    done = checked(*QUICK, "--exit=outl,cpuid,cancelled,syscall", "--mitigation=lfence", "--format=html")
    assert done.status == 0, done.errors


@slow
@pytest.mark.parametrize("site", ["vmm", "guest"])
def test_every_row_has_exact_counts_or_a_reason(site):
    done = count("--exit=all", f"--site={site}", "--mitigation=lfence,rsb-one")
    assert done.status == 0 and {row["exit"] for row in done.rows} == USER_EXITS | KERNEL_EXITS | NO_VM_EXITS
    for row in done.rows:
        if row["status"] == "unavailable":
            assert_no_figure(row, "unavailable")
            assert row["exit"] in MAY_BE_MISSING or (
                site == "guest" and row["exit"] in NO_VM_EXITS | {"cancelled", "outl-unrolled"})
        elif site == "vmm" and row["exit"] in KERNEL_EXITS and row["mitigation"] != "none":
            assert_no_figure(row, "not-applicable")
        else:
            assert_exact(row)


@slow
@pytest.mark.parametrize("site", ["vmm", "guest"])
def test_each_default_mitigation_has_exact_counts_or_a_reason(site):
    """--unverified takes the effect checks' outcome out of it."""
    listed = {row["mitigation"]: row["status"]
              for row in vmm("list", f"--site={site}", "--unverified", "--format=json").rows if "mitigation" in row}
    done = count(f"--site={site}", "--exit=outl", "--unverified", "--mitigation=all,verw")
    assert len(done.rows) >= 14
    for row in done.rows:
        assert row["status"] == listed[row["mitigation"]]
        if row["status"] == "ok":
            assert_exact(row)
        else:
            assert_no_figure(row, "unavailable")


@needs_software_kvm
def test_the_pbrsb_comparison_gives_what_this_kvm_can():
    done = measure("--exit=outl-to-kernel", "--site=guest", "--mitigation=rsb-one,wrmsr-spec-ctrl,rsb-fill",
                   "--guest-spec-ctrl=0")
    assert_exact(done.row(mitigation="rsb-one"))
    assert_exact(done.row(mitigation="rsb-fill"))
    assert_no_figure(done.row(mitigation="wrmsr-spec-ctrl"), "unavailable")
    assert done.status == 77 and not done.record["guest"]["spec_ctrl_written"]


@pytest.mark.parametrize("site, fault", [("guest", "lose-exit"), ("vmm", "lose-streamed-exit")])
def test_a_lost_exit_fails_the_row(site, fault):
    done = run(HELPERS / "vmm-faulty", *QUICK, f"--site={site}", "--exit=outl", "--mitigation=lfence",
               "--format=json", env={"FAULT": fault})
    assert done.status == 3 and "counts disagree" in done.errors
    assert_no_figure(done.row(mitigation="lfence"), "failed")


def test_an_exit_that_hangs_takes_no_other_with_it():
    done = run(HELPERS / "vmm-faulty", *QUICK, "--exit=inl,outl", "--mitigation=lfence", "--format=json",
               env=HANGING)
    assert done.status == 3 and "on inl failed: the guest hangs" in done.errors
    assert_no_figure(done.row(exit="inl", mitigation="lfence"), "failed")
    assert_exact(done.row(exit="outl", mitigation="lfence"))


@slow
def test_the_self_test_names_an_exit_that_hangs():
    done = run(HELPERS / "vmm-faulty", "doctor", "--self-test", "--time=2", "--format=json",
               env={**HANGING, "BRIEF": "1"})
    exits = {check["name"]: check for check in done.record["self_test"] if check["group"] == "exit"}
    assert (exits["inl"]["outcome"], exits["outl"]["outcome"]) == ("FAIL", "pass")
    assert done.status == 1 and "at inl (exit): the guest hangs" in done.errors


@needs_root
def test_another_user():
    command = *QUICK, "--mitigation=bhb-long", "--format=json", "guest.elf"
    assert_exact(as_another_user("666", ["/dev/kvm"], *command).row(exit="outl", mitigation="bhb-long"))
    as_another_user("600", ["/dev/kvm"], "--exit=outl", *command).refused(77, "no permission", "usermod")
    done = as_another_user("600", ["/dev/kvm"], *command)
    assert done.status == 77 and "usermod" in done.errors
    assert_exact(done.row(exit="syscall", mitigation="bhb-long"))


def test_a_forced_mitigation_that_cannot_run_spares_the_other_rows():
    done = measure("--exit=cpuid", "--mitigation=fb-clear-dis", "--unverified")
    assert_exact(done.row(mitigation="none"))
    listed = vmm("list", "--unverified", "--format=json").row(mitigation="fb-clear-dis")
    assert done.row(mitigation="fb-clear-dis")["status"] == listed["status"]


def test_list_marks_an_exit_that_hangs():
    done = run(HELPERS / "vmm-faulty", "list", "--format=json", env=HANGING)
    assert (done.row(exit="inl")["status"], done.row(exit="outl")["status"]) == ("failed", "ok")
    assert "hangs" in done.row(exit="inl")["reason"]
