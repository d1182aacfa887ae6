"""Warnings and counts that must reach the answer."""
from test_estimate import command, costs, watch  # noqa: F401


def test_a_wrap_that_gives_only_the_rate_keeps_its_warnings(command):  # noqa: F811
    wrapped = costs("wrap", "io", ibpb=1, more={"none": {"exits_per_second": 40000}})
    wrapped.update(warnings=["The host was busy."], functional_only=True)
    record = command("estimate", "c", "--rates=w", c=costs(ibpb=4000), w=wrapped).record
    assert "w: The host was busy." in record["warnings"] and record["functional_only"]


def test_the_hosts_that_are_left_out_and_not_named_are_counted(command):  # noqa: F811
    files = {"c": costs(ibpb=4000), "w": watch(1000), **{f"other{i}": watch(1000, model=85) for i in range(23)}}
    warnings = command("estimate", *files, **files).record["warnings"]
    assert sum(warning.startswith("Left out: ") for warning in warnings) == 20
    assert "Left out for the same reason: 3 more of the hosts." in warnings
