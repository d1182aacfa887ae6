"""What the benchmarks share: running the program, and the table of figures that docs/status.md shows."""
import functools
import json
import subprocess
import time
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
VMM = TOP / "vmm"
figures = []


def show(label, figure, target, met, keep=False):
    """met is None for a figure that has no target. keep puts it into the manual, as a miss does."""
    print(f"{'MISS' if met is False else 'ok  '} {label}: {figure}" + (f" (target: {target})" if target else ""),
          flush=True)
    figures.append((label, figure, target, met, keep))


def program(name, *arguments):
    return subprocess.check_output([TOP / "build/benches" / name, *arguments], text=True).split()


def spend(*arguments, command=(), vmm=VMM, **options):
    """The record, the seconds and the peak MiB of one run."""
    start = time.monotonic()
    # Through GNU time, because a child of ours would report Python's own peak.
    words = [*arguments, "--format=json", *(["--", *command] if command else [])]
    done = subprocess.run(["time", "-f", "%M", vmm, *words], capture_output=True, **options)
    return json.loads(done.stdout), time.monotonic() - start, int(done.stderr.split()[-1]) / 1024


@functools.cache
def has_kvm():
    return spend("doctor")[0]["host"]["backend"] != "none"


def exits():
    return ["outl", "syscall"] if has_kvm() else ["syscall"]


def by_name(record):
    return {row["mitigation"]: row for row in record["results"]}


def rows(*arguments, **options):
    return by_name(spend(*arguments, **options)[0])


def count(runs, condition):
    return sum(bool(condition()) for _ in range(runs))


def reach(figure):
    return figure["high"] - figure["value"]


def plus_minus(figure):
    return f"{figure['value']:.0f} +-{reach(figure):.0f}"
