"""`check`: the gate that stays red, and its use with git bisect."""
import json
import random

import pytest

from common import FIXTURES, VMM, checked, run, slow, without_kvm
from simulated import WORLD, simulate, world_env
from test_gate import night


def check(folder, number, cost, *options, **changes):
    return checked("check", folder / "history", f"--result={night(folder, number, cost, **changes)}", *options)


def test_a_lasting_rise_stays_red_until_it_is_accepted(tmp_path):
    draw = random.Random(1)
    assert [check(tmp_path, n, draw.gauss(300, 0.5)).status for n in range(5)] == [0] * 5
    risen = [check(tmp_path, n, draw.gauss(330, 0.5), kernel="6.13.0") for n in range(5, 15)]
    assert [done.status for done in risen] == [1] * 10 and "changed in kernel" in risen[-1].said
    assert check(tmp_path, 15, 330, "--accept").status == check(tmp_path, 16, 330).status == 0
    assert len(checked("trend", *tmp_path.glob("history/*.json"), "--format=json").rows[1]["points"]) == 17


def test_a_creep_of_one_percent_a_night_turns_red(tmp_path):
    draw = random.Random(2)
    statuses = [check(tmp_path, n, draw.gauss(300 * 1.01 ** n, 0.3)).status for n in range(10)]
    assert statuses[:3] == [0] * 3 and statuses[4:] == [1] * 6


def test_a_slower_plain_exit_fails_and_a_blind_gate_does_not_pass(tmp_path):
    check(tmp_path, 0, 300)
    assert check(tmp_path, 1, 300, plain=4000).status == 1
    assert check(tmp_path, 2, 300, spread=60).status == check(tmp_path, 3, 300, row={}).status == 125


def test_bad_usage_stops_a_bisection(tmp_path):
    assert check(tmp_path, 0, 300, "--bisect").status == 128
    check(tmp_path, 0, 300)
    assert check(tmp_path, 1, 300, "--bisect", "--fail-abov=3%").status == 128
    assert check(tmp_path, 1, 330, "--bisect").status == 1 and len(list(tmp_path.glob("history/*.json"))) == 1


@slow
def test_git_bisect_names_the_commit_among_some_that_do_not_build(tmp_path):
    """In the simulated world a file costs its size, which grows by 5% in change 10."""
    def git(*words):
        return run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", *words, cwd=tmp_path, env=env)
    env = world_env(tmp_path)
    gate = [WORLD, "check", "history", "--mitigation=./work.S"]
    git("init")
    for number in range(16):
        body = "no such instruction" if number in (7, 13) else f".fill {399 if number < 10 else 419}, 1, 0x90"
        (tmp_path / "work.S").write_text(f"/* {number} */\n{body}\nret\n")
        git("add", "work.S")
        git("commit", "-m", f"change {number}")
        if number == 0:
            assert run(*gate, cwd=tmp_path, env=env).status == 0
    git("bisect", "start", "HEAD", "HEAD~15")
    assert "first bad commit" in git("bisect", "run", *gate, "--bisect").out
    assert git("log", "-1", "--format=%s", "refs/bisect/bad").out == "change 10\n"
    assert "# skip:" in git("bisect", "log").out


@pytest.mark.parametrize("tonight, status", [("", 0), ("bhb-long=306", 0), ("bhb-long=315", 1), ("outl=6600", 1),
                                             ("shared=0-14", 0), ("shared=0-999", 125), ("dearer=0-14", 0),
                                             ("shared=0-13 dearer=13-26", 0), ("shared=0-13 dearer=13-999", 1)])
def test_a_night_is_judged_by_its_limit_and_one_bad_spell_fails_nothing(tmp_path, tonight, status):
    gate = "check", tmp_path / "history", "--mitigation=bhb-long"
    assert simulate("", *gate).status == 0
    assert simulate(f"{tonight} seed=2", *gate).status == status


def judged(folder, name, *options):
    return checked("check", "h", f"--result={FIXTURES}/gates/{name}.json", *options, cwd=folder)


@pytest.mark.parametrize("cost, status", [(313, 125), (330, 1)])
def test_a_rise_fails_only_if_it_is_shown_to_be_above_the_limit(tmp_path, cost, status):
    """The limit is 309 cycles, and the change is known to about 7."""
    gate = "check", tmp_path / "history", "--mitigation=bhb-long"
    assert simulate("", *gate).status == 0
    done = simulate(f"bhb-long={cost} noise=80 seed=2", *gate)
    assert done.status == status and ("perhaps by only" in done.errors) == (status == 125)


def test_each_cpu_model_has_its_own_level(tmp_path):
    nights = ["level", "runner-amd", "other-cpu", "runner-amd", "level", "dearer"]
    answers = [judged(tmp_path, name) for name in nights]
    assert [done.status for done in answers] == [0, 125, 125, 0, 0, 1]
    assert "AMD EPYC 7763" in answers[1].errors and "--accept" not in answers[1].said
    assert len(list(tmp_path.glob("h/accepted*"))) == 3


