"""Warnings and counts that must reach the answer."""
from test_estimate import command, costs  # noqa: F401


def test_a_wrap_that_gives_only_the_rate_keeps_its_warnings(command):  # noqa: F811
    wrapped = costs("wrap", "io", ibpb=1, more={"none": {"exits_per_second": 40000}})
    wrapped.update(warnings=["The host was busy."], functional_only=True)
    record = command("estimate", "c", "--rates=w", c=costs(ibpb=4000), w=wrapped).record
    assert "w: The host was busy." in record["warnings"] and record["functional_only"]
