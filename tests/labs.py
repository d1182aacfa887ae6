"""Boots a lab in the background and reads back each step that its script ran."""
import re
import subprocess
import tempfile

from common import HELPERS, TOP, Run

OPTIONS = {
    "amd": ["--qemu", "--append=vmscape=off"],
    "mitigated": [],
    "intel": ["--intel", f"--add={HELPERS}/vmm-faulty"],
    "retpoline": ["--intel", "--append=spectre_v2=retpoline spectre_v2_user=prctl spec_store_bypass_disable=prctl",
                  f"--add={HELPERS}/restricted"],
}


class Lab:
    def __init__(self, name):
        self.output = tempfile.TemporaryFile("w+", errors="replace")
        scripts = [f"--add={TOP}/tests/lab/{file}.sh" for file in ("steps", name)]
        self.process = subprocess.Popen([TOP / "scripts/lab", *OPTIONS[name], *scripts, "sh", f"{name}.sh"],
                                        stdin=subprocess.DEVNULL, stdout=self.output, stderr=self.output,
                                        start_new_session=True)

    def steps(self):
        self.process.wait()
        self.output.seek(0)
        text = self.output.read()
        assert self.process.returncode == 0, text[-3000:]
        found = re.findall(r"@@step (\S+) (\d+)\n(.*?)@@errors\n(.*?)(?=@@step|\Z)", text, re.S)
        return {name: Run(int(status), out, errors) for name, status, out, errors in found}
