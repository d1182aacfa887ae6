"""`watch`, on VMs and sockets that the tests start themselves."""
import contextlib
import json
import re
import shutil
import socket
import subprocess
import threading
import time
from pathlib import Path

import pytest

from common import FIXTURES, HELPERS, VMM, Run, assert_fits_mail, checked, needs_kvm, on_terminal, run, vmm, wait_for
from simulated import WORLD, world_env

KNOWN_EXITS = 100000


def start_watch(*options, **more):
    return subprocess.Popen([VMM, "watch", "--format=json", *options], stdout=subprocess.PIPE, text=True, **more)


def finish(process):
    return Run(None, process.communicate(timeout=60)[0], "")


def await_sample(watch):
    """Until the watch has woken from a whole sleep that began after now, and sleeps again."""
    def sleeps():
        status = Path(f"/proc/{watch.pid}/status").read_text()
        return int(re.search(r"\nvoluntary_ctxt_switches:\s*(\d+)", status)[1])

    def is_between_samples():
        return re.match(r"7 \S+ 0x0 ", Path(f"/proc/{watch.pid}/syscall").read_text())
    wait_for(is_between_samples)
    before = sleeps()
    wait_for(lambda: sleeps() > before + 1 and is_between_samples())


class Monitor:
    def __init__(self, path):
        wait_for(path.exists)
        self.socket = socket.socket(socket.AF_UNIX)
        wait_for(lambda: self.socket.connect_ex(str(path)) == 0)
        self.file = self.socket.makefile("rw")
        self.ask("qmp_capabilities")

    def ask(self, command, **arguments):
        print(json.dumps({"execute": command, "arguments": arguments}), file=self.file, flush=True)
        return next(message["return"] for message in map(json.loads, self.file) if "return" in message)


@pytest.fixture
def qemu(tmp_path):
    process = subprocess.Popen(["qemu-system-x86_64", "-accel", "kvm", "-nodefaults", "-display", "none", "-S", "-bios",
                                HELPERS / "counted-exits.rom", "-qmp", "unix:own,server=on,wait=off",
                                "-qmp", "unix:spare,server=on,wait=off"], cwd=tmp_path, stderr=subprocess.DEVNULL)
    yield process
    process.kill()
    process.wait()


@pytest.mark.slow
@needs_kvm
def test_qmp_counts_a_known_number_of_exits_and_sees_the_end(tmp_path, qemu):
    own = Monitor(tmp_path / "own")
    watch = start_watch("--qmp=spare", "--time=100", cwd=tmp_path)
    wait_for(lambda: any(device["label"].endswith("1") and "disconnected" not in device["filename"]
                         for device in own.ask("query-chardev")))
    await_sample(watch)
    own.ask("cont")
    while "0x0001" not in own.ask("human-monitor-command", **{"command-line": "xp /1xh 0x1004"}):
        time.sleep(0.5)
    await_sample(watch)
    qemu.kill()
    qemu.wait()
    watch.terminate()
    (row,) = finish(watch).rows
    assert row["user_exits"] == pytest.approx(KNOWN_EXITS, rel=0.001) and "closed" in row["note"]
    assert (row["source"], row["pid"], row["vcpus"]) == ("qmp", qemu.pid, 1)
    assert row["peak"] > row["user_exits_per_second"]["value"] == pytest.approx(row["user_exits"] / row["seconds"])


