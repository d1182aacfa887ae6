"""Boots the image in an emulator, and reads its log."""
import os
import re
import signal
import subprocess

from common import TOP, checked, run, wait_for

WITH_MSRS = "max,+ibpb,+spec-ctrl,x-force-features=on"
TIGER_LAKE = "model=tigerlake, ignore_bad_msrs=1"


def make_iso(folder, options, menu_seconds=0):
    done = run(TOP / "scripts/make-iso", folder / "e.iso", options, cwd=folder,
               env={"MENU_SECONDS": str(menu_seconds)})
    assert done.status == 0, done.errors
    return folder / "e.iso"


def boot(command, log, last=rb"\nDone\.", then=None):
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                               start_new_session=True)
    try:
        wait_for(lambda: log.exists() and re.search(last, log.read_bytes()))
        if then:
            process.communicate(then)
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def qemu(folder, *options):
    return ["qemu-system-x86_64", "-accel", "tcg", "-nic", "none", "-display", "none", "-monitor", "stdio", "-m", "256",
            "-no-reboot", "-serial", f"file:{folder}/com1", *options]


def from_grub(folder, options, cpu, *qemu_options):
    """The report of one short boot. A CPU in Bochs's words boots Bochs."""
    iso = make_iso(folder, f"launches=2 rounds=8 {options}")
    if cpu.startswith("model="):
        boot([TOP / "scripts/bochs", iso, folder, "120", cpu], folder / "com1")
    else:
        boot(qemu(folder, "-cpu", cpu, "-cdrom", iso, *qemu_options), folder / "com1")
    return checked("report", folder / "com1", "--format=json")
