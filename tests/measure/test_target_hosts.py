"""What a user of Alder Lake, Emerald Rapids or Sierra Forest reads, on descriptions of those hosts."""
import json
import re
import shutil

import pytest

from common import FIXTURES, assert_fits_mail, checked, vmm
from hosts import BARRIER, VULNERABILITIES
from simulated import answer, simulate, simulated

CORE_TYPES = {"alder-lake": "P-core", "emerald-rapids": None, "sierra-forest": "E-core"}
each_host = pytest.mark.parametrize("name, vmscape", [(name, text) for name in CORE_TYPES
                                                      for text in (BARRIER, "Vulnerable")])


@each_host
def test_the_main_job(tmp_path, name, vmscape):
    done = simulate(f"barrier={int(vmscape == BARRIER)}", "--mitigation=bhb-long", "guest.elf", host=name,
                    changes=[f"{VULNERABILITIES}/vmscape: {vmscape}"])
    text = answer(done)
    assert_fits_mail(done.out)
    assert len(text.splitlines()) <= 9 and (CORE_TYPES[name] or "8592+") in text
    assert ("without the kernel's own barrier" in text) == (vmscape == BARRIER)
    assert re.search(r"bhb-long +%s *(29[89]|30[01]).* 5.0%%" % ("at least" if vmscape == BARRIER else ""), text)


@each_host
def test_the_default_run(name, vmscape):
    text = answer(simulate(f"barrier={int(vmscape == BARRIER)}", host=name,
                           changes=[f"{VULNERABILITIES}/vmscape: {vmscape}"]))
    assert len(text.splitlines()) <= 24 and "\nbhb-long " in text
    assert ("\nverw " in text) == (name == "alder-lake")
    assert ("without the kernel's own barrier" in text) == (vmscape == BARRIER)


@each_host
def test_explain(tmp_path, name, vmscape):
    done = simulate("", "explain", f"--save={tmp_path}/r", host=name, changes=[f"{VULNERABILITIES}/vmscape: {vmscape}"])
    record = json.loads((tmp_path / "r").read_text())
    steps = [row["step"] for row in record["results"] if "same_as" not in row]
    assert len(answer(done).splitlines()) <= 25 and len(set(steps)) == len(steps) and "SPEC_CTRL swap" in steps
    assert ("VMSCAPE barrier" in steps) == ("vmscape" not in record.get("vulnerable", [])) == (vmscape == BARRIER)
    assert ("buffer clear" in steps) == (name == "alder-lake")


def test_verw_is_no_buffer_clear_on_emerald_rapids():
    assert "verw (clears nothing here)" in simulate("", "--exit=syscall", "--mitigation=verw").out


def test_a_two_socket_host_records_its_node():
    assert simulated("", "--mitigation=bhb-long", "--cpu=0", host="two-sockets").record["host"]["numa_node"] == 1
    assert "SPEC_CTRL swap" in simulate("", "explain", host="two-sockets").out


def steps_of(name, folder):
    """The record of doctor lends its host to an empty watch, so that nothing is timed."""
    host = vmm("doctor", "--format=json", env={"EXITBENCH_ROOT": str(FIXTURES / "kernels" / name)}).record["host"]
    (folder / "w").write_text(json.dumps({"format": "exitbench", "version": 1, "kind": "watch", "host": host,
                                          "results": []}))
    return host, checked("explain", folder / "w", "--format=json").rows


@pytest.mark.parametrize("name, has, lacks", [
    ("host-split-pages", {"vulnerability": "itlb_multihit", "basis": "unpriced"}, None),
    ("host-tsx-off", None, {"vulnerability": "srbds"}),
    ("host-tsa-bare", None, {"vulnerability": "tsa"}),
    ("host-skylake", {"vulnerability": "spectre_v2", "mitigation": "rsb-fill"},
     {"vulnerability": "retbleed", "mitigation": "rsb-fill"}),
    ("host-ibp-off", {"vulnerability": "spectre_v2"}, None),
    ("host-retpoline-pbrsb", {"mitigation": "rsb-fill"}, {"mitigation": "rsb-one"}),
    ("host-el7", {"step": "retpolines"}, None),
    ("host-linux-4.15", {"step": "task switch barrier"}, None),
    ("host-hardening", {"mitigation": "bhb-short", "paid_on": ["vm-exit"]}, None)])
def test_the_steps_are_those_that_linux_runs(tmp_path, name, has, lacks):
    _, rows = steps_of(name, tmp_path)
    assert not has or any(has.items() <= row.items() for row in rows), rows
    assert not lacks or not any(lacks.items() <= row.items() for row in rows)
    assert not any("unknown" in row["step"] for row in rows)


def test_long_boot_options_are_kept_whole(tmp_path):
    assert steps_of("host-long-cmdline", tmp_path)[0]["boot_options"].endswith("mitigations=off")


def test_the_conditional_flush_is_a_floor():
    done = checked("estimate", "l1d.json", "--rates=l1d-domstats.txt", cwd=FIXTURES / "reports")
    assert "at least" in done.said


@pytest.fixture(scope="module")
def self_test(tmp_path_factory):
    folder = tmp_path_factory.mktemp("self-test")
    done = simulate("barrier=1", "doctor", "--self-test", "--time=2", "--verbose", f"--save={folder}/d.json",
                    host="zen5", changes=["proc/sys/kernel/osrelease: 6.12.1-wombat"])
    yield done, json.loads((folder / "d.json").read_text())
    shutil.rmtree(folder)


@pytest.mark.xdist_group("self-test")
@pytest.mark.parametrize("quote", ["", "> ", "> > "])
def test_the_pasted_block_is_read_back_with_its_figures(self_test, quote):
    block = self_test[0].out[self_test[0].out.index("exitbench-result:"):]
    figures = {(exit, name): float(value) for exit, name, value in re.findall(r"(\S+)/(\S+):(-?[\d.]+)\+-", block)}
    mail = "Here it is:\n" + "".join(f"{quote}{line}\n" for line in block.splitlines()) + "\nThanks\n"
    rows = checked("report", "-", "--format=json", input=mail).rows
    assert {(row["exit"], row["mitigation"]): row["quoted"]["value"] for row in rows} == figures and len(figures) > 5
    assert len(block.splitlines()) <= 24 and "wombat" not in block
    checked("report", "-", input=mail.replace("+-", "1+-", 1)).refused(2, "was changed")


@pytest.mark.xdist_group("self-test")
def test_the_self_test_shows_published_figures(self_test):
    done, record = self_test
    checks = {check["name"]: check for check in record["self_test"]}
    assert checks["cpuid"]["published"] == "2592 cycles" and checks["outl"]["outcome"] == "pass"
    assert "2592 cycles" in done.said and "EPYC 9755" in done.said
