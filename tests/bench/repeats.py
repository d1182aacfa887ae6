"""Does a figure hold on the next run? Twenty runs of each kind take turns over five minutes or more."""
import itertools
import json
import statistics
import subprocess
import time

from harness import TOP, VMM, by_name, count, has_kvm, reach, rows, show, spend

RUNS = 20
SECONDS_APART = 15


def agreement(costs):
    mean = statistics.mean(cost["value"] for cost in costs)
    pairs = list(itertools.combinations(costs, 2))
    return (mean, statistics.stdev(cost["value"] for cost in costs) / mean,
            sum(abs(a["value"] - b["value"]) <= reach(a) + reach(b) for a, b in pairs) / len(pairs),
            statistics.median(map(reach, costs)) / mean)


def show_agreement(what, costs, deviation_counts=True):
    mean, deviation, agreeing, width = agreement(costs)
    if deviation_counts:
        show(f"{what}: deviation between runs", f"{deviation:.1%} of {mean:.0f}, in {len(costs)} runs", "at most 2%",
             deviation <= 0.02)
        show(f"{what}: median half-width", f"{width:.1%}", "at most 3%", width <= 0.03)
    show(f"{what}: pairs of runs that agree", f"{agreeing:.0%}", "at least 85%", agreeing >= 0.85)


def gate(old, new):
    done = subprocess.run([VMM, "compare", old, new, "--fail-above=3%", "--format=json"], capture_output=True)
    return done.returncode, [row for row in json.loads(done.stdout)["results"] if row["mitigation"] != "none"][0]


def judge_repeats(folder, exit):
    plain = [folder / f"{exit}-plain-{n}" for n in range(RUNS)]
    found = [by_name(json.loads(path.read_text()))["bhb-long"] for path in plain]
    alone = [row["states"]["alone"] for row in found if row["state"] == "alone"]
    shared = [row["states"]["shared"] for row in found if row["states"].get("shared", {}).get("launch_count", 0) >= 10]
    for state, seen in ("alone", alone), ("shared", shared):
        if len(seen) >= 8:
            show_agreement(f"`bhb-long` on `{exit}`, core {state}, in core cycles", [one["cost_core"] for one in seen])
    if len(alone) >= 8:
        show_agreement(f"`bhb-long` on `{exit}`, core alone, in TSC cycles", [one["cost"] for one in alone], False)
    failed = sum(gate(plain[n], plain[(n + apart) % RUNS])[0] == 1 for n in range(RUNS) for apart in (1, 2, 3))
    show(f"`--fail-above=3%` fails on unchanged runs of `{exit}`", f"{failed} of 60 pairs", "at most 2", failed <= 2)
    risen = [gate(folder / f"{exit}-old-{n}", folder / f"{exit}-new-{n}")[1] for n in range(RUNS)]
    rise = statistics.median(row["cost_percent"]["value"] for row in risen)
    gates = [row["gate"] for row in risen]
    show(f"A rise of 10% on `{exit}` passes the gate", f"{gates.count('pass')} of 20 (it measures {rise:.1f}%)", "0",
         "pass" not in gates)
    show(f"A rise of 10% on `{exit}` fails the gate", f"{gates.count('fail')} of 20", "at least 18",
         gates.count("fail") >= 18)


def repeats():
    """The records stay in build/repeats. The rise is one of 32 adds in a chain that takes about 320 cycles."""
    exits = ["outl", "syscall"] if has_kvm() else ["syscall"]
    folder = TOP / "build/repeats"
    folder.mkdir(exist_ok=True)
    for n in range(RUNS):
        start = time.monotonic()
        for exit in exits:
            spend(f"--exit={exit}", "--mitigation=bhb-long", "--time=2", f"--save={folder}/{exit}-plain-{n}")
            for side, adds in ("old", 290), ("new", 322):
                (folder / "chain.S").write_text(f"lfence\n.rept {adds}\naddq %rdx, %rax\n.endr\nlfence\nret\n")
                spend(f"--exit={exit}", "--mitigation=./chain.S", "--time=2", f"--save={exit}-{side}-{n}", cwd=folder)
        time.sleep(max(0, start + SECONDS_APART - time.monotonic()))
    for exit in exits:
        judge_repeats(folder, exit)


def calibration():
    found = sum(rows("--mitigation=delay:18", "--time=2")["delay:18"]["verdict"] == "slower" for _ in range(RUNS))
    show("`delay:18` called slower", f"{found} of 20", "at least 19", found >= 19)
    nulls = [rows("--mitigation=null", "--time=2")["null"] for _ in range(RUNS)]
    found = sum(row["verdict"] != "indistinguishable" for row in nulls)
    mean = statistics.mean(row["cost"]["value"] for row in nulls)
    show("`null` called different", f"{found} of 20", "at most 1", found <= 1)
    show("The mean cost of `null`", f"{mean:+.2f} cycles", "within 1 of 0", abs(mean) <= 1)


def small_delay():
    found = count(10, lambda: rows("--mitigation=delay:5", "--time=10")["delay:5"]["verdict"] == "slower")
    show("`delay:5` called slower at `--time=10`", f"{found} of 10", "9", found >= 9)


def null_under_load():
    busy = subprocess.Popen(["sh", "-c", "while :; do ls -R /usr/share >/dev/null 2>&1; done"])
    try:
        costs = [rows("--mitigation=null", "--time=2")["null"]["cost"]["value"] for _ in range(12)]
    finally:
        busy.kill()
        busy.wait()
    mean, error = statistics.mean(costs), statistics.stdev(costs) / len(costs) ** 0.5
    show("`null` beside other work, mean of 12 runs", f"{mean:+.2f} +-{2.2 * error:.2f} cycles", "holds 0",
         abs(mean) <= 2.2 * error)


def precision():
    for exit in ["outl", "syscall"] if has_kvm() else ["syscall"]:
        tries = [spend(f"--exit={exit}", "--mitigation=bhb-short", "--precision=3", "--time=40") for _ in range(5)]
        met = [seconds for record, seconds, _ in tries if record["method"]["precision_met"]]
        show(f"`--precision=3` for `bhb-short` on `{exit}` is met within 40 s",
             f"{len(met)} of 5, in at most {max(met, default=40):.0f} s", "at least 4", len(met) >= 4)


ALL = [repeats, calibration, small_delay, null_under_load, precision]
