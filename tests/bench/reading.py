"""Ten times the input may take at most twelve times the time."""
import json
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


def time_of(command, folder, runs):
    start = time.monotonic()
    for _ in range(runs):
        subprocess.run([VMM, *command], cwd=folder, capture_output=True, check=True)
    return (time.monotonic() - start) / runs


def growth(small, large, folder):
    """The two sizes take turns for about equally long, so that a slow spell falls on both."""
    return statistics.median(time_of(large, folder, 1) / time_of(small, folder, 10) for _ in range(9))


def readers():
    ratios = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, (command, usual, part) in INPUTS.items():
            for count in usual, 10 * usual:
                Path(folder, str(count)).write_text("".join(map(part, range(count))))
            ratios[name] = growth([*command, str(usual)], [*command, str(10 * usual)], folder)
    worst = max(ratios, key=ratios.get)
    show(f"Ten times the input, for the worst of {len(ratios)} readers", f"{ratios[worst]:.1f}x the time ({worst})",
         "12x", ratios[worst] <= 12)


def conditionals(folder, count):
    Path(folder, f"{count}.S").write_text("f:\n" + ".if 1\n.endif\n.ifdef f\n.endif\n" * count + "ret\n")
    return ["list", f"--show=./{count}.S"]


def names(folder, count):
    for side, cycles in ("a", 5), ("b", 6):
        Path(folder, f"{side}{count}").write_text("".join(f"t_{n} {cycles}\n" for n in range(count)))
    return ["compare", f"a{count}", "--vs", f"b{count}"]


def mitigations(folder, count):
    record = json.loads((FIXTURES / "stress/tsc-2ghz.json").read_text())
    record["results"][1:] = [{**record["results"][1], "mitigation": f"m{n}"} for n in range(count)]
    Path(folder, f"m{count}").write_text(json.dumps(record))
    return ["estimate", f"m{count}", "--rate=5"]


def kernels(folder, count):
    record = json.loads((FIXTURES / "stress/tsc-2ghz.json").read_text())
    for n in range(count):
        Path(folder, f"k{n}").write_text(json.dumps({**record, "run_id": str(n),
                                                     "host": {**record["host"], "kernel": f"6.{n}"}}))
    return ["report", *(f"k{n}" for n in range(count)), "--format=html"]


def shapes():
    """Inputs with many parts of one kind."""
    with tempfile.TemporaryDirectory() as folder:
        for make, count in (conditionals, 15000), (names, 5000), (mitigations, 20000), (kernels, 10000):
            small, large = make(folder, count // 10), make(folder, count)
            ratio = growth(small, large, folder)
            show(f"`{large[0]}` on {count:,} {make.__name__}, against a tenth of them", f"{ratio:.1f}x the time", "12x",
                 ratio <= 12)
        for command in names(folder, 20000), ["report", names(folder, 400000)[1]]:
            start = time.monotonic()
            status = subprocess.run([VMM, *command], cwd=folder, capture_output=True).returncode
            seconds = time.monotonic() - start
            show(f"`{command[0]}` refuses {int(command[1][1:]):,} names", f"{seconds:.2f} s", "1 s",
                 status == 2 and seconds < 1)
