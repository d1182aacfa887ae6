"""From samples to the printed figure, on the simulated CPU of tests/world/cpu.c.

Its TSC runs at 2 GHz and its core at 3. An exit takes 6,000 core cycles, and bhb-long adds 300. IBPB takes 1,500 and
leaves 4,500 to relearn. Its route is a system call of 900, which takes 600 more when it runs cold after the barrier.
"""
import itertools
import json
import statistics

import pytest
from pytest import approx

from common import FORMATS, assert_fits_mail, assert_no_figure, checked, slow
from hosts import MITIGATED, VULNERABILITIES
from simulated import answer, simulate, simulated

BOTH = "--mitigation=ibpb,bhb-long"


def reach(figure):
    return figure["high"] - figure["value"]


def holds(figure, value):
    return figure["low"] <= value <= figure["high"]


def test_the_main_job_prints_the_true_cost():
    lines = answer(simulate("noise=0", "--mitigation=bhb-long")).splitlines()
    assert lines[0] == "Added to each VM exit (outl), with 95% intervals"
    assert lines[2].split()[:5] == ["bhb-long", "300.0", "+-0.8", "100", "5.0%"]
    assert "bhb-long adds 300.0 core cycles (100 ns) to a VM exit of 2000 ns." in lines


@pytest.mark.parametrize("ghz", [1.2, 3, 4.8])
def test_core_cycles_do_not_move_with_the_clock_and_every_other_unit_does(ghz):
    done = simulated(f"ghz={ghz}", "--mitigation=bhb-long,delay:2000")
    none, row = done.row(mitigation="none"), done.row(mitigation="bhb-long")
    assert done.record["host"]["core_hz"] == approx(ghz * 1e9, rel=0.001)
    assert (none["quoted"]["value"], none["cycles"]["value"]) == approx((6000, 12000 / ghz), rel=0.001)
    assert (row["quoted"]["value"], row["cost_core"]["value"]) == approx((300, 300), abs=1)
    assert (row["cost"]["value"], row["direct"]["value"], row["induced"]["value"]) == approx(
        (600 / ghz, 600 / ghz, 0), abs=1)
    assert (row["quoted"]["ns"]["value"], row["cost_ns"]["value"]) == approx((300 / ghz, 300 / ghz), abs=0.7)
    assert (row["quoted"]["percent"]["value"], row["percent"]["value"]) == approx((5, 5), abs=0.02)
    assert row["cycles_ns"]["value"] == approx(6300 / ghz, rel=0.001)
    assert done.row(mitigation="delay:2000")["quoted"]["value"] == approx(2000, abs=2)


def test_a_barrier_is_quoted_without_its_route():
    done = simulated("", BOTH)
    row = done.row(mitigation="ibpb")
    timed = {name: row[name]["value"] * 1.5 for name in ("cycles", "cost", "direct", "induced", "route_cost",
                                                         "control_cycles", "control_cost")}
    assert timed == approx({"cycles": 13500, "cost": 6600, "direct": 2100, "induced": 4500, "route_cost": 600,
                            "control_cycles": 6900, "control_cost": 900}, abs=3)
    assert (row["quoted"]["value"], row["quoted"]["percent"]["value"]) == approx((6000, 100), rel=0.001)
    assert reach(row["quoted"]) == approx(6600 * 0.00277, rel=0.05)
    assert (row["verdict"], row["effect_check"]["effect"], done.record["method"]["seconds"]) == ("slower", "shown", 15)
    assert done.record["tcp_loopback"]["before"]["value"] == approx(3000, abs=3)


def test_the_sentence_sets_the_clear_against_the_barrier():
    said = simulate("noise=0", BOTH).said
    assert "ibpb adds 6000 core cycles (2000 ns) to a VM exit of 2000 ns; " in said
    assert "bhb-long adds 300.0 core cycles (100 ns), which is 95% less." in said


