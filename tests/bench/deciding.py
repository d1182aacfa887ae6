"""Do `ab` and `check` decide rightly?"""
import collections
import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from harness import TOP, VMM, count, exits, show, spend

WORK = TOP / "build/benches/work"
UNITS = 1000


def hyperfine(*commands, options=()):
    """Each command's mean and standard deviation, in seconds."""
    with tempfile.NamedTemporaryFile() as file:
        subprocess.run(["hyperfine", "-N", "--export-json", file.name, *options, *commands], check=True,
                       capture_output=True)
        return json.load(file)["results"]


def hyperfine_differs(*commands):
    """Its summary gives each ratio with a standard deviation. A reader takes one that excludes 1 for a difference."""
    old, *others = hyperfine(*commands)
    for new in others:
        ratio = new["mean"] / old["mean"]
        deviation = ratio * ((old["stddev"] / old["mean"]) ** 2 + (new["stddev"] / new["mean"]) ** 2) ** 0.5
        if abs(ratio - 1) > deviation:
            return True
    return False


def contest(prefixes, command, tries):
    """The verdicts of each try of `ab`, and how often hyperfine saw a difference."""
    sides = [f"--side=side{i}={prefix}" for i, prefix in enumerate(prefixes)]
    records = [spend("ab", *sides, command=[command], stdin=subprocess.DEVNULL)[0] for _ in range(tries)]
    theirs = count(tries, lambda: hyperfine_differs(*(f"{prefix} {command}" for prefix in prefixes)))
    return [{row["verdict"] for row in record["results"]} for record in records], theirs


def ab_equal():
    for label, prefixes, command in (("an empty prefix and `env` on `true`", ["", "env"], "true"),
                                     ("nine equal sides", [f"env UNITS={UNITS // 10}"] * 9, WORK)):
        verdicts, theirs = contest(prefixes, command, 20)
        ours = sum(bool(found & {"slower", "faster"}) for found in verdicts)
        show(f"`ab` calls {label} different", f"{ours} of 20; hyperfine: {theirs}", "at most 1", ours <= 1, keep=True)


def ab_unequal():
    with tempfile.TemporaryDirectory() as folder:
        for label, units, change in (("is 5% slower", UNITS, f"UNITS={UNITS * 105 // 100}"),
                                     ("stalls in every seventh run", UNITS // 5, f"STALLS={folder}/count")):
            verdicts, theirs = contest([f"env UNITS={units}", f"env UNITS={units} {change}"], WORK, 10)
            ours = verdicts.count({"slower"})
            show(f"`ab` finds a side that {label}", f"{ours} of 10; hyperfine: {theirs}", "at least 9", ours >= 9,
                 keep=True)


def run_check(folder, *options):
    start = time.monotonic()
    status = subprocess.run([VMM, "check", "history", f"--exit={exits()[0]}", *options], cwd=folder,
                            capture_output=True).returncode
    return status, time.monotonic() - start


def new_folder(name):
    """It stays in build/check, to be looked at."""
    folder = TOP / "build/check" / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def in_words(statuses):
    return f"{statuses[0]} pass, {statuses[125]} cannot tell, {statuses[1]} fail"


def check_unchanged():
    folder = new_folder("same")
    runs = [run_check(folder) for _ in range(21)][1:]
    statuses, slowest = collections.Counter(status for status, _ in runs), max(seconds for _, seconds in runs)
    show("`check` on 20 unchanged runs", f"{in_words(statuses)}; at most {slowest:.0f} s", "19 pass, in 30 s",
         statuses[0] >= 19 and slowest <= 30, keep=True)
    loops = [subprocess.Popen(["taskset", "-c", str(cpu), "sh", "-c", "while :; do :; done"])
             for cpu in os.sched_getaffinity(0)]
    try:
        statuses = collections.Counter(run_check(folder)[0] for _ in range(20))
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()
    show("`check` on 20 more, beside a busy loop on each CPU", in_words(statuses), "none fails",
         statuses[0] + statuses[125] == 20, keep=True)


def check_risen():
    """The rise is one of 32 adds in a chain that takes about 320 cycles."""
    folder, statuses = new_folder("risen"), collections.Counter()
    for adds in [290] + [322] * 20:
        Path(folder, "chain.S").write_text(f"lfence\n.rept {adds}\naddq %rdx, %rax\n.endr\nlfence\nret\n")
        statuses[run_check(folder, "--mitigation=./chain.S")[0]] += adds == 322
    show("`check` on 20 runs with a rise of 10%", in_words(statuses), "none passes", not statuses[0], keep=True)


ALL = [ab_equal, ab_unequal, check_unchanged, check_risen]
