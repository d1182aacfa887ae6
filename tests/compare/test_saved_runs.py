"""`compare` and `report` on saved runs."""
import json
import random

import pytest

from common import FIXTURES, FORMATS, TOP, assert_fits_mail, checked

RESULT = FIXTURES / "results/v1-measure.json"


def vmexit(path, mean, count, seed, name="outl_to_kernel"):
    draw = random.Random(seed)
    path.write_text("".join(f"enabling apic\n{name} {draw.gauss(mean, 15):.0f}\n" for _ in range(count)))
    return path


def compare(old, new, *options):
    return checked("compare", *old, "--vs", *new, "--format=json", *options)


def machine(path, cycles=0, cost=0, **host):
    """The saved result, with other host state and with bhb-long moved."""
    record = json.loads(RESULT.read_text())
    record["host"].update(host)
    row = record["results"][1]
    for name, shift in ("cycles", cycles), ("cost", cost):
        row[name] = {part: value + shift for part, value in row[name].items()}
        row["launches"][name] = [value + shift for value in row["launches"][name]]
    path.write_text(json.dumps(record))
    return path


def test_the_pbrsb_thread(tmp_path):
    old, new = [vmexit(tmp_path / "old", 2026, 200, 1)], [vmexit(tmp_path / "new", 2008, 200, 2)]
    (row,) = compare(old, new).rows
    assert (row["exit"], row["mitigation"], row["verdict"]) == ("outl-to-kernel", "none", "faster")
    assert row["change"]["low"] < -18 < row["change"]["high"] and row["change"]["value"] == pytest.approx(-18, abs=3)
    assert compare(old, [vmexit(tmp_path / "same", 2026, 200, 3)]).rows[0]["verdict"] == "indistinguishable"
    assert [compare(new, old, f"--fail-above={limit}").status for limit in ("0.5%", "3%", "10", "30")] == [1, 0, 1, 0]
    assert compare(old, new, "--fail-above=0").status == 0


def test_one_run_a_side(tmp_path):
    old, new = [vmexit(tmp_path / "old", 2026, 1, 1)], [vmexit(tmp_path / "new", 3000, 1, 2)]
    done = compare(old, new)
    assert done.status == 0 and "only boot-to-boot variation" in done.errors
    assert done.rows[0]["verdict"] == "too-few-runs" and list(done.rows[0]["change"]) == ["value"]
    gate = compare(old, new, "--fail-above=3%")
    assert gate.status == 2 and "not a pass" in gate.errors


def test_saved_results_with_host_differences_and_unmatched_rows(tmp_path):
    new = machine(tmp_path / "new", cycles=90000, kernel="9.9", microcode="0x99", backend="vmx",
                  vulnerabilities={"vmscape": "Vulnerable"}, kvm_parameters={"kvm.halt_poll_ns": "0"})
    record = json.loads(new.read_text())
    record["results"][2]["mitigation"] = "renamed"
    new.write_text(json.dumps(record))
    done = compare([RESULT], [new])
    assert done.row(mitigation="bhb-long")["verdict"] == "slower" and "boot-to-boot" in done.errors
    assert done.row(mitigation="bhb-long")["change"]["value"] == pytest.approx(90000)
    assert done.row(mitigation="none")["verdict"] == "indistinguishable"
    assert {(row["mitigation"], row["only_in"]) for row in done.record["unmatched"]} == {
        ("bhb-short", "old"), ("renamed", "new")}
    changed = {item["name"]: item["new"] for item in done.record["host_differences"]}
    assert {"kernel": "9.9", "microcode": "0x99", "backend": "vmx", "vulnerabilities.vmscape": "Vulnerable",
            "vulnerabilities.mds": "(not recorded)", "kvm_parameters.kvm.halt_poll_ns": "0"}.items() <= changed.items()
    assert "cpu" not in changed
    assert_fits_mail(checked("compare", RESULT, "--vs", new).out)


