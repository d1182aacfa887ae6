"""What every release saved still opens, and reports change only on purpose."""
import csv
import io
import json


import pytest

import golden
from common import FIXTURES, checked, holds, vmm

RESULT = FIXTURES / "results/v1-measure.json"
LOGS = {"v1-standalone": "serial.log", "release2-standalone": "serial-2.log", "release3-standalone": "serial-3.log"}


@pytest.mark.parametrize("name, form", golden.CASES)
def test_golden_report(name, form):
    assert golden.report(name, form) == golden.path(name, form).read_text()


def test_old_rows_learn_how_far_their_exit_reaches():
    rows = csv.DictReader(io.StringIO(vmm("report", RESULT, "--format=csv").out))
    assert [row["reach"] for row in rows] == ["userspace-exit"] * 4 + [""]


@pytest.mark.parametrize("status, arguments", [
    (0, ["report", RESULT]),
    (1, ["compare", FIXTURES / "stress/tsc-2ghz.json", FIXTURES / "slower.json", "--fail-above=3%"]),
    (2, ["report", "/nonexistent"]),
    (3, ["report", RESULT, "--save=/dev/full"]),
    (77, ["wrap", "--mitigation=mcu-opt-ctrl", "--", "true"])])
def test_exit_statuses(status, arguments):
    assert vmm(*arguments).status == status


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("results/*.json")), ids=lambda path: path.stem)
def test_a_released_result_opens_whole(path):
    assert holds(checked("report", path, "--format=json").record, json.loads(path.read_text()))


def evidence(record):
    return [(row["exit"], row["mitigation"], row["status"], row.get("counts"), row.get("launches", {}).get("cost"))
            for core in record.get("cores", [record]) for row in core["results"]]


@pytest.mark.parametrize("name", LOGS)
def test_a_released_log_gives_all_that_its_release_read_from_it(name):
    saved = json.loads((FIXTURES / f"results/{name}.json").read_text())
    assert holds(evidence(checked("report", FIXTURES / LOGS[name], "--format=json").record), evidence(saved))
