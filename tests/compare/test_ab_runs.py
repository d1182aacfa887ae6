"""Every run of `ab` does the same work, and none outlasts it."""
import os
import resource

import pytest

from common import FIXTURES, VMM, checked, on_terminal, processes_with, run, stand_in, wait_for, without_kvm
from simulated import WORLD

BOTH = "ab", "--side=a=", "--side=b=env", "--launches=2"


def logged(folder, script, *options, **more):
    """On the simulated clock, since a stall on the real one would pass for unequal work."""
    done = run(WORLD, *BOTH, *options, "--", "sh", "-c", f"({script}) 9>&1 >> log", cwd=folder, **more)
    assert done.status == 0, done.errors
    return (folder / "log").read_text().splitlines()


def test_a_side_with_no_prefix_starts_as_the_others_do(tmp_path):
    assert len(set(logged(tmp_path, "echo $PPID"))) == 4


def test_each_run_gets_the_input_from_a_pipe_or_a_file(tmp_path):
    assert logged(tmp_path, "wc -l", input="line\n" * 50000) == ["50000"] * 4
    (tmp_path / "log").unlink()
    (tmp_path / "input").write_text("skipped\nread\n")
    with open(tmp_path / "input", "rb", buffering=0) as file:
        file.read(8)
        assert logged(tmp_path, "cat", stdin=file) == ["read"] * 4 and file.tell() == 8


def test_a_prefix_that_drops_the_input_is_named(tmp_path):
    stand_in(tmp_path, "deaf", 'exec "$@" </dev/null')
    done = checked("ab", "--side=a=", "--side=b=./deaf", "--", "cat", input="four", cwd=tmp_path)
    done.refused(3, "0 of the 4 bytes")


@pytest.mark.slow
def test_a_pipe_that_stays_empty_is_no_input():
    idle, kept_open = os.pipe()
    done = checked(*BOTH, "--", "cat", stdin=idle)
    os.close(idle)
    os.close(kept_open)
    assert done.status == 0 and "got no input" in done.said


def test_output_goes_into_a_pipe_and_cpu_binds_the_command(tmp_path):
    cpu = max(os.sched_getaffinity(0))
    script = "stat -L -c %F /dev/fd/9; grep Cpus_allowed_list /proc/self/status"
    assert logged(tmp_path, script, f"--cpu={cpu}") == ["fifo", f"Cpus_allowed_list:\t{cpu}"] * 4


def test_prepare_runs_before_each_run(tmp_path):
    assert logged(tmp_path, "echo run", "--prepare=sh -c 'echo prepare >> log'") == ["prepare", "run"] * 4


def test_two_commands_are_named_by_their_words_and_a_status_may_be_ignored(tmp_path):
    commands = "sh -c 'echo 1 >> log; exit 1'", "/bin/sh -c 'echo 2 >> log'"
    checked("ab", *commands, cwd=tmp_path).refused(3, "status 1", "--ignore-failure")
    (tmp_path / "log").unlink()
    done = checked("ab", *commands, "--ignore-failure", "--launches=3", "--format=json", cwd=tmp_path)
    assert sorted((tmp_path / "log").read_text().split()) == list("111222")
    assert done.record["labels"] == ["sh -c echo 1 >> log; exit 1", "sh -c echo 2 >> log"]
    assert any("status 1" in warning for warning in done.record["warnings"])
    assert done.rows[0]["old_command_digest"] != done.rows[0]["command_digest"]


@pytest.mark.parametrize("words, status, remedy", [
    (["sort f | uniq", "true"], 2, "sh -c"), (["true", 'echo "$HOME"'], 2, "sh -c"), (["true", "echo 'a"], 2, "closed"),
    (["true", "true", "--prepare=rm *.o"], 2, "sh -c"), (["true", " "], 2, "no words"),
    (["true", "ls ?.c"], 2, "sh -c"), (["true", "ls a\\ b"], 2, "sh -c"), (["make"], 2, "./boots"),
    (["gzip -1 -c f"], 2, "2 to 32 sides"), (["true", "true", "--", "true"], 2, "either"),
    (["--side=a=", "--side=b=", "--prepare=true"], 2, "for a command"),
    (["--side=a=", "--side=b=", "--", "sort f | uniq"], 2, "sh -c"),
    (["--side=a=LC_ALL=C", "--side=b=", "--", "true"], 2, "put env in front"),
    (["--side=a=gzip -1 -c f", "--side=b=gzip -9 -c f"], 2, "A side is a prefix"),
    (["--side=a=./launcher", "--side=b=./launcher", "--", "ls", "missing"], 3, "ls failed with status 2"),
    (["true", "true", "--prepare=false"], 3, "in --prepare, false failed")])