def test_with_several_files_the_files_are_the_evidence(tmp_path):
    old = [machine(tmp_path / f"o{n}", cycles=shift) for n, shift in enumerate([0, 90000, 180000])]
    new = [machine(tmp_path / f"n{n}", cycles=shift) for n, shift in enumerate([50000, 140000, 230000])]
    done = compare(old, new)
    row = done.row(mitigation="bhb-long")
    assert (row["verdict"], row["test"], row["old_runs"]) == ("indistinguishable", "welch", 3)
    assert "boot-to-boot" not in done.errors


def test_a_lower_rate_is_slower(tmp_path):
    text = (FIXTURES / "imports/iperf3-stream.json").read_text()
    for name, rate in ("old", 940000000), ("new", 800000000):
        (tmp_path / name).write_text("".join(text.replace("940000000", str(rate + n)) for n in range(6)))
    done = compare([tmp_path / "old"], [tmp_path / "new"], "--fail-above=3%")
    assert done.status == 1 and done.rows[0]["verdict"] == "slower"
    assert done.rows[0]["change"]["value"] == pytest.approx(-140e6)


def test_a_fleet_is_grouped_and_its_outliers_named(tmp_path):
    base = json.loads(RESULT.read_text())["results"][1]["cost"]["value"]
    files = [machine(tmp_path / f"a{n}", cost=shift) for n, shift in enumerate([-2, -1, 0, 1, 2, 900])]
    files += [machine(tmp_path / f"b{n}", cost=5000 + n, microcode="0x2") for n in range(2)]
    files += [machine(tmp_path / "c", cost=9000, kernel="9.9"), machine(tmp_path / "d", cost=7000, cpu="Other")]
    done = checked("report", *files, "--format=json")
    assert [group["results"] for group in done.record["groups"]] == [6, 2, 1, 1]
    rows = [done.row(mitigation="bhb-long", group=number) for number in (1, 2, 3, 4)]
    assert [row["cost"]["value"] - base for row in rows] == pytest.approx([0.5, 5000.5, 9000, 7000], abs=0.01)
    assert [[outlier["file"] for outlier in row.get("outliers", [])] for row in rows] == [[files[5].name], [], [], []]
    assert "Outliers in group 1" in checked("report", *files).out
    checked("report", RESULT, FIXTURES / "results/v1-doctor.json").refused(2, "by itself")


def test_a_rows_caveat_follows_its_figure(tmp_path):
    record = json.loads(RESULT.read_text())
    caveat = record["results"][1].pop("note")
    for command in ("report", RESULT, RESULT), ("compare", RESULT, "--vs", RESULT), ("estimate", RESULT, "--rate=9"):
        for name in FORMATS:
            assert caveat in checked(*command, f"--format={name}", "--verbose").said, (command[0], name)
    plain, refused = tmp_path / "plain", tmp_path / "refused"
    plain.write_text(json.dumps(record))
    assert compare([RESULT], [plain]).row(mitigation="bhb-long")["note"] == f"old: {caveat}; new: no note"
    assert "note" not in compare([plain], [plain]).row(mitigation="bhb-long")
    record["results"][1] = {**record["results"][4], "mitigation": "bhb-long"}
    refused.write_text(json.dumps(record))
    row = checked("report", RESULT, refused, "--format=json").row(mitigation="bhb-long")
    assert row["note"] == f"{caveat}; 1 results of group 1 gave no figure"


def test_settings_that_one_side_lacks_do_not_bury_those_that_differ():
    files = TOP / "results/amd-zen3-pvm.txt", FIXTURES / "results/release4-measure.json"
    short, whole = checked("compare", *files).said, checked("compare", *files, "--verbose").said
    assert "7.3.0 -> 7.3.0-fc-v793" in short and "not recorded" not in short and "on one side only" in short
    assert "kvm_module (not recorded) -> pvm" in whole


def test_a_flaw_that_only_the_newer_kernel_knows_is_a_difference(tmp_path):
    new = FIXTURES / "results/release4-measure.json"
    old = json.loads(new.read_text())
    del old["host"]["vulnerabilities"]["vmscape"]
    (tmp_path / "old").write_text(json.dumps(old))
    assert "vulnerabilities.vmscape (not recorded) -> Not affected" in checked("compare", tmp_path / "old", new).said
