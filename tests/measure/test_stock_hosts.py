"""Hosts as distributions ship them: mitigated kernels, their CPUs, and their packages."""
import csv
import io
import json
import os
import shutil

import pytest

from common import FORMATS, HELPERS, QUICK, TOP, assert_exact, assert_fits_mail, measure, needs_kvm, run, slow, vmm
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


def stand_in(folder, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    return folder / name


@slow
def test_make_links_dynamically_where_static_libraries_are_missing(tmp_path):
    compiler = stand_in(tmp_path, "cc", 'case " $* " in *" -static "*) exit 1;; esac; exec cc "$@"')
    tree = tmp_path / "tree"
    shutil.copytree(TOP, tree, ignore=shutil.ignore_patterns(
        ".git", "vmm", "asan", "fuzz*", "units", "helpers", "lab*"))
    assert run("make", "-C", tree, f"CC={compiler}").status == 0
    assert run(tree / "vmm", "--version").out.startswith("exitbench")
    assert "links statically" in run("make", "-C", tree, "dist").errors


def test_missing_packages_are_named_for_dnf_too():
    done = run(TOP / "scripts/packages", "check", "build", env={"CC": "false"})
    assert done.status == 1 and "dnf install glibc-devel jansson-devel libmd-devel" in done.errors


def test_setting_up_removes_and_replaces_nothing(tmp_path):
    """The stand-ins are a user's own busybox, and an apt-get that records what it is asked."""
    stand_in(tmp_path, "busybox", "")
    stand_in(tmp_path, "apt-cache", "")
    stand_in(tmp_path, "sudo", 'exec "$@"')
    stand_in(tmp_path, "apt-get", f'echo "$@" > {tmp_path}/asked')
    assert run(TOP / "scripts/packages", "install", "lab", env=path_without(tmp_path, "cpio")).status == 0
    asked = (tmp_path / "asked").read_text().split()
    assert {"--no-remove", "--no-upgrade", "cpio"} <= set(asked) and not any("busybox" in word for word in asked)


def path_without(folder, unwanted):
    for place in os.environ["PATH"].split(":"):
        for name in os.listdir(place) if os.path.isdir(place) else []:
            if name != unwanted and not os.path.lexists(folder / name):
                (folder / name).symlink_to(f"{place}/{name}")
    return {"PATH": str(folder)}


@slow
def test_the_iso_builds_with_fedoras_name_for_grubs_tool(tmp_path):
    stand_in(tmp_path, "grub2-mkrescue", f'exec {shutil.which("grub-mkrescue")} "$@"')
    done = run(TOP / "scripts/make-iso", tmp_path / "x.iso", env=path_without(tmp_path, "grub-mkrescue"))
    assert done.status == 0 and (tmp_path / "x.iso").stat().st_size > 1 << 20


@needs_kvm
def test_io_runs_on_a_qemu_kvm_that_has_no_pc_machine(tmp_path):
    qemu = shutil.which("qemu-system-x86_64")
    stand_in(tmp_path, "qemu-kvm", f'case "$*" in "-machine help") {qemu} "$@" | grep -v "^pc"; exit;;\n'
             f'*"-machine pc"*) exit 1;; esac; exec {qemu} "$@"')
    done = vmm("io", *QUICK, "--workload=disk-read", "--vcpus=1", "--ioeventfd=off", "--mitigation=null",
               "--format=json", env=path_without(tmp_path, "qemu-system-x86_64"))
    assert done.status == 0 and done.row(mitigation="null")["rate"]["value"] > 0


@needs_kvm
def test_a_user_namespace_without_capabilities_is_named():
    without_admin = ["setpriv", "--bounding-set=-sys_admin"] if os.geteuid() == 0 else []
    if run(*without_admin, "unshare", "-U", "true").status:
        pytest.skip("this user may not create a user namespace")
    done = run(*without_admin, HELPERS / "vmm-faulty", "io", *QUICK, "--workload=net-tap", "--vcpus=1",
               "--mitigation=null", env={"FAULT": "no-capabilities"})
    assert done.status == 77 and "AppArmor" in done.errors
