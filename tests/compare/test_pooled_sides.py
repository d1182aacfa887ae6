"""Comparisons and fleets know what they compare."""
import json
import random
import resource

import pytest

from common import FIXTURES, checked, vmm

STRESS = FIXTURES / "stress"


def ask(*arguments):
    return checked(*arguments, "--format=json", cwd=STRESS)


def variant(path, source="tsc-2ghz.json", shift=0, cost=0, row=None, host=None, **header):
    """A copy of a made-up result, with its round trips and its last row's cost moved."""
    record = json.loads((STRESS / source).read_text())
    record.update(header)
    record["host"].update(host or {})
    record["results"][-1].update(row or {})
    for one in record["results"]:
        own = cost if one is record["results"][-1] else 0
        for name, by in ("cycles", shift + own), ("cost", own):
            one[name] = {part: value + by for part, value in one[name].items()}
            if "launches" in one:
                one["launches"][name] = [value + by for value in one["launches"][name]]
    path.write_text(json.dumps(record))
    return path


def test_where_tsc_rates_differ_the_verdict_is_on_time():
    done = ask("compare", "tsc-2ghz.json", "--vs", "tsc-3ghz.json", "--fail-above=3%")
    row = done.row(mitigation="none")
    assert (done.status, row["verdict"], row["unit"]) == (0, "faster", "ns")
    assert (row["old"], row["new"], row["percent"]["value"]) == pytest.approx((1000, 800, -20), rel=0.005)
    # A limit is in the unit that is shown.
    assert [ask("compare", "tsc-3ghz.json", "tsc-2ghz.json", f"--fail-above={n}").row(mitigation="none")["gate"]
            for n in (190, 210)] == ["fail", "pass"]


def test_a_run_given_twice_counts_once(tmp_path):
    once = ask("compare", "round-trip-2000.json", "round-trip-2010.json")
    often = ask("compare", *["round-trip-2000.json"] * 5, "--vs", *["round-trip-2010.json"] * 5)
    assert often.rows == once.rows and once.rows[0]["test"] == "yuen"
    assert "counts once" in often.errors and "boot-to-boot" in often.errors
    assert "more than one side" in ask("compare", "round-trip-2000.json", "round-trip-2010.json", "--vs",
                                       "round-trip-2000.json", "round-trip-2010.json").errors
    (tmp_path / "latest.json").write_text(ask("report", "round-trip-2000.json", "--baseline=none").out)
    fleet = ask("report", "round-trip-2000.json", tmp_path / "latest.json")
    assert fleet.rows[0]["results"] == 1 and fleet.rows[0]["cycles"]["high"] == 2005 and "counts once" in fleet.errors


@pytest.mark.parametrize("boots, expected", [("aaaaaaa", 1), ("aaaabbb", 2), ("abcdefg", 7)])
def test_runs_of_one_boot_are_one_boot(tmp_path, boots, expected):
    old, new = ([variant(tmp_path / f"{side}{n}", shift=by + n * 10, run_id=f"{side}{n}", boot_id=side + boot)
                 for n, boot in enumerate(boots)] for side, by in (("o", 0), ("n", 50)))
    done = ask("compare", *old, "--vs", *new)
    row = done.row(mitigation="none")
    assert (row["old_runs"], row["old_boots"]) == (7, expected)
    assert ("boot-to-boot" in done.errors) == (expected == 1)
    assert row["verdict"] == ("indistinguishable" if expected == 2 else "slower")
    assert ask("report", *old).row(mitigation="none")["boots"] == expected


def test_a_routes_system_call_is_no_regression(tmp_path):
    done = ask("compare", "route-prctl.json", "--vs", "route-kvm.json", "--fail-above=3%")
    row = done.row(mitigation="ibpb")
    assert (done.status, row["verdict"], row["differences"]) == (0, "indistinguishable", ["route: prctl -> kvm"])
    assert "(route: prctl -> kvm)" in checked("compare", "route-prctl.json", "route-kvm.json", cwd=STRESS).out
    dearer_call = json.loads((STRESS / "route-kvm.json").read_text().replace('"kvm"', '"prctl"'))
    (tmp_path / "n").write_text(json.dumps(dearer_call))
    assert ask("compare", "route-prctl.json", tmp_path / "n", "--fail-above=3%").status == 0


@pytest.mark.parametrize("old, new, said", [
    ("auto-is-bhb", "auto-is-ibpb", "stands for: bhb-long-nofence -> ibpb"),
    ("unverified", "verified", "effect: unverified -> verified"),
    ("held-null", "held-bhb", "held: null -> bhb-long"), ("real-old1", "real-new1", "code: 13 bytes")])
