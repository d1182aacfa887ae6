"""The help and the hints answer a newcomer's next question."""
import re

import pytest

from common import assert_fits_mail, checked, vmm
from simulated import simulate


def test_the_overview_begins_with_the_four_main_commands_and_hides_what_is_internal():
    text = vmm("help").out
    assert re.findall(r"(?m)^  vmm \[?([a-z]+)", text.split("\n\n")[0]) == ["measure", "explain", "ab", "check"]
    assert len(re.findall(r"(?m)^  vmm ", text)) == 16
    assert not re.search("guest.elf|--turn|--help-names", text + vmm("--help").out + vmm("help", "ab").out)


@pytest.mark.parametrize("kind", ["mitigation", "exit"])
def test_every_name_is_explained(kind):
    for name in vmm(f"--help-names={kind}").out.split():
        text = vmm("help", name).out
        assert text.startswith(f"{name} is a") and text.endswith(f"--{kind}={name}\n")
        assert_fits_mail(text)


@pytest.mark.parametrize("word", ["outl", "core cycles", "PVM", "prctl route", "core states", "tsc-step", "VMX",
                                  "Safe RET", "retpolines", "TSA", "APICv", "margin", "blind"])
def test_a_word_of_the_output_is_explained(word):
    done = checked("help", *word.split())
    assert done.status == 0 and 8 < len(done.out.split()) < 60


@pytest.mark.parametrize("words, hint", [
    ("-m", "--mitigation"), ("-v", "--verbose"), ("-V", "--version"), ("--json", "--format=json"),
    ("--runs=3", "--launches"), ("version", "--version"), ("--mitigation=retpoline", "ab --each-fix"),
    ("list ibpb", "help ibpb"), ("explain sleep 1", "put -- before it"), ("help zebra", "no help on 'zebra'")])
def test_a_habit_from_another_tool_gets_its_hint(words, hint):
    checked(*words.split()).refused(2, hint)


def test_list_puts_what_runs_here_first_and_doctor_ends_with_a_command():
    usable, _, others = simulate("", "list").out.partition("Mitigations that cannot run here")
    assert "UNAVAILABLE" not in usable and "UNAVAILABLE" in others
    assert simulate("", "doctor").out.endswith("--mitigation=ibpb,bhb-long\n")


@pytest.mark.parametrize("words, said", [
    (["vmscape"], "explain"), (["--mitigation=spectre"], "explain"), (["--mitigation=bhb"], "bhb-short or bhb-long"),
    (["bhb"], "--mitigation=bhb-long"), (["cpuid"], "--exit"), (["-m"], "'-m'"), (["--mitigation=zebra"], "list")])
def test_a_far_guess_is_not_offered(words, said):
    done = checked(*words)
    done.refused(2, said)
    assert "did you mean" not in done.errors


def test_each_command_has_help_with_an_example():
    names = [line.split()[1].strip("[]") for line in vmm("help").out.splitlines()[1:] if line.startswith("  vmm ")]
    assert len(names) == 16
    for name in names:
        usage, example = vmm("help", name).out.split("Example:\n  vmm ")
        words = example.split("\n")[0].split(" -- ")[0].split()
        assert words[0] == name or name == "measure"
        assert usage.count("\n  vmm ") == 1 and vmm(*words[:2], "--help").status == 0


@pytest.mark.parametrize("word, meaning", [("Inception", "flaw of some CPUs"), ("spectre v4", "sandboxed code"),
                                           ("floor", "can be counted"), ("buffer clear", "VERW")])
def test_the_words_of_explain_are_explained(word, meaning):
    assert meaning in vmm("help", *word.split()).said
