"""Ten times the input may take at most twelve times the time."""
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from harness import TOP, VMM, show

FIXTURES = TOP / "tests/fixtures"
RESULT = FIXTURES / "results/v1-measure.json"


def repeated(name):
    return lambda n: (FIXTURES / name).read_text()


INPUTS = {
    "vmexit": (["report"], 1000, repeated("imports/vmexit.txt")),
    "fio": (["report"], 1000, repeated("reports/fio-stonewall.json")),
    "fio text": (["report"], 1000, repeated("reports/fio-text.txt")),
    "iperf3": (["report"], 1000, repeated("reports/iperf3-full-output-old.json")),
    "iperf3 text": (["report"], 1000, repeated("reports/iperf3-text.txt")),
    "kvm_stat": (["estimate", RESULT], 30000,
                 lambda n: f"{'' if n else 'timestamp,kvm_exit,kvm_userspace_exit'}\n"
                           f"{time.strftime('%F %T', time.gmtime(n))},9,5"),
    "perf": (["estimate", RESULT], 30000, lambda n: f"{n + 1}.000000000,42,,kvm:kvm_userspace_exit,1,100.00,,\n"),
    "Firecracker": (["estimate", RESULT], 1000, lambda n: (FIXTURES / "reports/firecracker-metrics.json").read_text()
                    .splitlines(True)[0].replace("1760000000000", str(60000 * n))),
    "domstats": (["estimate", RESULT], 10000,
                 lambda n: f"{1766671200 + n}\nDomain: 'a'\n  vcpu.0.fpu_reload.sum={n}\n"),
}


def time_of(command, path, runs):
    start = time.monotonic()
    for _ in range(runs):
        subprocess.run([VMM, *command, path], capture_output=True, check=True)
    return (time.monotonic() - start) / runs


def growth(command, small, large):
    """The two sizes take turns for about equally long, so that a slow spell falls on both."""
    return statistics.median(time_of(command, large, 1) / time_of(command, small, 10) for _ in range(9))


def readers():
    ratios = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, (command, usual, part) in INPUTS.items():
            for count in usual, 10 * usual:
                Path(folder, str(count)).write_text("".join(map(part, range(count))))
            ratios[name] = growth(command, f"{folder}/{usual}", f"{folder}/{10 * usual}")
    worst = max(ratios, key=ratios.get)
    show(f"Ten times the input, for the worst of {len(ratios)} readers", f"{ratios[worst]:.1f}x the time ({worst})",
         "12x", ratios[worst] <= 12)
