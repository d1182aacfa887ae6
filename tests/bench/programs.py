"""Is what `explain` says of a program true?"""
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from deciding import WORK, hyperfine
from harness import TOP, VMM, reach, show, spend

LAUNCHER = TOP / "build/benches/launcher"
LOOP = ["/usr/bin/python3", "-S", "-c", "sum(i*i for i in range(1500000))"]


def explain(*words, **options):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([VMM, "explain", f"--save={folder}/r", *words], capture_output=True, check=True, **options)
        return json.loads(Path(folder, "r").read_text())


def share_of(record, step):
    return next((row.get("share") for row in record["results"] if row["step"] == step), None)


def by_hyperfine():
    """It runs one command after the other, so five short turns give the interval that one long turn lacks."""
    command = f'{" ".join(LOOP[:3])} "{LOOP[3]}"'
    shares = []
    for _ in range(5):
        plain, own = hyperfine(f"{LAUNCHER} plain {command}", f"{LAUNCHER} ssbd {command}", options=["--runs=10"])
        shares.append(100 * (own["median"] / plain["median"] - 1))
    return statistics.mean(shares), 2.776 * statistics.stdev(shares) / 5 ** 0.5


def controls():
    agreeing, pairs, different = 0, [], []
    for _ in range(10):
        share = share_of(explain("--repeat", "--", *LOOP), "store bypass control")
        if not share:
            return print("skip controls: this kernel offers no control of store bypass")
        theirs, their_reach = by_hyperfine()
        agreeing += abs(share["value"] - theirs) <= reach(share) + their_reach
        pairs.append((share["value"], theirs))
    ours, theirs = map(statistics.median, zip(*pairs))
    show("The share of SSBD in a Python loop agrees with hyperfine's",
         f"{agreeing} of 10; medians {ours:.1f}% and {theirs:.1f}%", "at least 9", agreeing >= 9, keep=True)
    # A chain of multiplies in registers has no store to bypass.
    for _ in range(20):
        share = share_of(explain("--repeat", "--time=5", "--", "env", "UNITS=1000", WORK), "store bypass control")
        different.append(not share["low"] <= 0 <= share["high"])
    show("A control that changes nothing is called different", f"{sum(different)} of 20", "at most 1",
         sum(different) <= 1)


def floor_holds():
    calls = 1000000
    record = spend("--exit=syscall", "--mitigation=bhb-long")[0]
    predicted = calls * record["results"][1]["quoted"]["ns"]["value"]
    lost = spend("ab", "--side=plain=env SEQUENCE=none", "--side=own=env SEQUENCE=bhb-long", "--launches=20",
                 command=[TOP / "build/benches/caller", str(calls)])[0]["results"][0]["change"]
    show("What a program with `bhb-long` after each system call loses, against the floor",
         f"{lost['value'] / predicted:.2f} +-{reach(lost) / predicted:.2f} times", "at least 1",
         lost["value"] >= predicted, keep=True)


def counting():
    build = ["make", "-s", "-j2", "-B", "B=build/counted", *(f"build/counted/host/lib/base/{name}.o" for name in (
        "text", "list", "files", "child", "error", "decode"))]
    ratios, delays = [], []
    for _ in range(20):
        start = time.monotonic()
        counted = explain("--", *build, cwd=TOP)["workload"]["seconds"]
        delays.append(time.monotonic() - start - counted)
        start = time.monotonic()
        subprocess.run(build, cwd=TOP, check=True)
        ratios.append(counted / (time.monotonic() - start))
    ratio = statistics.median(ratios)
    show("`explain` slows `make -j2` by", f"{ratio - 1:+.1%}", "at most 3%", ratio <= 1.03, keep=True)
    show("Its answer comes after", f"at most {max(delays):.1f} s", "10 s", max(delays) <= 10)


ALL = [controls, floor_holds, counting]
