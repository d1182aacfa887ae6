"""Running the program, and the checks that hold for every result."""
import contextlib
import json
import os
import pty
import re
import shutil
import subprocess
import tempfile
import termios
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

TOP = Path(__file__).resolve().parent.parent
VMM = TOP / "vmm"
HELPERS = TOP / "build/helpers"
FIXTURES = TOP / "tests/fixtures"
QUICK = ("--launches=2", "--time=0.05")
FORMATS = ["text", "json", "csv", "markdown", "html"]
USER_EXITS = {"outl", "inl", "mmio-write", "mmio-read", "hypercall", "wrmsr", "cancelled", "hlt", "inl-from-pmtimer"}
SELF_IPIS = {f"{mode}self-ipi-{kind}" for mode in ("", "x2apic-")
             for kind in ("sti-nop", "sti-hlt", "tpr", "tpr-sti-nop", "tpr-sti-hlt")}
INTERRUPT_EXITS = SELF_IPIS | {"ipi", "ipi-halt", "tscdeadline", "tscdeadline-immed"}
PEER_EXITS = {"ipi", "ipi-halt", "ple-round-robin"}
MSR_EXITS = {"wr-tsx-ctrl-msr", "wr-ibrs-msr", "wr-ibpb-msr", "wr-tsc-adjust-msr", "rd-tsc-adjust-msr"}
# The CPU may do these by itself.
EXITLESS = {"mov-from-cr8", "mov-to-cr8", "mov-dr", "toggle-cr0-wp", "toggle-cr4-pge", "wr-kernel-gs-base",
            "wr-ibrs-msr", "wr-ibpb-msr", "ple-round-robin"}
KERNEL_EXITS = INTERRUPT_EXITS | MSR_EXITS | EXITLESS | {
    "cpuid", "vmcall", "outl-to-kernel", "outl-unrolled", "inl-from-kernel", "ioeventfd", "ioeventfd-match",
    "mmio-eventfd", "mmio-eventfd-match", "invd", "no-exit"}
NO_VM_EXITS = {"syscall", "back-to-back", "task-switch", "page-fault", "tcp-loopback"}
FIGURES = {"quoted", "cycles", "cost", "direct", "induced", "rate", "percent", "launches", "distribution"}

SANITISED = "SANITISED" in os.environ
# What a command makes once lasts until it ends. The fuzzers look for leaks in what is done for each file.
SANITISER_OPTIONS = {"ASAN_OPTIONS": "exitcode=99:detect_leaks=0", "UBSAN_OPTIONS": "exitcode=99"}
HAS_KVM = os.access("/dev/kvm", os.R_OK | os.W_OK) and os.stat("/dev/kvm").st_rdev == os.makedev(10, 232)
SOFTWARE_KVM = HAS_KVM and os.path.exists("/sys/module/kvm_pvm")
needs_kvm = pytest.mark.skipif(not HAS_KVM, reason="/dev/kvm cannot be opened")
needs_software_kvm = pytest.mark.skipif(not SOFTWARE_KVM, reason="it holds only on the software KVM")
MAY_MOUNT = os.geteuid() == 0 and subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode == 0
needs_root = pytest.mark.skipif(not MAY_MOUNT, reason="changing user or mounting needs root with CAP_SYS_ADMIN")
slow = pytest.mark.slow
full = pytest.mark.full
# One exit of each back end's loop.
each_loop = pytest.mark.parametrize("exit", ["syscall", "back-to-back", pytest.param("outl", marks=needs_kvm)])
# For a test that waits for a hang to be noticed.
SHORT_WATCHDOG = {"EXITBENCH_WATCHDOG": "0.7"}


@dataclass
class Run:
    status: int
    out: str
    errors: str

    @property
    def record(self):
        assert self.out, self.errors
        return json.loads(self.out)

    @property
    def rows(self):
        return self.record["results"]

    @property
    def said(self):
        """Both streams, with their wrapped lines joined."""
        return " ".join(f"{self.out} {self.errors}".split())

    def row(self, **wanted):
        (found,) = [row for row in self.rows if wanted.items() <= row.items()]
        return found

    def refused(self, status, *words):
        """One message, the right status, and no figure."""
        assert (self.status, self.out) == (status, ""), self.errors
        assert sum(line.startswith("vmm") for line in self.errors.splitlines()) == 1, self.errors
        for word in words:
            assert word in self.errors


def run(*command, env=None, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, errors="replace",
                          env={**os.environ, **(env or {})}, timeout=300, **options)
    return Run(done.returncode, done.stdout, done.stderr)


