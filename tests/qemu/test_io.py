"""`io` on this machine's KVM. The lab covers vhost-net."""
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from common import (FIXTURES, HELPERS, QUICK, VMM, as_another_user, assert_fits_mail, assert_no_figure, in_full_folder,
                    needs_kvm, needs_root, path_without, processes_with, run, slow, stand_in, vmm, wait_for)

pytestmark = needs_kvm
ONE_ROW = ["--mitigation=null", "--workload=disk-write", "--vcpus=1", "--ioeventfd=off"]


@slow
def test_default_rows(tmp_path):
    interfaces = os.listdir("/sys/class/net")
    done = vmm("io", "--launches=2", "--time=1", "--mitigation=sequences/kernel_style.S", "--format=json",
               f"--save={tmp_path}/io.json", cwd=FIXTURES)
    assert done.status == 0, done.errors
    assert len({(row["workload"], row["mitigation"]) for row in done.rows}) == len(done.rows) == 16
    for row in done.rows:
        if row["status"] != "ok":
            assert_no_figure(row, "unavailable")
            assert row["workload"].startswith(("net-tap", "net-vhost"))
            continue
        assert row["rate"]["low"] <= row["rate"]["value"] <= row["rate"]["high"] and "rate_change" in row
        assert row["counts"]["iterations"] > 0
        # Each vCPU of each launch may be stopped between its last mitigation and the count of that exit.
        assert 0 <= row["counts"]["mitigation_runs"] - row["counts"]["user_exits"] <= 2 * row["vcpus"]
        if not row["ioeventfd"]:
            assert row["counts"]["user_exits"] > 0
    assert ("more vCPUs than" in done.errors) == (len(os.sched_getaffinity(0)) < 4)
    assert os.listdir("/sys/class/net") == interfaces
    assert_fits_mail(vmm("report", tmp_path / "io.json").out)


@needs_root
@pytest.mark.skipif(not os.path.exists("/dev/net/tun"), reason="there is no /dev/net/tun")
def test_tap_without_root():
    done = as_another_user("666", ["/dev/kvm", "/dev/net/tun"], "io", *QUICK, "--mitigation=null", "--format=json",
                           "--workload=net-tap,net-user", "--vcpus=1", "--ioeventfd=off")
    if "run as root" in done.errors:
        pytest.skip("this system gives users no network namespace")
    assert done.status == 0 and all(row["rate"]["value"] > 0 for row in done.rows), done.errors


def test_no_qemu():
    vmm("io", env={"PATH": "/nonexistent"}).refused(77, "qemu-system-x86_64", "install")


def test_qemu_that_does_not_start():
    done = vmm("io", *QUICK, *ONE_ROW, "--qemu=false", "--format=json")
    assert done.status == 3 and "QEMU ended early with status 1" in done.errors
    assert_no_figure(done.row(mitigation="null"), "failed")


def test_wrong_data_from_the_device_fails_the_row(tmp_path):
    """This QEMU serves the disk from one block further on."""
    qemu = tmp_path / "qemu"
    qemu.write_text('#!/bin/bash\nexec qemu-system-x86_64 "${@/format=raw/format=raw,offset=4096}"\n')
    qemu.chmod(0o755)
    done = vmm("io", *QUICK, "--mitigation=null", "--workload=disk-read", "--vcpus=1", "--ioeventfd=on",
               f"--qemu={qemu}")
    assert done.status == 3 and "read wrong data" in done.errors


@pytest.mark.parametrize("length", [512, 1024])
def test_the_guest_takes_the_queue_that_the_device_gives(tmp_path, length):
    qemu = tmp_path / "qemu"
    qemu.write_text(f'#!/bin/bash\n[[ $* = *help* || $* = *queue-size=256* ]] || exit 1\n'
                    f'exec qemu-system-x86_64 "${{@/queue-size=256/queue-size={length}}}"\n')
    qemu.chmod(0o755)
    done = vmm("io", *QUICK, *ONE_ROW, f"--qemu={qemu}", "--format=json")
    assert done.status == 0 and done.row(mitigation="null")["rate"]["value"] > 0, done.errors


@pytest.mark.full
def test_four_disks_at_the_addresses_that_seabios_gave(tmp_path):
    """A software KVM emulates the whole BIOS, which takes long beside other tests."""
    qemu = tmp_path / "qemu"
    qemu.write_text('#!/bin/bash\n[[ $* = *qboot* ]] && exit 1\n[[ $1 = -L ]] || exec qemu-system-x86_64 "$@"\n')
    qemu.chmod(0o755)
    done = vmm("io", *QUICK, "--mitigation=null", "--workload=disk-read", "--vcpus=4", "--ioeventfd=off",
               f"--qemu={qemu}", "--format=json", env={"EXITBENCH_WATCHDOG": "15"})
    assert done.status == 0 and done.row(mitigation="null")["rate"]["value"] > 0, done.errors


@pytest.mark.parametrize("victim", ["qemu", "vmm"])
def test_ending_midway_leaves_nothing(tmp_path, victim):
    mark = f"TMPDIR={tmp_path}"
    process = subprocess.Popen([VMM, "io", *ONE_ROW, "--time=100", "--launches=2"], stdout=subprocess.PIPE,
                               stderr=subprocess.PIPE, text=True, env={**os.environ, "TMPDIR": str(tmp_path)},
                               preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))

    def running_qemu():
        for pid in processes_with(mark):
            try:
                if "qemu" in Path(f"/proc/{pid}/comm").read_text() and len(os.listdir(f"/proc/{pid}/task")) > 3:
                    return pid
            except OSError:
                pass

    qemu = wait_for(running_qemu)
    os.kill(*((qemu, signal.SIGKILL) if victim == "qemu" else (process.pid, signal.SIGINT)))
    errors = process.communicate()[1]
    assert process.returncode == (3 if victim == "qemu" else -signal.SIGINT)
    assert ("QEMU died of signal 9" if victim == "qemu" else "interrupted") in errors
    assert not processes_with(mark) and not os.path.exists(f"/proc/{qemu}") and not os.listdir(tmp_path)


def test_full_disk(tmp_path):
    done = in_full_folder(tmp_path, VMM, "io", *QUICK, *ONE_ROW, env={"TMPDIR": str(tmp_path)})
    assert done.status == 3 and "No space left" in done.errors and "TMPDIR" in done.errors
    assert "left: filler old.json {" in done.out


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
