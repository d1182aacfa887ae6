"""Installed copies, the release files, and the fleet playbook."""
import json
import os
import shutil

import pytest

from common import HAS_KVM, HELPERS, QUICK, TOP, assert_exact, broken_links, full, run, vmm


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    done = run("make", "-s", "dist", f"DIST={folder}", cwd=TOP)
    assert done.status == 0, done.errors
    return folder


def from_binary(dist, folder):
    return shutil.copy(dist / "exitbench", folder)


def from_deb(dist, folder):
    assert run("dpkg-deb", "-x", *dist.glob("*.deb"), folder).status == 0
    notices = (folder / "usr/share/doc/exitbench/copyright").read_text()
    assert "jansson" in notices and "Nayuki" in notices
    for page in (folder / "usr/share/doc/exitbench").glob("**/*.md"):
        assert "./vmm" not in page.read_text()
        assert not broken_links(page)
    assert "\nexitbench ab boots" in (folder / "usr/share/doc/exitbench/docs/recipes/pbrsb.md").read_text()
    assert "bhb-long" in run("man", "-l", folder / "usr/share/man/man1/exitbench.1.gz").out
    return folder / "usr/bin/exitbench"


@full
@pytest.mark.xdist_group("dist")
@pytest.mark.parametrize("install", [from_binary, from_deb])
def test_installed_copy_runs(dist, tmp_path, install):
    program = install(dist, tmp_path)
    done = run(program, "--mitigation=bhb-long", "guest.elf", *QUICK, "--format=json", cwd="/")
    assert_exact(done.row(exit="outl" if HAS_KVM else "syscall", mitigation="bhb-long"))
    if HAS_KVM:
        wrapped = run(program, "wrap", "--", HELPERS / "mini-vmm", 2000, cwd="/")
        assert wrapped.status == 0 and "VM exit (io)" in wrapped.errors


@full
@pytest.mark.xdist_group("dist")
def test_release_files(dist):
    assert run("sha256sum", "-c", "SHA256SUMS", cwd=dist).status == 0
    assert "INTERP" not in run("readelf", "-l", dist / "exitbench").out
    assert str(TOP).encode() not in (dist / "exitbench").read_bytes()


@full
@pytest.mark.xdist_group("dist")
def test_playbook_collects_a_result_from_each_host(dist, tmp_path):
    """The installed playbook finds the installed program."""
    program = from_deb(dist, tmp_path)
    settings = {"exitbench_options": "--mitigation=bhb-long,wrmsr-spec-ctrl --time=0.1",
                "exitbench_watch_options": "--time=1", "ansible_python_interpreter": "/usr/bin/python3"}
    done = run("ansible-playbook", "-i", "one,two", "-c", "local", "-e", json.dumps(settings),
               tmp_path / "usr/share/doc/exitbench/fleet.yml", input="", cwd=tmp_path,
               env={"PATH": f"{program.parent}:{os.environ['PATH']}", "PWD": str(tmp_path), "LC_ALL": "C.UTF-8",
                    "ANSIBLE_HOME": str(tmp_path / "ansible"), "ANSIBLE_REMOTE_TEMP": str(tmp_path / "remote")})
    assert done.status == 0, done.out + done.errors
    files = sorted((tmp_path / "fleet").glob("???.json"))
    assert [path.name for path in files] == ["one.json", "two.json"]
    assert vmm("report", *files, "--format=json").record["groups"][0]["results"] == 2
