"""One clear message, the right status, and no figure."""
import struct

import pytest

from common import SHORT_WATCHDOG, TOP, checked, measure, needs_kvm, vmm

GUEST = (TOP / "guest.elf").read_bytes()
NOTE = GUEST.index(b"exitbench\0\0\0") + 12


def patched(offset, data):
    return GUEST[:offset] + data + GUEST[offset + len(data):]


def entering_with(code):
    entry, headers = struct.unpack_from("<QQ", GUEST, 24)
    offset, address = struct.unpack_from("<QQ", GUEST, headers + 8)
    return patched(offset + entry - address, code)


IMAGES = {
    "empty": (b"", "is empty"),
    "text": (b"hello\n", "not an ELF file"),
    "cut in the header": (GUEST[:40], "truncated"),
    "cut in the code": (GUEST[:9000], "truncated"),
    "cut at the end": (GUEST[:-10], "truncated"),
    "32-bit": (patched(4, b"\1"), "32-bit"),
    "arm64": (patched(18, struct.pack("<H", 183)), "another architecture"),
    "a Linux program": (GUEST.replace(struct.pack("<I", 0xe85250d6), bytes(4), 1), "no Multiboot2 header"),
    "another Multiboot2 kernel": (patched(NOTE - 12, b"someother"), "not an exitbench guest"),
    "oversized file": (GUEST + bytes(17 << 20), "limit of 16 MiB"),
    "oversized segment": (patched(64 + 40, struct.pack("<Q", 1 << 40)), "does not fit"),
    "another ABI": (patched(NOTE, struct.pack("<I", 7)), "ABI version 7"),
    "mailbox outside memory": (patched(NOTE + 12, struct.pack("<I", 0xfffffff0)), "damaged"),
}


@pytest.mark.parametrize("name", IMAGES)
def test_bad_image(tmp_path, name):
    (tmp_path / "g.elf").write_bytes(IMAGES[name][0])
    checked(tmp_path / "g.elf").refused(2, "g.elf", IMAGES[name][1])


@needs_kvm
@pytest.mark.parametrize("code, word", [(b"\xeb\xfe", "hangs"), (b"\xf4", "halts"),
                                        (b"\x66\xb8\x00\x01\x8e\xd8", "triple-faults")])
def test_guest_that_does_not_boot(tmp_path, code, word):
    (tmp_path / "g.elf").write_bytes(entering_with(code))
    measure(tmp_path / "g.elf", env=SHORT_WATCHDOG).refused(3, word)


@pytest.mark.parametrize("arguments, words", [
    ("/tmp", "is a directory"),
    ("missing.elf", "No such file"),
    ("a.elf b.elf", "too many arguments"),
    ("docter", "did you mean 'doctor'"),
    ("--time=1 list", "must come before"),
    ("--mitigaton=ibpb", "did you mean '--mitigation'"),
    ("--mitigation", "needs a value"),
    ("--mitigation=ibpb,,null", "one comma"),
    ("--format=jsno", "did you mean 'json'"),
    ("--site=host", "vmm or guest"),
    ("--ibpb-route=mrs", "kvm, prctl or msr"),
    ("--unverified=no", "takes no value"),
    ("--guest-spec-ctrl=ibrs", "host, or a number"),
    ("--hold", "does not apply"),
    *[(f"--time={value}", "number of seconds") for value in ("0", "-1", "abc", "1,5", "nan", "inf", "1e99", "0x10")],
    *[(f"--launches={value}", "whole number") for value in ("0", "2.5", "-3", "99999999999999999999")],
    ("--launches=1", "needs 2 launches"),
    ("--cpu=1000", "offline or does not exist"),
    ("--cpu=99999", "offline or does not exist"),
    ("--save=/nonexistent/r.json", "cannot save"),
    ("--save=/tmp", "Is a directory"),
    (f"--save={TOP}/guest.elf {TOP}/guest.elf", "would overwrite"),
    ("wrap", "too few arguments"),
    ("wrap -- /nonexistent", "cannot run /nonexistent"),
    ("wrap --hold --mitigation=lfence,null -- true", "exactly one"),
    ("io --vcpus=17", "from 1 to 16"),
    ("compare a.json b.json c.json", "--vs"),
    ("compare a --vs b --fail-above=lots", "percentage"),
    ("ab", "--side"),
    ("ab --side=a= -- true", "2 to"),
    ("check", "too few arguments"),
    ("explain --pid=999999999", "999999999"),
    ("explain --repeat", "give one after --"),
    ("estimate a.json", "exactly one of"),
    ("estimate a.json --rate=1,000", "exits a second"),
])
def test_bad_usage(arguments, words):
    checked(*arguments.split()).refused(2, words)


@pytest.mark.parametrize("arguments, words", [
    ("--mitigation=bhb-lnog", "did you mean 'bhb-long'"),
    ("--mitigation=IBPB", "did you mean 'ibpb'"),
    ("--exit=mmio-wrte", "did you mean 'mmio-write'"),
    ("--mitigation=bhb:0x7", "from 1 to 255"),
    ("--mitigation=bhb:12", "OUTERxINNER"),
    ("--mitigation=bhb:9..2x7", "lower count first"),
    ("--mitigation=bhb:1..200x7", "more than 64"),
    ("--mitigation=delay:x", "delay:N"),
    ("io --workload=disk-reed", "did you mean 'disk-read'"),
])
def test_bad_name(arguments, words):
    checked(*arguments.split()).refused(2, words)


def test_help_and_version():
    assert vmm("--version").out.startswith("exitbench 3.")
    for command in [], ["wrap"], ["compare"]:
        done = vmm(*command, "--help")
        assert done.status == 0 and "--format" in done.out and ("--hold" in done.out) == (command == ["wrap"])
