"""The table of a default run explains itself."""
import re

import pytest

from common import assert_fits_mail
from hosts import MITIGATED
from simulated import answer, simulate


@pytest.mark.parametrize("settings, changes, runs", [("", [], "rsb-one"),
                                                     ("barrier=1", [MITIGATED], "ibpb and rsb-one")])
def test_each_row_says_what_it_does_and_one_line_says_which_the_kernel_runs(settings, changes, runs):
    done = simulate(settings, changes=changes)
    title, headings, *rows = done.out.split("\n\n")[0].splitlines()
    column = headings.index("what it does")
    assert len(rows) >= 7 and all(len(row[column:].split()) >= 3 for row in rows)
    assert f"On each such VM exit, this kernel runs {runs}." in done.out and len(done.out.splitlines()) <= 24
    assert_fits_mail(done.out)


def test_a_kernel_that_does_not_run_it_is_said_not_to():
    assert "This kernel does not run bhb-long on a VM exit." in simulate("", "--mitigation=bhb-long").out


def test_the_calibration_appears_only_if_it_fails_or_is_named():
    assert "null" not in answer(simulate(""))
    assert re.search(r"null .*\n +\(this calibration failed", simulate("null=30").out)
    assert "\nnull " in simulate("", "--mitigation=null,lfence,bhb-long,bhb-short").out


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
def test_the_sentence_is_about_the_users_file_and_its_claim_has_its_limit(tmp_path, format):
    """In the simulated world a file costs its size, and Linux's loop costs 300."""
    (tmp_path / "new.S").write_text(".rept 60\njmp 1f\n1:\n.endr\nret\n")
    said = " ".join(simulate("", "--mitigation=./new.S,bhb-long,ibpb", "--verify", f"--format={format}",
                             cwd=tmp_path).out.replace("\\", "").split())
    assert re.search(r"new.S adds 12\d.*That is 60% less than Linux.{1,5}s bhb-long", said)
    assert re.search(r"clears the branch history.*no proof of security", said)


@pytest.mark.parametrize("settings, options", [("", "--mitigation=ibpb,bhb-long"), ("kvm=0", "--exit=syscall"),
                                               ("effect=0", "--mitigation=bhb-long,bhb-short")])
def test_doctor_ends_with_a_command_that_works_here(settings, options):
    assert simulate(settings, "doctor").out.splitlines()[-1] == f"To try next: vmm-world {options}"
    assert simulate(settings, options).status == 0


def test_a_default_run_says_why_it_has_no_ibpb():
    assert "ibpb cannot run here: " in simulate("effect=0").out


def test_a_barrier_that_showed_no_effect_is_not_just_said_to_run():
    assert "runs ibpb (with no effect)" in simulate("", "--mitigation=ibpb", changes=[MITIGATED]).said
