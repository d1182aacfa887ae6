"""`make bench`: the timed targets. It writes the chief figures and all misses into docs/status.md."""
import json
import random
import re
import sys
import tempfile
import time
import traceback
from pathlib import Path

import deciding
import known_costs
import linux_guest
import programs
import reading
import repeats
import tuning
import watching
import without_vm
from harness import TOP, count, figures, has_kvm, program, rows, show, spend

STATUS = TOP / "docs/status.md"


def loop_lengths():
    both = rows("--mitigation=bhb-long,bhb-short")
    long, short = both["bhb-long"]["cost"], both["bhb-short"]["cost"]
    show("bhb-long, bhb-short", f"{long['value']:.0f}, {short['value']:.0f} cycles", "long > short > 0",
         long["low"] > short["high"] and short["low"] > 0)


def budget():
    short, peak = spend("--mitigation=bhb-long")[2], spend()[2]
    show("peak memory of the default run", f"{peak:.0f} MiB", "64 MiB", peak < 64)
    long = spend("--mitigation=bhb-long", "--time=30")[2]
    show("peak memory at --time=3 and 30", f"{short:.1f}, {long:.1f} MiB", "no growth", long < short + 1)


def effect_check():
    verdicts = [program("stand_in") for _ in range(20)]
    found = [sum(run[i] == "shown" for run in verdicts) for i in range(4)]
    for what, times in zip(("a flood of jumps", "a flood of cache lines"), found):
        show(f"The effect check finds {what}", f"{times} of 20", "at least 18", times >= 18)
    show("The effect checks find an effect where there is none", f"{sum(found[2:])} of 40", "0", not any(found[2:]))


def library():
    plain, extra = map(float, program("library", TOP / "build/helpers/exit-loop.rom"))
    show("the library with none, on QEMU's round trip", f"{100 * extra / plain:+.2f}% of {plain:.0f} ns", "2%",
         extra < 0.02 * plain)


def throughput():
    # Where the host has no IBPB, a delay of about its size stands in for it.
    dear = "ibpb" if rows("--mitigation=ibpb", "--time=0.1")["ibpb"]["status"] == "ok" else "delay:20000"
    record, seconds, _ = spend("io", f"--mitigation={dear},bhb-long,null", "--time=20", "--ioeventfd=off,on")
    show("io's rows with and without ioeventfd", f"{seconds:.0f} s", "60 s", seconds < 60)
    per_op = [(row["workload"], row["exits_per_op"]["value"]) for row in record["results"] if row["status"] == "ok"]
    kicked = [value for name, value in per_op if name.endswith("/evfd")]
    plain = [value for name, value in per_op if name.startswith("disk") and name.endswith("1vcpu/no-evfd")]
    show("exits an operation with ioeventfd; on a 1-vCPU disk without",
         f"at most {max(kicked):.2f}; {min(plain):.2f} to {max(plain):.2f}", "below 0.05; 0.7 to 1.3",
         max(kicked) < 0.05 and 0.7 <= min(plain) and max(plain) <= 1.3)
    for workload in "disk-read/1vcpu/no-evfd", "disk-write/1vcpu/no-evfd":
        line = {row["mitigation"]: row for row in record["results"] if row["workload"] == workload}
        change = {name: row["rate_change"] for name, row in line.items() if name != "none"}
        figures = ", ".join(f"{name} {c['value']:+.1f}% +-{c['high'] - c['value']:.1f}" for name, c in change.items())
        show(workload, figures, f"{dear} below bhb-long, null indistinguishable",
             change[dear]["high"] < change["bhb-long"]["low"] and line["null"]["verdict"] == "indistinguishable")


def own_sequences():
    with tempfile.TemporaryDirectory() as folder:
        for name, adds in ("a.S", 20), ("copy.S", 20), ("more.S", 60):
            Path(folder, name).write_text(f"lfence\n.rept {adds}\naddq %rdx, %rax\n.endr\nlfence\nret\n")

        def versus(name):
            return rows(f"--mitigation=a.S,{name}", "--baseline=a.S", "--time=2", cwd=folder)[name]["versus"]["verdict"]

        found = count(5, lambda: versus("more.S") == "slower")
        show("40 more adds called slower", f"{found} of 5", "5", found == 5)
        found = count(20, lambda: versus("copy.S") == "indistinguishable")
        show("two copies not told apart", f"{found} of 20", "19", found >= 19)
    own = str(TOP / "tests/fixtures/sequences/kernel_style.S")
    both = rows(f"--mitigation={own},bhb-long")
    ratio = both[own]["cost"]["value"] / both["bhb-long"]["cost"]["value"]
    show("a kernel-style 12x7 loop against bhb-long", f"{ratio:.3f}x", "within 10%", 0.9 <= ratio <= 1.1)


