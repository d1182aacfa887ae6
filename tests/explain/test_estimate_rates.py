"""`estimate` on typed rates and on kvm_stat's logs."""
import json

import pytest

from common import FIXTURES, checked

RESULT = FIXTURES / "results/v1-measure.json"


def estimate(*arguments):
    return checked("estimate", RESULT, *arguments, "--format=json")


def test_estimate_is_cost_times_rate_over_the_clock():
    source, done = json.loads(RESULT.read_text()), estimate("--rate=50k")
    for part, cost in source["results"][1]["cost"].items():
        share = 100 * cost * 5e4 / source["host"]["tsc_hz"]
        assert done.row(mitigation="bhb-long")["share"][part] == pytest.approx(share)
    assert done.record["assumptions"] and not done.record["upper_bound"]
    assert "share" not in done.row(mitigation="bhb-tsx")
    assert "UPPER BOUND" in estimate("--total-rate=1000").errors


@pytest.mark.parametrize("name, peak", [
    ("kvm_stat.csv", 30000), ("kvm_stat.log", 12000), ("kvm_stat-screen.txt", None)])
def test_only_userspace_exits_count(tmp_path, name, peak):
    log = FIXTURES / "imports" / name
    record = estimate(log).record
    assert (record["exit_rate"], record.get("peak_exit_rate"), record["upper_bound"]) == (10000, peak, False)
    (tmp_path / "total").write_text(log.read_text().replace("kvm_userspace_exit", "kvm_other"))
    total = estimate(f"--rates={tmp_path}/total")
    assert total.record["upper_bound"] and total.record["exit_rate"] >= 30000 and "UPPER BOUND" in total.errors


@pytest.mark.parametrize("old, new, words", [
    (",60000,9000", ",-60000,9000", "line 4: '-60000' is not a count"),
    (",20000,9000\n2026-01-05 10:00:04", "\n2026-01-05 10:00:04", "line 3: it has 3 values"),
    ("2026-01-05 10:00:04", "1/5/2026 10:00", "line 4: the time"),
    ("10:00:04", "09:00:04", "backwards"),
    ("timestamp", "Analyze events for all VMs", "--total-rate"),
])
def test_bad_kvm_stat_log(tmp_path, old, new, words):
    (tmp_path / "log").write_text((FIXTURES / "imports/kvm_stat.csv").read_text().replace(old, new))
    estimate(tmp_path / "log").refused(2, f"{tmp_path}/log", words)
