"""What releases 1 (commit fb5c12e) and 2 (2af9363) offered still works, and reports change only on purpose."""
import csv
import io
import json
import re

import pytest

import golden
from common import FIXTURES, HAS_KVM, HELPERS, QUICK, checked, needs_kvm, vmm

RESULT = FIXTURES / "results/v1-measure.json"
EVERYWHERE = ["--format=csv", "--save=x", "--help-names=exit", "--version"]
TIMING = ["--mitigation=ibpb,null", "--baseline=null", "--launches=3", "--cpu=0", "--seed=1", "--ibpb-route=prctl",
          "--unverified"]
OPTIONS = {
    "": [*TIMING, "--exit=inl", "--site=guest", "--time=1s", "--guest-spec-ctrl=host"],
    "list": ["--site=guest", "--cpu=0", "--ibpb-route=kvm", "--unverified", "--show=null"],
    "doctor": ["--cpu=0"],
    "verify": ["--mitigation=null", "--cpu=0", "--seed=1", "--ibpb-route=auto"],
    "wrap": [*TIMING, "--hold"],
    "io": [*TIMING, "--time=1", "--workload=net-tap", "--vcpus=1,4", "--depth=2", "--ioeventfd=off,on", "--qemu=q"],
    "isolation": ["--cpu=0"],
    "report": ["--baseline=null"],
    "compare": ["--fail-above=3%", "--fail-above=50cycles"],
    "estimate": ["--rate=5k", "--total-rate=1M", "--kvm-stat=log"],
}
LIVE = {
    "measure": ["--mitigation=bhb-long,bhb-tsx,wrmsr-spec-ctrl", "--launches=10", "--time=0.3"],
    "wrap": ["wrap", "--mitigation=bhb-long", "--", HELPERS / "mini-vmm", 40000],
    "io": ["io", *QUICK, "--workload=disk-read", "--vcpus=1", "--mitigation=bhb-long,mcu-opt-ctrl"],
    "verify": ["verify"],
    "list": ["list"],
    "code": ["list", "--show=bhb-long"],
    "doctor": ["doctor"],
}
# What a run holds only on some hosts, or only when the machine behaves in some way.
CONDITIONAL = re.compile(r"\.(vulnerabilities|kvm_parameters|history|effect_check|versus)\.|^doctor\.results"
                         r"|^\w+\.(drifted|warnings|baseline|results\.(p|route|note|unverified))$")
# What only a VM has.
OF_A_VM = re.compile(r"\.guest\.")


def fields(value, path):
    """Every path to a value, with its JSON type."""
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in fields(item, f"{path}.{key}")}
    if isinstance(value, list):
        return {found for item in value for found in fields(item, path)}
    return set() if value is None else {(path, {int: float}.get(type(value), type(value)).__name__)}


def released(name):
    return fields(json.loads((FIXTURES / f"results/v1-{name}.json").read_text()), name)


@pytest.mark.parametrize("name, form", golden.CASES)
def test_golden_report(name, form):
    assert golden.report(name, form) == golden.path(name, form).read_text()


@pytest.mark.parametrize("kind", golden.KINDS)
def test_a_result_of_release_2_opens_whole(kind):
    path = FIXTURES / f"results/release2-{kind}.json"
    assert checked("report", path, "--format=json").record == json.loads(path.read_text())
    for form in "csv", "markdown", "html":
        done = checked("report", path, f"--format={form}")
        assert done.status == 0 and done.out


@pytest.mark.parametrize("command", OPTIONS)
def test_every_released_option_is_taken(command):
    start = [command] if command else []
    done = vmm(*start, *OPTIONS[command], *EVERYWHERE, "--help")
    assert (done.status, done.errors) == (0, "")
    assert [word for word in OPTIONS[command] + EVERYWHERE if word.split("=")[0] not in done.out] == []
    vmm(*start, "--never-released", "--help").refused(2, "unknown option")


@pytest.mark.parametrize("name", golden.DERIVED)
def test_derived_records_keep_their_fields(name):
    assert released(name) - fields(json.loads(golden.report(name, "json")), name) == set()


@pytest.mark.parametrize("name", [pytest.param(name, marks=[needs_kvm] * (name in ("wrap", "io"))) for name in LIVE])
def test_measured_records_keep_their_fields(tmp_path, name):
    first, *rest = LIVE[name]
    vmm(first, f"--save={tmp_path}/r", *rest)
    missing = released(name) - fields(json.loads((tmp_path / "r").read_text()), name)
    assert [path for path, _ in missing if not CONDITIONAL.search(path) and (HAS_KVM or not OF_A_VM.search(path))] == []


def test_old_rows_learn_how_far_their_exit_reaches():
    rows = csv.DictReader(io.StringIO(vmm("report", RESULT, "--format=csv").out))
    assert [row["reach"] for row in rows] == ["userspace-exit"] * 4 + [""]


@pytest.mark.parametrize("name", [*golden.SAVED, *golden.DERIVED])
def test_csv_keeps_its_columns(name):
    header = golden.report(name, "csv").splitlines()[0].split(",")
    columns = json.loads((FIXTURES / "csv-columns-v1.json").read_text())[name].split(",")
    assert header[:len(columns)] == columns


@pytest.mark.parametrize("status, arguments", [
    (0, ["report", RESULT]),
    (1, ["compare", FIXTURES / "stress/tsc-2ghz.json", FIXTURES / "slower.json", "--fail-above=3%"]),
    (2, ["report", "/nonexistent"]),
    (3, ["report", RESULT, "--save=/dev/full"]),
    (77, ["wrap", "--mitigation=mcu-opt-ctrl", "--", "true"])])
def test_exit_statuses(status, arguments):
    assert vmm(*arguments).status == status
