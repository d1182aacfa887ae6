"""How the boot image's result leaves the machine, and what survives trouble there."""
import json
import random
import re
import struct
import subprocess
import time
import zlib

import pytest

from common import FIXTURES, assert_no_figure, checked, run, wait_for
from machines import TIGER_LAKE, WITH_MSRS, boot, from_grub, make_iso, qemu
from test_host_site import ITERATIONS, write_sequence

LOG = (FIXTURES / "serial-2.log").read_text(errors="replace")


def scan_pages(folder, command):
    """Takes screenshots until zbarimg has read every page."""
    pages = {}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as machine:
        try:
            while not pages or len(pages) < int(next(iter(pages.values())).split(":")[4]):
                print(f"screendump {folder}/screen.ppm", file=machine.stdin, flush=True)
                time.sleep(0.3)
                for page in run("zbarimg", "-q", "-Sdisable", "-Sqrcode.enable",
                                folder / "screen.ppm").out.splitlines():
                    pages[page.split(":")[4]] = page.removeprefix("QR-Code:")
        finally:
            machine.kill()
    return list(pages.values())


@pytest.mark.lab
@pytest.mark.timeout(200)
@pytest.mark.parametrize("firmware, options", [(["-bios", "/usr/share/ovmf/OVMF.fd"], ""),
                                               ([], "launches=2 rounds=8 mitigation=lfence")], ids=["uefi", "bios"])
def test_qr_pages_give_the_report_that_the_serial_log_does(tmp_path, firmware, options):
    iso = make_iso(tmp_path, f"page=1 {options}")
    # COM1 leads nowhere, as on a server whose serial over LAN is COM2.
    command = qemu(tmp_path, "-cpu", WITH_MSRS, "-cdrom", iso, *firmware)
    command[command.index("-serial"):0] = ["-serial", "null"]
    pages = scan_pages(tmp_path, command)
    assert len(pages) <= 12
    scanned = [f"QR-Code:{page}" for page in pages * 2]
    random.Random(1).shuffle(scanned)
    assert checked("report", "-", "--format=json", input="\n".join(scanned)).record == checked(
        "report", tmp_path / "com1", "--format=json").record
    if len(pages) > 1:
        pages.sort()
        checked("report", "-", input="\n".join(pages[:1] + pages[2:])).refused(2, "QR page 2 of", "is missing")
        damaged = pages[0][:60] + "0V"[pages[0][60] == "0"] + pages[0][61:]
        checked("report", "-", input="\n".join([damaged, *pages[1:]])).refused(2, "QR page 1 of", "damaged")


@pytest.mark.lab
def test_the_port_that_acpi_names_and_its_timer_are_used(tmp_path):
    body = struct.pack("<B3xBBBBQ6xB21x", 0, 1, 8, 0, 1, 0x3e8, 7)
    (tmp_path / "spcr").write_bytes(body)
    command = qemu(tmp_path, "-cdrom", make_iso(tmp_path, "site=native launches=2 rounds=8 mitigation=lfence"),
                   "-machine", "pit=off", "-acpitable", f"sig=SPCR,data={tmp_path}/spcr", "-bios",
                   "/usr/share/ovmf/OVMF.fd", "-chardev", f"file,id=third,path={tmp_path}/com3",
                   "-device", "isa-serial,chardev=third,iobase=0x3e8,index=2")
    boot(command, tmp_path / "com3")
    assert checked("report", tmp_path / "com3", "--format=json").record["host"]["tsc_hz"] > 1e8
    assert b"@eb" not in (tmp_path / "com1").read_bytes()


@pytest.mark.lab
@pytest.mark.parametrize("option, spec_ctrl", [("", "0x1"), ("spec-ctrl=firmware", "0x0")])
def test_the_baseline_has_the_bits_that_linux_leaves_on(tmp_path, option, spec_ctrl):
    write_sequence(tmp_path, "ibrs.asm", "mov ecx, 0x48\nrdmsr\ntest al, 1\njnz fine\nud2\nfine:")
    done = from_grub(tmp_path, f"mitigation=ibrs.asm {option}", TIGER_LAKE)
    assert done.record["host"]["spec_ctrl"] == spec_ctrl and "put back" not in done.errors
    assert [row["status"] for row in done.rows[1::2]] == ["unavailable" if option else "ok"] * 2
    primary = int(done.record["root"]["primary"], 16)
    assert primary >> 24 & 3 == 1, "every port exits, with no bitmap"


@pytest.mark.lab
def test_a_stuck_second_core_loses_only_its_own_result(tmp_path):
    write_sequence(tmp_path, "stuck.asm", "push rbx\nspin: mov eax, 1\ncpuid\nshr ebx, 24\njnz spin\npop rbx")
    done = from_grub(tmp_path, "site=native also=1 mitigation=stuck.asm", "max", "-smp", "2,threads=2")
    log = (tmp_path / "com1").read_text(errors="replace")
    assert done.row(mitigation="stuck.asm")["status"] == "ok" and "left out" in done.errors
    assert "stopped answering" in log and "shares its core" in log


