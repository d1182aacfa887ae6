"""A bound on a host's cores stays a bound when it is put into words."""
import re

import pytest

from common import checked, slow
from test_estimate import BARRIER, command, costs, figure, watch  # noqa: F401


def test_at_least_is_the_low_end_rounded_down(command):  # noqa: F811
    """3,600 to 4,400 cycles at 2 GHz, 5.95 million times a second, are 10.7 to 13.1 cores."""
    host = {"vulnerabilities": {"vmscape": BARRIER, "spectre_v2": "Mitigation: Retpolines"}}
    measured = costs(ibpb=4000, host=host, more={"ibpb": {"without_kernel_barrier": {"estimate": figure(4000, 400)}}})
    record = command("explain", "c", "w", c=measured, w=watch(5.95e6, **host)).record
    assert "take at least 10 cores" in record["conclusion"]


@slow
def test_the_ceiling_of_this_host_is_rounded_up():
    record = checked("explain", "--time=0.2", "--format=json").record
    if "ceiling_cores" not in record:
        pytest.skip("this host was idle")
    number, percent = re.search(r"at most ([0-9.]+)(%?)", record["conclusion"]).groups()
    assert float(number) / (100 if percent else 1) >= record["ceiling_cores"] - 1e-6
