"""Files whose shape could give a wrong figure. Each gives its right one, or a refusal that names the cause."""
import json
import re

import pytest

from common import FIXTURES, VMM, checked, run, vmm, without_kvm

FOLDER = FIXTURES / "misread"
COSTS = FIXTURES / "results/v1-measure.json"


def ask(*words):
    return checked(*words, "--format=json", cwd=FOLDER)


@pytest.mark.parametrize("name, rate", [
    ("perf-idle-thread.txt", 30000), ("perf-interval-tail.txt", 30000), ("perf-other-events.txt", 30000),
    ("perf-threads.csv", 30000), ("perf-threads.json", 30000), ("perf-appended.txt", 50000),
    ("domstats-fraction.txt", 30000), ("domstats-stamped.txt", 30000), ("virsh-dst.txt", 50000),
    ("virsh-feb.txt", 50000), ("virsh-quote.txt", 200000), ("perf-event-twice.txt", "listed twice"),
    ("perf-twice.txt", "listed twice"), ("perf-cgroups.txt", "cgroups"), ("perf-cut.txt", "lacks its elapsed time"),
    ("perf-two-sides.txt", "both sides"), ("domstats-ms.txt", "not in seconds"), ("virsh-ms.txt", "not in seconds"),
    ("virsh-cut.txt", "cut short"), ("perf-threads-of-qemu.csv", 100)])
def test_rates(name, rate):
    done = ask("estimate", COSTS, f"--rates={name}", "--time=60" if "stamped" in name else "--time=10")
    if isinstance(rate, str):
        done.refused(2, rate)
    else:
        assert done.record["exit_rate"] == pytest.approx(rate, rel=1e-4)


@pytest.mark.parametrize("ends", [[1, 2, 5, 6], [1, 3, 4], [301, 304, 305, 306], [301, 302, 309]])
def test_lines_cut_from_perfs_intervals_lower_no_rate(tmp_path, ends):
    (tmp_path / "perf.txt").write_text("".join(f"{end}.000400000   30,000   kvm:kvm_userspace_exit\n" for end in ends))
    assert ask("estimate", COSTS, f"--rates={tmp_path}/perf.txt").record["exit_rate"] == pytest.approx(30000, rel=1e-3)


def test_a_log_keeps_its_count_of_all_exits():
    assert ask("estimate", "every-exit.json", "--rates=every-exit.csv").row(
        mitigation="ibpb")["cores"]["value"] == pytest.approx(0.1)


def test_an_option_that_overrides_another_is_named():
    done = ask("estimate", COSTS, "--rates=perf-threads.csv", "--time=1", "--time=10")
    assert done.record["exit_rate"] == 30000 and "--time is given with different values" in done.errors
    assert "different values" not in ask("estimate", COSTS, "--rates=perf-threads.csv", "--time=1", "--time=1").errors


def test_a_rate_that_is_given_twice_is_refused():
    ask("estimate", COSTS, "--rate=1000", "--rate=50000").refused(2, "--rate is given twice")
    ask("estimate", COSTS, "--rates=every-exit.csv", "--rates=./every-exit.csv").refused(2, "given twice")


@pytest.mark.parametrize("name, rates", [
    ("fio-2-status.json", [5000]), ("fio-jobs.txt", [20000, 70000]), ("fio-write-size.txt", [50000, 8000]),
    ("fio-wrapped.txt", [60000]), ("fio-2-text.txt", "fio-2.2.10"), ("fio-reports-only.txt", "another run"),
    ("fio-together.txt", "different options"), ("iperf3-two-servers.txt", [9e9, 2e9]),
    ("iperf3-udp-sizes.txt", "datagram sizes"), ("vmexit-number-headings.txt", "another heading")])
def test_runs(name, rates):
    done = ask("report", name)
    if isinstance(rates, str):
        done.refused(2, rates)
    else:
        assert [row["rate"]["value"] for row in done.rows] == rates and "psync" not in done.out


@pytest.mark.slow
@pytest.mark.parametrize("name, code, refusal", [
    ("intel-variable.S@passes=40", "0fb60d07000000ffc1ffc975fcc32800000000000000", ""),
    ("if-off.S@CONFIG_X=OFF", "c3", ""), ("if-off.S@CONFIG_X=0x0", "c3", ""),
    ("if-both.S@A=1", "0faee890c3", ""), ("if-spaces.S@CONFIG_X=1", "0faee8c3", ""), ("if-equals.S", "", "@FENCES=1"),
    *((f"if-{name}", "", "@USE_FENCE=1") for name in ("comment.asm", "upper.S", "macro.S", "include.S")),
    ("per-cpu.S@fence_passes=40", "", "fence_passes"), ("setting-unused.S@PASSES=40", "", "changes a byte")])
def test_sequences(name, code, refusal):
    done = ask("list", f"--show=./{name}")
    if refusal:
        done.refused(2, refusal)
    else:
        assert done.rows[0]["code"]["bytes"] == code


def test_a_zone_that_changes_by_name_is_refused(tmp_path):
    (tmp_path / "in").write_text("".join(f"Sun Mar 29 {time} 2026\nDomain: 'a'\n  vcpu.0.exits.sum={count}\n"
                                         for time, count in [("01:59:55 CET", 1), ("03:00:05 CEST", 9)]))
    ask("estimate", COSTS, f"--rates={tmp_path}/in").refused(2, "line 4", "CEST")


def on_host(name, *words):
    return without_kvm(VMM, *words, env={"EXITBENCH_ROOT": str(FOLDER / name)})


def test_hosts():
    linux = on_host("host-no-msr", "list", "--format=json").row(mitigation="linux")
    assert "steps" not in linux and "ARCH_CAPABILITIES" in json.dumps(linux)
    assert "VERW" in on_host("host-taa", "doctor").said
    assert on_host("host-boot-options", "doctor", "--format=json").record["host"]["boot_options"] == (
        "noibrs noibpb nopti spectre-v2=off clearcpuid=md_clear intel_idle.max_cstate=1")


def test_runs_of_one_boot_count_singly_with_a_warning():
    done = ask("compare", "boot-a.json", "--vs", "boot-b.json")
    assert done.row(mitigation="none")["old_runs"] == 5 and "boot" in done.errors


def test_the_limit_on_rows_spares_saved_results(tmp_path):
    (tmp_path / "names").write_text("".join(f"t_{n} 5\n" for n in range(6000)))
    ask("report", tmp_path / "names").refused(2, "limit of 5000 rows")
    record = json.loads((FIXTURES / "stress/tsc-2ghz.json").read_text())
    record["results"] = [{**record["results"][1], "mitigation": f"m{n}"} for n in range(6000)]
    assert len(vmm("report", "-", "--format=json", input=json.dumps(record)).rows) == 6000


def test_an_old_fleet_says_why_it_gives_no_estimate():
    ask("estimate", FIXTURES / "results/v1-fleet.json", "--rate=5").refused(2, "no TSC rates")


@pytest.mark.parametrize("kind, field", [("compare", "old_runs"), ("measure", "p99"), ("code", "entry")])
def test_an_absent_field_is_never_printed_as_nan(kind, field):
    text = (FIXTURES / f"results/release2-{kind}.json").read_text().replace(f'"{field}"', '"gone"')
    done = checked("report", "-", "--format=html", input=text)
    assert done.status == 0 and not re.search(r"\b(nan|inf)\b", done.out)


@pytest.mark.parametrize("option", ["--help", "--version", "--help-names=exit"])
def test_help_that_cannot_be_written_is_a_failure(option):
    run("sh", "-c", '"$0" "$1" > /dev/full', VMM, option).refused(3, "No space")