def on_terminal(*command, streams=("stdout", "stderr"), columns=80, env=None):
    """All that the command writes to a terminal. One read may give only a part, so this reads to the end."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    files = {name: theirs if name in streams else subprocess.DEVNULL for name in ("stdin", "stdout", "stderr")}
    seen = b""
    with subprocess.Popen(command, env=env, **files) as process, open(ours, "rb", buffering=0) as terminal:
        os.close(theirs)
        with contextlib.suppress(OSError):  # Linux gives EIO once the other end is closed and drained.
            while part := terminal.read(4096):
                seen += part
    assert process.returncode == 0
    return seen.decode()


def vmm(*arguments, **options):
    return run(VMM, *arguments, **options)


def checked(*arguments, **options):
    """Under make test-all this is the sanitised build, which a finding ends with status 99."""
    return run(HELPERS / "vmm-asan" if SANITISED else VMM, *arguments,
               env=SANITISER_OPTIONS, **options)


def measure(*arguments, **options):
    return vmm(*QUICK, "--format=json", *arguments, **options)


def count(*arguments):
    """A measurement that is only good for its counts, and takes a quarter of the time."""
    return run(HELPERS / "vmm-faulty", *QUICK, "--format=json", *arguments, env={"BRIEF": "1"})


def on_syscall(*arguments, **options):
    return measure("--exit=syscall", *arguments, **options)


def in_mount_namespace(script, *command, **options):
    if run("unshare", "-rm", "true").status:
        pytest.skip("it needs a mount namespace, which this user may not create")
    return run("unshare", "-rm", "sh", "-c", script, *command, **options)


def without_kvm(*command, **options):
    if not HAS_KVM:
        return run(*command, **options)
    return in_mount_namespace('mount --bind /dev/null /dev/kvm && exec "$@"', "sh", *command, **options)


def assert_exact(row):
    counts = row["counts"]
    assert row["status"] == "ok"
    assert counts["iterations"] == counts["mitigation_runs"] > 0
    assert counts["user_exits"] == (counts["iterations"] if row["exit"] in USER_EXITS else 0)
    assert counts.get("interrupts", 0) == (counts["iterations"] if row["exit"] in INTERRUPT_EXITS else 0)
    assert counts.get("peer_turns", 0) == (counts["iterations"] if row["exit"] == "ple-round-robin" else 0)


def assert_no_figure(row, status):
    assert row["status"] == status and row["reason"]
    assert not FIGURES & row.keys()


def holds(whole, part):
    """Whether a record has all of another, and perhaps more fields."""
    if isinstance(part, dict):
        return isinstance(whole, dict) and all(key in whole and holds(whole[key], item) for key, item in part.items())
    if isinstance(part, list):
        return isinstance(whole, list) and len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def assert_fits_mail(text):
    assert text.isascii() and "\033" not in text
    assert max(len(line) for line in text.splitlines()) <= 72


def children(pid):
    try:
        return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    except OSError:
        return []


def processes_with(variable):
    """Every live process that inherited this NAME=value from a test."""
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        try:
            if variable.encode() in path.read_bytes():
                found.append(int(path.parent.name))
        except OSError:
            pass
    return found


def wait_for(condition):
    for _ in range(6000):
        if found := condition():
            return found
        time.sleep(0.01)
    pytest.fail("it never happened")


def as_another_user(mode, devices, *arguments):
    """Runs vmm unprivileged. Nodes with that mode, in a mount namespace of ours, stand in for the devices."""
    script = "mount -t tmpfs none nodes"
    for number, path in enumerate(devices):
        script += f' && mknod -m {mode} nodes/{number} c $(stat -c "0x%t 0x%T" {path})'
        script += f" && mount --bind nodes/{number} {path}"
    script += ' && exec setpriv --reuid=65534 --regid=65534 --clear-groups ./vmm "$@"'
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        os.mkdir(f"{folder}/nodes")
        for name in "vmm", "guest.elf":
            shutil.copy(TOP / name, folder)
        return run("unshare", "-m", "sh", "-c", script, "sh", *arguments, cwd=folder)


def in_full_folder(folder, *command, **options):
    """Runs a command while folder is a full file system holding one file, which is printed afterwards."""
    script = ('mount -t tmpfs -o size=8k none "$0" && cp "$EARLIER" "$0/old.json" || exit 88\n'
              'cat /dev/zero > "$0/filler" 2> /dev/null; "$@"; status=$?\n'
              'echo "left: $(ls -A "$0" | xargs) $(cat "$0/old.json")"; exit $status')
    env = {**options.pop("env", {}), "EARLIER": str(FIXTURES / "results/v1-fixed-fields.json")}
    return in_mount_namespace(script, folder, *command, env=env, **options)


def stand_in(folder, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    return folder / name


def path_without(folder, unwanted):
    for place in os.environ["PATH"].split(":"):
        for name in os.listdir(place) if os.path.isdir(place) else []:
            if name != unwanted and not os.path.lexists(folder / name):
                (folder / name).symlink_to(f"{place}/{name}")
    return {"PATH": str(folder)}


def broken_links(page):
    return [target for target in re.findall(r"\]\(([^)#]+)", page.read_text()) if not (page.parent / target).exists()]
