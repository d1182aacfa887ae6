"""The figures of `io`, from a guest whose every operation takes a known time (tests/world/qemu.c)."""
import pytest
from pytest import approx

from simulated import simulated

ONE_PASS = ("--launches=2", "--time=0.001")


def io(settings, *arguments, workload="disk-read", vcpus=1):
    return simulated(f"cpus=4 {settings}", "io", "--qemu=/bin/true", "--mitigation=bhb-long",
                     f"--workload={workload}", f"--vcpus={vcpus}", *arguments)


@pytest.mark.parametrize("workload, vcpus", [("disk-read", 1), ("net-tap", 2)])
def test_rates_follow_from_the_time_of_an_operation(workload, vcpus):
    done = io("operation=4e-6 treated=5e-6 kicks=3", *ONE_PASS, workload=workload, vcpus=vcpus)
    none, row = done.row(mitigation="none"), done.row(mitigation="bhb-long")
    assert (row["workload"], row["vcpus"], row["depth"]) == (f"{workload}/{vcpus}vcpu/no-evfd", vcpus, 8)
    assert (none["rate"]["value"], row["rate"]["value"]) == approx((250000 * vcpus, 200000 * vcpus), rel=0.01)
    # The TSC runs at 2 GHz.
    assert (row["cycles"]["value"], row["cost"]["value"]) == approx((10000 / vcpus, 2000 / vcpus), rel=0.03)
    assert row["rate_change"]["value"] == approx(-20, abs=0.6)
    assert row["exits_per_op"]["value"] == approx(3)


@pytest.mark.parametrize("operation, vcpus, in_a_slice", [(1e-3, 2, 128), (1e-6, 1, 1000)])
def test_a_slice_holds_two_queues_of_each_vcpu_and_lasts_a_millisecond_at_least(operation, vcpus, in_a_slice):
    row = io(f"operation={operation}", *ONE_PASS, "--depth=32", vcpus=vcpus).row(mitigation="bhb-long")
    # Two launches of eight slices. A warm-up may take 15% longer.
    assert row["counts"]["user_exits"] == approx(16 * in_a_slice, rel=0.03)


@pytest.mark.parametrize("loss, warns", [(0.09, False), (0.11, True)])
def test_packets_count_where_they_arrive_and_a_loss_of_a_tenth_is_told(loss, warns):
    done = io(f"operation=1e-6 loss={loss}", *ONE_PASS, workload="net-tap")
    assert done.row(mitigation="none")["rate"]["value"] == approx(1e6 * (1 - loss), rel=0.01)
    assert ("lost over a tenth of its packets" in done.said) == warns


def test_a_wrong_block_on_disk_leaves_no_figure():
    done = io("corrupt=1", *ONE_PASS)
    assert done.status != 0 and "a block is wrong" in done.said and '"rate"' not in done.out


def test_rows_that_can_show_a_cost_get_twice_the_launches():
    done = io("", "--time=0.001", "--ioeventfd=off,on", vcpus="1,4")
    launches = {row["workload"]: len(row["launches"]["cycles"]) for row in done.rows}
    assert launches == {"disk-read/1vcpu/no-evfd": 20, "disk-read/1vcpu/evfd": 10,
                        "disk-read/4vcpu/no-evfd": 10, "disk-read/4vcpu/evfd": 10}
    assert done.record["method"]["other_cpus"] == "0,1,2"


@pytest.mark.parametrize("vcpus, warns", [(4, False), (5, True)])
def test_more_vcpus_than_cpus_are_warned_of(vcpus, warns):
    said = io("", *ONE_PASS, vcpus=vcpus).said
    assert ("too few cores" in said, "more vCPUs than the 4 CPUs" in said) == (False, warns)
