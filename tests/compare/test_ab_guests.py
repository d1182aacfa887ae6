"""`ab` with guests. A stand-in for virtme-ng describes each guest; `make guests` boots real ones."""
import collections

import pytest

from common import VMM, as_another_user, needs_root, path_without, run, stand_in
from hosts import VULNERABILITIES, make_root
from simulated import WORLD, world_env

PTI = f"{VULNERABILITIES}/meltdown: Mitigation: PTI"
MDS = f"{VULNERABILITIES}/mds: Mitigation: Clear CPU buffers"
V2 = f"{VULNERABILITIES}/spectre_v2"
EIBRS = "Mitigation: Enhanced / Automatic IBRS; BHI:"
VNG = f"""echo "$*" >> asked; grep Cpus_allowed_list /proc/self/status >> bound; rm -rf guest; cp -r default guest
    for word; do case $word in --append=*) echo "${{word#--append=}}" > guest/proc/cmdline;; esac; done
    ! grep -qs pti=off guest/proc/cmdline || echo Vulnerable > guest/{VULNERABILITIES}/meltdown
    ! grep -qs bhi=off guest/proc/cmdline || echo "{EIBRS} Vulnerable" > guest/{V2}
    sed -i s/lost=1// guest/proc/cmdline
    exec env -i EXITBENCH_ROOT=$PWD/guest WORLD="$WORLD" WORLD_STATE="$WORLD_STATE" /bin/sh -c "cd /; $word" """


def ab(folder, *words, host=(), guest=(), world="", script=VNG, env=None, **options):
    make_root(folder / "default", "emerald-rapids", "proc/cmdline: quiet", *guest)
    stand_in(folder, "vng", script)
    env = {**world_env(folder, world, changes=["proc/cmdline: quiet", *host]), **path_without(folder, "vng"),
           **(env or {})}
    return run(WORLD, "ab", "--launches=2", "--format=json", *words, cwd=folder, env=env, **options)


def marks_of(done):
    return {row["column"]: "; ".join(row.get("differences", [])) for row in done.rows}


def test_missing_virtme_ng_is_named(tmp_path):
    run(VMM, "ab", "--each-fix", "--", "true", env=path_without(tmp_path, "vng")).refused(77, "install virtme-ng")


def test_the_fixes_are_those_of_the_default_guest_and_each_row_says_what_it_lost(tmp_path):
    done = ab(tmp_path, "--each-fix", "--", "work", host=[MDS], guest=[PTI, MDS])
    marks, asked = marks_of(done), (tmp_path / "asked").read_text().splitlines()
    assert done.record["labels"][0] == "default" and done.record["labels"][-1] == "mitigations=off"
    assert marks["pti=off"] == "without page table isolation; this host does not run page table isolation"
    assert "NO EFFECT" in marks["mds=off"] and "--append" not in asked[0]
    assert set(collections.Counter(asked).values()) == {2}
    assert done.errors.splitlines()[0].endswith("It lacks: none. It adds: page table isolation.")


def test_a_side_whose_spec_ctrl_leaves_the_hosts_is_marked(tmp_path):
    texts = [f"{V2}: {EIBRS} BHI_DIS_S"]
    marks = marks_of(ab(tmp_path, "--append=spectre_bhi=off", "--", "work", host=texts, guest=texts))
    assert "this guest's SPEC_CTRL differs" in marks["spectre_bhi=off"]


def test_a_guest_gets_memory_bound_cpus_the_environment_the_folder_and_the_input(tmp_path):
    done = ab(tmp_path, "--append=pti=on", "--cpu=0", "--", "sh", "-c", 'echo "$CC $(cat) $#" >> log', "sh",
              *range(999), host=["proc/meminfo: MemAvailable:    8388608 kB"],
              env={"CC": "my cc", "TMPDIR": str(tmp_path)}, input="in\nput")
    assert done.status == 0 and (tmp_path / "log").read_text() == "my cc in\nput 999\n" * 4
    assert set((tmp_path / "bound").read_text().split()[1::2]) == {"0"}
    for line in (tmp_path / "asked").read_text().splitlines():
        assert "--memory=6144M --cpus=1" in line and len(line) < 600
    assert not list(tmp_path.glob("exitbench-*"))


def test_options_that_did_not_arrive_are_named(tmp_path):
    assert "'lost=1' did not get those boot options" in ab(tmp_path, "--append=lost=1", "--", "work").out


def slow_boots(script):
    """A run of `work` before the job takes 3 simulated seconds."""
    return f'SIDE="wall=3000 counter=3" {WORLD} explain --time=0.01 -- work 2>/dev/null; {script}'


def test_a_slow_boot_gets_as_many_runs_in_every_turn(tmp_path):
    (row,) = ab(tmp_path, "--append=pti=on", "--", "work", world="wall=1000 jitter=0", script=slow_boots(VNG)).rows
    assert (row["old_runs"], row["new_runs"], row["new"]) == (6, 6, pytest.approx(1e9))


def test_a_build_that_each_boot_does_once_is_run_once_in_each(tmp_path):
    fresh = VNG.replace('WORLD_STATE="$WORLD_STATE"', "")
    (row,) = ab(tmp_path, "--append=pti=on", "--", "work", world="wall=50 first=400 jitter=0",
                script=slow_boots(fresh)).rows
    assert (row["new_runs"], row["old"], row["new"]) == (2, pytest.approx(450e6), pytest.approx(450e6))


def test_a_stall_in_the_first_boot_is_time_spent_and_not_other_work(tmp_path):
    done = ab(tmp_path, "--append=pti=on", "--launches=8", "--", "work", world="wall=50 first=400 jitter=0")
    assert done.status == 0 and done.rows[0]["old"] == pytest.approx((50e6 * 8 + 400e6) / 8)


def test_many_runs_in_few_boots_are_too_few_rounds(tmp_path):
    done = ab(tmp_path, "--append=pti=on", "--format=text", "--", "work", world="wall=1000 jitter=0",
              script=slow_boots(VNG))
    assert "too few rounds" in done.out and "too few runs" not in done.out


@needs_root
def test_an_unreadable_kernel_is_refused_at_once(tmp_path):
    (tmp_path / "vmlinuz").touch(0o600)
    done = as_another_user("600", [], "ab", f"--kernel={tmp_path}/vmlinuz", "--each-fix", "--", "true")
    done.refused(2, "cannot read the kernel", "sudo install")


def test_a_temporary_folder_that_a_shell_would_split_is_refused(tmp_path):
    (tmp_path / "a b").mkdir()
    ab(tmp_path, "--each-fix", "--", "work", env={"TMPDIR": f"{tmp_path}/a b"}).refused(2, "set TMPDIR")
