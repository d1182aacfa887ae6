"""`make guests`: `ab` with the real virtme-ng. Without hardware KVM a boot takes a minute."""
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import VMM

DD = ["--", "dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=50000"]


def ab(*options):
    kernel = max(Path("/boot").glob("vmlinuz-*"))
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([VMM, "ab", f"--kernel={kernel}", f"--save={folder}/r", *options, *DD], check=True)
        return json.loads(Path(folder, "r").read_text())


if __name__ == "__main__":
    (row,) = ab("--append=pti=off", "--append=pti=on")["results"]
    each = ab("--each-fix", "--launches=2")
    sys.exit(row["verdict"] != "slower" or len(each["results"]) != len(each["labels"]) - 1)
