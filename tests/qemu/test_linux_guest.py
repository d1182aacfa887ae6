"""`io --guest=linux`: its rows in the AMD lab, and its refusals here."""
import json
import shutil

import pytest

from common import assert_fits_mail, checked, needs_kvm, needs_software_kvm, vmm


def check_row(row):
    counts = row["counts"]
    assert row["status"] == "ok" and row["rate"]["value"] > 0 and (row["streams"], row["vcpus"]) == (1, 1)
    assert row["unit"] == ("IOPS" if row["workload"].startswith("fio") else "bit/s")
    assert row.get("queues") == (row["vcpus"] if row["unit"] == "IOPS" else None)
    assert counts["mitigation_runs"] == counts["user_exits"] == counts["kvm_user_exits"]
    assert (counts["user_exits"] > 0) == (row["exits_per_second"] > 0) == ("vhost" not in row["workload"])


def test_each_back_end_runs_with_the_exits_that_kvm_counted(linux):
    step = linux["rows"]
    assert step.status == 0 and step.record["guest"]["kernel"] == step.record["host"]["kernel"]
    assert [row["workload"] for row in step.rows if row["mitigation"] == "null"] == [
        "tcp-user/1vcpu/1str/no-evfd", "tcp-bridge/1vcpu/1str/no-evfd", "tcp-vhost/1vcpu/1str/evfd",
        "fio-randread/1vcpu/no-evfd"]
    assert (step.record["method"]["miscounted_runs"] > 0) == ("made again" in step.errors)
    for row in step.rows:
        check_row(row)


def test_the_table_has_a_block_for_each_back_end(linux, tmp_path):
    (tmp_path / "io.json").write_text(linux["rows"].out)
    text = checked("report", tmp_path / "io.json").out
    assert_fits_mail(text)
    blocks = [block.splitlines() for block in text.split("\n\n") if "ioeventfd o" in block]
    assert [block[0].split(",")[0] for block in blocks] == ["User-mode network", "Bridge", "vhost", "virtio-blk"]
    assert [block[2].endswith("no exits") for block in blocks] == [False, False, True, False]
    assert "<svg" in checked("report", tmp_path / "io.json", "--format=html").out


def test_an_interrupt_keeps_the_finished_rows(linux):
    step = linux["interrupted"]
    record = json.JSONDecoder().raw_decode(step.out)[0]
    assert step.status == 143 and record["partial"]
    for row in record["results"]:
        if row["workload"].startswith("udp-bridge"):
            check_row(row)
        else:
            assert "rate" not in row and "interrupted" in row["reason"]
    assert len(record["results"]) == 4


def test_the_whole_table_is_planned_to_take_18_minutes(linux):
    assert "19 rows are planned to take 18 minutes" in linux["whole"].errors


def test_what_is_missing_in_the_lab_is_refused(linux):
    assert linux["no-drivers"].status == 2 and "--modules" in linux["no-drivers"].errors
    linux["no-bridge"].refused(77, "tcp-bridge", "modprobe bridge")
    linux["no-vhost"].refused(77, "tcp-vhost", "vhost_net")


def test_nothing_is_left_behind(linux):
    assert linux["left"].out.split() == ["lo"]


@pytest.fixture
def kernel(tmp_path):
    """Only a header, for runs that never boot it."""
    (tmp_path / "vmlinuz").write_bytes(bytes(0x202) + b"HdrS" + bytes(8) + b"\x10\x00" + b"6.1.0-test (built) #1\0")
    return f"--kernel={tmp_path}/vmlinuz"


def programs_without(folder, missing):
    """Nothing is booted, so busybox stands in for iperf3 and fio, which `make test` does not install."""
    for name in {"busybox", "iperf3", "fio", "qemu-system-x86_64"} - {missing}:
        (folder / name).symlink_to(shutil.which(name if "qemu" in name else "busybox"))
    return {"PATH": str(folder)}


@needs_software_kvm
def test_the_software_kvm_is_refused(tmp_path, kernel):
    done = vmm("io", "--guest=linux", "--workload=tcp-user", kernel, env=programs_without(tmp_path, "fio"))
    done.refused(77, "too slow for Linux", "VMX or SVM")


@needs_kvm
@pytest.mark.parametrize("missing, workload",
                         [("busybox", "tcp-user"), ("iperf3", "udp-user"), ("fio", "fio-randread")])
def test_a_missing_program_is_named(tmp_path, kernel, missing, workload):
    done = vmm("io", "--guest=linux", f"--workload={workload}", kernel, env=programs_without(tmp_path, missing))
    done.refused(77, f"cannot find {missing}", "install")


@pytest.mark.parametrize("options, words", [
    (["--guest=linux", "--kernel=/nonexistent"], "cannot read the kernel /nonexistent"),
    (["--guest=linux", f"--kernel={__file__}"], "not a bootable x86 kernel"),
    (["--guest=linux", "--workload=tcp-usr"], "did you mean 'tcp-user'"),
    (["--guest=linux", "--workload=net-tap"], "needs --guest=builtin"),
    (["--guest=linux", "--streams=0"], "--streams"),
    (["--workload=tcp-user"], "needs --guest=linux"), (["--streams=4"], "go with --guest=linux"),
    (["--guest=windows"], "builtin or linux")])
def test_bad_options(options, words):
    checked("io", *options).refused(2, words)
