"""Transforms real output at random. A reader gives the known right value or a refusal, and nothing else.

As a program: properties.py COUNT [READER...] prints the share that each reader refuses.
"""
import itertools
import json
import math
import random
import re
import sys
import tempfile
import textwrap
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from common import FIXTURES, run, vmm

RECORDED = FIXTURES / "recorded"
COSTS = FIXTURES / "results/v1-measure.json"


@dataclass
class Sample:
    name: str
    text: str
    truth: list


def close(a, b):
    return math.isclose(a, b, rel_tol=2e-3)


def cut_start(lines, draw):
    return lines[draw.randrange(1, len(lines)):]


def cut_end(lines, draw):
    return lines[:draw.randrange(1, len(lines))]


def wrap(lines, draw):
    width = draw.choice([40, 60, 72, 76, 80, 100])
    return [part for line in lines
            for part in textwrap.wrap(line, width, expand_tabs=False, replace_whitespace=False,
                                      break_long_words=False, break_on_hyphens=False) or [""]]


def swap_lines(lines, draw):
    at = draw.randrange(len(lines) - 1)
    return [*lines[:at], lines[at + 1], lines[at], *lines[at + 2:]]


def repeat_line(lines, draw):
    at = draw.randrange(len(lines))
    return lines[:at + 1] + lines[at:]


DAMAGE = [cut_start, cut_end, wrap, swap_lines, repeat_line]


def transform(samples, damages, draw):
    """Joins up to three outputs in any order, with repeats. One may be damaged, and any may be quoted."""
    chosen = draw.choices(samples, k=draw.choice([1, 1, 1, 2, 2, 3]))
    parts = [sample.text.splitlines() for sample in chosen]
    damaged = draw.randrange(len(chosen)) if draw.random() < 0.8 else None
    if damaged is not None:
        parts[damaged] = draw.choice(damages)(parts[damaged], draw)
    quotes = [draw.choice(["", "", "> ", ">> ", "> > "])] * len(parts)
    if draw.random() < 0.1:
        quotes[-1] = "> " + quotes[-1]
    text = "".join(f"{quote}{line}\n" for quote, lines in zip(quotes, parts) for line in lines)
    return text, [sample for at, sample in enumerate(chosen) if at != damaged], chosen


def recorded(pattern, truth):
    return [Sample(path.name, path.read_text(), truth(path)) for path in sorted(RECORDED.glob(pattern))]


def fio_truth(path):
    """From the JSON that the same run printed."""
    totals = Counter()
    for job in json.loads(path.with_suffix(".json").read_text())["jobs"]:
        totals.update({(job["jobname"], way): job[way]["iops"] for way in ("read", "write") if job[way]["iops"]})
    return list(totals.values())


def iperf_truth(path):
    if path.suffix == ".json":
        return [total["bits_per_second"] for key, total in json.loads(path.read_text())["end"].items()
                if key.startswith("sum_received")]
    found = re.findall(r"(?m)^\[(.*?)\].* (\S+) ([MG])bits/sec.*receiver", path.read_text())
    sums = [line for line in found if line[0] == "SUM"]
    return [float(rate) * {"M": 1e6, "G": 1e9}[unit] for _, rate, unit in sums or found]


def judge_runs(done, whole, chosen):
    """Each run is one that was made, no whole one is lost, and no row pools different workloads."""
    seen = Counter()
    for row in done.rows:
        runs = next(iter(row.get("runs", {"": []}).values()))
        owners = [{(sample.name, rate) for sample in chosen for rate in sample.truth if close(rate, run)}
                  for run in runs]
        if not all(owners) or len({name for owner in owners for name, _ in owner}) > 1:
            return False
        seen.update(found for owner in owners for found in owner)
    most = Counter((sample.name, rate) for sample in chosen for rate in set(sample.truth)
                   for other in sample.truth if close(rate, other))
    # Copies of one output are one run, so they may count once.
    return all(seen[sample.name, rate] for sample in whole for rate in sample.truth) and not seen - most


