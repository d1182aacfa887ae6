"""`check`: the gate that stays red, and its use with git bisect."""
import random

import pytest

from common import checked, run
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
                                             ("shared=0-6", 0), ("shared=0-999", 125)])
def test_a_night_is_judged_by_its_limit_and_a_busy_spell_gets_a_second_run(tmp_path, tonight, status):
    gate = "check", tmp_path / "history", "--mitigation=bhb-long"
    assert simulate("", *gate).status == 0
    assert simulate(f"{tonight} seed=2", *gate).status == status
