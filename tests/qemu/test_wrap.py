"""`wrap`, on a VMM whose exits are known, and on QEMU."""
import json
import os
import shutil
import signal
import subprocess

import pytest

from common import (FIXTURES, HELPERS, VMM, Run, assert_fits_mail, assert_no_figure, checked, needs_kvm, needs_root,
                    run, vmm)

MINI = HELPERS / "mini-vmm"
QEMU = ["qemu-system-x86_64", "-nodefaults", "-display", "none", "-bios", HELPERS / "exit-loop.rom",
        "-device", "isa-debug-exit,iobase=0xf4,iosize=4"]


def wrap(folder, options, *command, program=vmm, cwd=None):
    done = program("wrap", *options.split(), f"--save={folder}/w.json", "--", *command, cwd=cwd)
    assert (folder / "w.json").exists(), done.errors
    return Run(done.status, (folder / "w.json").read_text(), done.errors)


def exits_by_reason(done):
    totals = {}
    for row in done.rows:
        assert row["counts"]["user_exits"] == row["counts"]["mitigation_runs"]
        totals[row["exit"]] = totals.get(row["exit"], 0) + row["counts"]["user_exits"]
    return totals


@needs_kvm
def test_every_exit_is_counted_by_reason_and_errno_survives(tmp_path):
    done = wrap(tmp_path, "--mitigation=bhb-long,sequences/kernel_style.S", MINI, 8000, cwd=FIXTURES)
    assert done.status == 0
    assert exits_by_reason(done) == {"io": 24000, "mmio": 8000, "hlt": 8000, "interrupted": 1}
    assert_no_figure(done.row(exit="hlt", mitigation="bhb-long"), "not-applicable")
    row = done.row(exit="io", mitigation="bhb-long")
    assert {"quoted", "cycles", "cost", "vmm_cycles", "vmm_cost", "verdict"} <= row.keys()
    assert row["exits_per_second"] == pytest.approx(24000 / done.record["method"]["seconds"], rel=1e-4)
    assert "one launch" in done.record["method"]["interval_basis"]
    assert_fits_mail(done.errors)


@needs_kvm
def test_hold_keeps_one_on_and_launches_repeat_the_command(tmp_path):
    done = wrap(tmp_path, "--hold --mitigation=bhb-long --launches=3", "sh", "-c", f"{MINI} 500; {MINI} 500")
    assert {row["mitigation"] for row in done.rows} == {"bhb-long"}
    assert exits_by_reason(done)["io"] == 9000 and len(done.row(exit="io")["launches"]["cycles"]) == 3
    assert "cost" not in done.row(exit="io") and done.record["method"]["hold"] is True


@needs_kvm
def test_hold_can_keep_the_control_on(tmp_path):
    done = wrap(tmp_path, "--hold --control --mitigation=delay:10000000", MINI, "500")
    row = done.row(exit="io")
    assert row["mitigation"] == "delay:10000000:control" and "delay:0" in row["note"]
    assert row["counts"]["mitigation_runs"] == row["counts"]["user_exits"] == 1500


@needs_kvm
def test_qemu(tmp_path):
    done = wrap(tmp_path, "--mitigation=bhb-long", *QEMU, "-accel", "kvm", program=checked)
    assert done.status == 7 and exits_by_reason(done)["io"] == 80001
    assert done.row(exit="io", mitigation="bhb-long")["status"] == "ok"
    assert str(HELPERS) not in done.out


@needs_kvm
def test_a_library_that_the_user_preloads_still_sees_kvm_run(tmp_path):
    source = ('#include <unistd.h>\nint ioctl(int fd, long request, long argument) {\n'
              'if (request == 0xae80) write(1, "r", 1); return syscall(16, fd, request, argument); }')
    assert run("cc", "-shared", "-fPIC", "-x", "c", "-o", tmp_path / "own.so", "-", input=source).status == 0
    done = vmm("wrap", "--mitigation=lfence", "--", MINI, 10, env={"LD_PRELOAD": f"{tmp_path}/own.so"})
    assert (done.status, done.out.count("r")) == (0, 52) and "exits/s" in done.errors


def test_input_output_and_status_pass_through():
    done = vmm("wrap", "--mitigation=lfence", "--", "sh", "-c", 'cat; echo "$1" >&2; ls /proc/$$/fd; exit 42', "sh",
               "--format=x", input="in\n")
    assert (done.status, done.out.split()) == (42, ["in", "0", "1", "2"]) and done.errors.startswith("--format=x\n")


