"""Whether a Linux guest's rate responds to a known cost. It runs in the AMD lab, so only its direction counts."""
import json
import subprocess

from harness import TOP, by_name, reach, show

LARGE = "delay:5000000"


def linux_guest():
    done = subprocess.run([TOP / "scripts/lab", "--linux", "--append=vmscape=off", "sh", "-c",
                           "./vmm io --guest=linux --kernel=vmlinuz --modules=/modules --workload=udp-bridge --vcpus=1 "
                           f"--mitigation={LARGE},null --format=json 2>/dev/null"], capture_output=True, check=True)
    rows = by_name(json.loads(done.stdout))
    for name, verdict in (LARGE, "slower"), ("null", "indistinguishable"):
        change = rows[name]["rate_change"]
        show(f"Emulated: `{name}` on a Linux guest's `udp-bridge`",
             f"{change['value']:+.0f}% +-{reach(change):.0f}, {rows[name]['verdict']}", verdict,
             rows[name]["verdict"] == verdict)
