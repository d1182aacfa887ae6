"""From costs and rates to cores, for one VM and for a fleet."""
import copy

import pytest

from common import FIXTURES, FORMATS, assert_fits_mail, checked

BARRIER = "Mitigation: IBPB before exit to userspace"
HOST = {"backend": "vmx", "cpu": "Xeon", "family": 6, "model": 207, "tsc_hz": 2000000000, "kernel": "6.12"}


def figure(value, reach=0):
    return {"value": value, "low": value - reach, "high": value + reach}


def result(kind, rows, **host):
    return {"format": "exitbench", "version": 1, "kind": kind, "host": {**HOST, **host}, "results": rows}


def costs(kind="measure", exit="outl", more={}, host={}, **cycles):
    rows = [{"exit": exit, "mitigation": name.replace("_", "-"), "site": "vmm", "status": "ok",
             "cycles": figure(5000 + cost),
             "cost": figure(cost, cost / 10), **more.get(name, {})} for name, cost in {"none": 0, **cycles}.items()]
    return result(kind, rows, **host)


def watch(*rates, **host):
    rows = [{"vm": f"{pid} (qemu)", "source": "debugfs", "status": "ok", "vcpus": 2,
             "user_exits_per_second": figure(rate)}
            for pid, rate in enumerate(rates, 1)]
    return result("watch", rows, **host)


def test_cores_and_saving_for_each_vm_and_host(command):
    done = command("estimate", "c", "--rates=w", "--baseline=ibpb", c=costs(ibpb=4000, bhb_long=200), w=watch(1e5, 5e4))
    assert done.row(vm="1 (qemu)", mitigation="ibpb")["cores"] == pytest.approx(figure(0.2, 0.02))
    saving = done.row(vm="2 (qemu)", mitigation="bhb-long")["saving"]
    assert saving["value"] == pytest.approx(0.095) and saving["low"] < 0.086
    assert [row["cores"]["value"] for row in done.record["hosts"]] == pytest.approx([0.3, 0.015])
    assert done.record["total"][1]["saving"]["value"] == pytest.approx(0.285)
    assert_fits_mail(command("estimate", "c", "w", "--baseline=ibpb", "--format=text").out)


def test_a_real_vmms_cost_is_preferred_and_named(command):
    done = command("estimate", "own", "real", "--rate=1000", own=costs(ibpb=4000, bhb_long=200),
                   real=costs("wrap", "io", ibpb=9000))
    assert (done.row(mitigation="ibpb")["cost"]["value"],
            done.row(mitigation="bhb-long")["cost"]["value"]) == (9000, 200)
    assert "real VMM" in done.row(mitigation="ibpb")["cost_from"]
    assert "own" in done.row(mitigation="bhb-long")["cost_from"]


def test_a_second_barrier_is_not_taken_for_the_kernels(command):
    host = {"vulnerabilities": {"vmscape": BARRIER}}
    command("estimate", "c", "--rate=1000", c=costs(ibpb=700, host=host)).refused(2, "on top of the kernel's barrier")
    clean = {"ibpb": {"without_kernel_barrier": {"at_least": figure(3000), "estimate": figure(4000)}},
             "bhb_long": {"without_kernel_barrier": {"at_least": figure(180)}}}
    done = command("estimate", "c", "--rate=1000", c=costs(ibpb=700, bhb_long=300, host=host, more=clean))
    assert [(row["cost"]["value"], row.get("lower_bound")) for row in done.rows] == [(4000, None), (180, True)]


def test_a_cost_from_another_cpu_model_is_refused_unless_told(command):
    command("estimate", "c", "--rates=w", c=costs(ibpb=4000), w=watch(1e5, model=143)).refused(2, "model 143",
                                                                                               "--any-cpu")
    assert command("estimate", "c", "--rates=w", "--any-cpu").rows[0]["cores"]["value"] == pytest.approx(0.2)
    other = costs(ibpb=1000, host={"model": 143})
    assert command("estimate", "c", "d", "--rates=w", d=other).rows[0]["cores"]["value"] == pytest.approx(0.05)
    command("estimate", "c", "d", "--rate=5").refused(2, "one CPU model")


def test_a_share_above_the_vcpus_is_flagged(command):
    done = command("estimate", "c", "--rates=w", c=costs(ibpb=4000), w=watch(9e5, 1.1e6))
    assert [row.get("exceeds_vcpus") for row in done.rows] == [None, True] and "could spend" in done.errors
    assert "could spend" in checked("estimate", FIXTURES / "stress/tsc-2ghz.json", "--rate=5000000").said
    checked("estimate", FIXTURES / "stress/tsc-2ghz.json", "--rate=50.000").refused(2, "thousands")


def test_both_states_of_the_core_are_priced(command):
    shared = {"bhb_long": {"states": {"shared": {"cost": figure(300)}}}}
    (row,) = command("estimate", "c", "--rate=1M", c=costs(bhb_long=200, more=shared)).rows
    assert (row["cores"]["value"], row["cores_if_shared"]["value"]) == pytest.approx((0.1, 0.15))


def test_wrap_brings_its_own_rate(command):
    record = costs("wrap", "io", ibpb=4000, more={name: {"exits_per_second": 40000} for name in ("none", "ibpb")})
    record["results"].append({"exit": "hlt", "mitigation": "ibpb", "status": "not-applicable", "reason": "it sleeps",
                              "exits_per_second": 10000})
    (row,) = command("estimate", "c", c=record).rows
    assert row["cores"]["value"] == pytest.approx(0.1) and "reason" not in row


