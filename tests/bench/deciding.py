"""Do `ab` and `check` decide rightly?"""
import collections
import json
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from harness import TOP, VMM, exits, show, spend

WORK = TOP / "build/benches/work"
UNITS = 1000


def hyperfine(*commands, options=()):
    """Each command's mean and standard deviation, in seconds."""
    with tempfile.NamedTemporaryFile() as file:
        subprocess.run(["hyperfine", "-N", "--export-json", file.name, *options, *commands], check=True,
                       capture_output=True)
        return json.load(file)["results"]


def hyperfine_says(units):
    """Its summary is a ratio with a standard deviation. A reader takes one that excludes 1 for a difference."""
    old, new = hyperfine(f"env UNITS={UNITS} {WORK}", f"env UNITS={units} {WORK} again")
    ratio = new["mean"] / old["mean"]
    deviation = ratio * ((old["stddev"] / old["mean"]) ** 2 + (new["stddev"] / new["mean"]) ** 2) ** 0.5
    return "slower" if ratio - deviation > 1 else "faster" if ratio + deviation < 1 else "indistinguishable"


def ab():
    for units, tries, wanted in (UNITS * 105 // 100, 10, "slower"), (UNITS, 20, "indistinguishable"):
        ours, theirs, slowest = 0, 0, 0
        for _ in range(tries):
            record, seconds, _ = spend("ab", f"--side=old=env UNITS={UNITS}", f"--side=new=env UNITS={units}",
                                       command=[WORK])
            ours += record["results"][0]["verdict"] == wanted and seconds <= 30
            theirs += hyperfine_says(units) == wanted
            slowest = max(slowest, seconds)
        least = 9 if tries == 10 else 19
        show("`ab` finds a command that is 5% slower" if tries == 10 else "`ab` calls equal sides equal",
             f"{ours} of {tries}, in at most {slowest:.0f} s; hyperfine: {theirs}", f"at least {least}, in 30 s",
             ours >= least, keep=True)


def run_check(folder, *options):
    start = time.monotonic()
    status = subprocess.run([VMM, "check", "history", f"--exit={exits()[0]}", *options], cwd=folder,
                            capture_output=True).returncode
    return status, time.monotonic() - start


def check():
    """The folders stay in build/check. The rise is one of 32 adds in a chain that takes about 320 cycles."""
    top = TOP / "build/check"
    shutil.rmtree(top, ignore_errors=True)
    for name in "same", "risen":
        (top / name).mkdir(parents=True)
    runs = [run_check(top / "same") for _ in range(21)][1:]
    statuses, slowest = collections.Counter(status for status, _ in runs), max(seconds for _, seconds in runs)
    show("`check` on 20 unchanged runs",
         f"{statuses[0]} pass, {statuses[125]} cannot tell, {statuses[1]} fail; at most {slowest:.0f} s",
         "19 pass, in 30 s", statuses[0] >= 19 and slowest <= 30, keep=True)
    statuses = collections.Counter()
    for adds in [290] + [322] * 20:
        Path(top, "risen/chain.S").write_text(f"lfence\n.rept {adds}\naddq %rdx, %rax\n.endr\nlfence\nret\n")
        statuses[run_check(top / "risen", "--mitigation=./chain.S")[0]] += adds == 322
    show("`check` on 20 runs with a rise of 10%",
         f"{statuses[0]} pass, {statuses[125]} cannot tell, {statuses[1]} fail", "none passes", not statuses[0],
         keep=True)


ALL = [ab, check]
