"""The gate, `trend` and the dashboard formats, on made-up nights whose truth is known."""
import json
import random
import re

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families
from scipy import stats

from common import FIXTURES, assert_fits_mail, checked, on_syscall, run

HOSTILE = 'a"b\\ # TODO {x="1"}\nnot ok 9 <b>'


def night(folder, number, cost, spread=0.5, ghz=3.0, kernel="6.12.0", row=None, plain=3000, **header):
    """One boot's result, whose ibpb costs so many core cycles on a TSC of 2 GHz."""
    record = json.loads((FIXTURES / "stress/tsc-2ghz.json").read_text())
    record.update(run_id=f"r{number}", boot_id=f"b{number}", time=f"2026-01-{number + 1:02}T03:00:00Z", **header)
    record["host"].update(core_hz=ghz * 1e9, kernel=kernel)
    for one, own in zip(record["results"], (0, cost)):
        values = {"cost_core": own, "cost": own * 2 / ghz, "cycles": (plain + own) * 2 / ghz}
        figures = {name: {"value": value, "low": value - spread, "high": value + spread}
                   for name, value in values.items()}
        one.update(figures, state="alone", verdict="slower",
                   states={state: dict(figures, share=1, launch_count=10) for state in ("alone", "all")},
                   launches={name: [value + spread * (-1) ** n for n in range(10)] for name, value in values.items()})
    record["results"][1].update(row or {})
    if row == {}:
        record["results"].pop()
    (folder / f"{number}.json").write_text(json.dumps(record))
    return folder / f"{number}.json"


def nights(folder, count, **options):
    draw = random.Random(1)
    return [night(folder, n, draw.gauss(300, 1), ghz=draw.uniform(2.5, 3.5), **options) for n in range(count)]


def ask(*arguments):
    return checked(*arguments, "--format=json")


def test_turbo_is_no_change(tmp_path):
    done = ask("compare", night(tmp_path, 0, 300), night(tmp_path, 1, 300, ghz=2.5), "--fail-above=3%", "--strict")
    row = done.row(mitigation="ibpb")
    assert (done.status, row["gate"], row["cost_core_old"], row["cost_core_new"]) == (0, "pass", 300, 300)


def test_many_against_one_is_the_prediction_interval(tmp_path):
    files = nights(tmp_path, 29)
    costs = [json.loads(file.read_text())["results"][1]["cost_core"]["value"] for file in files]
    done = ask("compare", *files, "--vs", night(tmp_path, 29, 330), "--fail-above=3%")
    row = done.row(mitigation="ibpb")
    # Three tests: two round trips and a cost. One run's own error is below the history's spread here.
    half = stats.t.ppf(1 - 0.05 / 3 / 2, 28) * np.std(costs, ddof=1) * np.sqrt(1 + 1 / 29)
    assert (done.status, row["test"], row["gate"]) == (1, "prediction", "fail")
    assert row["cost_core_change"]["value"] == pytest.approx(330 - np.mean(costs), abs=0.01)
    assert row["cost_core_change"]["high"] - row["cost_core_change"]["value"] >= half * 0.999


@pytest.mark.parametrize("new, gate, status, strict, said", [
    ({"cost": 301}, "pass", 0, 0, ""), ({"cost": 330}, "fail", 1, 1, "costs more by 10.0%"),
    ({"cost": 339, "spread": 60}, "blind", 2, 2, "cannot tell, which is not a pass: outl with"),
    ({"cost": 300, "row": {}}, "missing", 2, 1, "missing: outl with ibpb"),
    ({"cost": 300, "row": {"status": "unavailable", "reason": "no IBPB"}}, "fail", 1, 1, "is unavailable")])
def test_each_outcome_of_the_gate(tmp_path, new, gate, status, strict, said):
    files = night(tmp_path, 0, 300), night(tmp_path, 1, **new)
    done = ask("compare", *files, "--fail-above=3%")
    (row,) = [row for row in done.rows + done.record.get("unmatched",
                                                         []) if row["mitigation"] == "ibpb" and "gate" in row]
    assert (done.status, row["gate"]) == (status, gate) and said in done.errors
    assert ask("compare", *files, "--fail-above=3%", "--strict").status == strict
    (tmp_path / "out.tap").write_text(checked("compare", *files, "--fail-above=3%", "--format=tap").out)
    assert (run("prove", "--exec", "cat", tmp_path / "out.tap").status == 0) == (gate == "pass")


def test_the_gate_judges_what_it_is_told_to(tmp_path):
    files = night(tmp_path, 0, 300), night(tmp_path, 1, 330)
    assert [ask("compare", *files, "--fail-above=3%", f"--gate={scope}").status
            for scope in ("cost", "round-trip", "both")] == [1, 0, 1]
    checked("compare", *files, "--strict").refused(2, "--fail-above")


