"""What a watch costs, and whether an estimate comes true."""
import json
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from harness import TOP, VMM, show, spend

QEMU = ["qemu-system-x86_64", "-accel", "kvm", "-nodefaults", "-display", "none", "-bios",
        TOP / "build/helpers/exit-loop.rom"]
ONCE = [*QEMU, "-device", "isa-debug-exit,iobase=0xf4,iosize=4"]
ENDLESS = [*QEMU, "-device", "loader,addr=0x1004,data=1,data-len=2", "-object",
           "memory-backend-file,id=ram,size=16M,mem-path=ram,share=on",
           "-machine", "memory-backend=ram", "-m", "16", "-qmp", "unix:qmp,server=on,wait=off"]


def pace(folder, seconds):
    """Passes of the guest's loop a second, read from its memory."""
    def passes():
        with open(f"{folder}/ram", "rb") as ram:
            ram.seek(0x1000)
            return int.from_bytes(ram.read(4), "little"), time.monotonic()
    before = passes()
    time.sleep(seconds)
    after = passes()
    return (after[0] - before[0]) / (after[1] - before[1])


def watched_vm():
    ratios = []
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(ENDLESS, cwd=folder,
                                                                   stderr=subprocess.DEVNULL) as qemu:
        time.sleep(1)
        for _ in range(250):
            before = pace(folder, 0.1)
            # It samples five times as often as by default.
            with subprocess.Popen([VMM, "watch", "--qmp=qmp", "--time=1"], cwd=folder, stdout=subprocess.DEVNULL,
                                  stderr=subprocess.DEVNULL) as watch:
                time.sleep(0.1)
                during = pace(folder, 0.2)
                watch.terminate()
            ratios.append(2 * during / (before + pace(folder, 0.1)))
        qemu.kill()
    ratio = statistics.median(ratios)
    show("A VM watched through QMP against an unwatched one", f"{ratio:.3f}x its pace", "within 1%",
         abs(ratio - 1) <= 0.01)


def estimate_comes_true():
    def seconds(*options):
        start = time.monotonic()
        subprocess.run([VMM, "wrap", "--hold", "--mitigation=delay:10000", *options, "--", *ONCE], capture_output=True)
        return time.monotonic() - start
    with tempfile.TemporaryDirectory() as folder:
        spend("--mitigation=delay:10000", f"--save={folder}/cost")
        pairs = [(seconds(f"--save={folder}/{n}"), seconds("--control")) for n in range(31)]
        predicted = statistics.median(spend("estimate", f"{folder}/cost",
                                            f"--rates={folder}/{n}")[0]["results"][0]["cores"]["value"]
                                      for n in range(31))
    real = statistics.median(1 - control / held for held, control in pairs)
    show("The share of a core for a held `delay:10000`: estimated, and lost", f"{predicted:.1%}, {real:.1%}",
         "within 15%",
         abs(predicted / real - 1) <= 0.15)


def many_vms():
    with tempfile.TemporaryDirectory() as root:
        for pid in range(1000, 2000):
            for path, text in (f"sys/kernel/debug/kvm/{pid}-9/fpu_reload", "5\n"), (f"proc/{pid}/comm",
                                                                                    "firecracker\n"):
                Path(root, path).parent.mkdir(parents=True)
                Path(root, path).write_text(text)
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        record, seconds, peak = spend("watch", env={"EXITBENCH_ROOT": root, "PATH": "/usr/bin"})
        share = (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before) / seconds
    show(f"Watching {len(record['results']):,} described VMs", f"{share:.2%} of a core, {peak:.0f} MiB", "1%, 64 MiB",
         share < 0.01 and peak < 64)


def many_hosts():
    cost = spend("--time=3")[0]
    cost["host"]["vulnerabilities"]["vmscape"] = "Mitigation: Clear BHB before exit to userspace"
    for row in cost["results"]:
        row["without_kernel_barrier"] = {"at_least": row.get("cost", {})}
    vms = [{"vm": f"{n} (qemu)", "status": "ok", "user_exits_per_second": {"value": n, "low": n, "high": n}}
           for n in range(20)]
    with tempfile.TemporaryDirectory() as folder:
        for n in range(1000):
            cost["run_id"] = cost["boot_id"] = str(n)
            Path(folder, f"{n}.json").write_text(json.dumps(cost, indent=1))
            Path(folder, f"{n}.watch.json").write_text(json.dumps({**cost, "kind": "watch", "results": vms}, indent=1))
        record, seconds, peak = spend("report", *Path(folder).iterdir())
    show(f"A fleet of {record['summary']['host_count']:,} hosts with 20 VMs each", f"{seconds:.1f} s, {peak:.0f} MiB",
         "5 s", seconds < 5)


ALL = [watched_vm, estimate_comes_true, many_vms, many_hosts]