def judge_vmexit(done, whole, chosen):
    """Each line is a run, so the right value is that of the lines which are there."""
    known = {figure for sample in chosen for figure in sample.truth}
    found = {(row["exit"], run) for row in done.rows for run in row.get("runs", {}).get("cycles", [])}
    return {figure for sample in whole for figure in sample.truth} <= found <= known


def perf_truth(path):
    """The count and the seconds of each run or interval, in which duration_time is the last event."""
    periods = []
    count = 0
    for line in path.read_text().splitlines():
        if found := re.search(r'(\d+)(?:\.0+", "unit".*"|[ ,ns]+)(kvm_userspace_exit|duration_time)', line):
            if found[2] == "duration_time":
                periods.append((count, int(found[1]) / 1e9))
            count = 0 if found[2] == "duration_time" else count + int(found[1])
    return periods


def perf_samples(suffix):
    samples = recorded(f"perf-*{suffix}", perf_truth)
    return samples + [Sample(sample.name, re.sub(r".*duration_time.*\n", "", sample.text), sample.truth)
                      for sample in samples if "intervals" in sample.name]


def is_mean_of(rate, periods):
    return close(rate, sum(count for count, _ in periods) / sum(seconds for _, seconds in periods))


def judge_rate(done, whole, chosen):
    """The mean over all the whole outputs, and over some of the damaged one's intervals."""
    sure = [period for sample in whole for period in sample.truth]
    doubtful = list((Counter(period for sample in chosen for period in sample.truth) - Counter(sure)).elements())
    return not done.record["upper_bound"] and any(
        is_mean_of(done.record["exit_rate"], sure + list(kept)) for size in range(not sure, len(doubtful) + 1)
        for kept in itertools.combinations(doubtful, size))


def log_samples(header, line, step):
    """Two recordings of a tool that stamps each count. The first count covers an unknown time."""
    recordings = {1760000000: [70, 9100, 12400, 7300, 15500], 1760090000: [30, 2200, 4700, 3100]}
    return [Sample(str(start), header + "".join(line(start + step * at, count) for at, count in enumerate(counts)),
                   [(count, step) for count in counts[1:]]) for start, counts in recordings.items()]


def clock(time):
    return run("date", "-u", f"-d@{time}", "+%F %T").out.strip()


def domstats_truth(path):
    """Each domain's rate between any two snapshots."""
    counts = {}
    for time, snapshot in re.findall(r"(?ms)^(\d+)\n(.*?)(?=^\d|\Z)", path.read_text()):
        for name, lines in re.findall(r"(?s)Domain: '(\w+)'(.*?)\n\n", snapshot):
            counts.setdefault(name, []).append((int(time), sum(map(int, re.findall(r"fpu_reload.sum=(\d+)", lines)))))
    return [(name, (late[1] - early[1]) / (late[0] - early[0]))
            for name, points in counts.items() for early, late in itertools.combinations(points, 2)]


def judge_domains(done, whole, chosen):
    rows = [row for row in done.rows if "vm" in row and "events_per_second" in row]
    said_all = {row["vm"] for row in rows} == {"web", "db"} or "left out" in done.errors
    return said_all and all(
        any(row["vm"] == name and close(row["events_per_second"], rate) for name, rate in chosen[0].truth)
        for row in rows)


def figures(rows):
    return [(row["exit"], row["mitigation"], row.get("cycles", {}).get("value"), row.get("cost", {}).get("value"))
            for row in rows]


def own_samples(name):
    return [Sample(name, (FIXTURES / name).read_text(), figures(vmm("report", FIXTURES / name, "--format=json").rows))]


def judge_own(done, whole, chosen):
    """Several copies of one run are still that run."""
    found = sorted(figures(done.rows), key=lambda figure: figure[:2])
    wanted = sorted(chosen[0].truth, key=lambda figure: figure[:2])
    return len(found) == len(wanted) and all(
        a == b or a is None or close(a, b) for one, other in zip(found, wanted) for a, b in zip(one, other))


def report(path):
    return "report", path


def estimate(path):
    return "estimate", COSTS, f"--rates={path}"


