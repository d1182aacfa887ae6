"""`measure`: the engine, signals and saving. Most of it runs on `syscall`, and so on any machine."""
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from scipy import stats

from common import (FIXTURES, HELPERS, QUICK, TOP, VMM, assert_exact, assert_fits_mail, assert_no_figure, checked,
                    children, each_loop, in_full_folder, measure, needs_root, on_syscall, on_terminal, processes_with,
                    run, vmm, wait_for)

SYSCALL = "--exit=syscall"
EARLIER = (FIXTURES / "results/v1-fixed-fields.json").read_text()


@each_loop
def test_every_figure_of_a_run(exit):
    done = vmm(f"--exit={exit}", "--mitigation=bhb-long", "--time=0.3", "--format=json", "guest.elf", cwd=TOP)
    assert done.status == 0
    assert (done.record["format"], done.record["version"]) == ("exitbench", 1)
    reach = {"syscall": "syscall", "back-to-back": "none", "outl": "userspace-exit"}[exit]
    assert [(row["exit"], row["reach"], row["mitigation"], row["site"]) for row in done.rows] == [
        (exit, reach, "none", "vmm"), (exit, reach, "bhb-long", "vmm")]
    for row in done.rows:
        assert_exact(row)
        assert len(row["launches"]["cost"]) >= 10 and {"quoted", "cycles", "cost"} <= row.keys()
        costs = [cost for cost in row["launches"]["cost"] if cost is not None]
        assert row["cost"]["value"] == pytest.approx(stats.trim_mean(costs, 0.2), abs=0.02)
        shape = row["distribution"]
        assert sum(shape["counts"]) + shape["above"] == shape["samples"] and shape["p50"] <= shape["p99"]


@needs_root
def test_a_result_does_not_name_its_host():
    done = run("unshare", "-u", "sh", "-c", 'hostname wombat-17 && exec "$@"', "sh", VMM, *QUICK, SYSCALL,
               "--mitigation=null", "--format=json")
    assert done.rows and "wombat" not in done.out


@each_loop
def test_the_prctl_route_has_a_figure_where_the_kernel_offers_it(exit):
    offered = "IBPB: conditional" in Path("/sys/devices/system/cpu/vulnerabilities/spectre_v2").read_text()
    done = measure(f"--exit={exit}", "--mitigation=ibpb", "--ibpb-route=prctl", "--unverified")
    row = done.row(mitigation="ibpb")
    assert (done.status, row["status"]) == ((0, "ok") if offered else (77, "unavailable"))
    assert ("quoted" in row) == offered


def test_names_as_typed_sweeps_and_baseline():
    done = on_syscall("--mitigation=bhb:2..4x7, delay:5", "--baseline=bhb:3x7")
    assert [row["mitigation"] for row in done.rows] == ["none", "bhb:2x7", "bhb:3x7", "bhb:4x7", "delay:5"]
    assert done.row(mitigation="delay:5")["control"] == "delay:0"
    assert done.row(mitigation="bhb:4x7")["verdict"] == "too-few-runs"
    own, base = (done.row(mitigation=name) for name in ("bhb:4x7", "bhb:3x7"))
    assert own["versus"]["value"] == pytest.approx(own["quoted"]["value"] - base["quoted"]["value"], abs=0.01)


def test_a_named_row_that_cannot_run_is_77_and_the_rest_is_kept():
    done = on_syscall("--mitigation=wrmsr-spec-ctrl,lfence")
    assert done.status == 77
    assert_no_figure(done.row(mitigation="wrmsr-spec-ctrl"), "unavailable")
    assert_exact(done.row(mitigation="lfence"))


def test_text_fits_mail_and_its_command_repeats_the_run(tmp_path):
    done = vmm(*QUICK, SYSCALL, "--mitigation=all,bhb:1x1,bhb:2x2,bhb:3x3,bhb:4x4,bhb:5x5,bhb:6x6,bhb:7x7,bhb:8x8",
               f"--save={tmp_path}/first.json", "--verbose")
    assert_fits_mail(done.out)
    assert "\r" not in done.errors
    command = done.out.split("Repeat with:\n")[1].rstrip().replace("\n", "\n    ")
    again = run("sh", "-c", f"{command} --format=json", env={"PATH": f"{TOP}:{os.environ['PATH']}"}).record
    first = json.loads((tmp_path / "first.json").read_text())
    assert [row["mitigation"] for row in again["results"]] == [row["mitigation"] for row in first["results"]]
    assert again["command"][-1] == first["command"][-1] and again["method"] == first["method"]


