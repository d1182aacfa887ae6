"""`explain -- COMMAND` and `explain --pid`, against strace and getrusage."""
import json
import os
import re
import shutil
import signal
import subprocess

import pytest

from common import HELPERS, VMM, as_another_user, assert_fits_mail, needs_root, processes_with, run, slow, wait_for
from simulated import simulate

BRIEF = "--time=0.2"
PROGRAMS = {
    "dd": ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=5000"],
    "make": ["make", "-s", "-j2", "-B"],
    "threads": [HELPERS / "threads"],
}
MAKEFILE = "all: a b c d\na b c d:\n\t@dd if=/dev/zero of=/dev/null bs=1 count=1000 status=none\n"


def explain(folder, *words, **options):
    done = run(VMM, "explain", BRIEF, f"--save={folder}/r.json", *words, cwd=folder, **options)
    return done, json.loads((folder / "r.json").read_text()) if (folder / "r.json").exists() else None


@slow
@needs_root
@pytest.mark.parametrize("name", PROGRAMS)
def test_counts_agree_with_strace_and_getrusage(tmp_path, name):
    (tmp_path / "Makefile").write_text(MAKEFILE)
    run("strace", "-c", "-f", "-o", "calls", *PROGRAMS[name], cwd=tmp_path)
    calls = int((tmp_path / "calls").read_text().splitlines()[-1].split()[3])
    # The same run is counted twice, since faults and switches differ from one run to the next.
    done, record = explain(tmp_path, "--", HELPERS / "usage", *PROGRAMS[name])
    workload = record["workload"]
    if "syscall" in workload.get("at_least", []):
        pytest.skip("this kernel has no tracepoint for system calls")
    faults, switches = map(int, done.out.split()[-2:])
    assert workload["events"]["syscall"] == pytest.approx(calls, rel=0.01)
    # The kernel's own count also has the pages that it filled while it loaded each program.
    assert faults / 2 < workload["events"]["page-fault"] <= faults + 10
    assert workload["events"]["context-switch"] == pytest.approx(switches, rel=0.01, abs=10)


@needs_root
def test_without_root_the_count_is_the_larger_of_the_reads_and_the_writes():
    done = as_another_user("600", [], "explain", BRIEF, "--", *PROGRAMS["dd"])
    floor, calls = re.search(r"(at least )?(\d+) system calls", done.said).groups()
    assert done.status == 0 and floor and 5000 <= int(calls) < 5100


def test_the_command_runs_once_and_keeps_its_input_and_output(tmp_path):
    done, record = explain(tmp_path, "--", "sh", "-c", "cat; echo ran >> log", input="words\n")
    assert (done.status, done.out, (tmp_path / "log").read_text()) == (0, "words\n", "ran\n")
    assert_fits_mail(done.errors)
    assert len(done.errors.splitlines()) <= 25 and len({row["step"] for row in record["results"]}) > 0
    assert {row["basis"] for row in record["results"]} <= {"counted", "unpriced"} and "VMs" not in done.errors


@slow
def test_a_command_that_fails_or_is_missing_is_named(tmp_path):
    done, record = explain(tmp_path, "--", "sh", "-c", "exit 7")
    assert done.status == 3 and "status 7" in done.errors and record["ceiling"]["value"] > 0
    assert explain(tmp_path, "--ignore-failure", "--", "sh", "-c", "exit 7")[0].status == 0
    explain(tmp_path, "--", "no-such-program")[0].refused(2, "no-such-program")


@pytest.mark.parametrize("words", [["explain"], ["ab", "--side=a=", "--side=b=env"]])
def test_an_interrupted_command_leaves_no_process(tmp_path, words):
    process = subprocess.Popen([VMM, *words, "--", "sh", "-c", "sleep 100 & touch started; wait"], cwd=tmp_path,
                               env={**os.environ, "MARK": str(tmp_path)}, stderr=subprocess.PIPE, text=True)
    wait_for((tmp_path / "started").exists)
    process.terminate()
    assert "interrupted" in process.communicate()[1] and process.returncode == -signal.SIGTERM
    assert not processes_with(f"MARK={tmp_path}")