@needs_kvm
@pytest.mark.parametrize("target, number", [("program", signal.SIGKILL), ("wrapper", signal.SIGTERM)])
def test_report_survives_a_kill(tmp_path, target, number):
    process = subprocess.Popen([VMM, "wrap", "--mitigation=lfence", f"--save={tmp_path}/w.json", MINI, "10000000"],
                               stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    process.stdout.readline()
    pid = int(process.stdout.readline().split()[1])
    os.kill(pid if target == "program" else process.pid, number)
    errors = process.communicate()[1]
    assert process.returncode == -number and "VM exit (io)" in errors and not os.path.exists(f"/proc/{pid}")
    assert any(row["status"] == "ok" for row in json.loads((tmp_path / "w.json").read_text())["results"])


@pytest.mark.parametrize("command, status, cause", [
    ([VMM, "--version"], 0, "statically linked or has"), ([*QEMU, "-accel", "tcg"], 7, "-accel kvm")])
def test_silence_has_a_cause(command, status, cause):
    done = vmm("wrap", "--mitigation=lfence", "--", *command)
    assert done.status == status and "nothing was measured" in done.errors and cause in done.errors


@needs_root
def test_setuid(tmp_path):
    program = shutil.copy("/bin/true", tmp_path)
    os.chown(program, 65534, 65534)
    os.chmod(program, 0o4755)
    if os.statvfs(tmp_path).f_flag & os.ST_NOSUID:
        pytest.skip("the temporary folder is mounted nosuid")
    assert "is setuid" in vmm("wrap", "--mitigation=lfence", "--", program).errors


@needs_kvm
def test_filters_like_cloud_hypervisors(tmp_path):
    (tmp_path / "cloud-hypervisor").symlink_to(MINI)
    done = wrap(tmp_path, "--mitigation=bhb-long", tmp_path / "cloud-hypervisor", 500, "gettid")
    assert done.status == 0 and exits_by_reason(done)["io"] == 1500 and "seccomp" not in done.errors
    killed = vmm("wrap", "--mitigation=bhb-long", "--", MINI, 500, "mmap")
    assert "--seccomp false" in killed.errors and "route" not in killed.errors.splitlines()[-1]


@needs_kvm
def test_cloud_hypervisor_is_warned_of_before_a_route_is_used(tmp_path):
    if vmm("list", "--ibpb-route=kvm", "--unverified", "--format=json").row(mitigation="ibpb")["status"] != "ok":
        pytest.skip("this KVM does not take PRED_CMD from userspace")
    (tmp_path / "cloud-hypervisor").symlink_to(MINI)
    done = vmm("wrap", "--mitigation=ibpb", "--ibpb-route=kvm", "--unverified", "--", tmp_path / "cloud-hypervisor", 9)
    assert done.errors.startswith("vmm: warning: Cloud Hypervisor")


@needs_kvm
@pytest.mark.parametrize("action", ["errno", "kill"])
def test_seccomp(tmp_path, action):
    done = vmm("wrap", "--mitigation=ibpb", "--ibpb-route=kvm", "--unverified", "--format=json", "--", MINI, 500,
               action)
    if done.status == 77:
        pytest.skip("this KVM does not take PRED_CMD from userspace")
    assert "seccomp filter" in done.errors.splitlines()[-1]
    assert done.status == (-signal.SIGSYS if action == "kill" else 0)
    if action == "errno":
        report = Run(0, done.errors[:done.errors.rindex("}") + 1], "")
        assert_no_figure(report.row(exit="io", mitigation="ibpb"), "failed")


@needs_kvm
def test_a_vmm_that_outlives_its_shell_is_followed(tmp_path):
    done = wrap(tmp_path, "--mitigation=null", "sh", "-c", f"setsid {MINI} 20000 >/dev/null 2>&1 &")
    assert exits_by_reason(done)["io"] == 60000 and "measuring on" in done.errors


@needs_kvm
def test_a_vmm_that_is_left_running_is_named(tmp_path):
    command = [VMM, "wrap", "--mitigation=null", f"--save={tmp_path}/w.json", "--", "sh", "-c",
               f"{MINI} 100000000; true"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        left = int(process.stdout.readline().split()[1])
        process.terminate()
        process.wait()
        os.kill(left, signal.SIGKILL)
    assert any(f"thread {left}) is still running" in text
               for text in json.loads((tmp_path / "w.json").read_text())["warnings"])