def test_what_else_differs_is_said_beside_the_row(old, new, said):
    for form in "text", "csv", "markdown", "html":
        out = checked("compare", f"{old}.json", f"{new}.json", f"--format={form}", cwd=STRESS).out
        assert said in " ".join(out.replace("&gt;", ">").split())


def test_a_side_that_mixes_routes_is_not_pooled():
    done = ask("compare", "route-prctl.json", "route-kvm.json", "--vs", "route-kvm.json")
    assert done.row(mitigation="ibpb")["old_runs"] == 1 and "differences" not in done.row(mitigation="ibpb")
    assert [row["mitigation"] for row in done.record["unmatched"]] == ["ibpb"]


def test_the_gate_judges_the_cost():
    done = ask("compare", "cost-100.json", "--vs", "cost-300.json", "--fail-above=50")
    (row,) = done.rows
    assert (done.status, row["cost_verdict"]) == (1, "slower") and "costs more" in done.errors
    assert (row["cost_old"], row["cost_new"]) == pytest.approx((100, 300), abs=1)
    assert ask("compare", "cost-100.json", "cost-300.json", "--fail-above=250").status == 0
    old, new = (sorted(STRESS.glob(f"real-{side}?.json")) for side in ("old", "new"))
    assert ask("compare", *old, "--vs", *new, "--fail-above=50").status == 1


def test_the_cost_shows_through_boot_to_boot_noise(tmp_path):
    draw = random.Random(1)
    old, new = ([variant(tmp_path / f"{side}{n}", shift=draw.gauss(0, 400), cost=by + draw.gauss(0, 3))
                 for n in range(7)] for side, by in (("o", 0), ("n", 302)))
    done = ask("compare", *old, "--vs", *new, "--fail-above=50")
    assert done.status == 1 and done.row(mitigation="ibpb")["cost_change"]["value"] == pytest.approx(302, abs=6)


def test_a_row_that_newly_fails_is_no_pass():
    done = ask("compare", "tsc-2ghz.json", "--vs", "ibpb-failed.json", "--fail-above=3%")
    assert done.status == 1 and "failed on the new one" in done.errors
    assert ask("compare", "ibpb-failed.json", "--vs", "tsc-2ghz.json", "--fail-above=3%").status == 0


def test_fleets_never_pool_unlike_hosts_or_rows(tmp_path):
    done = ask("report", "mitigations-off-1.json", "mitigations-off-2.json", "mitigations-auto-1.json",
               "mitigations-auto-2.json")
    assert [done.row(mitigation="ibpb", group=n)["cost"]["value"] for n in (1, 2)] == pytest.approx([1000, 200], abs=5)
    for first, second in ("unverified", "verified"), ("auto-is-bhb", "auto-is-ibpb"), ("route-kvm", "route-prctl"):
        rows = [row for row in ask("report", f"{first}.json", f"{second}.json").rows if row["mitigation"] != "none"]
        assert [row["results"] for row in rows] == [1, 1]
    assert "(prctl route)" in checked("report", "route-kvm.json", "route-prctl.json", cwd=STRESS).out
    for host in {"boot_options": "nosmt"}, {"vulnerabilities": {"mds": "Vulnerable"}}, {"tsc_hz": 2500000000}:
        assert len(ask("report", "tsc-2ghz.json", variant(tmp_path / "other", host=host)).record["groups"]) == 2


def test_an_unknown_site_is_its_own(tmp_path):
    rows = ask("report", "tsc-2ghz.json", variant(tmp_path / "other", row={"site": "root"})).rows
    assert [row["site"] for row in rows if row["mitigation"] == "ibpb"] == ["vmm", "root"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["text", "json"])
def test_running_out_of_memory_is_an_error(tmp_path, kind):
    record = json.loads((STRESS / "round-trip-2000.json").read_text())
    record["results"][0]["launches"]["cycles"] = [1000] * 100000 + [3000] * 100000
    (tmp_path / "in").write_text({"text": "cpuid 1000\n" * 100000 + "cpuid 3000\n" * 100000,
                                  "json": json.dumps(record)}[kind])
    outcomes = set()
    for mib in 6, 7, 8, 10, 12, 16, 200:
        done = vmm("report", tmp_path / "in", "--format=csv",
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (mib << 20, mib << 20)))
        outcomes.add(done.status)
        assert ",2000," in done.out if done.status == 0 else done.out == "" and "out of memory" in done.errors
    assert outcomes == {0, 3}


def test_a_result_carries_its_identity():
    first, second = (vmm("doctor", "--format=json").record for _ in range(2))
    assert first["run_id"] != second["run_id"] and first["boot_id"] == second["boot_id"] and first["time"][:2] == "20"
    with open("/proc/sys/kernel/random/boot_id") as kernel:
        assert first["boot_id"][:8] not in kernel.read()