GREETING = b'{"QMP": {}}\n'
SERVERS = {
    "foreign": ([b"SSH-2.0\n"], 2, "does not speak QMP"),
    "silent": ([None], 3, "does not answer"),
    "closes": ([], 3, "closed the connection"),
    "hangs after greeting": ([GREETING, None], 3, "does not answer"),
    "endless line": ([b"x" * (2 << 20)], 2, "longer than"),
    "too old": ([GREETING, b'{"return": {}}\n{"error": {"desc": "not found"}}\n', None], 77, "QEMU 7.1"),
    "no KVM": ([GREETING, b'{"event": "X"}\n{"return": {}}\n{"return": []}\n', None], 77, "-accel kvm"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", SERVERS)
def test_a_socket_that_misbehaves_gets_a_clear_error(tmp_path, name):
    script, status, words = SERVERS[name]
    done = threading.Event()

    def serve():
        with server.accept()[0] as connection:
            for data in script:
                try:
                    connection.sendall(data) if data else done.wait()
                except OSError:
                    pass
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(tmp_path / "s"))
        server.listen()
        threading.Thread(target=serve, daemon=True).start()
        answer = checked("watch", "--qmp=s", "--time=1", cwd=tmp_path)
        done.set()
    answer.refused(status, words)


def test_with_no_source_it_gives_the_remedy(tmp_path):
    checked("watch", "--qmp=absent", cwd=tmp_path).refused(2, "absent", "-qmp")
    vmm("watch", env={"EXITBENCH_ROOT": str(tmp_path)}).refused(77, "debugfs", "tracefs", "--qmp")
    vmm("watch", "--domain=a", env={"PATH": str(tmp_path)}).refused(77, "virsh")


class Tree:
    """A described debugfs."""

    def __init__(self, root):
        self.root, self.env = root, {"EXITBENCH_ROOT": str(root)}
        self.top = root / "sys/kernel/debug/kvm"
        self.top.mkdir(parents=True)

    def set(self, pid, count):
        (self.root / f"proc/{pid}").mkdir(parents=True, exist_ok=True)
        (self.root / f"proc/{pid}/comm").write_text("firecracker\n")
        (self.top / f"{pid}-9").mkdir(exist_ok=True)
        (self.root / "new").write_text(f"{count}\n")
        (self.root / "new").rename(self.top / f"{pid}-9/fpu_reload")

    def is_open(self, watch, pid):
        """Whether the watch holds the counter as it now is."""
        for link in Path(f"/proc/{watch.pid}/fd").iterdir():
            # The watch may close a descriptor after it was listed.
            with contextlib.suppress(FileNotFoundError):
                if link.readlink() == self.top / f"{pid}-9/fpu_reload":
                    return True
        return False


def test_vms_that_start_stop_or_are_reset(tmp_path):
    tree = Tree(tmp_path)
    for pid in 11, 12, 13, 14:
        tree.set(pid, 5000)
    watch = start_watch("--time=100", env=tree.env)
    wait_for(lambda: all(tree.is_open(watch, pid) for pid in (11, 12, 13, 14)))
    for pid, count in (11, 6000), (12, 5500), (13, 70), (15, 900):
        tree.set(pid, count)
    wait_for(lambda: all(tree.is_open(watch, pid) for pid in (11, 12, 13, 15)))
    shutil.rmtree(tree.top / "12-9")
    watch.terminate()
    rows = {row["pid"]: row for row in finish(watch).rows}
    assert {pid: row["user_exits"] for pid, row in rows.items()} == {11: 1000, 12: 500, 13: 70, 14: 0, 15: 900}
    assert "ended" in rows[12]["note"] and "reset" in rows[13]["note"] and "started" in rows[15]["note"]
    assert rows[11]["vm"] == "11 (firecracker)" and "note" not in rows[11]


def test_a_vm_made_by_a_thread_is_found_under_its_process_and_named_on_request(tmp_path):
    tree = Tree(tmp_path)
    tree.set(1001, 0)
    (tmp_path / "proc/1001/status").write_text("Tgid:\t1000\n")
    (tmp_path / "proc/1000").mkdir()
    (tmp_path / "proc/1000/cmdline").write_text("qemu\0-name\0guest=web1,debug-threads=on\0")
    for name in "exits", "host_state_reload":
        (tree.top / "1001-9" / name).write_text("100\n")
    watch = start_watch("--time=100", "--pid=1000", "--names", env=tree.env)
    wait_for(lambda: tree.is_open(watch, 1001))
    wait_for(lambda: re.match("7 ", Path(f"/proc/{watch.pid}/syscall").read_text()))
    tree.set(1001, 10)
    (tree.top / "1001-9/exits").write_text("600\n")
    (tree.top / "1001-9/host_state_reload").write_text("130\n")
    watch.terminate()
    (row,) = finish(watch).rows
    assert (row["vm"], row["pid"], row["user_exits"]) == ("web1 (1000)", 1000, 10)
    assert row["exits_per_second"] / row["reloads_per_second"] == pytest.approx(500 / 30, rel=0.1)
    assert "web1" not in vmm("watch", "--time=0.1", "--format=json", env=tree.env).out


def test_vcpus_that_come_go_or_lie_invent_no_exits_and_a_vm_counts_once(tmp_path):
    """The first vCPU makes 100 exits between questions. The second has made 10**9 and is idle."""
    second = [10 ** 9, None, 10 ** 9, -5, 7, 10 ** 9]
    asked = []

    def serve(server):
        with server.accept()[0] as connection, connection.makefile("rw") as file:
            print('{"QMP": {}}', file=file, flush=True)
            for line in file:
                counts = {"a": 100 * len(asked), "b": second[len(asked) % len(second)]} if "stats" in line else {}
                asked.extend([line] if counts else [])
                print(json.dumps({"return": [{"qom-path": name, "stats": [{"name": "fpu_reload", "value": count}]}
                                             for name, count in counts.items() if count is not None]}),
                      file=file, flush=True)
    with socket.socket(socket.AF_UNIX) as one, socket.socket(socket.AF_UNIX) as other:
        for name, server in ("one", one), ("other", other):
            server.bind(str(tmp_path / name))
            server.listen()
            threading.Thread(target=serve, args=[server], daemon=True).start()
        (row,) = checked("watch", "--qmp=one,other", "--time=1", "--format=json", cwd=tmp_path).rows
    assert row["user_exits"] == 100 * (len(asked) - 1) > 0


@pytest.mark.slow
@needs_kvm
def test_an_idle_vm_stays_idle_when_a_vcpu_is_unplugged(tmp_path):
    assert run("nasm", "-f", "bin", "-o", tmp_path / "rom", FIXTURES / "misread/two-cpus.asm").status == 0
    with subprocess.Popen(["qemu-system-x86_64", "-accel", "kvm", "-nodefaults", "-display", "none", "-bios", "rom",
                           "-smp", "1,maxcpus=2", "-device", "qemu64-x86_64-cpu,socket-id=0,core-id=1,thread-id=0",
                           "-qmp", "unix:own,server=on,wait=off", "-qmp", "unix:spare,server=on,wait=off"],
                          cwd=tmp_path, stderr=subprocess.DEVNULL) as machine:
        try:
            own = Monitor(tmp_path / "own")

            def returns():
                return [item["value"] for vcpu in own.ask("query-stats", target="vcpu") for item in vcpu["stats"]
                        if item["name"] == "fpu_reload"]

            def unplug():
                """These writes stand for the guest's ACPI eject."""
                for write in "/w 0xaf00 0", "/w 0xaf00 1", "/b 0xaf04 8":
                    own.ask("human-monitor-command", **{"command-line": f"o {write}"})
            wait_for(lambda: min(returns()) >= 200000)
            watch = start_watch("--qmp=spare", "--time=100", cwd=tmp_path)
            await_sample(watch)
            unplug()
            wait_for(lambda: len(returns()) == 1)
            watch.terminate()
            (row,) = finish(watch).rows
        finally:
            machine.kill()
    assert row["user_exits"] < 10000


def test_a_monitor_that_answers_twice_loses_no_exits(tmp_path):
    asked = []

    def serve(server):
        with server.accept()[0] as connection, connection.makefile("rw") as file:
            print('{"QMP": {}}', file=file, flush=True)
            for line in file:
                asked.extend([line] * ("stats" in line))
                answer = {"return": [{"stats": [{"name": "fpu_reload", "value": 100 * len(asked)}]}] if asked else {}}
                print(*[json.dumps(answer)] * (1 + bool(asked)), sep="\n", file=file, flush=True)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(tmp_path / "qmp"))
        server.listen()
        threading.Thread(target=serve, args=[server], daemon=True).start()
        (row,) = checked("watch", "--qmp=qmp", "--time=1", "--format=json", cwd=tmp_path).rows
    assert row["user_exits"] == 100 * (len(asked) - 1) > 0