@pytest.mark.lab
def test_a_second_core_starts_outside_the_users_code(tmp_path):
    write_sequence(tmp_path, "long.asm", "times 20000 nop")
    done = from_grub(tmp_path, "site=native also=1 mitigation=long.asm", "max", "-smp", "2", "-bios",
                     "/usr/share/ovmf/OVMF.fd")
    first, second = (core["results"][1] for core in done.record["cores"])
    assert first["code"] == second["code"] and first["status"] == second["status"] == "ok"


@pytest.mark.lab
def test_an_nmi_in_the_guest_costs_one_block(tmp_path):
    write_sequence(tmp_path, "nmi.asm", "inc dword [rel calls]\ncmp dword [rel calls], 100\njne fine\n"
                   "mov eax, 0xfee00000\nmov dword [rax + 0xf0], 0x1ff\nmov dword [rax + 0x310], 0\n"
                   "mov dword [rax + 0x300], 0x4400\nret\ncalls: dd 0\nfine:")
    row = from_grub(tmp_path, "site=host mitigation=entry:nmi.asm", "max").row(mitigation="entry:nmi.asm")
    assert (row["status"], row["counts"]["dropped"], row["counts"]["iterations"]) == ("ok", 2 * 32, ITERATIONS - 2 * 32)


@pytest.mark.lab
def test_a_machine_check_is_named(tmp_path):
    write_sequence(tmp_path, "wait.asm", "jmp $")
    log = tmp_path / "com1"
    command = qemu(tmp_path, "-cpu", "max", "-cdrom", make_iso(tmp_path, "site=native mitigation=wait.asm"))
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as machine:
        try:
            wait_for(lambda: log.exists() and b"Measuring" in log.read_bytes())
            print("mce 0 1 0xb200000000000000 5 0 0", file=machine.stdin, flush=True)
            wait_for(lambda: machine.poll() is not None or b"stopping" in log.read_bytes())
        finally:
            machine.kill()
    assert b"exception 18 (a machine check)" in log.read_bytes()


@pytest.mark.lab
def test_the_screen_has_the_caveats_and_the_toggle_has_its_row(tmp_path):
    done = from_grub(tmp_path, "site=host mitigation=linux,bhi-dis-s-toggle,bhb-long", WITH_MSRS)
    shown = (tmp_path / "com1").read_text(errors="replace")
    omitted = done.row(mitigation="linux")["not_modelled"]
    assert omitted and all(f"(linux: not modelled: {text})" in shown for text in omitted)
    assert_no_figure(done.row(mitigation="bhi-dis-s-toggle"), "unavailable")


def core_log(boot_id, core_type, factor=1.0, header=()):
    """The fixture as one core of a boot, with each cost multiplied."""
    draw = random.Random(f"{boot_id}{core_type}")
    begin, *rest = re.findall(r"@eb2 \d+ (.*) \*", LOG)
    records = [begin, f"boot {boot_id}", f"text core_type {core_type}"]
    for text in rest:
        if text.startswith("launch "):
            cycles, cost, direct = map(int, text.split()[1:])
            text = f"launch {cycles} {cost * factor * draw.gauss(1, 0.002):.0f} {direct}"
        records += [*header, text] if text.startswith("at ") else [text]
    lines = [f"@eb3 {number} {text}" for number, text in enumerate(records)]
    return "".join(f"{line} *{zlib.crc32(line.encode()):08x}\n" for line in lines)


def test_each_core_is_saved_whole_and_compared_with_its_own_kind(tmp_path):
    for side, dearer in ("old", 1), ("new", 1.1):
        for n in range(3):
            (tmp_path / "log").write_text(core_log(f"{side}{n}", "P-core") + core_log(f"{side}{n}", "E-core",
                                                                                      2 * dearer))
            direct = checked("report", "log", f"--save={side}{n}.json", cwd=tmp_path)
    assert checked("report", "new2.json", cwd=tmp_path).out == direct.out and "E-core. linux on" in direct.out
    for core in json.loads((tmp_path / "new2.json").read_text())["cores"]:
        (whole,) = [row for row in core["results"] if row["mitigation"] == "linux"]
        assert len(whole["steps"]) == 6 and "verdict" in whole
    rows = checked("compare", *tmp_path.glob("old?.json"), "--vs", *tmp_path.glob("new?.json"), "--format=json").rows
    verdicts = {"E-core" in row["cpu"]: (row["cost_verdict"],
                                         row["old_boots"]) for row in rows if row["mitigation"] == "linux"}
    assert verdicts == {False: ("indistinguishable", 3), True: ("slower", 3)}
    assert "vs none" in checked("report", "log", "--baseline=none", cwd=tmp_path).out


def test_a_log_gives_core_cycles():
    log = core_log("a", "P-core", header=["number tsc_hz 2500000000", "number core_hz 1400000000"])
    row = checked("report", "-", "--format=json", input=log).row(mitigation="linux")
    assert row["cost_core"]["value"] == pytest.approx(0.56 * row["cost"]["value"], rel=1e-4)
