"""Is what `explain` says of a program true?"""
import itertools
import json
import os
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from deciding import WORK, hyperfine
from harness import TOP, VMM, plus_minus, reach, show, spend

LAUNCHER = TOP / "build/benches/launcher"
LOOP = ["/usr/bin/python3", "-S", "-c", "sum(i*i for i in range(1500000))"]


def explain(*words, **options):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([VMM, "explain", f"--save={folder}/r", *words], capture_output=True, check=True, **options)
        return json.loads(Path(folder, "r").read_text())


def share_of(record, step):
    return next((row.get("share") for row in record["results"] if row["step"] == step), None)


def program_with_share(folder, percent, calls):
    even = float(subprocess.check_output(["./kernel_share", "1", calls, "1"], cwd=folder))
    return ["./kernel_share", str(percent / (100 - percent) * (100 - even) / even), calls]


def share_and_ceiling(folder, user, words, by_pid):
    """The program times its own share in the same run, since that can move by a quarter between runs."""
    options = {"cwd": folder, "user": user, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    command, saved = ["./vmm", "explain", "--save=r"], Path(folder, "r")
    seconds = 5.1 if by_pid else 5
    saved.unlink(missing_ok=True)
    if by_pid:
        with subprocess.Popen([*words, str(seconds)], **options) as program:
            subprocess.run([*command, f"--pid={program.pid}", "--time=5"], check=True, **options)
            share = float(program.stdout.read())
    else:
        share = float(subprocess.run([*command, "--", *words, str(seconds)], check=True, **options).stdout)
    record = json.loads(saved.read_text())
    # As root, its calls include the counting. counting_is_taken_out() checks that figure.
    counting = record["workload"].get("counting_seconds", 0)
    return (share * seconds - 100 * counting) / (seconds - counting), record["ceiling"]["value"]


def ceiling():
    users = {"root": 0, "an ordinary user": 65534} if os.getuid() == 0 else {"an ordinary user": None}
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        for program in VMM, TOP / "build/benches/kernel_share":
            shutil.copy(program, folder)
        for (name, user), calls in itertools.product(users.items(), ("short", "long")):
            programs = [program_with_share(folder, percent, calls) for percent in (2, 20, 80)]
            found = [share_and_ceiling(folder, user, words, by_pid) for words in programs for by_pid in (False, True)]
            show(f"The ceiling of a command and of `--pid`, for a known share in {calls} calls, as {name}",
                 "; ".join(f"{share:.1f}%: {most:.1f}" for share, most in found), "from the share to twice it plus 3",
                 all(share <= most <= 2 * share + 3 for share, most in found), keep=True)


def counting_is_taken_out():
    copy, ratios = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=1000000", "status=none"], []
    for _ in range(9):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(copy, check=True)
        alone = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        ratios.append(explain("--", *copy)["workload"]["cpu_seconds"] / alone)
    ratio = statistics.median(ratios)
    show("The CPU time that `explain` gives for `dd bs=1`, against its time alone",
         f"{ratio - 1:+.0%}, from {min(ratios) - 1:+.0%} to {max(ratios) - 1:+.0%}", "within 15%",
         abs(ratio - 1) <= 0.15, keep=True)


def large_tree():
    tree = subprocess.Popen(["sh", "-c", "for i in $(seq 1000); do sleep 60 & done; echo; while :; do :; done"],
                            stdout=subprocess.PIPE, start_new_session=True)
    try:
        tree.stdout.readline()
        start = time.monotonic()
        explain(f"--pid={tree.pid}", "--time=0.5")
        seconds = time.monotonic() - start
    finally:
        os.killpg(tree.pid, 9)
    show("`explain --pid --time=0.5` on a tree of 1,000 processes", f"{seconds:.1f} s", "1.5 s", seconds <= 1.5,
         keep=True)


def controls_agree_with_ab():
    share = share_of(explain("--repeat", "--", *LOOP), "store bypass control")
    if not share:
        return print("skip controls_agree_with_ab: this kernel offers no control of store bypass")
    by_ab = spend("ab", f"--side=plain={LAUNCHER} plain", f"--side=own={LAUNCHER} ssbd", command=LOOP,
                  stdin=subprocess.DEVNULL)[0]["results"][0]["percent"]
    show("The share of SSBD in a Python loop, by `explain --repeat` and by `ab`",
         f"{plus_minus(share)}% and {plus_minus(by_ab)}%", "they overlap",
         share["low"] <= by_ab["high"] and by_ab["low"] <= share["high"], keep=True)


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


ALL = [ceiling, counting_is_taken_out, large_tree, controls_agree_with_ab, controls, floor_holds, counting]