def test_what_is_named_and_not_seen_is_never_a_rate_of_0(tmp_path):
    tree = Tree(tmp_path)
    tree.set(11, 1)
    tree.set(12, 1)
    done = vmm("watch", "--time=0.2", "--pid=11,99", "--format=json", env=tree.env)
    assert done.status == 77 and [row["status"] for row in done.rows] == ["ok", "unavailable"]
    assert "user_exits_per_second" not in done.rows[1]


def test_the_table_updates_only_on_a_terminal(tmp_path):
    tree = Tree(tmp_path)
    tree.set(11, 1)
    once = vmm("watch", "--time=0.2", env=tree.env).out
    assert_fits_mail(once)
    live = on_terminal(WORLD, "watch", "--time=5", streams=["stdout"], env=world_env(tmp_path, "vms=10:0-9"))
    assert once.count("firecracker") == 1 and live.count("qemu") == 5 + 1


def test_a_worked_example(tmp_path):
    """Two VMs exit 100,000 and 50,000 times a second. IBPB takes 2,000 ns, so they pay 0.3 cores for it."""
    env = world_env(tmp_path, "vms=100000:0-99,50000:0-99")
    done = run(WORLD, "watch", "--time=4", "--save=w", env=env, cwd=tmp_path)
    assert [row["user_exits"] for row in json.loads((tmp_path / "w").read_text())["results"]] == pytest.approx(
        [400000, 200000], rel=0.001)
    assert "150000 times a second" in done.said
    run(WORLD, "--mitigation=ibpb,bhb-long", "--save=c", env=env, cwd=tmp_path)
    barrier, clear = checked("estimate", "c", "w", "--baseline=ibpb", "--format=json", cwd=tmp_path).record["total"]
    assert (barrier["cores"]["value"], clear["cores"]["value"]) == pytest.approx((0.3, 0.015), rel=0.005)


