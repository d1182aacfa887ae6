"""`measure`, on this machine's KVM."""
import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest

from common import (FIXTURES, FORMATS, HELPERS, KERNEL_EXITS, MSR_EXITS, PEER_EXITS, QUICK, SELF_IPIS, TOP,
                    USER_EXITS, VMM, as_another_user,
                    assert_exact, assert_fits_mail, assert_no_figure, checked, children, in_full_folder, measure,
                    needs_kvm, needs_root, needs_software_kvm, processes_with, run, vmm, wait_for)

pytestmark = needs_kvm


def test_headline_command():
    done = vmm("--mitigation=bhb-long", "--time=0.3", "--format=json", "guest.elf", cwd=TOP)
    assert done.status == 0
    assert (done.record["format"], done.record["version"]) == ("exitbench", 1)
    assert [(row["exit"], row["mitigation"], row["site"]) for row in done.rows] == [
        ("outl", "none", "vmm"), ("outl", "bhb-long", "vmm")]
    for row in done.rows:
        assert_exact(row)
        assert len(row["launches"]["cost"]) >= 10 and row["verdict"] != "too-few-runs"
        for name in "cycles", "cost", "direct", "induced":
            assert row[name]["low"] <= row[name]["value"] <= row[name]["high"]
        assert row["direct"]["value"] + row["induced"]["value"] == pytest.approx(row["cost"]["value"], abs=0.01)
        shape = row["distribution"]
        assert sum(shape["counts"]) + shape["above"] == shape["samples"] and shape["p50"] <= shape["p99"]


@needs_root
def test_a_result_does_not_name_its_host():
    done = run("unshare", "-u", "sh", "-c", 'hostname wombat-17 && exec "$@"', "sh", VMM, *QUICK, "--mitigation=null",
               "--format=json")
    assert done.rows and "wombat" not in done.out


# What a CPU may lack, and what the software KVM cannot do: it looks for interrupts too seldom for a lone STI.
MAY_BE_MISSING = {"hypercall", "vmcall"} | MSR_EXITS | PEER_EXITS | {name for name in SELF_IPIS if "hlt" not in name}


@pytest.mark.parametrize("site", ["vmm", "guest"])
def test_every_row_has_exact_counts_or_a_reason(site):
    done = measure("--exit=all", f"--site={site}", "--mitigation=lfence,rsb-one")
    assert done.status == 0 and {row["exit"] for row in done.rows} == USER_EXITS | KERNEL_EXITS
    for row in done.rows:
        if row["status"] == "unavailable":
            assert_no_figure(row, "unavailable")
            assert row["exit"] in MAY_BE_MISSING or (row["exit"], site) == ("cancelled", "guest")
        elif site == "vmm" and row["exit"] in KERNEL_EXITS and row["mitigation"] != "none":
            assert_no_figure(row, "not-applicable")
        else:
            assert_exact(row)


@pytest.mark.parametrize("site", ["vmm", "guest"])
def test_default_run_agrees_with_list(site):
    listed = {row["mitigation"]: row["status"] for row in vmm("list", f"--site={site}", "--format=json").rows
              if "mitigation" in row}
    done = measure(f"--site={site}")
    assert done.status == 0 and len(done.rows) >= 14
    for row in done.rows:
        if "effect_check" not in row and row["mitigation"] != "fb-clear-dis":
            assert row["status"] == listed[row["mitigation"]]
        if row["status"] == "ok":
            assert_exact(row)
        else:
            assert_no_figure(row, "unavailable")


@needs_software_kvm
def test_a_barrier_that_does_nothing_has_no_figure():
    done = measure("--mitigation=ibpb", "--ibpb-route=kvm")
    assert_no_figure(done.row(mitigation="ibpb"), "unavailable")
    assert done.status == 77


def test_the_prctl_route_has_a_figure_where_the_kernel_offers_it():
    offered = "IBPB: conditional" in Path("/sys/devices/system/cpu/vulnerabilities/spectre_v2").read_text()
    done = measure("--mitigation=ibpb", "--ibpb-route=prctl", "--unverified")
    row = done.row(mitigation="ibpb")
    assert (done.status, row["status"]) == ((0, "ok") if offered else (77, "unavailable"))
    assert ("induced" in row) == offered


def test_unverified_is_marked_in_every_format(tmp_path):
    done = measure("--mitigation=ibpb", "--ibpb-route=kvm", "--unverified", f"--save={tmp_path}/r.json")
    row = done.row(mitigation="ibpb")
    if row["status"] != "ok" or row["effect_check"]["effect"] == "shown":
        pytest.skip("this KVM refuses the write or really issues the barrier")
    assert_exact(row)
    for name in FORMATS:
        out = vmm("report", tmp_path / "r.json", f"--format={name}").out
        assert {"json": '"unverified": true', "csv": '"kvm",true'}.get(name, "UNVERIFIED") in out


