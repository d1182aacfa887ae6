"""A gate passes only what it judged, and a trend keeps unlike runs apart."""
import pytest

from common import FIXTURES, checked
from test_gate import night

FOLDER = FIXTURES / "gates"


def ask(*words, form="json", **options):
    return checked(*words, f"--format={form}", cwd=FOLDER, **options)


@pytest.mark.parametrize("words, said", [
    ("compare core-old.json --vs core-new.json --fail-above=50", "50 core cycles"),
    ("compare models-old.json --vs models-new.json --fail-above=3% --strict", "unavailable"),
    ("compare nights.txt tonight.txt --fail-above=3%", "slower"),
    ("compare effect-old.json --vs effect-new.json --fail-above=3%", "no longer shows its effect")])
def test_the_gate_fails(words, said):
    done = ask(*words.split())
    assert done.status == 1 and said in done.errors
    assert "not ok" in ask(*words.split(), form="tap").out


def test_runs_that_are_left_out_for_their_state_are_no_pass():
    done = ask("compare", "busy-old.json", "--vs", "busy-new.json", "--fail-above=3%")
    assert (done.status, done.rows[0]["gate"]) == (2, "blind") and "shared in others" in done.errors


def test_a_trend_that_an_earlier_release_judged_keeps_its_verdict():
    assert "FAIL" in ask("report", "trend-with-gate.json", form="text").out
    assert "not ok" in ask("report", "trend-with-gate.json", form="tap").out


@pytest.mark.parametrize("spread, gate", [(2, "pass"), (6, "blind")])
def test_a_row_is_blind_from_where_it_could_miss_the_limit(tmp_path, spread, gate):
    """The rise is 2%, and the limit 9 cycles. The wider spread shows changes from less than twice that."""
    files = night(tmp_path, 0, 300, spread), night(tmp_path, 1, 306, spread)
    row = ask("compare", *files, "--fail-above=3%", "--gate=cost").row(mitigation="ibpb")
    assert row["gate"] == gate and row.get("cost_detectable", 0) < 18


@pytest.mark.parametrize("factor, gate", [(0.98, "blind"), (1.04, "pass")])
def test_for_a_rate_it_is_a_fall_that_must_be_ruled_out(tmp_path, factor, gate):
    text = (FIXTURES / "imports/iperf3-stream.json").read_text()
    for name, scale in ("old", 1), ("new", factor):
        (tmp_path / name).write_text("".join(text.replace("940000000", str(scale * 1e9 + n * 1.5e7)) for n in range(4)))
    assert ask("compare", tmp_path / "old", tmp_path / "new", "--fail-above=3%").rows[0]["gate"] == gate


def test_one_bad_night_does_not_blind_the_gate(tmp_path):
    files = [night(tmp_path, n, 900 if n == 4 else 300 + n % 3) for n in range(12)]
    assert ask("compare", *files, "--vs", night(tmp_path, 12, 330), "--fail-above=3%").status == 1


def test_equal_values_are_no_certainty(tmp_path):
    (tmp_path / "old").write_text("cpuid 2000\n" * 6)
    (tmp_path / "new").write_text("cpuid 2000\n" * 7)
    (row,) = ask("compare", tmp_path / "old", tmp_path / "new").rows
    assert row["change"] == {"value": 0, "low": -1, "high": 1}


@pytest.mark.parametrize("files", [("fio-4k.json", "fio-64k.json"), ("held-bhb.json", "held-null.json")])
def test_a_trend_keeps_unlike_runs_apart(files):
    assert [len(row["points"]) for row in ask("trend", *(FIXTURES / "stress" / name for name in files)).rows] == [1, 1]


def test_three_runs_on_each_side_make_a_step():
    (step,) = ask("trend", "three-and-three.txt").rows[0]["changes"]
    assert (step["index"], step["before"], step["after"]) == (3, 200, 300)


@pytest.mark.parametrize("form", ["prometheus", "tap", "bencher", "benchmark-action"])
def test_marks_reach_every_dashboard(form):
    assert "on top of" in ask("report", "cost-on-top.json", form=form).out.replace("_", " ")
    assert "unverified" in ask("report", "cost-unverified.json", form=form).out.lower()


def test_an_option_that_cannot_apply_is_refused():
    ask("explain", "cost.json", "watch.json", "--qmp=no-such.sock").refused(2, "--qmp")


def test_too_long_a_history_is_refused():
    ask("trend", "-", input="100\n" * 20001).refused(2, "limit of 20000")


def test_a_format_that_a_command_can_never_fill_is_refused_at_once():
    ask("tune", "--mitigation=bhb:1..2x1..2", form="tap").refused(2, "tap")