def test_a_baseline_is_subtracted_and_judged():
    done = simulated("lfence=300", "--mitigation=bhb-short,bhb-long,lfence", "--baseline=bhb-long")
    short, same = (done.row(mitigation=name)["versus"] for name in ("bhb-short", "lfence"))
    assert (short["value"], short["verdict"], same["verdict"]) == (approx(-180, abs=1), "faster", "indistinguishable")


@pytest.mark.parametrize("settings, first, settled, after, washout", [
    ("", 4500, "yes", 1, 1), ("tail=900 tail_exits=6", 5400, "yes", 6, 1), ("tail=900", 5400, "no", None, 8),
    ("tail=285 noise=250", 4785, "unknown", None, 1)])
def test_the_recovery_curve(settings, first, settled, after, washout):
    """The exit counts as settled below 5% of 6,000, which is 300."""
    done = simulated(settings, "--mitigation=ibpb")
    curve = done.row(mitigation="ibpb")["recovery"]
    assert [point["exits"] for point in curve["excess"]] == list(range(1, 29))
    assert curve["excess"][0]["value"] == approx(first, rel=0.01)
    assert (curve["settled"], curve.get("settled_after"), curve["washout"]) == (settled, after, washout)
    assert ("stay slow" in done.errors) == (settled == "no")


def test_a_tail_is_charged_to_the_barrier_and_to_nothing_else():
    done = simulated("tail=900 tail_exits=100", BOTH)
    assert [row["quoted"]["value"] for row in done.rows] == approx([6000, 6900, 300], rel=0.005)


def test_a_short_run_claims_no_narrow_interval():
    done = simulated("", BOTH, "--time=2")
    assert [reach(row["quoted"]) for row in done.rows] == approx([120, 660, 1], abs=1.5)
    assert "ibpb was timed for under 12 s" in done.errors


@slow
@pytest.mark.parametrize("time", [[], ["--time=2"]])
def test_intervals_hold_the_next_run_of_a_barrier_that_has_levels(time):
    costs = [simulated(f"levels=2 seed={seed}", "--mitigation=ibpb", *time).row(mitigation="ibpb")["quoted"]
             for seed in range(1, 31)]
    assert statistics.mean(holds(a, b["value"]) for a, b in itertools.permutations(costs, 2)) >= 0.9
    assert time or statistics.median(map(reach, costs)) <= 4 * statistics.stdev(cost["value"] for cost in costs)


@slow
def test_a_table_of_sixty_rows_that_cost_nothing_seldom_has_a_verdict():
    names = [f"bhb:{outer}x1" for outer in range(1, 61)]
    free = " ".join(f"{name}=0" for name in names)
    tables = [simulated(f"{free} noise=30 seed={seed}", "--mitigation=bhb:1..60x1", "--launches=12", "--time=1").rows
              for seed in range(1, 7)]
    assert any(not holds(row["quoted"], 0) for rows in tables for row in rows[1:])
    assert sum(any(row["verdict"] != "indistinguishable" for row in rows) for rows in tables) == 0


def test_a_verdict_needs_ten_launches():
    verdicts = [simulated("", "--mitigation=bhb-long", f"--launches={count}", "--time=1").rows[1]["verdict"]
                for count in (9, 10)]
    assert verdicts == ["too-few-runs", "slower"]


def test_spells_of_a_shared_core_are_kept_out_of_the_figure():
    row = simulated("flicker=0.2", "--mitigation=bhb-long", "--time=6").row(mitigation="bhb-long")
    assert (row["quoted"]["state"], row["quoted"]["value"]) == ("alone", approx(300, abs=1))
    assert row["states"]["shared"]["cost_core"]["value"] == approx(450, abs=2)
    assert row["states"]["alone"]["share"] + row["states"]["shared"]["share"] == approx(1)


def test_a_busy_core_is_waited_out():
    done = simulated("shared=0-20", "--mitigation=bhb-long")
    quoted = done.row(mitigation="bhb-long")["quoted"]
    assert (quoted["state"], quoted["value"]) == ("alone", approx(300, abs=1))
    assert 17 <= done.record["method"]["waited_seconds"] <= 19 and "busy" not in done.errors


