"""A bound on a host's cores stays a bound when it is put into words."""
import pytest

from simulated import simulated
from test_estimate import BARRIER, costs, figure, watch


def test_at_least_is_the_low_end_rounded_down(command):
    """3,600 to 4,400 cycles at 2 GHz, 5.95 million times a second, are 10.7 to 13.1 cores."""
    host = {"vulnerabilities": {"vmscape": BARRIER, "spectre_v2": "Mitigation: Retpolines"}}
    measured = costs(ibpb=4000, host=host, more={"ibpb": {"without_kernel_barrier": {"estimate": figure(4000, 400)}}})
    record = command("explain", "c", "w", c=measured, w=watch(5.95e6, **host)).record
    assert "take at least 10 cores" in record["conclusion"]


def test_the_ceiling_of_a_host_is_rounded_up():
    """4 busy cores have 2 s of system time in 2 s, which are doubled. Chance adds 0.185 s, and interrupts 0.04 s."""
    record = simulated("busy_cores=4", "explain").record
    assert record["ceiling_cores"] == pytest.approx(2.113, abs=0.002) and "at most 2.2 cores" in record["conclusion"]
