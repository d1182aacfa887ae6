"""`ab`: sides behind prefixes, guests, and real boots."""
import collections
import json
import re

import pytest

from common import VMM, assert_fits_mail, checked, run, vmm
from test_host_state import VULNERABILITIES, make_root
from test_stock_hosts import path_without, stand_in

LOG = ["--", "sh", "-c", 'echo "$SIDE" >> log']


def test_sides_take_shuffled_turns_and_no_shell_reads_their_words(tmp_path):
    done = checked("ab", "--side=a=env SIDE=$(a)", "--side=b=env 'SIDE=b; c'", "--launches=12", "--seed=1",
                   "--format=json", *LOG, cwd=tmp_path)
    turns = (tmp_path / "log").read_text().splitlines()
    assert {tuple(turns[at:at + 2]) for at in range(0, 24, 2)} == {("$(a)", "b; c"), ("b; c", "$(a)")}
    assert (done.status, len(turns), done.record["kind"], done.record["labels"]) == (0, 24, "compare", ["a", "b"])
    assert (done.rows[0]["exit"], done.rows[0]["old_runs"], done.rows[0]["test"]) == ("command", 12, "paired")


def test_a_busy_spell_that_stretches_both_sides_hides_no_difference(tmp_path):
    """The stand-in answers as the copy inside a side would. The second side takes 13 times as long."""
    turn = vmm("ab", "--inside=" + b"0\0\0true\0".hex()).out
    record = json.loads(turn[turn.index("{"):turn.rindex("}") + 1])
    for side, factor in ("a", 1), ("b", 13):
        for number, load in enumerate([1, 1.5, 1, 2, 1.2]):
            value = 2e8 * load * factor * (1 + number * factor / 1000)
            record["results"][0]["quoted"]["value"] = value
            (tmp_path / f"{side}{number + 1}").write_text(
                f"exitbench-turn-begin\n{json.dumps({**record, 'run_id': f'{side}{number}'})}\nexitbench-turn-end\n")
    stand_in(tmp_path, "side", 'echo >> "$1"; cat "$1$(wc -l < "$1")"')
    done = checked("ab", "--side=a=./side a", "--side=b=./side b", "--format=json", "--", "true", cwd=tmp_path)
    assert (done.status, done.rows[0]["verdict"], done.rows[0]["new_runs"]) == (0, "slower", 5)
    assert done.rows[0]["percent"]["value"] == pytest.approx(1231, abs=1)


@pytest.mark.slow
def test_the_time_is_the_commands_and_not_the_prefixs(tmp_path):
    stand_in(tmp_path, "boot", 'echo booting; sleep 1; exec "$@"')
    done = vmm("ab", "--side=slow start=./boot env T=0", "--side=slow command=env T=0.5", "--launches=2",
               "--format=json", "--", "sh", "-c", "sleep $T", cwd=tmp_path)
    assert done.rows[0]["old"] < 5e8 <= done.rows[0]["new"]


@pytest.mark.slow
def test_without_a_command_it_times_the_plain_events_and_says_how_hosts_differ(tmp_path):
    root = make_root(tmp_path, "zen", "proc/sys/kernel/osrelease: 9.9")["EXITBENCH_ROOT"]
    done = vmm("ab", "--side=here=", f"--side=there=env EXITBENCH_ROOT={root}", "--launches=2", f"--save={tmp_path}/r")
    record = json.loads((tmp_path / "r").read_text())
    assert {"syscall", "task-switch", "page-fault"} <= {row["exit"] for row in record["results"]}
    assert done.status == 0 and "-> 9.9" in done.said
    assert_fits_mail(done.out)


def test_a_side_that_fails_is_named_and_finished_rounds_are_kept(tmp_path):
    stand_in(tmp_path, "flaky", 'echo >> count; [ "$(wc -l < count)" -le 3 ] || { echo no route; exit 9; }; exec "$@"')
    done = checked("ab", "--side=a=", "--side=b=./flaky", "--launches=9", "--format=json", "--", "true", cwd=tmp_path)
    assert done.status == 3 and "'b' failed in round 4" in done.errors and "no route" in done.errors
    assert done.record["partial"] and done.rows[0]["new_runs"] == 3


def test_missing_virtme_ng_is_named(tmp_path):
    run(VMM, "ab", "--each-fix", "--", "true", env=path_without(tmp_path, "vng")).refused(77, "install virtme-ng")


def test_each_fix_gets_a_side_and_an_option_without_effect_is_marked(tmp_path):
    """The stand-in for virtme-ng describes a guest in which only pti=off does anything."""
    files = f"{VULNERABILITIES}/meltdown: Mitigation: PTI", f"{VULNERABILITIES}/mds: Mitigation: Clear CPU buffers"
    env = make_root(tmp_path / "host", "zen", *files)
    stand_in(tmp_path, "vng", f'''echo "$*" >> asked; rm -rf guest; cp -r host guest
        for word; do case $word in --append=*) echo "${{word#--append=}}" > guest/proc/cmdline;; esac; done
        ! grep -qs pti=off guest/proc/cmdline || echo Vulnerable > guest/{VULNERABILITIES}/meltdown
        EXITBENCH_ROOT=guest exec sh -c "$word"''')
    done = vmm("ab", "--each-fix", "--launches=2", "--format=json", "--", "true", cwd=tmp_path,
               env={**env, **path_without(tmp_path, "vng")})
    marks = {row["column"]: row["differences"] for row in done.rows}
    assert done.record["labels"][0] == "default" and done.record["labels"][-1] == "mitigations=off"
    assert marks["pti=off"] == ["without page table isolation"] and "NO EFFECT" in marks["mds=off"][0]
    assert set(collections.Counter((tmp_path / "asked").read_text().splitlines()).values()) == {2}


@pytest.mark.slow
def test_a_folder_tells_boots_apart_and_says_what_comes_next(tmp_path):
    def boot(number, options):
        env = make_root(tmp_path / f"root{number}", "zen", f"proc/cmdline: {options}",
                        f"proc/sys/kernel/random/boot_id: {number}")
        return vmm("ab", "boots", "--time=0.01", "--", "sleep", "0.3" if "=on" in options else "0", cwd=tmp_path,
                   env=env).said
    assert "boot the other" in boot(0, "pti=off")
    assert "Boots so far: 1 of pti=" in boot(1, "pti=on")
    assert "Next: boot pti=on" in boot(2, "pti=off")
    answers = [boot(number, "pti=on" if number % 2 else "pti=off") for number in range(3, 20)]
    assert "Done" not in answers[1] and "Done" in answers[-1]
    assert re.search("pti=on is \\S+ slower|pti=off is \\S+ faster", answers[-1])
    assert len(list((tmp_path / "boots").iterdir())) == 20