def boots(prefix, level):
    records = {f"{prefix}{n}": costs() for n in range(3)}
    for n, record in enumerate(records.values()):
        record["results"][0]["cycles"] = figure(level + n)
    return records


def test_a_comparison_of_boots_and_a_fleet_give_costs(command):
    files = {**boots("off", 5000), **boots("on", 9000)}
    command("compare", *list(files)[:3], "--vs", *list(files)[3:], "--labels=off,ibpb", "--save=c", **files)
    assert command("estimate", "c", "--rates=w",
                   w=watch(1e5)).row(mitigation="ibpb")["cores"]["value"] == pytest.approx(0.2)
    command("report", "a", "b", "--save=f", a=costs(ibpb=3000), b=costs(ibpb=5000))
    assert command("estimate", "f", "--rates=w").row(mitigation="ibpb")["cores"]["value"] == pytest.approx(0.2)


def test_a_fleets_report_starts_with_its_summary(command):
    mitigated = {"vulnerabilities": {"vmscape": BARRIER}, "features": ["BHI_CTRL"]}
    clean = {name: {"without_kernel_barrier": {"estimate": figure(cost, 5)}} for name,
             cost in (("ibpb", 4000), ("bhb_long", 200))}
    files = {"a": costs(ibpb=700, bhb_long=300, host=mitigated, more=clean),
             "a.watch.json": watch(1e5, 4e5, **mitigated),
             "b": costs(ibpb=8000, host={"model": 85}),
             "b.watch.json": watch(1e5, model=85, vulnerabilities={"vmscape": BARRIER}),
             "c.watch.json": watch(9e5, model=85)}
    files["b"]["warnings"] = ["Turbo is on."]
    record = command("report", *files, **copy.deepcopy(files)).record
    summary = record["summary"]
    assert (summary["host_count"], summary["mitigated"], summary["qualifying"]) == (3, 2, 1)
    assert (summary["cores"]["value"], summary["saving"]["value"]) == pytest.approx((1.4, 0.95))
    assert [(vm["host"], vm["vm"]) for vm in summary["dearest_vms"]][:2] == [("a.watch.json", "2 (qemu)"),
                                                                             ("b.watch.json", "1 (qemu)")]
    assert record["warnings"] == ["b: Turbo is on."]
    shown = {name: command("report", *files, f"--format={name}").out for name in FORMATS}
    assert shown["text"].index("takes") < shown["text"].index("Each host") < shown["text"].index("Group 1,")
    assert "would give" in shown["text"] and "pay most" in shown["html"]
    assert_fits_mail(shown["text"])


def test_the_sum_over_hosts_adds_their_bounds_in_full(command):
    """4,000 +-400 cycles at 2 GHz are 2 +-0.2 us, and the hosts share that error."""
    total = command("estimate", "c", "a", "b", c=costs(ibpb=4000), a=watch(1e5), b=watch(5e4)).record["total"]
    assert [row["cores"] for row in total] == [pytest.approx(figure(0.3, 0.03))]


def test_a_later_and_better_cost_replaces_only_its_own_kind(command):
    unverified = {"ibpb": {"unverified": True}, "bhb_long": {"unverified": True}}
    done = command("estimate", "old", "new", "--rate=1000", old=costs(bhb_long=200, ibpb=10, more=unverified),
                   new=costs(ibpb=4000, host={"kernel": "6.13"}))
    assert {row["mitigation"]: row["cost"]["value"] for row in done.rows} == {"bhb-long": 200, "ibpb": 4000}


def test_a_host_is_named_by_the_label_of_its_watch_or_else_by_its_file(command):
    files = {"a.watch.json": {**watch(1e5), "label": "web1"}, "b-watch.json": watch(1e5),
             "c.measure.json": {**costs(ibpb=4000, host={"kernel": "6.13"}), "label": "a commit", "boot_id": "1"}}
    hosts = command("report", *files, **files).record["summary"]["hosts"]
    assert {host["name"] for host in hosts} == {"web1", "b", "c"}


def test_a_wrap_that_gives_only_the_rate_keeps_its_warnings(command):
    wrapped = costs("wrap", "io", ibpb=1, more={"none": {"exits_per_second": 40000}})
    wrapped.update(warnings=["The host was busy."], functional_only=True)
    record = command("estimate", "c", "--rates=w", c=costs(ibpb=4000), w=wrapped).record
    assert "w: The host was busy." in record["warnings"] and record["functional_only"]


def test_the_hosts_that_are_left_out_and_not_named_are_counted(command):
    files = {"c": costs(ibpb=4000), "w": watch(1000), **{f"other{i}": watch(1000, model=85) for i in range(23)}}
    warnings = command("estimate", *files, **files).record["warnings"]
    assert sum(warning.startswith("Left out: ") for warning in warnings) == 20
    assert "Left out for the same reason: 3 more of the hosts." in warnings


def test_the_warnings_beyond_the_limit_are_counted(command):
    noisy = {**costs(ibpb=4000), "warnings": [f"Warning {number}." for number in range(203)]}
    warnings = command("estimate", "c", "--rate=1000", c=noisy).record["warnings"]
    assert len(warnings) == 201 and warnings[-1].startswith("The files have 3 more warnings")
