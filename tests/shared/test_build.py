"""The build and its packages, on other distributions than ours."""
import shutil

from common import TOP, path_without, run, slow, stand_in


@slow
def test_make_links_dynamically_where_static_libraries_are_missing(tmp_path):
    compiler = stand_in(tmp_path, "cc", 'case " $* " in *" -static "*) exit 1;; esac; exec cc "$@"')
    tree = tmp_path / "tree"
    shutil.copytree(TOP, tree, ignore=shutil.ignore_patterns(
        ".git", "vmm", "asan", "fuzz*", "units", "helpers", "lab*"))
    assert run("make", "-C", tree, f"CC={compiler}").status == 0
    assert run(tree / "vmm", "--version").out.startswith("exitbench")
    assert "links statically" in run("make", "-C", tree, "dist").errors


def test_missing_packages_are_named_for_dnf_too():
    done = run(TOP / "scripts/packages", "check", "build", env={"CC": "false"})
    assert done.status == 1 and "dnf install glibc-devel jansson-devel libmd-devel" in done.errors


def test_setting_up_removes_and_replaces_nothing(tmp_path):
    """The stand-ins are a user's own busybox, and an apt-get that records what it is asked."""
    stand_in(tmp_path, "busybox", "")
    stand_in(tmp_path, "apt-cache", "")
    stand_in(tmp_path, "sudo", 'exec "$@"')
    stand_in(tmp_path, "apt-get", f'echo "$@" > {tmp_path}/asked')
    assert run(TOP / "scripts/packages", "install", "lab", env=path_without(tmp_path, "cpio")).status == 0
    asked = (tmp_path / "asked").read_text().split()
    assert {"--no-remove", "--no-upgrade", "cpio"} <= set(asked) and not any("busybox" in word for word in asked)


@slow
def test_the_iso_builds_with_fedoras_name_for_grubs_tool(tmp_path):
    stand_in(tmp_path, "grub2-mkrescue", f'exec {shutil.which("grub-mkrescue")} "$@"')
    done = run(TOP / "scripts/make-iso", tmp_path / "x.iso", env=path_without(tmp_path, "grub-mkrescue"))
    assert done.status == 0 and (tmp_path / "x.iso").stat().st_size > 1 << 20
