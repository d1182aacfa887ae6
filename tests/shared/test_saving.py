"""--save loses nothing, and a result names no folder."""
import shutil

import pytest

from common import FIXTURES, QUICK, checked


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FIXTURES / "gates", tmp_path / "home-of-wombat")


@pytest.mark.parametrize("words, victim", [
    ("--exit=syscall --mitigation=./count.S@N=1..2 --save=count.S", "count.S"),
    ("--exit=syscall --mitigation=./outer.S@N=1 --save=count.S", "count.S"),
    ("trend --save core-new.json core-old.json", "core-new.json"),
    ("report --save core-new.json core-old.json", "core-new.json"),
    ("compare core-old.json core-new.json --save=./core-new.json", "core-new.json"),
    ("estimate cost.json --rates=watch.json --save=watch.json", "watch.json"),
    ("doctor --save=nights.txt", "nights.txt")])
def test_a_file_that_cannot_be_made_again_is_kept(folder, words, victim):
    (folder / "outer.S").write_text('#include "count.S"\n')
    before = (folder / victim).read_bytes()
    checked(*words.split(), cwd=folder).refused(2, "--save", victim)
    assert (folder / victim).read_bytes() == before


def test_a_measurement_may_replace_an_earlier_one(folder):
    assert checked(*QUICK, "--exit=syscall", "--mitigation=null", "--save=cost.json", cwd=folder).status == 0
    assert '"null"' in (folder / "cost.json").read_text()


@pytest.mark.parametrize("words", [
    "trend @core-old.json @core-new.json", "report @cost.json @watch.json", "report @cost.json @cost.json",
    "compare @core-old.json @core-old.json --vs @core-new.json", "estimate @cost.json --rates=@watch.json",
    "explain @cost.json @watch.json @watch-uncounted.json"])
def test_no_folder_reaches_a_result(folder, words):
    for form in "json", "html":
        done = checked(*words.replace("@", f"{folder}/").split(), f"--format={form}", "--verbose")
        assert done.status == 0 and "wombat" not in done.out


def test_an_object_file_replaces_only_an_object_file(tmp_path):
    (tmp_path / "notes.o").write_text("notes")
    checked("list", "--show=lfence", "--object=notes.o", cwd=tmp_path).refused(2, "no object file")
    assert [checked("list", "--show=lfence", "--object=new.o", cwd=tmp_path).status for _ in range(2)] == [0, 0]