def test_names_as_typed_aliases_sweeps_and_baseline():
    done = measure("--exit=inl_from_qemu,inl", "--mitigation=bhb:2..4x7, delay:5", "--baseline=bhb:3x7")
    assert [row["mitigation"] for row in done.rows] == ["none", "bhb:2x7", "bhb:3x7", "bhb:4x7", "delay:5"]
    assert {row["exit"] for row in done.rows} == {"inl"}
    assert done.row(mitigation="delay:5")["control"] == "delay:0"
    assert done.row(mitigation="bhb:4x7")["verdict"] == "too-few-runs"
    own, base = (done.row(mitigation=name) for name in ("bhb:4x7", "bhb:3x7"))
    assert own["versus"]["value"] == pytest.approx(own["cost"]["value"] - base["cost"]["value"], abs=0.01)


def test_a_named_row_that_cannot_run_is_77_and_the_rest_is_kept():
    done = measure("--mitigation=wrmsr-spec-ctrl,lfence")
    assert done.status == 77
    assert_no_figure(done.row(mitigation="wrmsr-spec-ctrl"), "unavailable")
    assert_exact(done.row(mitigation="lfence"))


@needs_software_kvm
def test_the_pbrsb_comparison_gives_what_this_kvm_can():
    done = measure("--exit=outl-to-kernel", "--site=guest", "--mitigation=rsb-one,wrmsr-spec-ctrl,rsb-fill",
                   "--guest-spec-ctrl=0")
    assert_exact(done.row(mitigation="rsb-one"))
    assert_exact(done.row(mitigation="rsb-fill"))
    assert_no_figure(done.row(mitigation="wrmsr-spec-ctrl"), "unavailable")
    assert done.status == 77 and not done.record["guest"]["spec_ctrl_written"]


@needs_root
@pytest.mark.lab
def test_make_run_falls_back_to_the_lab():
    done = run("unshare", "-m", "sh", "-c", "mount --bind /dev/null /dev/kvm && exec make -s run", cwd=TOP)
    assert done.status == 0 and "/dev/kvm does not answer" in done.errors
    assert "Functional only" in done.out and "bhb-long" in done.out


def test_text_fits_mail_and_its_command_repeats_the_run(tmp_path):
    done = vmm(*QUICK, "--mitigation=all,bhb:1x1,bhb:2x2,bhb:3x3,bhb:4x4,bhb:5x5,bhb:6x6,bhb:7x7,bhb:8x8",
               f"--save={tmp_path}/first.json")
    assert_fits_mail(done.out)
    assert "\r" not in done.errors
    command = done.out.split("Repeat with:\n")[1].rstrip()
    again = run("sh", "-c", f"{command} --format=json", env={"PATH": f"{TOP}:{os.environ['PATH']}"}).record
    first = json.loads((tmp_path / "first.json").read_text())
    assert again["command"] == first["command"] and again["method"] == first["method"]


def test_a_terminal_gets_progress_and_colour():
    ours, theirs = pty.openpty()
    process = subprocess.Popen([VMM, *QUICK, "--mitigation=lfence"], stdout=theirs, stderr=theirs,
                               env={"TERM": "xterm"})
    os.close(theirs)
    seen = b""
    while b"Repeat with" not in seen:
        seen += os.read(ours, 4096)
    assert process.wait() == 0 and b"[###" in seen and b"\033[1m" in seen


@pytest.mark.parametrize("site, fault", [("guest", "lose-exit"), ("vmm", "lose-streamed-exit")])
def test_a_lost_exit_fails_the_row(site, fault):
    done = run(HELPERS / "vmm-faulty", *QUICK, f"--site={site}", "--mitigation=lfence", "--format=json",
               env={"FAULT": fault})
    assert done.status == 3 and "counts disagree" in done.errors
    assert_no_figure(done.row(mitigation="lfence"), "failed")


def test_an_exit_that_hangs_takes_no_other_with_it():
    done = run(HELPERS / "vmm-faulty", *QUICK, "--exit=inl,outl", "--mitigation=lfence", "--format=json",
               env={"FAULT": "inl-hangs"})
    assert done.status == 3 and "on inl failed: the guest hangs" in done.errors
    assert_no_figure(done.row(exit="inl", mitigation="lfence"), "failed")
    assert_exact(done.row(exit="outl", mitigation="lfence"))


