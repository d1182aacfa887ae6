"""A cost is one figure, the same in every view and format."""
import csv
import io
import json

import pytest

from common import FIXTURES, checked

# Neither of the stored costs is the one to quote: 1500 core cycles less a route of 200 TSC cycles at 1.5 to 1.
QUOTED = 1200


def saved(folder, number):
    record = json.loads((FIXTURES / "stress/tsc-2ghz.json").read_text())
    record.update(run_id=f"r{number}", boot_id=f"b{number}", time=f"2026-01-0{number}T03:00:00Z")
    record["host"]["core_hz"] = 3e9
    record["results"][1].update(route="prctl", cost_core={"value": 1500, "low": 1497, "high": 1503},
                                route_cost={"value": 200, "low": 199, "high": 201})
    (folder / f"{number}.json").write_text(json.dumps(record))
    return f"{number}.json"


VIEWS = {
    "report": ["report", "1.json"],
    "baseline": ["report", "1.json", "--baseline=none"],
    "fleet": ["report", "1.json", "2.json", "3.json"],
    "compare": ["compare", "1.json", "2.json"],
    "labels": ["compare", "1.json", "2.json", "--labels=a,b"],
    "gate": ["compare", "1.json", "2.json", "--fail-above=3%"],
    "check": ["check", "history", "--result=2.json"],
    "trend": ["trend", "1.json", "2.json", "3.json"],
    "estimate": ["estimate", "1.json", "--rate=1000"],
}


@pytest.fixture
def show(tmp_path):
    names = [saved(tmp_path, number) for number in (1, 2, 3)]
    checked("check", "history", f"--result={names[0]}", cwd=tmp_path)
    return lambda view, form: checked(*VIEWS[view], f"--format={form}", cwd=tmp_path)


@pytest.mark.parametrize("view", VIEWS)
def test_every_view_shows_the_quoted_figure_with_its_unit(show, view):
    for form in "text", "markdown", "html":
        said = show(view, form).said.replace(",", "")
        assert str(QUOTED) in said and "core cycles" in said and "1500 " not in said, said
    (line,) = [line for line in csv.DictReader(io.StringIO(show(view, "csv").out)) if line["mitigation"] == "ibpb"]
    assert str(QUOTED) in line.values()


@pytest.mark.parametrize("view", ["report", "fleet"])
def test_every_dashboard_has_the_quoted_figure(show, view):
    quoted = show(view, "json").row(mitigation="ibpb")["quoted"]
    assert (quoted["value"], quoted["unit"], quoted["basis"]) == (QUOTED, "core-cycles", "measured")
    assert [line.split()[-1] for line in show(view, "prometheus").out.splitlines()
            if line.startswith('exitbench_cost_core_cycles{bound="value"')] == [str(QUOTED)]
    assert [entry["value"] for entry in show(view, "benchmark-action").record if "ibpb" in entry["name"]] == [QUOTED]
    assert [measures["cost_core_cycles"]["value"] for name, measures in show(view, "bencher").record.items()
            if "ibpb" in name] == [QUOTED]
    assert f"{QUOTED} " in show(view, "tap").out
