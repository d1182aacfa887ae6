"""The ceiling of `explain`, on scripted programs of 100 s. tests/world/programs.c describes their kernel."""
import json

import pytest

from common import assert_fits_mail
from hosts import VULNERABILITIES
from simulated import simulate


def explain(settings, *options, **host):
    return simulate(f"wall=100000 jitter=0 {settings}", "explain", *options, "--", "work", **host)


def record(settings, **host):
    errors = explain(settings, "--format=json", **host).errors
    return json.loads(errors[errors.index("{"):])


def text(settings, *options, **host):
    """It goes to standard error. The last warning says that the host is a description."""
    return explain(settings, *options, **host).errors.replace("\n! EXITBENCH_ROOT", "\0").split("\0")[0]


@pytest.mark.parametrize("settings, percent", [
    # 10,000 of 100,000 ticks are system time, which Wilson's bound makes 10.223%. Interrupts add 0.5.
    ("system=0.1", 10.723),
    # 40 million calls of 100 ns add 4 s, and 2 million faults of 500 ns add 1 s.
    ("system=0.1 calls=4e7 faults=2e6", 15.723),
    # Without a count, 10 s are doubled. Chance adds 0.446 s, and 0.148 s through the factor: 0.470 s together.
    ("system=0.1 calls=100 root=0", 20.970),
    # 8,000 processes can hide a quarter of a millisecond each.
    ("system=0.1 processes=8000", 12.723),
    # With no tick of system time, the bound is 2.326 squared ticks.
    ("system=0", 0.505), ("system=0.9 root=0", 100)])
def test_the_ceiling_by_hand(settings, percent):
    assert record(settings)["ceiling"]["value"] == pytest.approx(percent, abs=0.002)


def test_the_counting_is_taken_out_of_the_time_and_of_the_shares():
    plain, traced = (record(f"system=0.3 calls=3e8 tracing={ns}", host="alder-lake") for ns in (0, 300))
    assert traced["workload"]["counting_seconds"] == pytest.approx(90)
    for name in "seconds", "cpu_seconds", "system_seconds":
        assert traced["workload"][name] == pytest.approx(plain["workload"][name])
    # Each of the calls has a buffer clear of 20 ns.
    assert traced["ceiling"]["low"] == plain["ceiling"]["low"] and 5.5 < plain["ceiling"]["low"] <= 6
    assert traced["ceiling"]["value"] == pytest.approx(plain["ceiling"]["value"], abs=0.2)


def test_a_low_ceiling_ends_the_search_and_says_nothing_of_vms_or_boot_options():
    said = text("system=0.02")
    assert said.startswith("The kernel's security fixes take at most 2.7% of this program's CPU")
    assert "look elsewhere. Leave the fixes on." in said and "=off" not in said
    assert "VM" not in said.replace("VMSCAPE", "") and "exit" not in said


@pytest.mark.parametrize("settings, events", [("calls=3e8", "system calls"), ("faults=6e7 calls=1e6", "page faults")])
def test_a_high_ceiling_names_its_events_and_the_next_command(settings, events):
    said = text(f"system=0.3 {settings}", host="alder-lake")
    assert f"Its {events} bring it" in said and "ab --each-fix" in said and len(said.splitlines()) <= 16
    assert said.startswith("The kernel's security fixes take at least")
    assert_fits_mail(said)


@pytest.mark.parametrize("settings, change, cost, is_first", [
    ("", "gather_data_sampling: Mitigation: Microcode", "slow gathers", True),
    ("", "gather_data_sampling: Unknown: Dependent on hypervisor status", "slow gathers", True),
    ("has_ssbd=1", "mds: Not affected", "the store bypass control (SSBD)", True),
    ("", "spec_rstack_overflow: Mitigation: IBPB", "the refills after a barrier", True),
    ("", "meltdown: Mitigation: PTI", "the refills after page table isolation", False),
    ("", "vmscape: Mitigation: IBPB before exit to userspace", None, False)])
def test_what_the_ceiling_leaves_out_is_said_only_where_it_applies(settings, change, cost, is_first):
    found = record(f"system=0.02 {settings}", changes=[f"{VULNERABILITIES}/{change}"])
    assert found.get("leaves_out", []) == [cost] * bool(cost)
    assert found["conclusion"].startswith(f"Apart from {cost}, which may cost more") == is_first


@pytest.mark.parametrize("change, advice", [
    ("tsa: Vulnerable: No microcode", "Not fully fixed: TSA. Update the microcode."),
    ("old_microcode: Vulnerable", "The kernel reports that the microcode is out of date."),
    ("mds: Vulnerable", "Not fully fixed: MDS.")])
def test_an_open_flaw_is_the_last_line_of_advice(change, advice):
    assert record("system=0.02", changes=[f"{VULNERABILITIES}/{change}"])["remarks"][1:] == [advice]


def test_a_ceiling_that_is_mostly_interrupts_blames_none_of_the_programs_events():
    said = text("system=0.01 faults=1000 interrupts=0.2")
    assert "at most 22%" in said and "this machine's interrupts" in said and "--each-fix" not in said


def test_a_boot_option_is_shown_with_all_that_it_removes():
    said = " ".join(explain("", "--verbose", changes=[
        f"{VULNERABILITIES}/vmscape: Mitigation: IBPB before exit to userspace"]).errors.split())
    assert "VMSCAPE barrier" in said.split("spectre_v2_user=off")[1].split("=off")[0]
