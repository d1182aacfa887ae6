"""Is a row its own, and does its figure hold on the next run?"""
import itertools
import statistics
import subprocess

from harness import TOP, by_name, count, exits, plus_minus, reach, rows, show, spend

RUNS = 20
TRIES = 10


def agree(a, b, share=0):
    return abs(a["value"] - b["value"]) <= reach(a) + reach(b) + share * abs(b["value"])


def quoted(runs, name):
    return [run[name]["quoted"] for run in runs if "quoted" in run[name]]


def judge_repeats(exit, runs):
    for name in "bhb-long", "ibpb":
        costs = quoted(runs, name)
        if len(costs) < RUNS:
            continue
        share = statistics.mean(agree(a, b) for a, b in itertools.combinations(costs, 2))
        show(f"`{name}` on `{exit}`: pairs of 20 default runs that agree", f"{share:.0%}", "at least 85%",
             share >= 0.85, keep=True)
    values = [cost["value"] for cost in quoted(runs, "bhb-long")]
    deviation = statistics.stdev(values) / statistics.mean(values)
    alone = sum(cost["state"] == "alone" for cost in quoted(runs, "bhb-long"))
    show(f"`bhb-long` on `{exit}`: deviation between those runs",
         f"{deviation:.1%} of {statistics.mean(values):.0f}; {alone} had the core alone", "at most 1.5%",
         deviation <= 0.015, keep=True)
    found = sum(run["null"]["verdict"] != "indistinguishable" for run in runs)
    show(f"`null` on `{exit}` called different", f"{found} of {RUNS}", "at most 1", found <= 1)


def judge_company(exit, together, alone):
    agreeing = {name: sum(agree(run[name]["quoted"], own, 0.02) for run, own in zip(together, figures))
                for name, figures in alone.items()}
    print("    ", agreeing)
    show(f"On `{exit}`, the row that least often reads the same alone as in the default run",
         f"{min(agreeing.values())} of {TRIES}", "at least 9", min(agreeing.values()) >= 9, keep=True)


def repeats():
    """The records stay in build/repeats."""
    folder = TOP / "build/repeats"
    folder.mkdir(exist_ok=True)
    for exit in exits():
        runs, alone, slowest = [], {}, {}
        for n in range(RUNS):
            record, seconds, _ = spend(f"--exit={exit}", f"--save={folder}/{exit}-{n}")
            runs.append(by_name(record))
            slowest["all"] = max(slowest.get("all", 0), seconds)
            for name in [name for name, row in runs[-1].items() if "quoted" in row and name != "none"] * (n < TRIES):
                record, seconds, _ = spend(f"--exit={exit}", f"--mitigation={name}",
                                           f"--save={folder}/{exit}-{name}-{n}")
                alone.setdefault(name, []).append(by_name(record)[name]["quoted"])
                slowest[name] = max(slowest.get(name, 0), seconds)
        judge_repeats(exit, runs)
        judge_company(exit, runs, alone)
        show(f"The slowest default run on `{exit}`, and the slowest of `bhb-long` alone",
             f"{slowest['all']:.1f} s, {slowest['bhb-long']:.1f} s", "20 s, 5 s",
             slowest["all"] <= 20 and slowest["bhb-long"] <= 5, keep=exit == exits()[0])


def companions():
    def feels(*others):
        names = ",".join(["./feels.S", *others])
        return rows(f"--mitigation={names}", cwd=TOP / "tests/fixtures/companions")["./feels.S"]["quoted"]
    pairs = [(feels("./lingers.S"), feels()) for _ in range(TRIES)]
    found = sum(agree(a, b, 0.02) for a, b in pairs)
    show("`feels.S` reads the same beside `lingers.S`",
         f"{found} of {TRIES}, as in {plus_minus(pairs[0][0])} and {plus_minus(pairs[0][1])}", "at least 9", found >= 9)


def calibration():
    for exit in exits():
        found = count(TRIES, lambda: rows(f"--exit={exit}", "--mitigation=delay:18",
                                          "--time=2")["delay:18"]["verdict"] == "slower")
        show(f"`delay:18` on `{exit}` found in 2 s", f"{found} of {TRIES}", "at least 9", found >= 9)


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
    for exit in exits():
        tries = [spend(f"--exit={exit}", "--mitigation=bhb-short", "--precision=3", "--time=40") for _ in range(5)]
        met = [seconds for record, seconds, _ in tries if record["method"]["precision_met"]]
        show(f"`--precision=3` for `bhb-short` on `{exit}` is met within 40 s",
             f"{len(met)} of 5, in at most {max(met, default=40):.0f} s", "at least 4", len(met) >= 4)


ALL = [repeats, companions, calibration, small_delay, null_under_load, precision]
