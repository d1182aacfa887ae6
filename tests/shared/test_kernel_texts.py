"""What each text of the kernel's vulnerability files is taken to mean."""
import pytest

from common import VMM, measure, needs_kvm, vmm, without_kvm
from hosts import VULNERABILITIES, make_root

SRSO = "spec_rstack_overflow"


def warnings(tmp_path, *texts):
    env = make_root(tmp_path, "zen", f"{VULNERABILITIES}/vmscape: Not affected",
                    *(f"{VULNERABILITIES}/{text}" for text in texts))
    return " ".join(row["detail"] for row in vmm("doctor", "--format=json", env=env).rows)


@needs_kvm
@pytest.mark.parametrize("text, words", [
    ("mds: Vulnerable: Clear CPU buffers attempted, no microcode; SMT vulnerable", "(for mds) on every VM exit and"),
    ("tsx_async_abort: Mitigation: Clear CPU buffers; SMT disabled", "(for tsx_async_abort) on every VM exit and"),
    ("mmio_stale_data: Mitigation: Clear CPU buffers; SMT Host state unknown", "with an assigned device"),
    ("tsa: Mitigation: Clear CPU buffers: VM", "(for tsa) on every VM exit, so"),
    ("tsa: Mitigation: Clear CPU buffers: user/kernel boundary", "(for tsa) on every system call"),
    ("l1tf: Mitigation: PTE Inversion; VMX: conditional cache flushes, SMT vulnerable", "on exits to userspace"),
    ("l1tf: Mitigation: PTE Inversion; VMX: cache flushes, SMT disabled", "(for l1tf) on every VM exit"),
    ("spectre_v2: Mitigation: Enhanced / Automatic IBRS; BHI: SW loop, KVM: SW loop", "bhi) on every system call"),
    ("spectre_v2: Mitigation: Enhanced / Automatic IBRS; BHI: Vulnerable, KVM: SW loop", "bhi) on every VM exit"),
    ("vmscape: Mitigation: Clear BHB before exit to userspace", "barrier of its own (Clear BHB")])
def test_what_runs_is_said_with_its_event(tmp_path, text, words):
    said = warnings(tmp_path, text)
    assert words in said and "does not know" not in said


@pytest.mark.parametrize("file", ["vmscape", SRSO, "mds"])
def test_an_unknown_text_is_called_unknown(tmp_path, file):
    said = warnings(tmp_path, f"{file}: Mitigation: IBPB on Tuesdays")
    assert "does not know what the kernel runs for 'IBPB on Tuesdays'" in said and "barrier of its own" not in said


def test_zen_6_has_no_barrier_on_an_exit(tmp_path):
    env = make_root(tmp_path, "zen6")
    done = measure("--mitigation=linux,lfence", env=env)
    assert "does not know" not in done.errors and "on_top_of" not in done.out
    assert "ibpb" not in [step["name"] for step in done.row(mitigation="linux")["steps"]]


@needs_kvm
def test_the_advice_names_every_option_that_keeps_the_barrier(tmp_path):
    said = warnings(tmp_path, "retbleed: Mitigation: IBPB; SMT disabled", f"{SRSO}: Mitigation: IBPB")
    assert f"vmscape=off retbleed=off {SRSO}=off" in said


def test_unread_capabilities_give_no_steps(tmp_path):
    row = without_kvm(VMM, "list", "--format=json", env=make_root(tmp_path, "emerald-rapids")).row(mitigation="linux")
    assert "steps" not in row and "unknown" in row["reason"]
