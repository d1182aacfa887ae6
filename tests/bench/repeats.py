"""Is a row its own, and does its figure hold on the next run?"""
import collections
import itertools
import statistics
import subprocess

from harness import TOP, count, exits, plus_minus, reach, rows, show, spend

RUNS = 30
TRIES = 10


def agree(a, b, share):
    return abs(a["value"] - b["value"]) <= max(reach(a), reach(b)) + share * abs(b["value"])


def quoted(runs, name):
    return [run[name]["quoted"] for run in runs if "quoted" in run[name]]


def judge_intervals(what, name, figures, judges_width):
    """A figure with the core shared is set only against others of that state, as everywhere."""
    pairs = [(a, b) for a, b in itertools.permutations(figures, 2) if a["state"] == b["state"]]
    held = statistics.mean(a["low"] <= b["value"] <= a["high"] for a, b in pairs)
    alone = [figure for figure in figures if figure["state"] == "alone"]
    show(f"`{name}`, {what}: pairs in which one run's interval holds the other's figure",
         f"{held:.0%}; {len(alone)} runs had the core alone", "at least 90%", held >= 0.9, keep=True)
    if judges_width and len(alone) > 1:
        width = statistics.median(map(reach, alone))
        deviation = statistics.stdev(figure["value"] for figure in alone)
        show(f"`{name}`, {what}: median half-width", f"{width:.1f}, or {width / deviation:.1f} standard deviations",
             "at most 4", width <= 4 * deviation, keep=True)


def repeats():
    """The records stay in build/repeats."""
    folder = TOP / "build/repeats"
    folder.mkdir(exist_ok=True)
    exit = exits()[0]
    default, short = [], []
    for n in range(RUNS):
        default.append(rows(f"--exit={exit}", f"--save={folder}/default-{n}"))
        short.append(rows(f"--exit={exit}", "--time=2", f"--save={folder}/short-{n}"))
    for what, runs in (f"30 default runs on `{exit}`", default), (f"30 runs of 2 s on `{exit}`", short):
        for name in "none", "bhb-long", "ibpb":
            if quoted(runs, name):
                judge_intervals(what, name, quoted(runs, name), runs is default)
    found = sum(run["null"]["verdict"] in ("slower", "faster") for run in default)
    show("`null` called different in those default runs", f"{found} of {RUNS}", "at most 1", found <= 1)


def company():
    for exit in exits():
        agreeing = collections.Counter()
        for _ in range(TRIES):
            for name, row in rows(f"--exit={exit}").items():
                if "quoted" in row and name != "none":
                    alone = rows(f"--exit={exit}", f"--mitigation={name}")[name]
                    agreeing[name] += agree(row["quoted"], alone["quoted"], 0.02)
        print("    ", dict(agreeing))
        show(f"On `{exit}`, the row that least often reads the same alone as in the default run",
             f"{min(agreeing.values())} of {TRIES}", "at least 9", min(agreeing.values()) >= 9, keep=True)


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


ALL = [repeats, company, companions, calibration, small_delay, null_under_load, precision]
