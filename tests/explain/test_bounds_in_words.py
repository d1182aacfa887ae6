"""A bound on a host's cores stays a bound when it is put into words."""
import json

import pytest

from common import FIXTURES, vmm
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


def test_a_small_lower_bound_is_not_called_less_than_anything(command):
    """3,999 cycles at 2 GHz, 100 times a second, are just under 0.02% of a core."""
    host = {"vulnerabilities": {"vmscape": BARRIER, "spectre_v2": "Mitigation: Retpolines"}}
    measured = costs(ibpb=4000, host=host, more={"ibpb": {"without_kernel_barrier": {"at_least": figure(4000, 1)}}})
    said = command("explain", "c", "w", c=measured, w=watch(100, **host)).record["conclusion"]
    assert "take at least 0.019% of one core" in said


def test_a_tiny_upper_bound_is_not_zero():
    """192 cycles at 2.6 GHz, 10 times a second."""
    said = vmm("estimate", FIXTURES / "results/v1-measure.json", "--total-rate=10").out
    assert "at most 0.000074% of one core" in " ".join(said.split())


def test_an_estimate_of_release_1_has_its_share():
    """It saved 0.074% of a core, and no number of cores."""
    assert "bhb-long takes about 0.074% of one core" in vmm("report", FIXTURES / "results/v1-estimate.json").out


def test_an_unknown_share_is_not_zero():
    record = json.loads((FIXTURES / "results/v1-estimate.json").read_text())
    for row in record["results"]:
        row.pop("share", None)
    assert "an unknown share of a core" in " ".join(vmm("report", "-", input=json.dumps(record)).out.split())
