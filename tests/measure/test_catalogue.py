"""The exits, by the names of kvm-unit-tests. tests/measure/test_labs.py runs each of them on VMX and SVM."""
import os
from pathlib import Path

import pytest

from common import (QUICK, SELF_IPIS, SOFTWARE_KVM, VMM, assert_exact, assert_no_figure, count, measure, needs_kvm, run,
                    vmm)

pytestmark = needs_kvm
SAME_NAMES = """cpuid vmcall invd mov_from_cr8 mov_to_cr8 inl_from_pmtimer inl_from_kernel outl_to_kernel mov_dr
tscdeadline_immed tscdeadline ipi ipi_halt ple_round_robin wr_kernel_gs_base wr_tsx_ctrl_msr wr_ibrs_msr wr_ibpb_msr
wr_tsc_adjust_msr rd_tsc_adjust_msr toggle_cr0_wp toggle_cr4_pge""".split() + [n.replace("-", "_") for n in SELF_IPIS]


def exits_of(names):
    return {row["exit"] for row in count(f"--exit={names}", "--mitigation=none").rows}


@pytest.mark.slow
def test_every_name_of_vmexit_is_accepted():
    assert exits_of(",".join(SAME_NAMES)) == {name.replace("_", "-") for name in SAME_NAMES}


@pytest.mark.parametrize("name, exits", [
    ("inl_from_qemu", {"inl"}), ("portio-no-eventfd:pci-io", {"outl"}),
    ("mmio-datamatch-eventfd:pci-mem", {"mmio-eventfd-match"}),
    ("pci-mem", {"mmio-write", "mmio-eventfd", "mmio-eventfd-match"}),
    ("pci-io", {"outl", "ioeventfd", "ioeventfd-match"})])
def test_names_that_differ(name, exits):
    assert exits_of(name) == exits


def test_list_says_what_may_make_no_exit():
    listed = vmm("list", "--format=json")
    assert all("APICv or AVIC" in listed.row(exit=name)["note"] for name in SELF_IPIS)
    assert "note" not in listed.row(exit="cpuid") and "only when named" in listed.row(exit="wbinvd")["summary"]


def test_two_vcpus_need_two_cpus():
    cpu = min(os.sched_getaffinity(0))
    done = run("taskset", "-c", cpu, VMM, *QUICK, "--exit=ipi", "--mitigation=none", "--format=json")
    assert done.status == 77 and "needs a second CPU" in done.errors
    assert_no_figure(done.rows[0], "unavailable")


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs two CPUs")
def test_a_second_vcpu_answers_each_iteration():
    for row in measure("--exit=ipi,ipi-halt,ple-round-robin", "--site=guest", "--mitigation=lfence").rows:
        assert_exact(row)


@pytest.mark.skipif(not SOFTWARE_KVM, reason="only the software KVM merges interrupts")
def test_interrupts_that_go_missing_leave_no_figure():
    row = measure("--exit=self-ipi-sti-nop", "--mitigation=none").rows[0]
    assert_no_figure(row, "unavailable")
    assert "32 iterations took" in row["reason"]


def test_a_write_whose_effect_is_not_checked_says_so():
    done = measure("--exit=wr-ibpb-msr,wr-ibrs-msr,wr-kernel-gs-base", "--mitigation=none")
    timed = {row["exit"]: row.get("note", "") for row in done.rows if row["status"] == "ok"}
    assert {name for name, note in timed.items() if "not checked" in note} == set(timed) - {"wr-kernel-gs-base"}


def test_an_msr_that_the_cpu_lacks_gets_no_figure():
    """Even from a KVM that ignores writes to unknown ones."""
    flags = Path("/proc/cpuinfo").read_text().split()
    done = measure("--exit=wr-ibpb-msr,wr-tsx-ctrl-msr,rd-tsc-adjust-msr", "--mitigation=none")
    assert_exact(done.row(exit="rd-tsc-adjust-msr"))
    for name, flag in ("wr-ibpb-msr", "ibpb"), ("wr-tsx-ctrl-msr", "GenuineIntel"):
        if flag not in flags:
            assert_no_figure(done.row(exit=name), "unavailable")
