"""Does the main job read what is known by other means?"""
import json
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from harness import TOP, by_name, count, exits, plus_minus, reach, rows, show, spend

VULNERABILITIES = Path("/sys/devices/system/cpu/vulnerabilities")
BUILDS = [("gcc", "-O1"), ("gcc", "-O2"), ("gcc", "-Os"), ("gcc", "-O3 -fno-omit-frame-pointer"), ("clang", "-O2")]


def delays():
    sizes = [20, 100, 1000, 10000]
    for exit in exits():
        found = rows(f"--exit={exit}", "--mitigation=" + ",".join(f"delay:{size}" for size in sizes))
        costs = [found[f"delay:{size}"]["quoted"] for size in sizes]
        right = all(abs(cost["value"] - size) <= reach(cost) + size / 100 + 3 for size, cost in zip(sizes, costs))
        show(f"`delay:N` on `{exit}`, for N of 20, 100, 1,000 and 10,000", ", ".join(map(plus_minus, costs)),
             "N, within the interval, 1% and 3 cycles", right, keep=True)


def self_test():
    def passes():
        checks = spend("doctor", "--self-test")[0]["self_test"]
        judged = [check for check in checks if check["group"] == "calibration"]
        print("    ", [check.get("detail", check["outcome"]) for check in judged])
        return all(check["outcome"] == "pass" for check in judged) and \
            not any(check["outcome"] == "fail" for check in checks)
    passed = count(5, passes)
    show("`doctor --self-test` passes", f"{passed} of 5", "5", passed == 5, keep=True)


def stand_in_barrier():
    """A build whose loop asks for IBPB after each real exit, and reads that the kernel does."""
    if rows("--mitigation=ibpb", "--time=0.1", "--ibpb-route=prctl")["ibpb"]["status"] != "ok":
        print("skip stand_in_barrier: it needs IBPB by prctl")
        return
    with tempfile.TemporaryDirectory() as folder:
        for path in VULNERABILITIES.iterdir():
            Path(folder, path.name).write_text(path.read_text())
        barrier = Path(folder, "vmscape")
        if barrier.exists() and "Mitigation" in barrier.read_text():
            print("skip stand_in_barrier: this kernel has the barrier itself")
            return
        barrier.write_text("Mitigation: IBPB before exit to userspace\n")
        words = "--mitigation=ibpb", "--ibpb-route=prctl", "--exit=outl"
        record = subprocess.check_output(["unshare", "-rm", "sh", "-c", 'mount --bind "$0" "$1" && shift && "$@"',
                                          folder, VULNERABILITIES, TOP / "build/benches/vmm-barrier", *words,
                                          "--format=json"], stderr=subprocess.DEVNULL)
    rebuilt = by_name(json.loads(record))["ibpb"]
    direct = rows(*words)["ibpb"]
    # The stand-in's own system call runs cold after the barrier, as the route's does.
    ratio = rebuilt["quoted"]["value"] / direct["cost_core"]["value"]
    like = (rebuilt["quoted"]["basis"], rebuilt["quoted"]["state"]) == ("estimate", direct["quoted"]["state"])
    show("A stand-in for the kernel's barrier by subtraction, and IBPB measured directly with its route",
         f"{plus_minus(rebuilt['quoted'])} and {plus_minus(direct['cost_core'])}: {ratio - 1:+.1%}", "within 15%",
         like and abs(ratio - 1) <= 0.15, keep=True)
    print(f"     IBPB without its route: {plus_minus(direct['quoted'])}")


def minimal():
    """They take turns. A turn counts unless exitbench found the core shared in it."""
    theirs, ours = [], []
    for _ in range(15):
        lines = {line.split()[0]: line.split() for line in subprocess.check_output(
            [TOP / "build/benches/minimal"], text=True).splitlines()}
        found = rows("--mitigation=bhb-long", "--time=3", "--guest-spec-ctrl=0", "--exit=outl")
        if found["none"]["quoted"]["state"] != "shared":
            theirs.append((float(lines["none"][1]), float(lines["bhb-long"][-1])))
            ours.append((found["none"]["cycles"]["value"], found["bhb-long"]["cost"]["value"]))
    for name, own, other in zip(("the plain exit", "`bhb-long`"), zip(*theirs), zip(*ours)):
        own, other = statistics.median(own), statistics.median(other)
        show(f"`docs/minimal.c` and exitbench on {name}, in TSC cycles", f"{own:.0f} and {other:.0f}", "within 10%",
             abs(own / other - 1) <= 0.1, keep=True)


def build(folder, compiler, flags):
    for name in "asm", "bench", "boot", "guest", "host-vmm", "lib", "linker", "scripts":
        shutil.copytree(TOP / name, folder / name)
    shutil.copy(TOP / "Makefile", folder)
    subprocess.run(["make", "-s", "-j2", f"CC={compiler}", f"CFLAGS={flags}"], cwd=folder, check=True)
    return folder / "vmm"


def builds():
    """The builds take turns, and each one's figure is the median of its seven runs."""
    with tempfile.TemporaryDirectory() as folder:
        programs = [build(Path(folder, str(number)), *how) for number, how in enumerate(BUILDS)]
        for exit in exits():
            runs = [[by_name(spend(f"--exit={exit}", "--mitigation=bhb-long,lfence", vmm=program)[0])
                     for program in programs] for _ in range(7)]
            for name in "none", "bhb-long", "lfence":
                values = [statistics.median(run[name]["quoted"]["value"] for run in own) for own in zip(*runs)]
                show(f"`{name}` on `{exit}`, in five builds from two compilers",
                     f"{min(values):.1f} to {max(values):.1f}", "within 2% or 3 cycles",
                     max(values) - min(values) <= max(0.02 * min(values), 3), keep=name == "bhb-long")


ALL = [delays, self_test, stand_in_barrier, minimal, builds]
