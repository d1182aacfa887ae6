"""The commands whose reports are pinned in tests/golden. As a program it rewrites those files."""
import re

from common import FIXTURES, TOP, vmm

FOLDER = TOP / "tests/golden"
SUFFIXES = {"text": "txt", "json": "json", "csv": "csv", "markdown": "md", "html": "html"}
REAL = [f"stress/real-{side}{n}.json" for side in ("old", "new") for n in (1, 2, 3)]
# Commands that make a new record from files. Release 1's record of each is results/v1-NAME.json.
DERIVED = {
    "standalone": ["report", "serial.log"],
    "import": ["report", "imports/vmexit.txt"],
    "fleet": ["report", *REAL[:3], "results/v1-io.json", "imports/fio-short.json"],
    "compare": ["compare", *REAL[:3], "--vs", *REAL[3:]],
    "estimate": ["estimate", "results/v1-measure.json", "--rates=imports/kvm_stat.csv"],
}
SAVED = ["measure", "wrap", "io", "verify", "isolation", "list", "code", "doctor", "fixed-fields"]
COMMANDS = {**{name: ["report", f"results/v1-{name}.json"] for name in SAVED}, **DERIVED}
KINDS = [*SAVED[:-1], *DERIVED, "watch"]
# A saved record's JSON is the fixture itself.
CASES = [(name, form) for name in COMMANDS for form in SUFFIXES if form != "json" or name in DERIVED]
# Every kind of result that releases 2 to 4 could save.
RELEASED = [path.stem for path in sorted(FIXTURES.glob("results/release?-*.json"))]
COMMANDS.update({name: ["report", f"results/{name}.json"] for name in RELEASED})
CASES += [(name, "text") for name in RELEASED]


def path(name, form):
    return FOLDER / f"{name}.{SUFFIXES[form]}"


def report(name, form):
    done = vmm(*COMMANDS[name], f"--format={form}", cwd=FIXTURES)
    assert done.status == 0, done.errors
    return re.sub(r"(?s)<style>.*</style>", "<style></style>", done.out)


if __name__ == "__main__":
    for case in CASES:
        path(*case).write_text(report(*case))
