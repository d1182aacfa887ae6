"""Does a figure hold on the next run? Twenty runs of each kind take turns over five minutes or more."""
import itertools
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict

from harness import VMM, by_name, count, reach, rows, show, spend

RUNS = 20
SECONDS_APART = 16


def agreement(costs):
    mean = statistics.mean(cost["value"] for cost in costs)
    pairs = list(itertools.combinations(costs, 2))
    return (mean, statistics.stdev(cost["value"] for cost in costs) / mean,
            sum(abs(a["value"] - b["value"]) <= reach(a) + reach(b) for a, b in pairs) / len(pairs),
            statistics.median(map(reach, costs)) / mean)


def in_words(mean, deviation, agreeing, width):
    return f"{mean:.0f} cycles; deviation {deviation:.1%}, {agreeing:.0%} of pairs agree, half-width {width:.1%}"


def repeats():
    seen = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(RUNS):
            start = time.monotonic()
            for name in "bhb-long", "delay:18", "null":
                seen[name].append(by_name(spend(f"--mitigation={name}", "--time=2", f"--save={folder}/a")[0])[name])
                if name == "bhb-long":
                    spend("--mitigation=bhb-long", "--time=2", f"--save={folder}/b")
                    gate = [VMM, "compare", f"{folder}/a", f"{folder}/b", "--fail-above=3%"]
                    seen["gate"].append(subprocess.run(gate, capture_output=True).returncode)
            time.sleep(max(0, start + SECONDS_APART - time.monotonic()))
    led = agreement([row["cost"] for row in seen["bhb-long"]])
    show("`bhb-long` over 20 runs at `--time=2`", in_words(*led), "2%, 85%, 3%",
         led[1] <= 0.02 and led[2] >= 0.85 and led[3] <= 0.03)
    show("The same runs, all rounds", in_words(*agreement([row["states"]["all"]["cost"] for row in seen["bhb-long"]])),
         "", None)
    show("The same runs, in core cycles", in_words(*agreement([row["cost_core"] for row in seen["bhb-long"]])), "",
         None)
    shares = [row["states"].get("alone", {}).get("share", 0) for row in seen["bhb-long"]]
    show("Rounds with the core alone in those runs", f"{min(shares):.0%} to {max(shares):.0%}", "", None)
    found = sum(row["verdict"] == "slower" for row in seen["delay:18"])
    show("`delay:18` called slower", f"{found} of 20", "19", found >= 19)
    found = sum(row["verdict"] != "indistinguishable" for row in seen["null"])
    mean = statistics.mean(row["cost"]["value"] for row in seen["null"])
    show("`null` called different; its mean", f"{found} of 20; {mean:+.2f} cycles", "at most 1; within 1",
         found <= 1 and abs(mean) <= 1)
    found = sum(status != 0 for status in seen["gate"])
    show("`--fail-above=3%` fails on two consecutive runs", f"{found} of 20", "at most 1", found <= 1)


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
    record, seconds, _ = spend("--mitigation=bhb-long", "--precision=1%")
    cost = by_name(record)["bhb-long"]["cost"]
    show("`--precision=1%` on `bhb-long`", f"+-{reach(cost) / cost['value']:.2%} in {seconds:.0f} s", "met",
         record["method"]["precision_met"])


ALL = [repeats, small_delay, null_under_load, precision]