def verify():
    runs = [spend("verify", "--mitigation=bhb-long,bhb:1x1,lfence") for _ in range(10)]
    found = sum([row["effect"] for row in run[0]["results"]] == ["shown", "absent", "absent"] for run in runs)
    slowest = max(run[1] for run in runs)
    show("`verify` finds an effect for `bhb-long`, and none for `bhb:1x1` and `lfence`", f"{found} of 10", "at least 9",
         found >= 9)
    show("The slowest of those runs", f"{slowest:.1f} s", "at most 15 s", slowest < 15)


def fleet():
    record = spend("--time=3", "--launches=60")[0]
    draw = random.Random(1)
    costs = [row["quoted"] for row in record["results"] if "quoted" in row]
    levels = [cost["value"] for cost in costs]
    with tempfile.TemporaryDirectory() as folder:
        for number in range(10000):
            record["host"]["microcode"] = hex(number // 300 % 7)
            record["run_id"] = record["boot_id"] = str(number)
            record["time"] = time.strftime("%FT%TZ", time.gmtime(1.7e9 + 86400 * number))
            for cost, level in zip(costs, levels):
                value = level * (1 + number // 300 % 7 / 10 + draw.gauss(0, 0.02))
                cost.update(value=value, low=value - 1, high=value + 1)
            Path(folder, str(number)).write_text(json.dumps(record, indent=1))
        for command, most_growth in ("report", 13), ("trend", 15):
            _, few, few_peak = spend(command, *map(str, range(1000)), cwd=folder)
            _, many, many_peak = spend(command, *map(str, range(10000)), cwd=folder)
            show(f"`{command}` on 1,000 default results", f"{few:.1f} s, {few_peak:.0f} MiB", "5 s and 256 MiB",
                 few < 5 and few_peak < 256)
            show(f"`{command}` on 10,000", f"{many / few:.1f} times as long, {many_peak:.0f} MiB",
                 f"at most {most_growth} times", many < most_growth * few)


NEED_NO_KVM = [known_costs.delays, known_costs.builds, *without_vm.ALL, repeats.repeats, repeats.company,
               repeats.calibration, repeats.precision, *programs.ALL, *deciding.ALL,
               verify, tuning.sizes, tuning.tune, fleet,
               reading.readers, reading.shapes]
ALL = [*known_costs.ALL, *without_vm.ALL, *repeats.ALL, *programs.ALL, *deciding.ALL, loop_lengths, budget,
       effect_check, library, throughput, own_sequences, verify, tuning.sizes, tuning.tune, fleet,
       reading.readers, reading.shapes, *watching.ALL, linux_guest.linux_guest]


def publish(machine):
    """Each figure stands once, under the machine that measured it last."""
    before, middle, after = re.split(r"<!-- (?:start|end) of make bench -->\n", STATUS.read_text())
    tables = {title: dict(re.findall(r"(?m)^\| (.*?) \| (.*) \|$", table)[1:])
              for title, table in re.findall(r"(?m)^(Measured on .*)\n\n((?:\|.*\n)+)", middle)}
    if has_kvm() and not sys.argv[1:]:
        tables.clear()
    for label, figure, target, met, keep in figures:
        for lines in tables.values():
            lines.pop(label, None)
        if keep or met is False:
            tables.setdefault(machine, {})[label] = f"{figure} | {target}{': **missed**' if met is False else ''}"
    middle = "".join(f"{title}\n\n| What | Figure | Target |\n|---|---|---|\n" +
                     "".join(f"| {label} | {rest} |\n" for label, rest in lines.items()) + "\n"
                     for title, lines in tables.items() if lines)
    STATUS.write_text(f"{before}<!-- start of make bench -->\n{middle}<!-- end of make bench -->\n{after}")


def attempt(bench):
    """One that breaks counts as a miss, and does not cost the hours of those after it."""
    start, ends = time.monotonic(), True
    try:
        bench()
    except Exception:
        traceback.print_exc()
        ends = False
    show(f"The benchmark `{bench.__name__}`", f"{'ended' if ends else 'broke'} after {time.monotonic() - start:.0f} s",
         "it ends", ends)


if __name__ == "__main__":
    host = spend("doctor")[0]["host"]
    machine = (f"Measured on {host['cpu']} (family {host['family']}, model {host['model']}) with back end "
               f"`{host['backend']}`{' inside a VM' if host['nested'] else ''}, under Linux "
               f"{host['kernel'].split('-')[0]}.")
    print(machine)
    for bench in ALL:
        if sys.argv[1:] and bench.__name__ not in sys.argv[1:]:
            continue
        if has_kvm() or bench in NEED_NO_KVM:
            attempt(bench)
            # The whole takes hours, so a run that is cut short keeps what it has.
            publish(machine)
        else:
            print(f"skip {bench.__name__}: it needs /dev/kvm")
    sys.exit(any(met is False for *_, met, _ in figures))