def test_a_barrier_waits_for_quiet_launches_that_span_its_levels():
    done = simulated("shared=3-20", "--mitigation=ibpb")
    assert reach(done.row(mitigation="ibpb")["quoted"]) < 30 and done.record["method"]["waited_seconds"] >= 4


def test_a_core_that_stays_busy_is_named_for_the_whole_table(tmp_path):
    """The first second is quiet, which is too little for a figure."""
    done = simulate("shared=0.7-999", BOTH, f"--save={tmp_path}/r")
    record = json.loads((tmp_path / "r").read_text())
    assert done.out.startswith("Added to each VM exit (outl), with the core shared\n")
    assert [(row["quoted"]["state"], row["quoted"]["value"]) for row in record["results"]] == [
        ("shared", approx(value, rel=0.005)) for value in (9000, 9000, 450)]
    assert record["method"]["waited_seconds"] == 45


def test_with_a_time_nothing_is_waited_for():
    record = simulated("shared=0-20", "--mitigation=bhb-long", "--time=1").record
    assert "waited_seconds" not in record["method"] and record["results"][1]["quoted"]["state"] == "shared"


@pytest.mark.parametrize("changes", [[], [MITIGATED]])
def test_no_command_sets_a_quiet_run_against_a_busy_one(tmp_path, changes):
    for name, state in ("quiet", ""), ("busy", "shared=0-999"):
        simulate(f"{state} barrier={len(changes)}", "--mitigation=bhb-long", "--time=3", f"--save={tmp_path}/{name}",
                 changes=changes)
    done = checked("compare", "quiet", "busy", "--fail-above=3%", "--format=json", cwd=tmp_path)
    assert done.status == 2 and {(row["gate"], "change" in row) for row in done.rows} == {("blind", False)}
    trend = checked("trend", "quiet", "busy", "--format=json", cwd=tmp_path).row(exit="outl", mitigation="bhb-long")
    assert [point.get("value") for point in trend["points"]].count(None) == 1
    fleet = checked("report", "quiet", "busy", "--format=json", cwd=tmp_path).rows
    assert sorted(round(row["quoted"]["value"], -1) for row in fleet
                  if (row["exit"], row["mitigation"]) == ("outl", "bhb-long")) == [300, 450]


def test_a_busy_run_is_set_against_the_busy_rounds_of_another(tmp_path):
    for name, state in ("mixed", "flicker=0.2"), ("busy", "shared=0-999"):
        simulate(state, "--mitigation=bhb-long", "--time=6", f"--save={tmp_path}/{name}")
    row = checked("compare", "mixed", "busy", "--format=json", cwd=tmp_path).row(mitigation="bhb-long")
    assert (row["state"], row["cost_old"], row["cost_new"]) == ("shared", approx(450, abs=2), approx(450, abs=2))


def test_the_kernels_barrier_is_the_real_exit_minus_its_parts(tmp_path):
    """The parts come to 5,700, which is 95% of the true 6,000. On the cancelled exit IBPB has 2,250 to relearn."""
    done = simulate("barrier=1 cancelled=3200 noise=0", BOTH, f"--save={tmp_path}/r", changes=[MITIGATED])
    record = json.loads((tmp_path / "r").read_text())
    plain = record["plain_without_barrier"]
    none, ibpb, clear = (row for row in record["results"] if row["exit"] == "outl")
    assert (none["quoted"]["value"], plain["value"], reach(plain)) == approx((12000, 5700, 866), abs=3)
    assert (ibpb["quoted"]["basis"], ibpb["quoted"]["value"]) == ("estimate", approx(6300, abs=3))
    assert holds(ibpb["quoted"], 6000) and ibpb["quoted"]["percent"]["value"] == approx(100 * 6300 / 5700, rel=0.001)
    assert ibpb["without_kernel_barrier"]["at_least"]["value"] * 1.5 == approx(3750, abs=3)
    assert (clear["quoted"]["basis"], clear["quoted"]["percent"]["value"]) == ("at-least", approx(5.26, abs=0.01))
    assert "With the kernel's IBPB an exit takes 4000 ns; without, about 1900." in done.out.splitlines()
    assert "which is about 95% less" in done.said