# Each has its samples, its command, its judge and its kinds of damage.
READERS = {
    "fio-text": (lambda: recorded("fio-*.txt", fio_truth), report, judge_runs, DAMAGE),
    "fio-json": (lambda: recorded("fio-*.json", fio_truth), report, judge_runs, DAMAGE),
    "iperf3-text": (lambda: recorded("iperf3-*.txt", iperf_truth), report, judge_runs, DAMAGE),
    "iperf3-json": (lambda: recorded("iperf3-*.json", iperf_truth), report, judge_runs, DAMAGE),
    "perf-text": (lambda: perf_samples(".txt"), estimate, judge_rate, DAMAGE),
    "perf-csv": (lambda: perf_samples(".csv"), estimate, judge_rate, DAMAGE),
    "perf-json": (lambda: perf_samples(".json"), estimate, judge_rate, DAMAGE),
    "domstats": (lambda: recorded("domstats.txt", domstats_truth), estimate, judge_domains, DAMAGE),
    "kvm_stat-csv": (lambda: log_samples("timestamp,kvm_exit,kvm_userspace_exit\n",
                                         lambda time, count: f"{clock(time)},{9 * count},{count}\n", 1),
                     estimate, judge_rate, DAMAGE),
    "kvm_stat-log": (lambda: log_samples("kvm_entry kvm_exit kvm_msr kvm_userspace_exit kvm_vcpu_wakeup\n",
                                         lambda time, count: f"{clock(time)} {9 * count:9} {9 * count:9} {7:9} "
                                                             f"{count:9} {3:9}\n", 2), estimate, judge_rate, DAMAGE),
    "firecracker": (lambda: log_samples("", lambda time, count: json.dumps({"utc_timestamp_ms": 1000 * time, "vcpu": {
        "exit_io_in": 0, "exit_io_out": count - 5, "exit_mmio_read": 2, "exit_mmio_write": 3}}) + "\n", 60),
                    estimate, judge_rate, DAMAGE),
    "vmexit": (lambda: [Sample("vmexit", "enabling apic\ncr3 = 1045000\n"
                               "pci-testdev at 0x20 membar febf1000 iobar c000\n"
                               f"cpuid {n}\nvmcall {n + 7}\nipi+halt {n + 90}\n  ipi ipi+halt 441\nEXIT: STATUS=1\n",
                               [("cpuid", n), ("vmcall", n + 7), ("ipi-halt", n + 90)]) for n in (1900, 2300)],
               report, judge_vmexit, DAMAGE),
    "saved": (lambda: own_samples("results/v1-measure.json"), report, judge_own, DAMAGE),
    "serial": (lambda: own_samples("serial.log"), report, judge_own, DAMAGE),
    "qr": (lambda: own_samples("recorded/qr-pages.txt"), report, judge_own, DAMAGE),
    }


def check(reader, seeds, folder, program=vmm):
    """Returns how many were refused, and the seed and text of each that gave anything but the right value."""
    make_samples, command, judge, damages = READERS[reader]
    samples, path = make_samples(), folder / "in.S"
    refused, wrong = 0, []

    def ask(text):
        path.write_text(text)
        return program(*command(path), "--format=json")

    for sample in samples:
        done = ask(sample.text)
        assert done.status == 0 and judge(done, [sample], [sample]), (sample.name, done.errors)
    for seed in seeds:
        text, whole, chosen = transform(samples, damages, random.Random(seed))
        done = ask(text)
        if (done.status, done.out) == (2, ""):
            refused += 1
        elif done.status or not judge(done, whole, chosen):
            wrong.append((seed, text))
    return refused, wrong


if __name__ == "__main__":
    count, failed = int(sys.argv[1]), False
    for name in sys.argv[2:] or READERS:
        with tempfile.TemporaryDirectory() as scratch:
            refusals, misread = check(name, range(count), Path(scratch))
        print(f"{name}: {len(misread)} wrong and {refusals / count:.0%} refused, of {count}",
              *(seed for seed, _ in misread[:10]), flush=True)
        failed |= bool(misread)
    sys.exit(failed)