def test_a_lost_level_is_not_replaced(tmp_path):
    judged(tmp_path, "level")
    (tmp_path / "h/accepted").unlink()
    judged(tmp_path, "dearer").refused(125, "level is lost")
    assert judged(tmp_path, "level", "--accept").status == 0 and judged(tmp_path, "dearer").status == 1


def test_a_level_needs_sound_figures(tmp_path):
    assert judged(tmp_path, "failed-row").status == 125 and judged(tmp_path, "level").status == 0
    before = (tmp_path / "h/accepted").read_text()
    done = judged(tmp_path, "failed-row", "--accept")
    assert done.status == 125 and "bhb-long failed" in done.errors and (tmp_path / "h/accepted").read_text() == before
    checked("check", tmp_path / "other", "--launches=2").refused(2, "10 launches")


@pytest.mark.parametrize("option", ["--mitigation=ibpb", "--exit=cpuid", "--time=3", "--verify", "--label=x"])
def test_an_option_that_a_saved_result_makes_idle_is_refused(tmp_path, option):
    judged(tmp_path, "level", option).refused(2, option.split("=")[0], "no effect")


def test_the_same_words_work_on_every_night(tmp_path):
    assert [judged(tmp_path, name, "--save=last.json").status for name in ("level", "dearer", "level")] == [0, 1, 0]
    for form in "json", "csv", "markdown", "html", "tap", "prometheus", "bencher":
        (tmp_path / form).mkdir()
        assert [judged(tmp_path / form, name, f"--format={form}").status for name in ("level", "dearer")] == [0, 1]
    judged(tmp_path, "level", "--format=benchmark-action").refused(2, "benchmark-action")


def test_a_file_called_accepted_that_is_no_level_is_kept(tmp_path):
    (tmp_path / "h").mkdir()
    (tmp_path / "h/accepted").write_text("notes\n")
    assert judged(tmp_path, "level", "--accept").status == 2 and (tmp_path / "h/accepted").read_text() == "notes\n"


def test_what_a_killed_save_left_is_removed(tmp_path):
    judged(tmp_path, "level")
    (tmp_path / "h/.exitbench-a1B2c3").write_text("{")
    judged(tmp_path, "dearer")
    assert not list(tmp_path.glob("h/.*"))


def test_a_run_that_cannot_tell_does_not_advise_accepting_it(tmp_path):
    check(tmp_path, 0, 300)
    assert "--accept" not in check(tmp_path, 1, 300, spread=60).said
    assert "--accept" in check(tmp_path, 2, 400).said


def test_a_level_with_no_time_has_a_whole_sentence(tmp_path):
    level = json.loads((FIXTURES / "gates/level.json").read_text())
    del level["time"]
    checked("check", "h", "--result=-", input=json.dumps(level), cwd=tmp_path)
    assert "Since the level was accepted, the host has booted again" in judged(tmp_path, "dearer").said


def test_without_kvm_no_level_is_set_for_a_system_call_unasked(tmp_path):
    without_kvm(VMM, "check", tmp_path / "h").refused(77, "--exit=syscall")
    assert not (tmp_path / "h").exists()


def test_a_rise_with_the_core_shared_on_both_nights_is_no_regression(tmp_path):
    gate = "check", tmp_path / "history", "--mitigation=bhb-long"
    simulate("shared=0-9999", *gate)
    assert simulate("shared=0-9999 seed=2", *gate).status == 0
    assert simulate("shared=0-9999 seed=3 outl=7000", *gate).status == 125


def clear(folder, jumps, *options, world=""):
    (folder / "clear.S").write_text(f".rept {jumps}\njmp 1f\n1:\n.endr\nret\n")
    return simulate(world, "check", "history", "--mitigation=./clear.S", *options, cwd=folder)


def test_a_clear_that_no_longer_clears_fails_although_it_is_faster(tmp_path):
    """The simulated history holds 100 branches."""
    assert [clear(tmp_path, jumps).status for jumps in (120, 110)] == [0, 0]
    done = clear(tmp_path, 20)
    assert done.status == 1 and "no longer shows its effect" in done.said
    assert "code of ./clear.S has changed" in done.said
    assert clear(tmp_path, 110, world="history=0").status == 125


@slow
def test_a_bisection_does_not_blame_a_sequence_for_a_slower_plain_exit(tmp_path):
    clear(tmp_path, 120)
    assert [clear(tmp_path, 120, *options, world="outl=7000").status for options in (["--bisect"], [])] == [125, 1]


def test_a_run_too_noisy_to_judge_by_is_no_level(tmp_path):
    done = check(tmp_path, 0, 300, spread=60)
    assert done.status == 125 and "cannot be the level" in done.said and not list(tmp_path.glob("history/*"))
