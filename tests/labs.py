"""Boots a lab and reads back each step that its script ran."""
import re
import subprocess

import pytest

from common import HELPERS, TOP, Run

OPTIONS = {
    "amd": ["--qemu", "--append=vmscape=off"],
    "mitigated": [],
    "intel": ["--intel", f"--add={HELPERS}/vmm-faulty"],
    "retpoline": ["--intel", "--append=spectre_v2=retpoline spectre_v2_user=prctl spec_store_bypass_disable=prctl",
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