def test_the_self_test_names_an_exit_that_hangs():
    done = run(HELPERS / "vmm-faulty", "doctor", "--self-test", "--format=json", env={"FAULT": "inl-hangs"})
    exits = {check["name"]: check for check in done.record["self_test"] if check["group"] == "exit"}
    assert (exits["inl"]["outcome"], exits["outl"]["outcome"]) == ("FAIL", "pass")
    assert done.status == 1 and "at inl (exit): the guest hangs" in done.errors


def test_signals_cost_samples_and_never_counts():
    rows = run(HELPERS / "vmm-faulty", "--mitigation=null", "--time=0.4", "--launches=2", "--format=json",
               env={"FAULT": "interrupt"}).rows
    for row in rows:
        assert_exact(row)
    assert sum(row["counts"]["dropped"] for row in rows) > 0


def test_sanitised_build_measures_cleanly():
    for arguments in [*QUICK, "--exit=outl,cpuid"], ["list"], ["doctor"], ["verify"]:
        done = checked(*arguments, "--format=html")
        assert done.status == 0, done.errors


@needs_root
def test_another_user():
    command = *QUICK, "--mitigation=bhb-long", "--format=json", "guest.elf"
    assert_exact(as_another_user("666", ["/dev/kvm"], *command).row(mitigation="bhb-long"))
    as_another_user("600", ["/dev/kvm"], *command).refused(77, "no permission", "usermod")


def test_a_forced_mitigation_that_cannot_run_spares_the_other_rows():
    done = measure("--exit=cpuid", "--mitigation=fb-clear-dis", "--unverified")
    assert_exact(done.row(mitigation="none"))
    assert done.row(mitigation="fb-clear-dis")["status"] in ("ok", "unavailable")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_interruption_leaves_no_child_and_the_earlier_file(tmp_path, number):
    (tmp_path / "r.json").write_text("earlier")
    mark = f"MARK={tmp_path}"
    process = subprocess.Popen([VMM, "--mitigation=null", "--time=60", "--launches=2", f"--save={tmp_path}/r.json"],
                               stdout=subprocess.PIPE, stderr=subprocess.PIPE, env={"MARK": str(tmp_path)},
                               preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for(lambda: len(processes_with(mark)) == 2)
    process.send_signal(number)
    out, errors = process.communicate()
    assert (process.returncode, out) == (-number, b"")
    assert number == signal.SIGKILL or (b"nothing was saved" in errors and not processes_with(mark))
    wait_for(lambda: not processes_with(mark))
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("r.json", "earlier")]


@pytest.mark.parametrize("earlier", [False, True])
def test_an_interrupted_run_saves_its_finished_launches(tmp_path, earlier):
    path = tmp_path / "r.json"
    if earlier:
        path.write_text("earlier")
    process = subprocess.Popen([VMM, "--mitigation=null", "--time=50", "--launches=500", f"--save={path}"],
                               stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    seen = set()
    # Four trials come before the launches.
    wait_for(lambda: seen.update(children(process.pid)) or len(seen) > 8)
    process.terminate()
    out, errors = process.communicate()
    saved = f"{path}.partial" if earlier else path
    record = json.loads(Path(saved).read_text())
    assert process.returncode == -signal.SIGTERM and "PARTIAL" in out and str(saved) in errors
    assert record["partial"] and 2 <= record["method"]["launches"] < 500
    assert_exact(record["results"][1])
    assert not earlier or path.read_text() == "earlier"


@pytest.mark.parametrize("name", ["late.S", "lateloop.S"])
def test_a_sequence_that_fails_late_takes_the_blame_alone(name):
    done = measure(f"--mitigation=./{name},lfence", "--time=0.6", cwd=FIXTURES / "stress")
    assert done.status == 3 and f"measuring ./{name} on outl failed" in done.errors
    assert_no_figure(done.row(mitigation=f"./{name}"), "failed")
    assert_exact(done.row(mitigation="lfence"))


def test_a_full_disk_keeps_the_earlier_file_and_still_shows_the_result(tmp_path):
    done = in_full_folder(tmp_path, VMM, *QUICK, "--mitigation=lfence", f"--save={tmp_path}/old.json")
    assert done.status == 3 and "No space left" in done.errors
    assert "lfence" in done.out and "left: filler old.json earlier" in done.out


def test_a_report_that_cannot_be_written_is_a_failure():
    done = run("sh", "-c", '"$@" > /dev/full', "sh", VMM, *QUICK, "--mitigation=lfence")
    assert done.status == 3 and "cannot write the report" in done.errors
