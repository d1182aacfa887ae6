"""The exits that need no VM, and what a user without /dev/kvm gets."""
import csv
import io
import json
import re

import pytest

from common import (FIXTURES, FORMATS, NO_VM_EXITS, QUICK, TOP, VMM, assert_exact, assert_fits_mail, full, measure,
                    on_syscall, run, vmm, without_kvm)
from hosts import make_root
from simulated import simulate


def in_one_line(text):
    return " ".join(text.split())


def test_the_headline_command_falls_back_to_a_system_call():
    done = without_kvm(VMM, *QUICK, "--mitigation=bhb-long", "--format=json", "guest.elf", cwd=TOP)
    assert done.status == 77 and [row["exit"] for row in done.rows] == ["syscall"] * 2
    assert_exact(done.row(mitigation="bhb-long"))
    host = done.record["host"]
    assert host["backend"] == "none" and "/dev/kvm" in host["kvm_unavailable"]
    assert "outl" in done.errors and done.errors.count(host["kvm_unavailable"]) == 1


@pytest.mark.parametrize("options", ["--exit=outl", "--exit=syscall,cpuid", "--site=guest"])
def test_what_is_named_and_needs_a_vm_is_refused(options):
    without_kvm(VMM, options).refused(77, "/dev/kvm")


def test_all_means_all_that_can_run():
    done = without_kvm(VMM, *QUICK, "--exit=all", "--mitigation=lfence", "--format=json")
    assert done.status == 77 and {row["exit"] for row in done.rows} == NO_VM_EXITS


def test_naming_syscall_is_no_failure():
    done = without_kvm(VMM, *QUICK, "--exit=syscall", "--mitigation=lfence")
    assert done.status == 0 and "/dev/kvm" not in done.errors


@pytest.mark.parametrize("options", ["--exit=outl --mitigation=bhb-lnog", "--exit=otul", "--exit=outl --site=host",
                                     "--exit=outl --baseline=vrew --mitigation=null", "io --workload=disk-reed",
                                     "--exit=outl --counters=cycels", "io --mitigation=bhb-lnog"])
def test_a_mistake_is_reported_before_the_lack_of_kvm(options):
    done = without_kvm(VMM, *options.split())
    assert done.status == 2 and "/dev/kvm" not in done.errors


@pytest.mark.parametrize("command, status", [("list", 0), ("doctor", 0), ("doctor --self-test --time=1", 77)])
def test_the_lack_is_said_once_beside_what_works(command, status):
    done = simulate("kvm=0", *command.split())
    said, reason = in_one_line(done.out), "there is no /dev/kvm"
    assert done.status == status and said.count(reason) == 1 and "syscall" in said
    assert not re.search(r"\b(pvm|vmx|svm)\b", said)
    assert_fits_mail(done.out)


@full
def test_make_run_gives_figures_and_status_0():
    done = without_kvm("make", "-s", "run", cwd=TOP)
    assert done.status == 0 and re.search(r"(?m)^bhb-long +\d+", done.out) and "Functional only" not in done.out


@pytest.mark.parametrize("exit, calls_each", [("syscall", 1), ("back-to-back", 0)])
def test_strace_counts_the_same_system_calls(tmp_path, exit, calls_each):
    """The trials make as many calls in a short run as in a long one."""
    unexplained = set()
    for seconds in 0.02, 0.2:
        done = run("strace", "-f", "-e", "trace=getppid", "-o", tmp_path / "calls", VMM, f"--exit={exit}",
                   "--mitigation=lfence", "--launches=2", f"--time={seconds}", "--format=json")
        iterations = sum(row["counts"]["iterations"] for row in done.rows)
        unexplained.add((tmp_path / "calls").read_text().count("getppid(") - calls_each * iterations)
    assert len(unexplained) == 1 and 0 <= unexplained.pop() < 500


def test_every_format_says_that_it_is_no_vm_exit(tmp_path):
    measure("--exit=syscall,back-to-back", "--mitigation=lfence", f"--save={tmp_path}/r")
    shown = {name: vmm("report", tmp_path / "r", f"--format={name}").out for name in FORMATS}
    for name in "text", "markdown", "html":
        assert all(f"each {event}" in shown[name] for event in ("system call", "pass of the loop"))
        assert "each VM exit" not in shown[name]
    assert {line["reach"] for line in csv.DictReader(io.StringIO(shown["csv"]))} == {"syscall", "none"}


@pytest.mark.parametrize("host", ["sierra-forest", "zen5"])
def test_a_system_call_never_pays_the_kernels_barrier(tmp_path, host):
    done = measure("--exit=syscall,back-to-back", "--mitigation=lfence", env=make_root(tmp_path, host))
    assert len(done.rows) == 4 and "on_top_of" not in done.out and "on top of" not in done.errors


def test_an_estimate_from_a_system_call_is_rough_and_a_vm_exit_wins(tmp_path):
    record = on_syscall("--mitigation=bhb-long").record
    (tmp_path / "syscall").write_text(json.dumps(record))
    done = vmm("estimate", tmp_path / "syscall", "--rate=1M", "--format=json")
    assert done.row(mitigation="bhb-long")["rough"] and "ROUGH" in done.errors
    real = json.loads((FIXTURES / "results/v1-measure.json").read_text())
    real["results"] += record["results"]
    (tmp_path / "both").write_text(json.dumps(real))
    (tmp_path / "real").write_text((FIXTURES / "results/v1-measure.json").read_text())
    both, alone = (vmm("estimate", tmp_path / name, "--rate=1M", "--format=json").row(mitigation="bhb-long")
                   for name in ("both", "real"))
    assert both["cores"] == alone["cores"] and "rough" not in both
