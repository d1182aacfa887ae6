"""The ISO under QEMU and Bochs, and the serial logs that it writes."""
import re
import zlib

import pytest

from common import FIXTURES, HELPERS, TOP, assert_exact, assert_no_figure, checked, run, vmm
from machines import WITH_MSRS, boot, from_grub, make_iso, qemu
LOG = (FIXTURES / "serial.log").read_bytes()


def test_it_is_a_multiboot2_image():
    assert run("grub-file", "--is-x86-multiboot2", TOP / "guest.elf").status == 0


@pytest.mark.parametrize("firmware, medium, cpu", [
    pytest.param("bios", "-hda", WITH_MSRS, marks=pytest.mark.slow),
    *(pytest.param(*case, marks=pytest.mark.lab)
      for case in [("bios", "-cdrom", "qemu64"), ("uefi", "-cdrom", WITH_MSRS), ("uefi", "-hda", "qemu64")])])
def test_qemu_boots_it_with_no_key_pressed(tmp_path, firmware, medium, cpu):
    extra = ["-bios", "/usr/share/ovmf/OVMF.fd"] if firmware == "uefi" else []
    iso = make_iso(tmp_path, "", menu_seconds=1 if (firmware, medium) == ("bios", "-cdrom") else 0)
    boot(qemu(tmp_path, "-cpu", cpu, medium, iso, *extra), tmp_path / "com1",
         then=f"screendump {tmp_path}/screen.ppm\nquit\n".encode())
    done = checked("report", tmp_path / "com1", "--format=json")
    assert done.record["functional_only"] and done.record["host"]["backend"] == "emulated"
    # QEMU's plainest CPU has SVM without nested paging.
    sites = ["guest", "host"] if cpu == WITH_MSRS else ["guest"]
    assert {row["site"] for row in done.rows} == set(sites)
    printed = re.findall(rb"\nbhb-long +([-+][\d.]+) \+-([\d.]+)", (tmp_path / "com1").read_bytes())
    for site, (value, reach) in zip(sites, printed, strict=True):
        for name in "bhb-long", "rsb-fill", "verw":
            assert_exact(done.row(site=site, mitigation=name))
        for name in "ibpb", "wrmsr-spec-ctrl":
            assert done.row(site=site, mitigation=name)["status"] == ("ok" if cpu == WITH_MSRS else "unavailable")
        # The image works out the same figure and interval by itself, in integers.
        cost = done.row(site=site, mitigation="bhb-long")["cost"]
        assert float(value) == pytest.approx(cost["value"], abs=0.07)
        assert float(reach) == pytest.approx(cost["high"] - cost["value"], abs=0.1, rel=0.01)
    # Both CPUs are AMD's, for which nobody documents the BHB loop.
    marked = re.findall(rb"\n(\S+) +[-+][\d.]+ \+-[\d.]+ *\*?!", (tmp_path / "com1").read_bytes())
    assert marked.count(b"bhb-long") == len(sites) and b"rsb-fill" not in marked

    # The screen has lit pixels for the heading, and for the rows that ran, two to a line.
    _, size, _, pixels = (tmp_path / "screen.ppm").read_bytes().split(b"\n", 3)
    text_line = int(size.split()[0]) * 3 * 16
    lit = sum(any(pixels[at:at + text_line]) for at in range(0, len(pixels), text_line))
    figures = [sum(1 + len(row.get("steps", [])) for row in done.rows
                   if (row["site"], row["status"]) == (site, "ok") and row["mitigation"] != "none") for site in sites]
    caveats = sum(-(-len(line) // 80) for line in re.findall(rb"\n(\(\S+: .*\))\r", (tmp_path / "com1").read_bytes()))
    # Each site has a title and a line of what the CPU lacks. One that cannot run has two lines that say why.
    # The last line says where the log went.
    least = min(3 + sum((count + 1) // 2 for count in figures) + 4 + caveats + 1, len(pixels) // text_line)
    # A sentence that is wider than the screen takes a second line.
    assert least <= lit <= least + 1


@pytest.mark.lab
def test_it_boots_where_firmware_left_five_level_paging_on(tmp_path):
    run(TOP / "scripts/make-iso", tmp_path / "e.iso",
        "launches=2 rounds=8", env={"GUEST": f"{HELPERS}/five-levels.elf", "MENU_SECONDS": "0"})
    command = qemu(tmp_path, "-cpu", "max", "-cdrom", tmp_path / "e.iso", "-bios", "/usr/share/ovmf/OVMF.fd")
    boot(command, tmp_path / "com1")
    assert_exact(checked("report", tmp_path / "com1", "--format=json").row(mitigation="bhb-long", exit="no-exit"))


@pytest.mark.parametrize("cpu, options", [
    ("model=tigerlake, ignore_bad_msrs=1", "unverified"),
    ("model=tigerlake, ignore_bad_msrs=0", "unverified"),
    ("model=corei7_haswell_4770, ignore_bad_msrs=0", "")])
@pytest.mark.lab
def test_bochs_boots_it_and_it_survives_faults(tmp_path, cpu, options):
    done = from_grub(tmp_path, f"site=native {options}", cpu)
    assert done.record["host"]["backend"] == "emulated"
    # Bochs's TSC counts instructions: 1 + 16 * 5 + 1 of them.
    assert done.row(mitigation="rsb-fill")["cost"]["value"] == pytest.approx(82, abs=0.5)
    toggle = done.row(mitigation="mcu-opt-ctrl")
    if "haswell" in cpu:
        assert done.row(mitigation="ibpb")["reason"] == "the CPU has no IBPB"
        assert toggle["reason"] == "the CPU has no FB_CLEAR_CTRL"
        return
    assert_exact(done.row(mitigation="wrmsr-spec-ctrl"))
    assert "#UD" in done.row(mitigation="bhb-tsx")["reason"]
    if cpu.endswith("0"):
        assert_no_figure(toggle, "unavailable")
        assert "#GP" in toggle["reason"]
    else:
        assert toggle["unverified"] and toggle["cost"]["value"] == pytest.approx(7, abs=0.5)


@pytest.mark.lab
def test_the_image_knows_auto_and_the_time(tmp_path):
    done = from_grub(tmp_path, "site=native mitigation=auto", WITH_MSRS, "-rtc", "base=2026-03-04T05:06:00")
    assert done.row(mitigation="auto")["stands_for"] == "ibpb"
    assert done.record["time"].startswith("2026-03-04T05:0") and done.record["boot_id"]


@pytest.mark.parametrize("options, answer", [
    ("mitigation=bhb-lnog", b"unknown mitigation 'bhb-lnog'"), ("launchs=3", b"unknown option 'launchs'"),
    ("launches=1", b"out of range"), ("mitigation=lfence,null seed=5", b"begin 5 10 64"),
    ("site=hots", b"unknown site 'hots'"), ("exit=ipi", b"the host site has no exit 'ipi'"),
    ("site=native mitigation=linux", b"'linux' needs site=host")])
@pytest.mark.lab
def test_options(tmp_path, options, answer):
    boot(qemu(tmp_path, "-kernel", TOP / "guest.elf", "-append", options), tmp_path / "com1", rb"Press e| end \*")
    assert answer in (tmp_path / "com1").read_bytes()


def report(folder, log):
    (folder / "s.log").write_bytes(log)
    return checked("report", folder / "s.log", "--format=json")


def test_the_reader_takes_checksums_that_zlib_made(tmp_path):
    def renamed(record):
        text = record[1].replace(b"bhb-long", b"renamed")
        return b"%s *%08x" % (text, zlib.crc32(text))
    done = report(tmp_path, re.sub(rb"(@eb1 .*) \*\w{8}", renamed, LOG))
    assert done.status == 0 and "renamed" in {row["mitigation"] for row in done.rows}


def test_a_log_of_format_2_keeps_its_detail_when_saved(tmp_path):
    """The log is Bochs's, so each cost is a count of instructions."""
    checked("report", FIXTURES / "serial-2.log", f"--save={tmp_path}/r.json")
    done = checked("report", tmp_path / "r.json", "--format=json")
    whole = done.row(mitigation="linux")
    assert done.record["root"]["kind"] == "vmx" and (whole["site"], whole["cost"]["value"]) == ("host", 120)
    assert [step["cost"]["value"] for step in whole["steps"]] == [3, 7, 1, 108, 1, 0]
    assert done.row(mitigation="spec-ctrl-switch")["control"] == "spec-ctrl-same"
    own = vmm("list", f"--show={FIXTURES}/sequences/kernel_style.S", "--format=json").rows[0]
    assert done.row(mitigation="./mine.S", site="host")["code"]["sha256"] == own["code"]["sha256"]


def test_chatter_and_line_ends_change_nothing(tmp_path):
    clean = report(tmp_path, LOG).record
    for log in (b"\xff\x00\x1b[2J\x1b[01;01HBdsDxe: {\"x\": loading\r\n" + LOG + b"\x1b[0mlogout",
                LOG.replace(b"\r\n", b"\n"), LOG.replace(b"\r\n", b"\r\r\n"), LOG.replace(b"@eb",
                                                                                          b"[ 1.5] \x1b[1m@eb")):
        assert report(tmp_path, log).record == clean
    twice = report(tmp_path, LOG + LOG)
    assert twice.record["groups"][0]["results"] == 1 and "counts once" in twice.errors


@pytest.mark.parametrize("damage, words", [
    (lambda log: log[:log.rindex(b"@eb")], "cut short"),
    (lambda log: log[:log.index(b"@eb")], "cut short"),
    (lambda log: log[:-8], "checksum"),
    (lambda log: log[log.index(b"@eb1 3 "):], "missing"),
    (lambda log: re.sub(rb"@eb1 20 .*\n", b"", log), "missing"),
    (lambda log: log.replace(b"launch ", b"launch 1", 1), "corrupted"),
    (lambda log: log[:log.index(b"@eb1 20 ")] + log[log.index(b"@eb1 3 "):], "missing"),
])
def test_a_cut_or_corrupted_log_is_reported(tmp_path, damage, words):
    report(tmp_path, damage(LOG)).refused(2, "s.log: line ", words)
