"""What `verify` concludes from its probes, on a history of 100 taken branches."""
import pytest

from simulated import simulated


# bhb:Nx7 takes 16 N + 2 branches, so 7 is the first N that clears the history.
@pytest.mark.parametrize("loops, first", [("bhb:9x7,bhb:2x7,bhb:7x7,bhb:5x7,bhb:8x7", "bhb:7x7"),
                                          ("bhb:8x7,lfence", None)])
def test_a_sweep_names_the_shortest_loop_beyond_every_failure(loops, first):
    assert simulated("", "verify", f"--mitigation={loops}").record["history"].get("gone_from") == first


@pytest.mark.parametrize("names, status", [("verw,bhb-long", 77), ("lfence,verw", 1)])
def test_an_absent_effect_outranks_a_missing_probe_and_each_row_has_its_own_finding(names, status):
    done = simulated("", "verify", f"--mitigation={names}")
    findings = {"verw": ("inconclusive", None), "bhb-long": ("shown", 194), "lfence": ("absent", 0)}
    assert done.status == status
    assert [(row["effect"], row.get("taken_branches")) for row in done.rows] == [
        findings[name] for name in names.split(",")]


def test_a_barrier_has_a_row_for_each_route():
    done = simulated("effect=0", "verify", "--mitigation=ibpb")
    assert done.status == 1 and [row["route"] for row in done.rows] == ["kvm", "prctl"]
    row = done.rows[0]
    assert row["effect"] == "absent"
    assert [row[name]["value"] for name in ("measured", "if_shown", "if_absent")] == [200, 1200, 200]
