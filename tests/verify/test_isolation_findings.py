"""What `isolation` finds on guests whose SPEC_CTRL leaks in known ways (tests/world/spec_ctrl.c)."""
import pytest

from simulated import simulated

IBRS_AND_SSBD = "bits=5"


def isolation(settings, *arguments):
    return simulated(f"{IBRS_AND_SSBD} {settings}", "isolation", *arguments)


def results(done):
    return [row["result"] for row in done.rows]


def test_each_bit_is_flipped_against_the_hosts_value_on_each_cpu():
    done = isolation("cpus=2 host_msr=0x401")
    assert (done.status, done.record["outcome"]) == (0, "pass")
    assert [(row["cpu"], row["bit"], row["expected"], row["found"]) for row in done.rows] == [
        (cpu, bit, value, value) for cpu in (0, 1)
        for bit, value in [("IBRS", "0x401"), ("IBRS", "0x0"), ("SSBD", "0x401"), ("SSBD", "0x5")]]
    assert [job["cpu"] for job in done.record["host_job"]] == [0, 1]
    assert all(job["before"] > 0 and job["after"] > 0 for job in done.record["host_job"])
    assert "Migration" not in done.said


def test_one_cpu_cannot_show_a_leak_on_migration_and_says_so():
    done = isolation("cpus=1 host_msr=1 leak=migration")
    assert done.status == 0 and "Migration was not checked" in done.said


def test_the_last_cpu_migrates_to_the_first():
    online = ["sys/devices/system/cpu/online: 0-1"]
    done = simulated("bits=1 cpus=2 host_msr=1 leak=migration", "isolation", "--cpu=1", changes=online)
    assert [(row["cpu"], row["result"]) for row in done.rows] == [(1, "pass"), (1, "leak")]
    assert "Migration was not checked" not in done.said


@pytest.mark.parametrize("leak, after", [("exits", "exits that stay in the kernel"), ("vm", "another VM ran"),
                                         ("userspace", "an exit to userspace"),
                                         ("migration", "migration to another CPU")])
def test_a_leak_into_the_guest_is_named_by_where_it_first_showed(leak, after):
    done = isolation(f"cpus=2 host_msr=1 leak={leak}")
    assert (done.status, done.record["outcome"], results(done)) == (1, "leak", ["pass", "leak"] * 4)
    assert f"CPU 0, IBRS, host-to-guest: the guest's SPEC_CTRL was 0x0 and is 0x1 after {after}" in done.errors


def test_a_leak_into_the_host():
    done = isolation("cpus=1 host_msr=1 leak=host")
    assert (done.status, results(done)) == (1, ["leak", "pass"] * 2)
    assert done.rows[2]["reason"].endswith("the host's SPEC_CTRL was 0x1 and is 0x5 after the guest ran")


def test_without_the_msr_device_the_hosts_value_is_inferred_and_its_side_is_not_checked():
    done = isolation("cpus=1")
    assert (done.status, done.record["outcome"], results(done)) == (0, "partial", ["not-checked", "pass"] * 2)
    assert [row.get("expected") for row in done.rows] == [None, "0x0", None, "0x5"]
    assert "msr" in done.rows[0]["reason"]


@pytest.mark.parametrize("settings, reason", [("refused=4", "may not write this value: it faulted"),
                                              ("forgotten=4", "does not keep it")])
def test_a_bit_that_the_guest_cannot_set_is_not_checked(settings, reason):
    done = isolation(f"cpus=1 host_msr=1 {settings}")
    assert (done.status, done.record["outcome"], results(done)) == (0, "partial", ["pass"] * 2 + ["not-checked"] * 2)
    assert reason in done.rows[3]["reason"]


def test_half_a_check_is_no_pass_but_its_leak_stands():
    # The first guest clears IBRS, and the second may not set it.
    done = isolation("bits=1 cpus=1 host_msr=1 refused=1")
    assert (done.status, done.record["outcome"], results(done)) == (77, "not-checked", ["not-checked"] * 2)
    assert "nothing could be checked: the guest may not write" in done.errors
    done = isolation("bits=1 cpus=1 host_msr=1 refused=1 leak=exits")
    assert (done.status, results(done)) == (1, ["not-checked", "leak"])


def test_guests_without_the_register():
    done = isolation("bits=0 cpus=1")
    assert done.status == 77 and "gives guests no SPEC_CTRL" in done.errors
