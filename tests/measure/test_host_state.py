"""Host state, read from recorded descriptions."""
import pytest

from common import HAS_KVM, assert_fits_mail, needs_kvm, vmm
from hosts import BARRIER, VULNERABILITIES, listed, make_root

EXPECTED = {
    "alder-lake": dict(backend="vmx", family=6, model=0x97, microcode="0x3a", hybrid=True, core_type="P-core",
                       cpu_number=0, smt="on", governor="powersave", turbo="on", boot_options="spectre_bhi=on",
                       spec_ctrl="0x401", spec_ctrl_source="read",
                       kvm_parameters={"kvm.halt_poll_ns": "200000", "kvm_intel.ept": "Y"}),
    "emerald-rapids": dict(backend="vmx", family=6, model=0xcf, stepping=2, hybrid=False, core_type="", turbo="off",
                           nested=False, spec_ctrl="0x401", spec_ctrl_source="inferred", kernel="6.12.48-amd64"),
    "zen": dict(backend="svm", family=0x19, model=0x11, vendor="AuthenticAMD", turbo="on", spec_ctrl="0x2",
                kvm_parameters={"kvm_amd.npt": "Y"}),
}


@pytest.mark.slow
@pytest.mark.parametrize("vmscape", [BARRIER, "Vulnerable"])
@pytest.mark.parametrize("name", EXPECTED)
def test_host_is_described(tmp_path, name, vmscape):
    env = make_root(tmp_path, name, f"{VULNERABILITIES}/vmscape: {vmscape}")
    done = vmm("doctor", "--format=json", env=env)
    host = done.record["host"]
    expected = EXPECTED[name] if HAS_KVM else {**EXPECTED[name], "backend": "none"}
    assert {key: host[key] for key in expected} == expected
    assert host["vulnerabilities"] == {path.name: path.read_text().strip()
                                       for path in (tmp_path / VULNERABILITIES).iterdir()}
    assert any("barrier of its own" in row["detail"] for row in done.rows) == (vmscape == BARRIER)
    assert "EXITBENCH_ROOT" in done.errors and "UUID" not in done.out and "secret-box" not in done.out
    assert_fits_mail(vmm("doctor", env=env).out)


def test_what_suits_each_cpu(tmp_path):
    alder, zen = make_root(tmp_path / "a", "alder-lake"), make_root(tmp_path / "z", "zen")
    assert listed(alder, "auto")["stands_for"] == "bhb-long-nofence"
    assert "note" not in listed(alder, "bhb-long") and "note" not in listed(alder, "verw")
    assert "too short" in listed(alder, "bhb-short")["note"]
    assert "shadow stack" in listed(alder, "rsb-fill")["reason"]
    assert listed(alder, "bhb-tsx")["reason"] == "the CPU has no RTM"
    assert "only Intel" in listed(zen, "bhb-long")["note"] and "segment check" in listed(zen, "verw")["note"]
    auto = listed(zen, "auto")
    assert "ibpb" in auto.get("stands_for", auto.get("reason"))


def test_an_offline_cpu_is_refused(tmp_path):
    vmm("doctor", "--cpu=1", env=make_root(tmp_path, "zen")).refused(2, "CPU 1 is offline")


WITH_CONTROL = "msr: 10a 60000"


@needs_kvm
@pytest.mark.parametrize("name, changes, obstacle", [
    ("zen", [], "only Intel"),
    ("alder-lake", [], "no FB_CLEAR_CTRL"),
    ("alder-lake", [WITH_CONTROL], "clears buffers with VERW"),
    ("emerald-rapids", [WITH_CONTROL, f"{VULNERABILITIES}/mds: Mitigation: Clear CPU buffers"], "MDS bug"),
    ("emerald-rapids", [WITH_CONTROL, f"{VULNERABILITIES}/tsx_async_abort: Mitigation: TSX disabled"], "TAA bug"),
])
def test_fb_clear_dis_preconditions(tmp_path, name, changes, obstacle):
    assert obstacle in listed(make_root(tmp_path, name, *changes), "fb-clear-dis")["reason"]


@needs_kvm
def test_a_host_that_meets_them_leaves_it_to_kvm(tmp_path):
    row = listed(make_root(tmp_path, "emerald-rapids", WITH_CONTROL), "fb-clear-dis")
    if "KVM offers guests no FB_CLEAR" in row.get("reason", ""):
        pytest.skip("this KVM offers guests no FB_CLEAR")
    assert row["status"] == "ok"
