"""Core states, precision and counters, as a user meets them. tests/unit/simulations.c has the statistics."""
import json

import pytest

from common import FIXTURES, checked, measure, needs_root, on_syscall

STRESS = FIXTURES / "stress"


def figure(value):
    return {"value": value, "low": value - 2, "high": value + 2}


def with_states(path, state, alone, shared, mixed):
    """tsc2.json, whose ibpb costs 1000, as a release that knows core states would save it."""
    record = json.loads((STRESS / "tsc-2ghz.json").read_text())
    for row, costs in zip(record["results"], ((0, 0, 0), (alone, shared, mixed))):
        row["state"] = state
        row["states"] = {name: {"share": 0.5, "launch_count": 10, "cost": figure(cost), "cycles": figure(2000 + cost)}
                         for name, cost in zip(("alone", "shared", "all"), costs)}
        own = costs[0 if state == "alone" else 2]
        for name, value in ("cost", own), ("cycles", 2000 + own):
            row["launches"][name] = [each + value - row[name]["value"] for each in row["launches"][name]]
            row[name] = figure(value)
    path.write_text(json.dumps(record))
    return path


@pytest.mark.parametrize("old, state, costs", [
    (("alone", 700, 1400, 900), "alone", (700, 700)), (("shared", 0, 1300, 1290), "shared", (1300, 1300)),
    (None, "all", (1000, 1000))])
def test_compare_matches_like_states(tmp_path, old, state, costs):
    new = with_states(tmp_path / "new", "alone", 700, 1300, 1000)
    old = with_states(tmp_path / "old", *old) if old else STRESS / "tsc-2ghz.json"
    done = checked("compare", old, new, "--fail-above=3%", "--format=json")
    row = done.row(mitigation="ibpb")
    assert (done.status, row["state"], row["cost_verdict"]) == (0, state, "indistinguishable")
    assert (row["cost_old"], row["cost_new"]) == pytest.approx(costs, abs=1) and row["cost_detectable"] > 0


def test_a_fleet_keeps_states_apart(tmp_path):
    files = with_states(tmp_path / "a", "alone", 700, 1300, 1000), with_states(tmp_path / "b", "shared", 0, 1300, 1300)
    rows = [row for row in checked("report", *files, "--format=json").rows if row["mitigation"] == "ibpb"]
    assert [(row["state"], row["cost"]["value"]) for row in rows] == [("alone", 700), ("shared", 1300)]


@needs_root
def test_a_software_counter_counts_for_each_exit():
    done = on_syscall("--mitigation=delay:4000", "--counters=task-clock,page-faults", "--time=0.3")
    counters = done.row(mitigation="delay:4000")["counters"]
    assert counters["page-faults"]["per_exit"]["value"] == 0
    assert counters["task-clock"]["per_exit"]["value"] > 0 and "change" in counters["task-clock"]


def test_a_counter_that_cannot_be_had_spares_the_rest():
    done = on_syscall("--mitigation=lfence", "--counters=nopmu/event/,no:such_tracepoint")
    assert done.status == 0 and done.errors.count("is left out") == 2 and "cost" in done.row(mitigation="lfence")
    measure("--counters=cycels").refused(2, "did you mean 'cycles'")
    measure("--counters=cycles:u").refused(2, "no modifier")


def test_a_long_command_breaks_between_names(tmp_path):
    record = json.loads((STRESS / "round-trip-2000.json").read_text())
    record["command"] = ["vmm", "--mitigation=" + ",".join(["bhb-long-nofence"] * 12)]
    (tmp_path / "r").write_text(json.dumps(record))
    lines = checked("report", tmp_path / "r", "--verbose").out.split("Repeat with:\n")[1].splitlines()
    assert all(line.endswith((",\\", " \\")) for line in lines[:-1]) and len(lines) > 3