def test_ctrl_c_ends_a_server_and_gives_the_answer_so_far(tmp_path):
    """The signal ends only the launcher. The work of its worker counts too."""
    worker = "dd if=/dev/zero of=/dev/null bs=1 count=5000 status=none; touch started; exec sleep 100"
    server = f"sh -c '{worker}' & wait"
    process = subprocess.Popen([VMM, "explain", BRIEF, "--save=saved", "--", "sh", "-c", server], cwd=tmp_path,
                               env={**os.environ, "MARK": str(tmp_path)}, stderr=subprocess.PIPE, text=True,
                               preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for((tmp_path / "started").exists)
    process.send_signal(signal.SIGINT)
    said, record = process.communicate()[1], json.loads((tmp_path / "saved").read_text())
    assert "of this program's CPU time" in " ".join(said.split()) and "until Ctrl-C" in said
    assert "left processes running" not in said
    assert process.returncode == -signal.SIGINT and not processes_with(f"MARK={tmp_path}")
    assert record["partial"] and record["workload"]["events"]["syscall"] >= 5000


def explain_running(folder, *launcher):
    process = subprocess.Popen([*launcher, "/bin/sh", "-c", "touch started; dd if=/dev/zero of=/dev/null bs=1; :"],
                               cwd=folder, start_new_session=True)
    try:
        wait_for((folder / "started").exists)
        done, record = explain(folder, f"--pid={process.pid}")
        assert done.status == 0 and process.poll() is None
        return done, record["workload"]
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_a_running_program_is_counted_with_its_children_and_left_running(tmp_path):
    workload = explain_running(tmp_path)[1]
    assert workload["events"]["syscall"] > 100 and "context-switch" in workload["at_least"]


def test_a_running_programs_own_control_is_named_first(tmp_path):
    if run(HELPERS / "restricted", "/bin/true").status:
        pytest.skip("this kernel offers no speculation control")
    done, _ = explain_running(tmp_path, HELPERS / "restricted")
    assert done.said.startswith("Apart from the store bypass control (SSBD)")


@slow
def test_repeats_set_each_control_on_the_command_alone(tmp_path):
    if run(HELPERS / "restricted", "/bin/true").status:
        pytest.skip("this kernel offers no speculation control")
    _, record = explain(tmp_path, "--repeat", "--", "sh", "-c", "grep ^Spec /proc/self/status | tr -d '\\n' >> log; "
                        "echo >> log")
    assert len(set((tmp_path / "log").read_text().splitlines())) == 3
    assert [row["step"] for row in record["results"] if "control" in row["step"]] == [
        "store bypass control", "branch control"]


def test_a_worked_example():
    """On the simulated Alder Lake, a buffer clear takes 60 cycles at 3 GHz, or 20 ns, on each entry to the kernel.
    900,000 calls and 100,000 faults then take 20 ms, which is 4% of 0.5 s of CPU time."""
    done = simulate("wall=2000 cpu=500 jitter=0 calls=900000 faults=100000", "explain", "--format=json", "--", "work",
                    host="alder-lake")
    (row,) = [row for row in json.loads(done.errors[done.errors.index("{"):])["results"]
              if row["step"] == "buffer clear"]
    assert (row["share"]["value"], row["cores"]["value"]) == pytest.approx((4, 0.01), rel=0.02)


def test_a_control_is_a_share_of_cpu_time_and_not_of_the_wait():
    done = simulate("wall=1000 cpu=100 ssbd=1.25", "explain", "--repeat", "--format=json", "--", "work")
    shares = {row["step"]: row["share"]["value"] for row in json.loads(done.errors[done.errors.index("{"):])["results"]
              if row["basis"] == "measured"}
    assert shares == pytest.approx({"store bypass control": 25, "branch control": 0}, abs=0.3)


def test_repeats_with_less_to_do_than_the_counted_run_give_no_share():
    done = simulate("wall=20 first=1000 ssbd=1.25", "explain", "--repeat", "--format=json", "--", "work")
    record = json.loads(done.errors[done.errors.index("{"):])
    assert not [row for row in record["results"] if row["basis"] == "measured"]
    assert any("--prepare" in warning for warning in record["warnings"])


def test_repeat_says_so_if_there_is_no_control_to_measure():
    assert "Nothing was repeated" in simulate("controls=0", "explain", "--repeat", "--", "work").errors


def test_the_counted_run_and_each_repeat_are_prepared_and_get_the_input(tmp_path):
    explain(tmp_path, "--repeat", "--ignore-failure", "--prepare=sh -c 'echo prepared >> log'", "--",
            "sh", "-c", "cat >> log; exit 1", input="input\n")
    lines = (tmp_path / "log").read_text().split()
    assert lines == ["prepared", "input"] * (len(lines) // 2) and lines


def test_work_that_outlives_the_command_makes_every_count_a_floor(tmp_path):
    done, record = explain(tmp_path, "--", "sh", "-c", "sleep 3 >&- 2>&- &")
    assert {"syscall", "context-switch"} <= set(record["workload"]["at_least"]) and "left processes" in done.said


@needs_root
def test_a_program_that_changes_its_credentials_is_not_counted_as_exact(tmp_path):
    shutil.copy(shutil.which("dd"), tmp_path / "dd")
    os.chown(tmp_path / "dd", 65534, 65534)
    os.chmod(tmp_path / "dd", 0o4755)
    if os.statvfs(tmp_path).f_flag & os.ST_NOSUID:
        pytest.skip("this file system ignores setuid")
    workload = explain(tmp_path, "--", "./dd", *PROGRAMS["dd"][1:])[1]["workload"]
    assert "syscall" in workload["at_least"] and 5000 <= workload["events"]["syscall"] < 10200


@slow
def test_a_process_that_ends_is_counted_until_then(tmp_path):
    process = subprocess.Popen(["timeout", "2", "dd", "if=/dev/zero", "of=/dev/null", "bs=1"])
    done, record = explain(tmp_path, f"--pid={process.pid}", "--time=100")
    process.wait()
    assert done.status == 0 and record["workload"]["cpu_seconds"] > 0 and "The process ended" in done.said