@pytest.mark.parametrize("source", ["debugfs", "tracepoint", "libvirt"])
def test_each_source_counts_a_qemu_in_the_lab(watched, source):
    (row,) = [row for row in watched[source].rows if "qemu" in row["vm"] or row["vm"] == "counted"]
    assert (row["source"], row["vcpus"]) == (source, 1)
    # This QEMU interrupts its vCPU to answer each query, and the tracepoint tells those exits from the guest's own.
    (reasons,) = [row["reasons"] for row in watched["tracepoint"].rows if "qemu" in row["vm"]]
    assert reasons["io"]["user_exits"] == KNOWN_EXITS
    assert row["user_exits"] == pytest.approx(KNOWN_EXITS + reasons["interrupted"]["user_exits"], rel=0.001)


@pytest.mark.parametrize("source", ["debugfs", "tracepoint"])
def test_our_own_vmm_is_counted_beside_it(watched, source):
    outl, cpuid = (watched["own"].row(exit=name)["counts"] for name in ("outl", "cpuid"))
    # The guest times a block of in-kernel exits itself, and leaves it by one exit to userspace.
    own = outl["user_exits"] + cpuid["iterations"] // 32
    # Each exit's trial has four blocks. Seven VMs boot, and the three that run outl make one more exit to end.
    own += 4 * 32 + 4 + 7 + 3
    seen = sum(row.get("user_exits", 0) for row in watched[source].rows if "vmm" in row["vm"] or "(" not in row["vm"])
    assert cpuid["iterations"] > 0.1 * own and seen == pytest.approx(own, rel=0.001)


def test_refusals_in_the_lab(watched):
    watched["unprivileged"].refused(77, "root", "--qmp")
    watched["unknown-domain"].refused(77, "absent", "virsh")


def test_another_vm_does_not_stand_in_for_a_named_process(tmp_path):
    tree = Tree(tmp_path)
    tree.set(12, 1)
    watch = start_watch("--pid=11,12,99", "--time=100", env=tree.env)
    wait_for(lambda: tree.is_open(watch, 12))
    tree.set(11, 5)
    wait_for(lambda: tree.is_open(watch, 11))
    watch.terminate()
    assert "no VM ran" in finish(watch).row(vm="99")["reason"]
