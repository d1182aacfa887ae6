"""Boots a lab and reads back each step that its script ran."""
import re
import subprocess
from pathlib import Path

import pytest

from common import HELPERS, TOP, Run, run


def counting(name):
    """QEMU 9 dropped the version of the plugin interface that the counter is written for."""
    if re.search(r"version [78]\.", run("sh", "-c", "qemu-system-x86_64 --version").out):
        return [f"--add={HELPERS}/marker", f"--plugin={HELPERS}/barrier-counter.so,out={TOP}/build/lab-{name}.counts"]
    return [f"--add={HELPERS}/marker"]


def barriers(name):
    """For each step that the lab's script counted, the most barriers that one place in the kernel issued."""
    if len(counting(name)) == 1:
        pytest.skip("the barrier counter needs QEMU 7 or 8")
    lines = (TOP / f"build/lab-{name}.counts").read_text().splitlines()
    return [max(map(int, re.findall(r"=(\d+)", line)), default=0) for line in lines[1::2]]


LIBVIRT = ["/usr/sbin/libvirtd", "/usr/bin/virsh", "/usr/share/libvirt/cpu_map",
           *Path("/usr/lib").glob("*/libvirt/connection-driver/libvirt_driver_qemu.so"),
           *Path("/usr/lib").glob("*/qemu/accel-tcg-x86_64.so")]
OPTIONS = {
    "amd": ["--qemu", "--append=vmscape=off", f"--add={HELPERS}/mini-vmm"],
    "mitigated": ["--qemu", f"--add={HELPERS}/halts.rom", f"--add={HELPERS}/counted-exits.rom",
                  "--install=/usr/bin/chrt", *counting("mitigated")],
    "patched": ["--append=spectre_v2=off", "--install=/usr/bin/chrt", *counting("patched")],
    "watched": ["--qemu", "--append=vmscape=off", f"--add={HELPERS}/counted-exits.rom",
                f"--add={TOP}/tests/lab/domain.xml",
                *(f"--install={path}" for path in LIBVIRT)],
    "linux": ["--linux", "--append=vmscape=off"],
    "intel": ["--intel"],
    "retpoline": ["--intel", "--two-cpus", f"--add={HELPERS}/vmm-faulty",
                  "--append=spectre_v2=retpoline spectre_v2_user=prctl spec_store_bypass_disable=prctl",
                  f"--add={HELPERS}/restricted"],
}


def run_lab(name):
    scripts = [f"--add={TOP}/tests/lab/{file}.sh" for file in ("steps", name)]
    done = subprocess.run([TOP / "scripts/lab", *OPTIONS[name], *scripts, "sh", f"{name}.sh"], text=True,
                          errors="replace", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode == 77:
        pytest.skip("the labs take their kernel from apt, which this system lacks")
    (TOP / f"build/lab-{name}.log").write_text(done.stdout)
    assert done.returncode == 0, done.stdout[-3000:]
    found = re.findall(r"@@step (\S+) (\d+)\n(.*?)@@errors\n(.*?)(?=@@step|\Z)", done.stdout, re.S)
    return {step: Run(int(status), out, errors) for step, status, out, errors in found}
