"""Described hosts, for EXITBENCH_ROOT."""
import struct

from common import FIXTURES, HAS_KVM, vmm

BARRIER = "Mitigation: IBPB before exit to userspace"
VULNERABILITIES = "sys/devices/system/cpu/vulnerabilities"
MITIGATED = f"{VULNERABILITIES}/vmscape: {BARRIER}"


def make_root(folder, name, *changes):
    """changes are more lines of the description; each replaces the file that it names."""
    files = {}
    for line in (FIXTURES / f"hosts/{name}.txt").read_text().splitlines():
        path, text = line.split(": ", 1)
        files[path] = files.get(path, "") + text + "\n"
    files.update(change.split(": ", 1) for change in changes)
    if "msr" in files:
        index, value = (int(word, 16) for word in files.pop("msr").split())
        (folder / "dev/cpu/0").mkdir(parents=True)
        spec_ctrl = struct.pack("<72xQ", 0x401)
        (folder / "dev/cpu/0/msr").write_bytes(spec_ctrl.ljust(index, b"\0") + struct.pack("<Q", value))
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return {"EXITBENCH_ROOT": str(folder)}


def listed(env, name):
    """Its row in a run too short to matter, which is quicker than `list`."""
    done = vmm("--launches=2", "--time=0.001", f"--mitigation={name}", "--format=json", env=env)
    return done.row(exit="outl" if HAS_KVM else "syscall", mitigation=name)