def test_a_refusal_names_the_remedy(tmp_path, words, status, remedy):
    stand_in(tmp_path, "launcher", '"$@"; exit 0')
    checked("ab", *words, cwd=tmp_path).refused(status, remedy)
    assert [file.name for file in tmp_path.iterdir()] == ["launcher"]


def test_work_that_outlives_the_command_is_ended_and_gives_no_verdict(tmp_path):
    done = run(VMM, *BOTH, "--", "sh", "-c", "setsid sleep 300 &", env={"MARK": str(tmp_path)})
    done.refused(3, "left processes running")
    assert not processes_with(f"MARK={tmp_path}")


def test_a_make_with_nothing_left_to_do_gives_no_verdict(tmp_path):
    (tmp_path / "Makefile").write_text("built:\n\tsleep 1\n\ttouch built\n")
    done = checked(*BOTH, "--", "make", cwd=tmp_path)
    assert done.status == 3 and "There is no verdict" in done.out and "--prepare" in done.out


@pytest.mark.slow
def test_a_run_that_hangs_is_stopped(tmp_path):
    done = run(VMM, "ab", "sleep 1000", "sleep 1000", "--time=0.1", env={"MARK": str(tmp_path)})
    done.refused(3, "stopped after 10 s", "--time")
    assert not processes_with(f"MARK={tmp_path}")


def test_only_the_end_of_much_output_is_kept():
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (100 << 20, 100 << 20))
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
    script = "head -c 200M /dev/zero | tr '\\0' x >&2; echo last words >&2; exit 1"
    run(VMM, *BOTH, "--", "sh", "-c", script, preexec_fn=limit_memory).refused(3, "xlast words")


def test_a_long_command_runs(tmp_path):
    done = checked(*BOTH, "--", "sh", "-c", "echo $# >> log", "sh", *range(15000), cwd=tmp_path)
    assert done.status == 0 and (tmp_path / "log").read_text().split() == ["15000"] * 4


def test_the_progress_line_fits_a_narrow_terminal():
    seen = on_terminal(VMM, "ab", f"--side={'x' * 20}=", "--side=b=", "--launches=2", "--", "true", streams=["stderr"],
                       columns=40)
    lines = seen.replace("\033[K", "").split("\r")
    assert max(map(len, lines)) == 39


def test_an_exit_that_needs_kvm_is_refused_without_it():
    without_kvm(VMM, *BOTH, "--exit=outl").refused(77, "--exit=syscall")


def test_the_result_cannot_be_made_again_so_only_a_whole_one_replaces_it(tmp_path):
    checked(*BOTH, "--save=ab.json", "--", "true", cwd=tmp_path)
    before = (tmp_path / "ab.json").read_text()
    level = FIXTURES / "gates/level.json"
    for words in ["trend", level], ["compare", level, level], ["--exit=syscall"]:
        checked(*words, "--save=ab.json", cwd=tmp_path).refused(2, "cannot be made again")
    done = checked("ab", "--side=a=", "--side=b=", "--save=ab.json", "--", "sh", "-c",
                   "echo >> n; test $(wc -l < n) -lt 5", cwd=tmp_path)
    assert done.status == 3 and "ab.json.partial" in done.errors and (tmp_path / "ab.json").read_text() == before
    assert checked(*BOTH, "--save=ab.json", "--", "true", cwd=tmp_path).status == 0
    assert (tmp_path / "ab.json").read_text() != before


def test_a_child_that_the_shell_left_us_is_not_ours_to_end(tmp_path):
    done = run("bash", "-c", f"exec {VMM} ab true true --launches=2 > >(cat > log; touch done)", cwd=tmp_path)
    wait_for((tmp_path / "done").exists)
    assert done.status == 0 and "true (2)" in (tmp_path / "log").read_text()


def test_a_device_on_standard_input_is_refused():
    run("sh", "-c", f"{VMM} ab true true </dev/zero").refused(2, "device")


def test_a_folder_refuses_other_input_of_the_same_size(tmp_path):
    words = ["ab", "boots", "--time=0.01", "--", "cat"]
    assert run(VMM, *words, cwd=tmp_path, input="one").status == 0
    run(VMM, *words, cwd=tmp_path, input="two").refused(2, "same command")
