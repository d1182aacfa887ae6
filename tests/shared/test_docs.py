"""The manual, the README and the completion agree with the program."""
import re
import shutil

import pytest

from common import FIXTURES, HAS_KVM, HELPERS, TOP, VMM, broken_links, full, run, slow, vmm
from simulated import WORLD, world_env
from test_gate import night


@pytest.mark.parametrize("line, expected", [
    ("ver", ["verify"]), ("help ibp", ["ibpb"]), ("--probe=h", ["history"]), ("compare --gate=c", ["cost"]),
    ("help marg", ["margin"]), ("wrap --ho", ["--hold"]),
    ("--exit=mmio", ["mmio-eventfd-match", "mmio-eventfd", "mmio-read", "mmio-write"]),
    ("--mitigation=ibpb,rsb", ["ibpb,rsb-fill", "ibpb,rsb-one"])])
def test_completion(line, expected):
    script = ('. "$0"; COMP_LINE="$1"; COMP_POINT=${#1}; read -ra COMP_WORDS <<<"$1"; '
              'COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _exitbench; echo "${COMPREPLY[@]}"')
    assert run("bash", "-c", script, TOP / "scripts/completion.bash", f"{VMM} {line}").out.split() == expected


def test_manual_names_every_option_and_mitigation():
    commands = re.findall(r"(?m)^  vmm ([a-z]+)", vmm("--help").out)
    helps = vmm("--help").out + "".join(vmm(command, "--help").out for command in commands)
    names = re.findall(r"(?m)^  (--[a-z-]+)", helps) + commands
    names += vmm("--help-names=mitigation").out.split() + vmm("--help-names=exit").out.split()
    manual = (TOP / "docs/exitbench.1").read_text().replace("\\-", "-")
    assert "measure" not in commands and "ab" in commands
    assert [name for name in names if name not in manual] == []


PAGES = [TOP / "README.md", *sorted(TOP.glob("docs/**/*.md"))]


def documented_commands(page):
    blocks = "".join(re.findall(r"(?ms)^```sh\n(.*?)^```", page.read_text())).replace("\\\n", " ")
    return [line for line in blocks.splitlines() if line.startswith("./vmm")]


def needs_a_real_machine(command):
    return re.match(r"\./vmm (io|wrap|isolation)\b", command)


def expected_status(command, folder):
    """The simulated guest has no SPEC_CTRL or FB_CLEAR. On the real KVM, `list` says beforehand what cannot run."""
    if not needs_a_real_machine(command):
        return 77 if re.search("fb-clear-dis|spec-ctrl-switch|wrmsr-spec-ctrl", command) else 0
    if not HAS_KVM:
        # Under wrap, it is the user's program that fails to open /dev/kvm.
        return 10 if "vmm wrap" in command else 77
    names = "spec-ctrl-switch" if "isolation" in command else "".join(re.findall(r"--mitigation=(\S+)", command))
    listed = vmm("list", "--unverified", "--format=json", cwd=folder).rows
    return 77 if {row.get("mitigation") for row in listed if row["status"] != "ok"} & set(names.split(",")) else 0


@slow
@pytest.mark.parametrize("page", [pytest.param(page, id=page.name, marks=[full] * (page.name == "qemu.md"))
                                  for page in PAGES if documented_commands(page)])
def test_documented_commands_run(tmp_path, page):
    """Each runs as written, with a short budget and with stand-ins for the reader's own files."""
    files = {"vmm": VMM, "guest.elf": TOP / "guest.elf", "serial.log": FIXTURES / "serial.log",
             "kvm_stat.csv": FIXTURES / "imports/kvm_stat.csv", "start-vm.sh": HELPERS / "mini-vmm",
             "README.md": TOP / "README.md"}
    files.update({name: FIXTURES / "sequences/kernel_style.S" for name in ("old.S", "new.S")})
    files.update({name: FIXTURES / "imports/vmexit.txt" for name in ("before.txt", "after.txt")})
    files.update({f"{side}.json": FIXTURES / "imports/iperf3-stream.json" for side in ("none-tcp", "bhb-long-tcp")})
    for name, source in files.items():
        shutil.copy(source, tmp_path / name)
    # Made-up runs, because real ones on a busy machine can be too noisy for --fail-above to judge.
    for number, name in enumerate(["old-1", "old-2", "new-1", "new-2"]):
        night(tmp_path, number, 300 + number / 50).rename(tmp_path / f"{name}.json")
    world = world_env(tmp_path, "vms=1000:0-9999")
    for command in documented_commands(page):
        command = command.split(" #")[0].replace("./start-vm.sh", "./start-vm.sh 2000")
        # An effect check on the real CPU could go either way.
        command = re.sub(r"^(./vmm (io|wrap))", r"\1 --unverified", command)
        command = re.sub(r"^(./vmm io)", r"\1 --launches=2 --time=0.1", command)
        # A real command takes no time on the simulated clock, so --time would never end its rounds.
        command = command.replace("./vmm ab '", "./vmm ab --launches=2 '")
        expected = expected_status(command, tmp_path)
        if needs_a_real_machine(command):
            done = run("sh", "-c", command, cwd=tmp_path)
        else:
            done = run("sh", "-c", command.replace("./vmm", str(WORLD), 1), cwd=tmp_path, env=world)
        sent_to = re.search(r"> (\S+)", command)
        report = (tmp_path / sent_to[1]).read_text() if sent_to else done.out + done.errors
        assert done.status == expected, (command, done.errors)
        refused = expected in (10, 77) and re.search("was not started|/dev/kvm|never called KVM_RUN", done.errors)
        assert len(report.splitlines()) > 2 or refused, (command, done.errors)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert not broken_links(page)


def test_every_documented_field_exists():
    """A name in the second column of a table may also be a value, and then the source must have it."""
    fields = {part for path in run(HELPERS / "fields").out.split() for part in path.split(".")}
    source = "".join(path.read_text() for folder in ("bench", "host-vmm", "guest", "lib")
                     for path in TOP.glob(f"{folder}/**/*.[ch]"))
    page = (TOP / "docs/result-format.md").read_text().split("## Other formats")[0]
    names = {part for name in re.findall(r"`([a-z][a-z_.]*[a-z])`", page) for part in name.split(".")}
    assert len(names) > 200 and {name for name in names - fields if f'"{name}"' not in source and
                                 f'"root {name} ' not in source} == set()


def test_the_manual_has_the_table_of_the_results_folder():
    table = run(TOP / "scripts/results-table")
    assert table.status == 0 and table.out.count("\n") > 2 and table.out in (TOP / "docs/status.md").read_text()


def test_the_readme_has_the_chart_and_the_figures_of_its_saved_result():
    assert run(TOP / "scripts/finding-chart").out == (TOP / "docs/finding.svg").read_text() != ""
    saved = vmm("report", TOP / "results/finding.json", "--format=json")
    long, short = (saved.row(mitigation=name)["quoted"] for name in ("bhb-long", "bhb-short"))
    readme = " ".join((TOP / "README.md").read_text().split())
    assert f"clear adds {long['value']:.0f} core cycles" in readme and f"one adds {short['value']:.0f}]" in readme
    assert all(f"adds {cost['percent']['value']:.1f}%" in readme for cost in (long, short))
    assert "bhb-long-nofence cannot be told from it" in vmm("report", TOP / "results/finding.json").out
