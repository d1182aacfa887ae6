"""Effects beside costs, `tune`, and the ways to name a sequence. tests/unit/predictors.c has the search."""
import json

import pytest

from common import FIXTURES, assert_exact, assert_fits_mail, checked, on_syscall, slow, vmm
from simulated import simulate, simulated


def names(done):
    return [row["mitigation"] for row in done.rows[1:]]


def test_ranges_have_steps_and_reach_a_files_settings(tmp_path):
    (tmp_path / "a+b.S").write_text(".rept N\nnop\n.endr\nret\n")
    done = on_syscall("--mitigation=./a+b.S@N=2..8..3,bhb:1..3..2x4..5,./a+b.S@N=1+2", cwd=tmp_path)
    assert names(done) == ["./a+b.S@N=2", "./a+b.S@N=5", "./a+b.S@N=8", "bhb:1x4", "bhb:1x5", "bhb:3x4", "bhb:3x5",
                           "./a+b.S@N=1+2"]
    assert [row["code"]["bytes"] for row in done.rows if "bytes" in row["code"]] == [
        "90" * count + "c3" for count in (2, 5, 8, 3)]
    for bad in "8..2", "1..4..0", "1..x":
        on_syscall(f"--mitigation=./a+b.S@N={bad}", cwd=tmp_path).refused(2, "FIRST..LAST")
    on_syscall("--mitigation=bhb:1..16x1..16").refused(2, "tune")


@slow
def test_a_sum_runs_both_of_its_parts():
    done = vmm("verify", "--mitigation=bhb:2x3+rsb-one+bhb-short", "--probe=history", "--format=json")
    # Each + adds a call, its return and a jump.
    assert done.rows[0]["taken_branches"] == 18 + 1 + 62 + 2 * 3
    row = on_syscall("--mitigation=delay:10+lfence").rows[1]
    assert_exact(row)
    assert row["control"] == "delay:0+none"
    on_syscall("--mitigation=lfence+vrew").refused(2, "did you mean 'verw'")
    on_syscall("--mitigation=lfence+ibpb").refused(2, "row of its own")


@pytest.mark.parametrize("text", ["mov $5, %eax; lfence", "mov eax, 5\nlfence"])
def test_instructions_need_no_file(text):
    (_, row) = on_syscall(f"--asm={text}").rows
    assert row["code"]["bytes"] == "b8050000000faee8c3"
    on_syscall("--asm=frobnicate").refused(2, "does not assemble")


@pytest.mark.parametrize("name", ["bhb-long", "rsb-fill+verw", str(FIXTURES / "sequences/kernel_style.S")])
def test_an_exported_object_is_the_same_code_and_needs_no_assembler(tmp_path, name):
    shown = vmm("list", f"--show={name}", f"--object={tmp_path}/out.o", "--format=json").rows[0]["code"]
    loaded = on_syscall(f"--mitigation={tmp_path}/out.o", env={"PATH": ""}).rows[1]["code"]
    assert [shown[key] for key in ("sha256", "entry", "alignment")] == [
        loaded[key] for key in ("sha256", "entry", "alignment")]


def test_effects_stand_beside_costs(tmp_path):
    """The simulated history holds 100 taken branches. bhb:OxI takes 2 O (I + 1) + 2, and its call and return 2 more."""
    chosen = "--mitigation=bhb:1x1,bhb:8x8,rsb-one,lfence"
    done = simulated("", chosen, "--time=0.2", "--verify", f"--save={tmp_path}/both")
    assert done.status == 0 and [row.get("effect") for row in done.rows] == [None, "absent", "shown", "shown", None]
    assert [done.row(mitigation=name)["margin"] for name in ("bhb:1x1", "bhb:8x8")] == [8 - 100, 148 - 100]
    text = checked("report", tmp_path / "both").out
    assert_fits_mail(text)
    assert "The effect of bhb:1x1 is absent" in " ".join(text.split()) and "history is bhb:1x1" not in text
    simulate("", chosen, "--time=0.2", f"--save={tmp_path}/cost")
    found = simulated("", "verify", chosen, f"--save={tmp_path}/effect")
    for files in ("cost", "effect"), ("effect", "cost"):
        joined = checked("report", *files, "--format=json", cwd=tmp_path)
        assert [(row["effect"], row.get("margin")) for row in joined.rows[1:]] == [
            (row["effect"], row.get("margin")) for row in found.rows]
    simulate("", "--mitigation=verw", "--time=0.2", f"--save={tmp_path}/other")
    checked("report", "other", "effect", cwd=tmp_path).refused(2, "none of the code")
    checked("report", FIXTURES / "stress/tsc-2ghz.json", tmp_path / "effect").refused(2, "another CPU")


def test_tune_names_the_cheapest_loop_that_clears(tmp_path):
    """bhb:4xI takes 8 (I + 1) + 4 branches with its call, so 11 is the first to fill a history of 100."""
    done = simulate("", "tune", "--mitigation=bhb:4x1..32", "--exit=syscall", f"--save={tmp_path}/r")
    record = json.loads((tmp_path / "r").read_text())
    rows = {row["mitigation"]: row for row in record["results"]}
    assert (done.status, record["cheapest"], rows["bhb:4x11"]["effect"]) == (0, "bhb:4x11", "shown")
    assert rows["bhb:4x11"]["quoted"]["value"] == pytest.approx(144, abs=1) and "bhb-long" in rows
    # A long sequence takes long to probe, so the search comes from below.
    assert {1, 3, 7, 15} <= {candidate["settings"][0] for candidate in record["candidates"]} <= set(range(32))
    assert len(record["candidates"]) < 16 and "vendor's guidance" in vmm("report", tmp_path / "r", "--verbose").said
    assert_fits_mail(done.out)
    assert "<circle" in checked("report", tmp_path / "r", "--format=html").out
    done = simulated("", "tune", "--mitigation=bhb:1x1..2", "--exit=syscall")
    assert done.status == 1 and "cheapest" not in done.record


@pytest.mark.parametrize("words, said", [
    ([], "give one sequence"), (["--mitigation=bhb-long"], "no range"), (["--mitigation=bhb:1..300x7"], "1 to 255"),
    (["--mitigation=delay:1..100000"], "too large"), (["--mitigation=bhb:1..3x7", "--exit=cpuid"], "give outl")])
def test_tune_refuses_at_once(words, said):
    checked("tune", *words).refused(2, said)


@slow
def test_an_edge_of_more_candidates_than_one_run_takes_is_timed_whole():
    """Each outer count has its own candidate on the edge, and bhb:OxI costs 3 O (I + 1) cycles."""
    record = simulated("history=20", "tune", "--mitigation=bhb:2..36x3..4", "--exit=syscall").record
    timed = [candidate for candidate in record["candidates"] if "cost_core" in candidate]
    assert len(timed) > 32
    for candidate in timed:
        outer, inner = map(int, candidate["mitigation"][len("bhb:"):].split("x"))
        assert candidate["cost_core"]["value"] == pytest.approx(3 * outer * (inner + 1), abs=2)


def test_the_probes_leave_the_message_of_a_row_that_cannot_run():
    done = simulate("", "--mitigation=linux,bhb:1x1", "--time=0.2", "--verify")
    assert done.status == 77 and "linux cannot run on this host: it runs at the host site" in done.errors