def test_the_estimate_never_reaches_below_its_lower_bound():
    """With a long exit and little to relearn, the parts' error is larger than the barrier."""
    settings = "barrier=1 relearning=1000 outl=30000 cancelled=20000 outl-unrolled=10000"
    row = simulated(settings, "--mitigation=ibpb", changes=[MITIGATED]).row(exit="outl", mitigation="ibpb")
    assert (row["quoted"]["value"], row["quoted"]["low"]) == approx((2500, 2000), abs=15)
    row = simulated(f"{settings} cancelled=21000", "--mitigation=ibpb", changes=[MITIGATED]).rows[1]
    assert (row["quoted"]["basis"], row["quoted"]["value"]) == ("at-least", approx(2000, abs=5))


def test_a_barrier_that_is_reported_and_absent_gets_no_estimate():
    done = simulate("cancelled=3000 noise=0", BOTH, changes=[MITIGATED])
    assert "ibpb adds at least 3750" in done.said and "leaves the indirect predictor as it was" in done.said
    assert "an exit takes 2000 ns; without, 1555 to 2000." in done.said


def test_a_barrier_on_every_exit_leaves_no_percentage():
    done = simulate("barrier=1", BOTH, host="zen",
                    changes=[f"{VULNERABILITIES}/spec_rstack_overflow: Mitigation: IBPB on VMEXIT only"])
    assert "%" not in done.out.split("\n\n")[0] and "ibpb adds at least" in done.said and "is not known" in done.said


def outcomes(done):
    return {check["name"]: check["outcome"] for check in done.record["self_test"] if check["group"] == "calibration"}


@pytest.mark.parametrize("settings, failing", [
    ("null=-10", None), ("delay:2000=2150", "delay:2000"),
    *(pytest.param(*case, marks=slow) for case in [
        ("delay:2000=1850", "delay:2000"), ("null=15", "null"), ("cancelled=2400", "exit-from-parts"),
        ("cancelled=5000", "exit-from-parts")])])
def test_the_self_test_checks_the_known_cost_and_the_parts(settings, failing):
    done = simulated(settings, "doctor", "--self-test", "--time=6")
    assert outcomes(done) == {name: "FAIL" if name == failing else "pass"
                              for name in ("null", "delay:2000", "exit-from-parts")}
    assert done.status == (1 if failing else 0)


@slow
def test_the_self_test_knows_no_cost_of_a_shared_core():
    done = simulated("shared=0-999", "doctor", "--self-test", "--time=6")
    assert (done.status, outcomes(done)["delay:2000"]) == (0, "skip")


@slow
@pytest.mark.parametrize("changes, word", [([], "exit-from-parts:95%"), ([MITIGATED], "plain-without-barrier:5")])
def test_the_pasted_block_gives_the_figures_back(changes, word):
    block = simulate(f"cancelled=3200 barrier={len(changes)}", "doctor", "--self-test", "--time=6", changes=changes).out
    row = checked("report", "-", "--format=json", input=block).row(mitigation="bhb-long")
    assert word in block and row["quoted"]["value"] == approx(300, abs=1.5)
    assert row["quoted"]["percent"]["value"] == approx(5.26 if changes else 5, abs=0.03)


@pytest.mark.parametrize("settings, status", [("blurred=0-8", 0), ("blurred=0-99", 77), ("effect=0", 77)])
def test_an_effect_check_that_cannot_tell_is_tried_again(settings, status):
    """In a VM, where something below could swallow the write."""
    done = simulated(settings, "--mitigation=ibpb", "--ibpb-route=kvm",
                     changes=["cpuid-0: 1 0 c06f2 0 80000000 0"])
    assert done.status == status
    if status:
        assert_no_figure(done.row(mitigation="ibpb"), "unavailable")


