"""The exits that need no VM, beside Google Benchmark and perf."""
import json
import re
import statistics
import subprocess
from collections import defaultdict

from harness import TOP, by_name, has_kvm, plus_minus, rows, show, spend

RUNS = 20


def peer_cost(cpu, codes):
    """Nanoseconds, as the difference of two medians. Twenty shuffled repetitions of each take about 2 s."""
    report = subprocess.check_output([
        "taskset", "-c", str(cpu), TOP / "build/benches/peer", "--benchmark_format=json", "--benchmark_min_time=0.036",
        "--benchmark_repetitions=20", "--benchmark_enable_random_interleaving=true", *codes])
    median = {entry["run_name"]: entry["real_time"] for entry in json.loads(report)["benchmarks"]
              if entry.get("aggregate_name") == "median"}
    return median["2"] - median["1"]


def deviation(values):
    return statistics.stdev(values) / statistics.mean(values)


def peer():
    cpu = spend("doctor")[0]["host"]["cpu_number"]
    codes = [by_name(spend("list", f"--show={name}")[0])[name]["code"] for name in ("none", "bhb-long")]
    seen = defaultdict(list)
    for _ in range(RUNS):
        seen["peer"].append(peer_cost(cpu, [f"{code['bytes']}:{code['entry']}" for code in codes]))
        for name in "bhb-long", "null", "delay:5":
            record = spend("--exit=syscall", f"--mitigation={name}", "--time=2", f"--cpu={cpu}")[0]
            seen[name].append(by_name(record)[name])
    alone = [row["cost_core"]["value"] for row in seen["bhb-long"] if row["state"] == "alone"]
    theirs = deviation(seen["peer"])
    show("Google Benchmark on `bhb-long` after a system call, over 20 runs of 2 s",
         f"{statistics.mean(seen['peer']):.1f} ns, deviation {theirs:.1%}", "", None)
    ours = deviation(alone) if len(alone) > 1 else float("inf")
    show("exitbench in turn with it, in core cycles with the core alone",
         f"deviation {ours:.1%} over {len(alone)} runs", "a third of the peer's", ours <= theirs / 3)
    found = sum(row["verdict"] != "indistinguishable" for row in seen["null"])
    show("`null` called different on `syscall`", f"{found} of 20", "at most 1", found <= 1)
    found = sum(row["verdict"] == "slower" for row in seen["delay:5"])
    show("`delay:5` called slower on `syscall`", f"{found} of 20", "at least 18", found >= 18)


def side_by_side():
    exits = ["back-to-back", "syscall", *["outl"] * has_kvm()]
    record = spend(f"--exit={','.join(exits)}", "--mitigation=bhb-long")[0]
    found = {(row["exit"], row["mitigation"]): row for row in record["results"]}
    for name in exits:
        show(f"`bhb-long` on `{name}`", f"{plus_minus(found[name, 'bhb-long']['cost'])} TSC cycles", "", None)
    report = subprocess.check_output(["taskset", "-c", str(record["host"]["cpu_number"]), "perf", "bench", "syscall",
                                      "basic"], text=True)
    perf = 1000 * float(re.search(r"([\d.]+) usecs/op", report)[1])
    ours, loop = (found[name, "none"]["cycles_ns"]["value"] for name in ("syscall", "back-to-back"))
    show("The empty `syscall` round trip, beside `perf bench syscall basic`",
         f"{ours:.0f} ns, of which the timestamps take {loop:.0f}; perf gives {perf:.0f} ns", "", None)


def inline_return():
    found = rows("--exit=back-to-back", "--mitigation=rsb-one,lfence", "--time=4")
    one, fence = (found[name]["cost"]["value"] for name in ("rsb-one", "lfence"))
    show("`rsb-one` and `lfence`, back to back", f"{one:.1f} and {fence:.1f} TSC cycles", "within 5",
         abs(one - fence) <= 5)


ALL = [inline_return, peer, side_by_side]
