"""compare, report and estimate pool like with like, and agree with each other."""
import json

import pytest

from common import checked


@pytest.fixture
def save(tmp_path):
    def one(name, model, mitigation, cost, **header):
        row = {"exit": "outl", "mitigation": mitigation, "site": "vmm", "status": "ok", "cycles": {"value": 5000},
               "cost": {"value": cost}, "states": {"shared": {"cost": {"value": 300}}}}
        host = {"backend": "vmx", "cpu": "Xeon", "family": 6, "model": model, "tsc_hz": 2000000000,
                **header.pop("host", {})}
        (tmp_path / name).write_text(json.dumps(
            {"format": "exitbench", "version": 1, "kind": "measure", "host": host, "results": [row], **header}))
        return tmp_path / name
    return one


def ask(*arguments):
    return checked(*arguments, "--format=json")


def test_a_cost_near_0_does_not_trip_a_gate_in_percent(save):
    old = [save(f"o{cost}", 85, "null", cost) for cost in (0.04, 0.05, 0.06)]
    new = [save(f"n{cost}", 85, "null", cost) for cost in (0.59, 0.6, 0.61)]
    assert ask("compare", *old, "--vs", *new, "--fail-above=3%").status == 0


def test_a_side_that_mixes_cpu_models_is_split(save):
    done = ask("compare", save("a", 85, "ibpb", 8000), save("b", 207, "ibpb", 2000), "--vs",
               save("c", 207, "ibpb", 4000), save("d", 207, "ibpb", 4010))
    (row,), (left,) = done.rows, done.record["unmatched"]
    assert (row["cost_old"], row["cost_new"]) == (2000, 4005) and "model 207" in row["cpu"]
    assert "model 85" in left["cpu"] and "mixes CPU models" in done.errors


@pytest.mark.parametrize("host, words", [({"model": 207}, "model 207"), ({"smt": "off"}, "SMT off"),
                                         ({"nested": True}, "nested: true"), ({"tsc_hz": 3e9}, "TSC 3000 MHz")])
def test_a_title_names_what_sets_its_group_apart(save, host, words):
    text = checked("report", save("a", 85, "ibpb", 8000), save("b", 85, "ibpb", 2000, host=host),
                   "--format=markdown").out
    first, second = (line.split(": ", 1)[1] for line in text.splitlines() if line.startswith("## Group"))
    assert words in second and words not in first


def test_a_saved_estimate_takes_no_new_baseline(save, tmp_path):
    checked("estimate", save("c", 207, "ibpb", 4000), save("e", 207, "bhb-long", 200), "--rate=50000",
            "--baseline=ibpb", f"--save={tmp_path}/estimate")
    checked("report", tmp_path / "estimate", "--baseline=bhb-long").refused(2, "--baseline", "estimate")


def test_an_unrelated_file_changes_no_estimate(save):
    own = save("e", 207, "bhb-long", 200)
    alone = ask("estimate", own, "--rate=1M").row(mitigation="bhb-long")
    assert (alone["cores"]["value"], alone["cores_if_shared"]["value"]) == (0.1, 0.15)
    beside = ask("estimate", own, save("c", 207, "ibpb", 4000), "--rate=1M").row(mitigation="bhb-long")
    assert {**beside, "cost_from": ""} == {**alone, "cost_from": ""}


@pytest.mark.parametrize("second_vm, cores", [("1", 0.2), ("2", 0.4)])
def test_two_watches_of_one_boot_count_each_vm_once(save, second_vm, cores):
    host = {"vulnerabilities": {"vmscape": "Mitigation: IBPB before exit to userspace"}}
    files = [save("c", 207, "ibpb", 4000)] + [
        save(f"w{n}", 207, "", 0, kind="watch", run_id=f"w{n}", boot_id="b", host=host,
             results=[{"vm": vm, "status": "ok", "user_exits_per_second": {"value": 100000}}])
        for n, vm in enumerate(("1", second_vm))]
    assert ask("estimate", *files).record["total"][0]["cores"]["value"] == cores
    summary = ask("report", *files).record["summary"]
    assert (summary["host_count"], summary["cores"]["value"]) == (1, cores)


@pytest.mark.parametrize("labels", ["base,new", "base,patched"])
def test_every_mention_of_a_side_uses_its_label(save, labels):
    text = checked("compare", save("c", 207, "ibpb", 4000, host={"kernel": "6.1"}), save("e", 207, "null", 1), "--vs",
                   save("d", 207, "ibpb", 4010), f"--labels={labels}").out
    assert text.splitlines()[1].split()[1:3] == labels.split(",") and "old" not in text.split()