@pytest.mark.parametrize("effect", [0, 1])
def test_every_command_agrees_about_a_barrier(effect):
    (ability,) = [item for item in simulated(f"effect={effect}", "doctor").record["measurable"]
                  if item["what"] == "ibpb"]
    listed = {row["mitigation"]: row["status"] for row in simulated(f"effect={effect}", "list").rows
              if "mitigation" in row}
    measured = {row["mitigation"]: row["status"] for row in simulated(f"effect={effect}", "--time=1").rows}
    assert ability["possible"] == (listed["ibpb"] == "ok") == effect
    assert {name for name, status in measured.items() if status != listed[name]} == {"verw"}


def test_unverified_is_marked_in_every_format(tmp_path):
    simulate("effect=0", "--mitigation=ibpb", "--unverified", "--time=1", f"--save={tmp_path}/r")
    for name in FORMATS:
        out = checked("report", tmp_path / "r", f"--format={name}").out
        assert {"json": '"unverified": true', "csv": '"kvm",true'}.get(name, "UNVERIFIED") in out


@pytest.mark.parametrize("precision, cycles, met", [("2", 2, True), ("1%", 3, True), ("0.5", 0.5, False)])
def test_a_run_ends_at_its_precision_or_says_that_it_did_not(precision, cycles, met):
    """A launch has 65 rounds, each with a deviation of 42, so n launches give a half-width of about 23 / sqrt(n)."""
    done = simulated("noise=30", "--mitigation=bhb-long", f"--precision={precision}")
    method = done.record["method"]
    assert (method["precision_met"], "precision was not reached" not in done.errors) == (met, met)
    assert (reach(done.rows[1]["quoted"]) <= cycles) == met
    assert method["launches"] == approx(min(1.2 * (23 / cycles) ** 2, 250), rel=0.4)


def test_a_slow_companion_leaves_every_row_its_figure():
    done = simulated("", "--mitigation=bhb-short,delay:1000000", "--time=0.5")
    assert [(row["verdict"], row["quoted"]["value"]) for row in done.rows[1:]] == [
        ("slower", approx(120, abs=2)), ("slower", approx(1e6, rel=0.001))]


def test_a_long_sweep_is_sorted_and_short(tmp_path):
    """Here bhb:OxI costs 3 O (I + 1)."""
    done = simulate("", "--mitigation=bhb:1..8x1..8", "--time=0.5", f"--save={tmp_path}/r")
    listed = [line.split()[0] for line in done.out.splitlines() if line.startswith("bhb:") and "adds" not in line]
    costs = [int(name[4]) * (int(name[6]) + 1) for name in listed[:64]]
    assert costs == sorted(costs, reverse=True) and len(set(listed[:64])) == 64
    assert len(answer(done).splitlines()) < 64 + 8
    assert_fits_mail(done.out)
    assert checked("report", tmp_path / "r", "--format=html").out.count("<svg") < 70


def test_a_page_draws_the_launches_and_the_recovery_curve():
    page = simulate("flicker=1", "--mitigation=ibpb", "--format=html").out
    assert "Cost against time" in page and "exits since" in page and 'class="ticks"' in page


@pytest.mark.parametrize("settings, slower", [("", False), ("lasting=1.3", True), ("lasting=1.04", False)])
def test_loopback_is_read_before_the_first_barrier_and_after_the_last(settings, slower):
    done = simulated(settings, "--mitigation=ibpb", "--time=1")
    factor = float(settings.partition("=")[2] or 1)
    assert [done.record["tcp_loopback"][end]["value"] for end in ("before", "after")] == approx(
        [3000, 3000 * factor], abs=5)
    assert ("has stayed 30% slower" in done.errors) == slower
    assert "tcp_loopback" not in simulated(settings, "--mitigation=bhb-long", "--time=1").record
