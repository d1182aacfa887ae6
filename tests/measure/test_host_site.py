"""The boot image as a host: VMX in Bochs, whose TSC counts instructions, and SVM in QEMU."""
import csv
import io

import pytest

from common import FORMATS, assert_no_figure, checked, vmm
from machines import TIGER_LAKE, WITH_MSRS, boot, from_grub, make_iso, qemu
from hosts import listed, make_root

EXITS = {"cpuid", "vmcall", "outl", "inl", "outl-to-kernel", "inl-from-kernel", "wrmsr", "mmio-read", "mmio-write"}
ITERATIONS = 2 * 9 * 32  # launches, rounds with the warm-up, and exits in a block
BOTH_VENDORS = pytest.mark.parametrize("cpu", [TIGER_LAKE, WITH_MSRS], ids=["vmx", "svm"])


def write_sequence(folder, name, text):
    (folder / name).write_text(f"bits 64\nglobal own\nown:\n{text}\nret\n")


def step_names(row):
    return [step["name"] for step in row["steps"]]


@BOTH_VENDORS
@pytest.mark.lab
def test_every_exit_runs_with_exact_counts(tmp_path, cpu):
    done = from_grub(tmp_path, "site=host exit=all mitigation=bhb-long,verw", cpu)
    assert done.record["root"]["kind"] == ("vmx" if cpu == TIGER_LAKE else "svm") and done.record["functional_only"]
    assert {(row["site"], row["exit"]) for row in done.rows} == {("host", name) for name in EXITS}
    for row in done.rows:
        # none also runs as the control of the two others.
        planned = ITERATIONS * (3 if row["mitigation"] == "none" else 1)
        assert [row["counts"][name] for name in ("iterations", "vm_exits", "mitigation_runs")] == [planned] * 3
    shown = {name: checked("report", tmp_path / "com1", f"--format={name}").out for name in FORMATS}
    assert [line["site"] for line in csv.DictReader(io.StringIO(shown["csv"]))] == ["host"] * 3 * len(EXITS)
    for name in "text", "markdown", "html":
        assert all(f"({exit}, site host)" in " ".join(shown[name].replace("\\", "").split()) for exit in EXITS)
    # SPEC_CTRL; and for SVM also EFER and the address of the save area.
    assert int(done.record["root"]["restored_msrs"]) >= (1 if cpu == TIGER_LAKE else 3)


def loop_instructions(outer, inner):
    return 8 + outer * (5 + 3 * inner)