@pytest.mark.parametrize("cost", range(300, 320, 2))
def test_a_verdict_and_its_interval_agree(tmp_path, cost):
    row = ask("compare", night(tmp_path, 0, 300, 3), night(tmp_path, 1, cost, 3)).row(mitigation="ibpb")
    change = row["cost_change"]
    assert (row["cost_verdict"] == "slower") == (change["low"] > 0)
    assert row["cost_verdict"] == "slower" or row["cost_detectable"] > abs(change["value"])


def stepped(folder):
    files = nights(folder, 20, label="old")
    return files + [night(folder, n, 330 + n % 3, kernel="6.13.0", label=HOSTILE) for n in range(20, 28)]


def test_trend_finds_the_step_and_what_changed_then(tmp_path):
    files = stepped(tmp_path)
    done = ask("trend", *reversed(files))
    row = done.row(mitigation="ibpb")
    (step,) = row["changes"]
    assert (done.status, row["unit"], len(row["points"])) == (0, "core cycles", 28)
    assert (step["index"], step["time"][:10]) == (20, "2026-01-21") and step["percent"] == pytest.approx(10.3, abs=0.5)
    assert {one["name"]: one["new"] for one in step["host_differences"]} == {"label": HOSTILE, "kernel": "6.13.0"}
    assert done.row(mitigation="none")["changes"] == []
    checked("trend", *files, "--fail-above=3%").refused(2, "does not apply")
    text = checked("trend", *files).out
    assert_fits_mail(text)
    assert "2026-01-21" in text and "kernel: 6.12.0 -> 6.13.0" in " ".join(text.split())
    page = checked("trend", *files, "--format=html").out
    assert "<svg" in page and "<b>" not in page
    (tmp_path / "saved").write_text(done.out)
    assert ask("report", tmp_path / "saved").rows == done.rows


def test_report_says_that_it_averages_across_a_step(tmp_path):
    files = nights(tmp_path, 10) + [night(tmp_path, n, 330 + n % 3) for n in range(10, 20)]
    assert "step" in checked("report", *files).out and "step" not in checked("report", *files[:10]).out


@pytest.mark.parametrize("values", [[100, 101, 99, 100] * 3 + [120, 121, 119, 120] * 2,
                                    [1.5, 1.52, 1.48, 1.5] * 3 + [1.8, 1.82, 1.78, 1.8] * 2])
def test_trend_reads_one_number_a_line(values):
    done = checked("trend", "-", "--format=json", input="".join(f"{value}\n" for value in values))
    (step,) = done.rows[0]["changes"]
    assert step["index"] == 12 and step["percent"] == pytest.approx(20, abs=0.1)


def test_users_text_stays_text_on_dashboards(tmp_path):
    file = night(tmp_path, 0, 300, row={"mitigation": HOSTILE}, label=HOSTILE)
    families = {family.name: family.samples for family in
                text_string_to_metric_families(checked("report", file, "--format=prometheus").out)}
    costs = {sample.labels["bound"]: sample for sample in families["exitbench_cost_core_cycles"]
             if sample.labels["state"] == "alone"}
    assert {bound: sample.value for bound, sample in costs.items()} == {"value": 300, "low": 299.5, "high": 300.5}
    assert costs["value"].labels["mitigation"].split() == HOSTILE.split()
    (tmp_path / "out.tap").write_text(checked("report", file, "--format=tap").out)
    proved = run("prove", "--exec", "cat", tmp_path / "out.tap")
    assert proved.status == 0 and "Tests=2," in proved.out and "TODO" not in proved.out
    entries = checked("report", file, "--format=benchmark-action").record
    assert len({entry["name"] for entry in entries}) == len(entries)
    assert {entry["value"] for entry in entries if entry["unit"] == "core cycles"} == {300, 3000}
    assert [measures["cost_core_cycles"] for name,
            measures in checked("report", file, "--format=bencher").record.items()
            if HOSTILE in name and "alone" in name] == [{"value": 300, "lower_value": 299.5, "upper_value": 300.5}]


def test_a_live_result_keeps_its_label_and_a_list_has_no_metrics():
    assert on_syscall("--mitigation=lfence", "--label=v6.13-rc1").record["label"] == "v6.13-rc1"
    checked("report", FIXTURES / "results/release2-list.json", "--format=prometheus").refused(2, "prometheus")


def test_a_cost_that_rests_on_few_of_the_runs_is_unclear():
    text = checked("compare", FIXTURES / "gates/noisy-old.json", "--vs", FIXTURES / "gates/noisy-new.json").out
    assert "unclear" in text and "no change" not in text and "Cannot tell" in text


def test_a_cost_with_a_wide_interval_is_unclear(tmp_path):
    text = checked("compare", night(tmp_path, 0, 300, 60), night(tmp_path, 1, 330, 60)).out
    assert re.search(r"outl ibpb .* unclear", text) and "ruled out" not in text
