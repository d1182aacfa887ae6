"""How a watch divides its time, and what it says of VMs that come and go (tests/world/vms.c)."""
import pytest
from pytest import approx

from simulated import simulated


def test_each_vm_is_counted_over_its_own_life():
    done = simulated("vms=100:0-99,200:0-6.5,300:3.5-99", "watch", "--time=10")
    assert done.status == 0 and done.record["method"]["seconds"] == approx(10, abs=0.01)
    assert [row["seconds"] for row in done.rows] == approx([10, 6.5, 6.5], abs=0.01)
    assert [row["user_exits_per_second"]["value"] for row in done.rows] == approx([100, 200, 300], rel=0.002)
    assert [row.get("note") for row in done.rows] == [None, "it ended during the watch", "it started during the watch"]


@pytest.mark.parametrize("pids, status", [("100", 0), ("100,7", 77)])
def test_a_named_process_without_a_vm_fails_the_watch(pids, status):
    done = simulated("vms=100:0-99", "watch", "--time=1", f"--pid={pids}")
    assert done.status == status and done.rows[0]["status"] == "ok"
    assert ("7 was not counted: no VM ran in this process" in done.errors) == bool(status)
