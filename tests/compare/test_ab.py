"""`ab`: how the sides take turns, and what is said of their times."""
import json

import numpy as np
import pytest
from scipy import stats

from common import assert_fits_mail, checked, stand_in, vmm
from hosts import make_root
from simulated import simulate, simulated

LOG = ["--", "sh", "-c", 'echo "$SIDE" >> log']


def test_sides_take_shuffled_turns_and_no_shell_reads_their_words(tmp_path):
    done = checked("ab", "--side=a=env SIDE=$(a)", "--side=b=env 'SIDE=b; c'", "--launches=12", "--seed=1",
                   "--format=json", *LOG, cwd=tmp_path)
    turns = (tmp_path / "log").read_text().splitlines()
    assert {tuple(turns[at:at + 2]) for at in range(0, 24, 2)} == {("$(a)", "b; c"), ("b; c", "$(a)")}
    assert (done.status, len(turns), done.record["kind"], done.record["labels"]) == (0, 24, "compare", ["a", "b"])
    assert (done.rows[0]["exit"], done.rows[0]["old_runs"], done.rows[0]["test"]) == ("command", 12, "paired")


@pytest.mark.slow
def test_without_a_command_it_times_the_plain_events_and_says_how_hosts_differ(tmp_path):
    root = make_root(tmp_path, "zen", "proc/sys/kernel/osrelease: 9.9")["EXITBENCH_ROOT"]
    done = vmm("ab", "--side=here=", f"--side=there=env EXITBENCH_ROOT={root}", "--launches=2", f"--save={tmp_path}/r")
    record = json.loads((tmp_path / "r").read_text())
    assert {"syscall", "task-switch", "page-fault"} <= {row["exit"] for row in record["results"]}
    assert done.status == 0 and "-> 9.9" in done.said
    assert_fits_mail(done.out)


def sides(world, *settings, options=()):
    """Each side is the simulated command `work`, with its own settings."""
    words = [f"--side=s{number}=env 'SIDE=counter={number % 4} {own}'" for number, own in enumerate(settings)]
    return simulated(world, "ab", *words, *options, "--", "work")


def said(world, *settings, options=()):
    words = [f"--side=s{number}=env 'SIDE=counter={number % 4} {own}'" for number, own in enumerate(settings)]
    return " ".join(simulate(world, "ab", *words, *options, "--", "work").out.split())


def test_the_time_is_the_commands_and_a_busy_spell_hides_no_difference():
    (row,) = sides("busy=1-4", "wall=10", "wall=130").rows
    assert (row["verdict"], row["new_runs"]) == ("slower", 20)
    assert row["percent"]["value"] == pytest.approx(1200, abs=30)


@pytest.mark.parametrize("slow, sentence", [
    ("wall=118", "s1 takes 11.8 times as long as s0"), ("wall=2", "s0 takes 5.0 times as long as s1"),
    ("wall=12", "Against s0, s1 is 20% slower."), ("wall=10", "in the mean time is ruled out")])
def test_the_sentence(slow, sentence):
    text = said("jitter=0.0001", "wall=10", slow)
    assert sentence in text and "side mean runs" in text and "s0 10.0 20" in text


def test_stalls_count():
    """One run in seven takes a second more: 28 runs take 1.4 s on one side and 5.4 s on the other."""
    (row,) = sides("jitter=0", "wall=50", "wall=50 stall=1000", options=["--launches=28"]).rows
    extra = np.array([0] * 24 + [1000] * 4)
    reach = stats.t.ppf(0.975, 27) * stats.sem(extra) / 50
    assert (row["verdict"], row["old"], row["new"]) == ("slower", pytest.approx(50e6), pytest.approx(5400e6 / 28))
    assert row["percent"]["high"] - row["percent"]["value"] == pytest.approx(100 * reach, rel=1e-3)


def test_it_does_not_stop_before_a_stall_has_had_its_chance():
    assert sides("", "wall=50", "wall=50 stall=1000").rows[0]["verdict"] == "slower"
    few = said("", "wall=50", "wall=50 stall=1000", options=["--launches=6"])
    assert "Cannot tell" in few and "unclear" in few and "ruled out" not in few