def test_a_terminal_gets_progress_and_colour():
    seen = on_terminal(VMM, *QUICK, SYSCALL, "--mitigation=lfence", env={"TERM": "xterm"})
    assert "[###" in seen and "\033[1m" in seen


@each_loop
def test_signals_cost_samples_and_never_counts(exit):
    rows = run(HELPERS / "vmm-faulty", f"--exit={exit}", "--mitigation=null", "--time=0.4", "--launches=2",
               "--format=json", env={"FAULT": "interrupt"}).rows
    for row in rows:
        assert_exact(row)
    # Only KVM_RUN can return EINTR.
    assert any(row["counts"]["dropped"] for row in rows) == (exit == "outl")


@pytest.mark.full
def test_sanitised_build_measures_cleanly():
    for arguments in [*QUICK, "--exit=syscall,back-to-back"], ["list"], ["doctor"], ["verify"]:
        done = checked(*arguments, "--format=html")
        assert done.out.endswith("</html>\n") and not re.search("Sanitizer|runtime error", done.errors)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_interruption_leaves_no_child_and_the_earlier_file(tmp_path, number):
    (tmp_path / "r.json").write_text(EARLIER)
    mark = f"MARK={tmp_path}"
    process = subprocess.Popen([VMM, SYSCALL, "--mitigation=null", "--time=60", "--launches=2",
                                f"--save={tmp_path}/r.json"],
                               stdout=subprocess.PIPE, stderr=subprocess.PIPE, env={"MARK": str(tmp_path)},
                               preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for(lambda: len(processes_with(mark)) == 2)
    process.send_signal(number)
    out, errors = process.communicate()
    assert (process.returncode, out) == (-number, b"")
    assert number == signal.SIGKILL or (b"nothing was saved" in errors and not processes_with(mark))
    wait_for(lambda: not processes_with(mark))
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("r.json", EARLIER)]


@pytest.mark.slow
@pytest.mark.parametrize("earlier", [False, True])
def test_an_interrupted_run_saves_its_finished_launches(tmp_path, earlier):
    path = tmp_path / "r.json"
    if earlier:
        path.write_text(EARLIER)
    process = subprocess.Popen([VMM, SYSCALL, "--mitigation=null", "--time=50", "--launches=500", f"--save={path}"],
                               stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    seen = set()
    # Trials, which are fewer than this, come before the launches.
    wait_for(lambda: seen.update(children(process.pid)) or len(seen) > 12)
    process.terminate()
    out, errors = process.communicate()
    saved = f"{path}.partial" if earlier else path
    record = json.loads(Path(saved).read_text())
    assert process.returncode == -signal.SIGTERM and "PARTIAL" in out and str(saved) in errors
    assert record["partial"] and 2 <= record["method"]["launches"] < 500
    assert_exact(record["results"][1])
    assert not earlier or path.read_text() == EARLIER


@pytest.mark.slow
@pytest.mark.parametrize("name", ["faults-late.S", "hangs-late.S"])
def test_a_sequence_that_fails_late_takes_the_blame_alone(name):
    done = on_syscall(f"--mitigation=./{name},lfence", "--time=0.6", cwd=FIXTURES / "stress")
    assert done.status == 3 and f"measuring ./{name} on syscall failed" in done.errors
    assert_no_figure(done.row(mitigation=f"./{name}"), "failed")
    assert_exact(done.row(mitigation="lfence"))


def test_a_full_disk_keeps_the_earlier_file_and_still_shows_the_result(tmp_path):
    done = in_full_folder(tmp_path, VMM, *QUICK, SYSCALL, "--mitigation=lfence", f"--save={tmp_path}/old.json")
    assert done.status == 3 and "No space left" in done.errors
    assert "lfence" in done.out and "left: filler old.json {" in done.out


def test_a_report_that_cannot_be_written_is_a_failure():
    done = run("sh", "-c", '"$@" > /dev/full', "sh", VMM, *QUICK, SYSCALL, "--mitigation=lfence")
    assert done.status == 3 and "cannot write the report" in done.errors