@pytest.mark.lab
def test_each_mitigation_costs_its_instruction_count(tmp_path):
    write_sequence(tmp_path, "own.asm", "times 17 nop")
    counts = {"null": 0, "lfence": 1, "verw": 1, "rsb-one": 3, "rsb-fill": 82, "ibpb": 4, "l1d-flush": 4,
              "rdmsr-spec-ctrl": 2, "wrmsr-spec-ctrl": 4, "bhb-long": loop_instructions(12, 7),
              "bhb-long-nofence": loop_instructions(12, 7) - 1, "bhb-short": loop_instructions(5, 5),
              "bhb:3x4": loop_instructions(3, 4), "delay:20": 20, "delay:21007": 21007 + 2 * (21007 // 32),
              "own.asm": 17, "entry:own.asm": 17,
              "spec-ctrl-same": 7, "spec-ctrl-switch": 8, "fb-clear-dis": 9, "ibrs": 0, "stibp": 0}
    done = from_grub(tmp_path, f"site=host unverified mitigation=linux,{','.join(counts)}", TIGER_LAKE)
    for name, count in counts.items():
        row = done.row(mitigation=name)
        assert (name, row["cost"]["value"], row["direct"]["value"], row["induced"]["value"]) == (name, count, count, 0)
    assert done.row(mitigation="spec-ctrl-same")["counts"]["msr_writes"] == 0
    assert done.row(mitigation="spec-ctrl-switch")["counts"]["msr_writes"] == 2 * ITERATIONS

    whole = done.row(mitigation="linux")
    steps = {step["name"]: step["cost"]["value"] for step in whole["steps"]}
    assert steps == {"rsb-one": 3, "spec-ctrl": 7, "lfence": 1, "bhb-short": 108, "verw": 1, "ibrs": 0}
    assert (whole["cost"]["value"], whole["remainder"]["value"]) == (sum(steps.values()), 0)


@pytest.mark.parametrize("cpu, words", [("max,-svm", "neither VMX nor SVM"), ("qemu64", "no nested paging")])
@pytest.mark.lab
def test_without_virtualisation_the_rest_goes_on(tmp_path, cpu, words):
    done = from_grub(tmp_path, "mitigation=lfence", cpu)
    assert words in done.errors and words.encode() in (tmp_path / "com1").read_bytes().split(b"@eb3")[-3]
    assert [(row["site"], row["status"]) for row in done.rows] == [("guest", "ok")] * 2


@BOTH_VENDORS
@pytest.mark.lab
def test_a_broken_control_gives_a_reason(tmp_path, cpu):
    done = from_grub(tmp_path, "tag=0 mitigation=lfence", cpu)
    row = done.row(site="host", mitigation="lfence")
    assert_no_figure(row, "unavailable")
    assert ("VM-instruction error 7" if cpu == TIGER_LAKE else "VMEXIT_INVALID") in row["reason"]
    assert done.row(site="guest", mitigation="lfence")["status"] == "ok"


@BOTH_VENDORS
@pytest.mark.lab
def test_a_sequence_that_faults_takes_no_other_row_with_it(tmp_path, cpu):
    write_sequence(tmp_path, "early.asm", "ud2")
    write_sequence(tmp_path, "stack.asm", "mov rsp, 1 << 40\npush rax")
    write_sequence(tmp_path, "late.asm",
                   "inc dword [rel calls]\ncmp dword [rel calls], 50\njb fine\nud2\ncalls: dd 0\nfine:")
    done = from_grub(tmp_path, "site=host mitigation=early.asm,stack.asm,late.asm,entry:late.asm,lfence", cpu)
    for name, words in ("early.asm", "#UD"), ("stack.asm", "#PF"), ("late.asm", "#UD"), ("entry:late.asm", "#UD"):
        assert_no_figure(done.row(mitigation=name), "unavailable")
        assert words in done.row(mitigation=name)["reason"]
    assert done.row(mitigation="lfence")["counts"]["vm_exits"] == ITERATIONS


@pytest.mark.lab
def test_a_row_with_wrong_counts_has_no_figure_on_the_screen_or_in_the_log(tmp_path):
    # RSI points at the counts of runs, and the first sequence that is named has the fifth.
    write_sequence(tmp_path, "twice.asm", "inc qword [rsi + 4 * 8]")
    iso = make_iso(tmp_path, "launches=2 rounds=8 mitigation=twice.asm,lfence")
    boot(qemu(tmp_path, "-cpu", "max", "-cdrom", iso), tmp_path / "com1")
    for_people = [line for line in (tmp_path / "com1").read_text(errors="replace").splitlines()
                  if line.startswith("twice.asm")]
    assert [line.split()[1:4] for line in for_people] == [["failed:", "the", "counts"]] * 2
    done = vmm("report", tmp_path / "com1", "--format=json")
    for site in "guest", "host":
        assert_no_figure(done.row(site=site, mitigation="twice.asm"), "failed")
        assert done.row(site=site, mitigation="lfence")["status"] == "ok"


@pytest.mark.lab
def test_blocks_that_an_smi_hit_are_dropped(tmp_path):
    # Each placement brings a fresh copy of the count, so one block of each launch is hit.
    write_sequence(tmp_path, "once.asm", "inc dword [rel calls]\ncmp dword [rel calls], 100\njne fine\n"
                   "xor eax, eax\nout 0xb2, al\nret\ncalls: dd 0\nfine:")
    done = from_grub(tmp_path, "site=host mitigation=once.asm", "max")
    assert [row["counts"]["dropped"] for row in done.rows] == [0, 2 * 32]


@pytest.mark.lab
def test_a_second_core_gets_a_result_of_its_own(tmp_path):
    done = from_grub(tmp_path, "site=host also=1 mitigation=lfence", "max", "-smp", "2")
    log = (tmp_path / "com1").read_text(errors="replace")
    assert "number cpu_number 0 " in log and "number cpu_number 1 " in log
    assert [log.count(f" exits {count} 0 0 ") for count in (ITERATIONS, 2 * ITERATIONS)] == [2, 2]
    assert done.status == 0
    assert done.row(mitigation="lfence")["boots"] == 1


def described(vendor, signature, *leaves):
    name = "756e6547 6c65746e 49656e69" if vendor == "Intel" else "68747541 444d4163 69746e65"
    return "cpuid: " + "\n".join([f"0 0 20 {name}", f"1 0 {signature} 0 0 0", "80000000 0 80000028 0 0 0",
                                  "80000001 0 0 0 0 8000000", *leaves, ""])


def zen(signature, ebx, eax="0", ecx="0"):
    return [described("AMD", signature, f"80000008 0 0 {ebx} 0 0", "8000000a 0 1 8000 0 100009",
                      f"80000021 0 {eax} 0 {ecx} 0")]


# The steps follow from arch/x86/kernel/cpu/{common,bugs}.c and kvm/*/vmenter.S of Linux 6.12.
PROFILES = {
    "Skylake": ("emerald-rapids", [described("Intel", "50654", "7 0 0 800 0 bc002400"), "msr: 10a 2000c04"],
                "rsb-fill spec-ctrl-write lfence verw ibrs"),
    "Ice Lake": ("emerald-rapids", [described("Intel", "606a6", "7 0 0 800 0 bc000400"), "msr: 10a 2063deb"],
                 "rsb-one spec-ctrl lfence bhb-short ibrs"),
    "Alder Lake": ("alder-lake", [], "rsb-one spec-ctrl lfence verw ibrs bhi-dis-s"),
    "Emerald Rapids": ("emerald-rapids", ["msr: 10a c28fdeb"], "rsb-one spec-ctrl lfence ibrs bhi-dis-s"),
    "Sierra Forest": ("sierra-forest", ["msr: 10a d88fd6b"], "spec-ctrl lfence ibrs bhi-dis-s"),
    "Zen 2": ("zen", zen("830f10", "100d000"), "rsb-fill stibp"),
    "Zen 3": ("zen", zen("a00f11", "102d000", "4"), "rsb-fill verw stibp"),
    "Zen 4": ("zen", zen("a10f11", "2102d000", "104"), "verw auto-ibrs stibp"),
    "Genoa at the TSA revision": ("zen", [*zen("a10f11", "2102d000", "104"), "proc/cpuinfo: microcode\t: 0xa10114c"],
                                  "verw auto-ibrs stibp"),
    "old Genoa": ("zen", [*zen("a10f11", "2102d000", "104"), "proc/cpuinfo: microcode\t: 0xa10114b"],
                  "auto-ibrs stibp"),
    "Genoa with SNP": ("zen", [*zen("a10f11", "2102d000", "104"), "proc/cpuinfo: microcode\t: 0xa10114c",
                               "sys/module/kvm_amd/parameters/sev_snp: Y"], "rsb-fill verw stibp"),
    "old Alder Lake": ("alder-lake", ["msr: 10a 88fd6b"], "rsb-one spec-ctrl lfence ibrs bhi-dis-s"),
    "Zen 5": ("zen5", zen("b00f21", "7102d000", "d8000104", "86"), "auto-ibrs stibp bp-spec-reduce"),
    "Zen 5 without BpSpecReduce": ("zen5", [], "ibpb auto-ibrs"),
}


@pytest.mark.parametrize("name", PROFILES)
def test_the_profile_of_a_described_cpu(tmp_path, name):
    host, changes, steps = PROFILES[name]
    row = listed(make_root(tmp_path, host, *changes), "linux")
    assert step_names(row) == steps.split() and row["not_modelled"]
    assert ("microcode predates" in row["reason"]) == name.startswith("old")


def test_the_profile_agrees_with_the_labs_own_kernel(intel):
    says = intel["linux"].record["host"]["vulnerabilities"]
    expected = {"rsb-one": "PBRSB-eIBRS: SW sequence" in says["spectre_v2"],
                "bhb-short": "KVM: SW loop" in says["spectre_v2"],
                "bhi-dis-s": "BHI_DIS_S" in says["spectre_v2"],
                "ibrs": "Enhanced" in says["spectre_v2"],
                "rsb-fill": "Enhanced" not in says["spectre_v2"],
                "verw": "Clear CPU buffers" in says["mds"]}
    steps = step_names(intel["linux"].row(mitigation="linux"))
    assert {name: name in steps for name in expected} == expected
