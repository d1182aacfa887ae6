"""`ab`: sides behind prefixes, guests, and real boots."""
import collections
import json
import re

import pytest

from common import VMM, assert_fits_mail, checked, run, vmm
from hosts import VULNERABILITIES, make_root
from simulated import simulate, simulated
from test_stock_hosts import path_without, stand_in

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


def test_the_time_is_the_commands_and_a_busy_spell_hides_no_difference():
    (row,) = sides("busy=1-4", "wall=100", "wall=1300").rows
    assert (row["verdict"], row["new_runs"]) == ("slower", 5)
    assert row["percent"]["value"] == pytest.approx(1200, abs=5)


def test_it_goes_on_until_a_small_change_is_found():
    (row,) = sides("jitter=0.04", "wall=100", "wall=105").rows
    assert row["verdict"] == "slower" and row["new_runs"] >= 20 and row["percent"]["value"] == pytest.approx(5, abs=2)


def test_repeated_looks_widen_the_interval():
    """The same five rounds, once as the only look and once as the first of several: t is 5.9 against 2.8 or more."""
    once, open_ended = (sides("jitter=0.01", "wall=100", "wall=200", options=options).rows[0]
                        for options in (["--launches=5", "--seed=1"], ["--seed=1"]))
    assert once["percent"]["value"] == open_ended["percent"]["value"]
    reaches = [row["percent"]["high"] - row["percent"]["value"] for row in (once, open_ended)]
    assert reaches[1] > 1.6 * reaches[0]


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


def test_a_folder_tells_boots_apart_and_says_what_comes_next(tmp_path):
    def boot(number, options):
        return simulate(f"wall={300 if '=on' in options else 100} seed={number + 1}", "ab", "boots", "--", "work",
                        cwd=tmp_path, changes=[f"proc/cmdline: {options}",
                                               f"proc/sys/kernel/random/boot_id: {number}"]).said
    assert "boot the other" in boot(0, "pti=off")
    assert "Boots so far: 1 of pti=" in boot(1, "pti=on")
    assert "Next: boot pti=on" in boot(2, "pti=off")
    answers = [boot(number, "pti=on" if number % 2 else "pti=off") for number in range(3, 6)]
    assert "Done" not in answers[1] and "Done" in answers[-1]
    assert re.search("pti=on is \\S+ slower|pti=off is \\S+ faster", answers[-1])
    assert len(list((tmp_path / "boots").iterdir())) == 6
