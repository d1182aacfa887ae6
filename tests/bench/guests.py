"""`make guests`: `ab` with the real virtme-ng. Without hardware KVM a boot takes a minute."""
import json
import subprocess
import tempfile
from pathlib import Path

from harness import VMM

DD = ["--", "dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=50000"]
BUILD = ["--prepare=make clean", "--", "make"]


def ab(*options):
    kernel = max(Path("/boot").glob("vmlinuz-*"))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "hello.c").write_text("int main(void) { return 0; }\n")
        Path(folder, "Makefile").write_text("hello: hello.c\nclean:\n\trm -f hello\n")
        subprocess.run([VMM, "ab", f"--kernel={kernel}", "--save=saved", *options], check=True, cwd=folder,
                       stdin=subprocess.DEVNULL)
        assert not Path(folder, "hello").exists(), "a guest wrote into the host's folder"
        return json.loads(Path(folder, "saved").read_text())


if __name__ == "__main__":
    (row,) = ab("--append=pti=off", "--append=pti=on", *DD)["results"]
    assert row["verdict"] == "slower"
    each = ab("--each-fix", "--launches=2", *DD)
    assert len(each["results"]) == len(each["labels"]) - 1
    (built,) = ab("--append=mitigations=off", "--launches=2", *BUILD)["results"]
    (idle,) = ab("--append=mitigations=off", "--launches=2", "--", "make", "clean")["results"]
    assert built["old"] > idle["old"], "the timed runs built nothing"
