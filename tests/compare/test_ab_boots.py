"""`ab FOLDER`: sides that are real boots."""
import pytest

from hosts import VULNERABILITIES
from simulated import simulate


def boot(folder, number, *changes, world="", words=("--", "work")):
    return simulate(f"wall=500 {world} seed={number + 1}", "ab", "boots", *words, cwd=folder,
                    changes=[f"proc/sys/kernel/random/boot_id: {number}", *changes])


def test_a_folder_tells_boots_apart_and_says_what_comes_next(tmp_path):
    def said(number):
        world, options = ("", "pti=off") if number % 2 == 0 else ("stall=7000", "pti=on")
        return boot(tmp_path, number, f"proc/cmdline: {options}", world=f"jitter=0 {world}").said
    answers = [said(number) for number in range(6)]
    assert "boot the other" in answers[0] and "The command takes 500 ms." in answers[0]
    assert "Boots so far: 1 of pti=" in answers[1] and "too few boots" in answers[1]
    assert "Next: boot pti=on" in answers[2]
    assert "Done" not in answers[4] and "Done" in answers[5]
    assert "pti=on takes 3.0 times as long as pti=off" in answers[5]
    assert len(list((tmp_path / "boots").iterdir())) == 6


@pytest.mark.parametrize("first, second", [
    ("proc/cmdline: preempt=none", "proc/cmdline: preempt=full"),
    ("proc/sys/kernel/version: #1 SMP", "proc/sys/kernel/version: #2 SMP"),
    (f"{VULNERABILITIES}/mds: Not affected", f"{VULNERABILITIES}/mds: Vulnerable")])
def test_unlike_boots_are_never_one_side(tmp_path, first, second):
    boot(tmp_path, 0, first)
    said = boot(tmp_path, 1, second).said
    assert "1 of default and 1 of default (2)" in said and "--label" in said and "preempt" not in said


@pytest.mark.parametrize("words", [("--", "work", "more"), ("--prepare=true", "--", "work"), ("--exit=syscall",)])
def test_another_command_is_refused(tmp_path, words):
    boot(tmp_path, 0)
    boot(tmp_path, 1, words=("--label=new", *words)).refused(2, "same command")
    assert len(list((tmp_path / "boots").iterdir())) == 1


def test_a_boot_in_which_only_the_first_run_works_is_not_kept(tmp_path):
    boot(tmp_path, 0, world="first=60000").refused(3, "--prepare")
    assert not list((tmp_path / "boots").iterdir())
