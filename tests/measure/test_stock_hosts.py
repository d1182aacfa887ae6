"""Hosts as distributions ship them: kernels with a barrier of their own, and their CPUs."""
import csv
import io
import json
import shutil

import pytest

from common import FORMATS, QUICK, TOP, assert_exact, assert_fits_mail, measure, needs_kvm, slow, vmm
from hosts import BARRIER, VULNERABILITIES, listed, make_root

SRSO, VMSCAPE = f"{VULNERABILITIES}/spec_rstack_overflow", f"{VULNERABILITIES}/vmscape"


@needs_kvm
def test_cancelled_exits_are_counted_by_kvm():
    done = measure("--exit=cancelled", "--mitigation=bhb-long")
    for row in done.rows:
        assert_exact(row)
        assert (row["counts"]["kvm_exits"], row["counts"]["signal_exits"]) == (0, row["counts"]["iterations"])
    assert measure("--exit=cancelled", "--site=guest", "--mitigation=null").status == 77


@needs_kvm
def test_the_bound_stands_beside_the_measured_cost_on_any_host():
    done = measure("--exit=outl,cancelled", "--mitigation=bhb-long")
    bound = done.row(exit="outl", mitigation="bhb-long")["without_kernel_barrier"]["at_least"]
    host, cancelled = done.record["host"], done.row(exit="cancelled", mitigation="bhb-long")["quoted"]
    assert bound["value"] == pytest.approx(cancelled["value"] * host["tsc_hz"] / host["core_hz"], rel=1e-4)


@needs_kvm
def test_a_mitigated_host_quotes_the_cost_without_its_barrier_in_every_format(tmp_path):
    env = make_root(tmp_path / "root", "sierra-forest")
    vmm(*QUICK, "--mitigation=bhb-long", f"--save={tmp_path}/r.json", env=env)
    shown = {name: vmm("report", tmp_path / "r.json", f"--format={name}").out for name in FORMATS}
    lines = list(csv.DictReader(io.StringIO(shown["csv"])))
    assert {(line["exit"], line["on_top_of"]) for line in lines} == {
        ("outl", BARRIER[12:]), ("outl-unrolled", ""), ("cancelled", "")}
    for name in "text", "markdown", "html":
        assert "without the kernel's own barrier" in shown[name].replace("&#39;", "'")
    (line,) = [line for line in lines if (line["exit"], line["mitigation"]) == ("outl", "bhb-long")]
    assert line["quoted_basis"] in ("at-least", "estimate")
    assert_fits_mail(shown["text"])


def test_a_result_of_release_1_gains_the_mark(tmp_path):
    record = json.loads((TOP / "tests/fixtures/results/v1-measure.json").read_text())
    record["host"]["vulnerabilities"]["vmscape"] = BARRIER
    (tmp_path / "old.json").write_text(json.dumps(record))
    assert vmm("report", tmp_path / "old.json", "--format=json").row(exit="outl", mitigation="bhb-long")["on_top_of"]


@pytest.mark.parametrize("changes, advice, clean", [
    ([f"{SRSO}: Mitigation: IBPB on VMEXIT only"], "vmscape=off spec_rstack_overflow=off", True),
    ([f"{SRSO}: Mitigation: IBPB on VMEXIT only", f"{VMSCAPE}: Mitigation: IBPB on VMEXIT"],
     "vmscape=off spec_rstack_overflow=off", True),
    ([f"{SRSO}: Mitigation: IBPB", f"{VMSCAPE}: Vulnerable"], "vmscape=off spec_rstack_overflow=off", False),
    ([f"{VULNERABILITIES}/retbleed: Mitigation: IBPB; SMT disabled"], "vmscape=off retbleed=off", False),
])
def test_a_barrier_on_every_vm_exit_is_recognised(tmp_path, changes, advice, clean):
    detail = vmm("doctor", "--format=json", env=make_root(tmp_path, "zen", *changes)).row(check="vmscape")["detail"]
    assert advice in detail and ("no path is free" in detail) != clean


@needs_kvm
def test_on_zen_5_even_exits_that_stay_in_the_kernel_are_marked(tmp_path):
    record = measure("--exit=cpuid,cancelled,no-exit", "--mitigation=none").record
    record["host"] = vmm("doctor", "--format=json", env=make_root(tmp_path, "zen5")).record["host"]
    for row in record["results"]:
        row.pop("on_top_of", None)
    rows = vmm("report", "/dev/stdin", "--format=json", input=json.dumps(record)).rows
    assert [row.get("on_top_of") for row in rows] == ["IBPB on VMEXIT", None, None]


def test_hybrid_cores_are_found_without_the_pmu_driver(tmp_path):
    env = make_root(tmp_path, "alder-lake", *(f"cpuid-{n}: 1a 0 20000001 0 0 0" for n in range(1, 8)))
    for kind in "core", "atom":
        shutil.rmtree(tmp_path / f"sys/devices/cpu_{kind}")
    host = vmm("doctor", "--format=json", env=env).record["host"]
    assert (host["hybrid"], host["cpu_number"], host["core_type"]) == (True, 0, "P-core")


def test_a_cpu_of_efficient_cores_alone_is_not_hybrid(tmp_path):
    host = vmm("doctor", "--format=json", env=make_root(tmp_path, "sierra-forest")).record["host"]
    assert (host["hybrid"], host["core_type"], host["model"]) == (False, "E-core", 0xaf)


def test_verw_clears_on_a_patched_zen(tmp_path):
    env = make_root(tmp_path, "zen", f"{VULNERABILITIES}/tsa: Mitigation: Clear CPU buffers")
    assert "note" not in listed(env, "verw") and "with VERW (for tsa)" in vmm("doctor", env=env).said


def test_spec_ctrl_is_unknown_where_sysfs_hides_it(tmp_path):
    env = make_root(tmp_path, "emerald-rapids",
                    f"{VULNERABILITIES}/spectre_v2: Vulnerable: eIBRS with unprivileged eBPF")
    host = vmm("doctor", "--format=json", env=env).record["host"]
    assert host["spec_ctrl_source"] == "unknown" and "spec_ctrl" not in host
    vmm("--guest-spec-ctrl=host", env=env).refused(77, "msr module")


@needs_kvm
def test_how_ibpb_differs_from_an_amd_kernels_barrier_is_noted(tmp_path):
    def note(name, *changes):
        env = make_root(tmp_path / name, name, *changes)
        done = measure("--mitigation=ibpb", "--unverified", "--ibpb-route=kvm", env=env)
        return done.row(exit="outl", mitigation="ibpb").get("note")
    assert "SBPB" in note("zen", f"{SRSO}: Not affected") and "IBPB_RET" in note("zen")
    assert note("zen5") is None


@slow
@needs_kvm
def test_doctor_and_verify_check_the_kernels_barrier():
    for command in ["doctor"], ["verify", "--mitigation=lfence"]:
        check = vmm(*command, "--format=json").record["kernel_barrier"]
        assert min(check["after_exit"], check["after_cancelled"], check["untrained"]) > 0