def test_a_wide_interval_rules_nothing_out():
    text = said("jitter=0.3", "wall=500", "wall=500", options=["--launches=20", "--seed=1"])
    assert "Cannot tell" in text and "ruled out" not in text


def test_two_rounds_are_too_few_to_call_sides_equal():
    assert "too few rounds" in said("jitter=0.2", "wall=50", "wall=50", options=["--launches=2", "--seed=1"])


@pytest.mark.parametrize("count, options, tests", [(2, ["--launches=20"], 1), (2, [], 5), (4, ["--launches=20"], 3)])
def test_an_interval_allows_for_all_sides_and_for_repeated_looks(count, options, tests):
    """The second side takes 2 ms more in 2 of its 20 runs, and nothing else varies."""
    others = ["wall=30"] * (count - 2)
    row = sides("jitter=0", "wall=10", "wall=20 stall=2", *others, options=options).rows[0]
    reach = stats.t.ppf(1 - 0.025 / tests, 19) * stats.sem([0] * 18 + [2] * 2) / 10
    assert row["percent"]["high"] - row["percent"]["value"] == pytest.approx(100 * reach, rel=1e-3)


def test_a_first_run_that_does_all_the_work_gives_no_verdict(tmp_path):
    (tmp_path / "whole.json").write_text(sides("", "wall=10", "wall=20").out)
    before = (tmp_path / "whole.json").read_text()
    done = sides("", "wall=20 first=500", "wall=20", options=[f"--save={tmp_path}/whole.json"])
    assert done.status == 3 and "--prepare" in done.record["no_verdict"] and "low" not in done.rows[0]["percent"]
    assert (tmp_path / "whole.json").read_text() == before and (tmp_path / "whole.json.partial").exists()


def test_every_format_says_which_side_is_which(tmp_path):
    done = simulated("", "ab", "--side=new=", "--side=old=", "--label=abc", "--launches=5", "--", "work")
    assert done.record["label"] == "abc" and done.record["time"] and done.rows[0]["command_digest"]
    (tmp_path / "r").write_text(done.out)
    shown = {form: checked("report", tmp_path / "r", f"--format={form}").out
             for form in ("html", "csv", "tap", "prometheus")}
    assert "new against old</title>" in shown["html"] and "old against new" in shown["tap"]
    assert '"new","abc"' in shown["csv"] and 'against="new"' in shown["prometheus"]


def test_names_that_text_cannot_show_are_told_apart():
    text = simulate("", "ab", "--side=旧=", "--side=新=env SIDE=wall=150", "--", "work").out
    assert "Against ??? (side 1), ??? (side 2) is 50% slower" in text


def test_it_goes_on_until_a_small_change_is_found():
    """With this noise, the first look at 20 rounds cannot show 5%."""
    (row,) = sides("jitter=0.08", "wall=100", "wall=105").rows
    assert row["verdict"] == "slower" and row["new_runs"] > 20 and row["percent"]["value"] == pytest.approx(5, abs=2)


def test_a_side_that_fails_is_named_and_finished_rounds_are_kept(tmp_path):
    stand_in(tmp_path, "flaky", 'echo >> count; [ "$(wc -l < count)" -le 3 ] || { echo no route; exit 9; }; exec "$@"')
    done = checked("ab", "--side=a=", "--side=b=./flaky", "--launches=9", "--format=json", "--", "true", cwd=tmp_path)
    assert done.status == 3 and "'b' failed in round 4" in done.errors and "no route" in done.errors
    assert done.record["partial"] and done.rows[0]["new_runs"] == 3


def test_a_long_command_is_named_by_its_program_and_the_words_that_differ():
    words = "--an-option-that-both-sides-have", "--and-another"
    done = simulated("", "ab", *(f"work {' '.join(words)} {level}" for level in ("-1", "-9")), "--launches=2")
    assert done.record["labels"] == ["work -1", "work -9"]
