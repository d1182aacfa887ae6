"""A cost with a mark, or with no effect, never passes for a sound price."""
import json

import pytest

from common import FIXTURES, checked

FOLDER = FIXTURES / "gates"


def ask(*words, form="json", **options):
    return checked(*words, f"--format={form}", cwd=FOLDER, **options)


def test_an_estimate_keeps_its_costs_mark():
    assert 'effect="unverified"' in ask("estimate", "cost-unverified.json", "--rates=watch.json", form="prometheus").out


def test_a_barrier_that_showed_no_effect_prices_nothing():
    assert not any("cores" in row for row in ask("explain", "cost-unverified.json", "watch.json").rows)


def test_a_cost_on_vm_exits_does_not_price_a_task_switch():
    assert ["cost" in row for row in ask("explain", "cost.json").rows if "context-switch" in row["paid_on"]] == [False]


@pytest.mark.parametrize("others", [["watch.json", "watch-new-words.json"], ["watch.json", "watch-uncounted.json"],
                                    ["watch-every-exit.json"]])
def test_what_was_not_seen_makes_the_sum_a_floor(others):
    assert "at least" in ask("explain", "cost.json", *others).record["conclusion"]


def test_a_fleet_shows_every_host(tmp_path):
    names = ["watch.json", "watch-new-words.json", "watch-uncounted.json"]
    hosts = {host["host"]: host for host in ask("explain", "cost.json", *names).record["summary"]["hosts"]}
    assert set(names) <= hosts.keys()
    assert "cores" in hosts["watch.json"] and not any("cores" in hosts[name] for name in names[1:]), json.dumps(hosts)
