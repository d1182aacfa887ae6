"""Every kind of result in every format, and users' text staying text."""
import csv
import io
import json
from html.parser import HTMLParser

import pytest

from common import FIXTURES, FORMATS, assert_fits_mail, checked

RESULT = FIXTURES / "results/v1-measure.json"
SAVED = sorted(FIXTURES.glob("results/*.json"))
COMMANDS = {
    **{path.stem: ["report", path] for path in SAVED},
    "serial": ["report", FIXTURES / "serial.log"],
    "import": ["report", FIXTURES / "imports/vmexit.txt"],
    "fleet": ["report", RESULT, RESULT, FIXTURES / "results/v1-io.json", FIXTURES / "imports/fio-short.json"],
    "compare": ["compare", RESULT, "--vs", RESULT],
    "estimate": ["estimate", RESULT, "--rate=1000"],
    "show": ["list", "--show=bhb-long"],
}


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.open, self.tags, self.attributes, self.text = [], set(), set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)
        self.open += [] if tag in ("meta", "br") else [tag]

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.text += data


def in_every_format(*command):
    outputs = {name: checked(*command, f"--format={name}") for name in FORMATS}
    assert all(done.status == 0 for done in outputs.values()), [done.errors for done in outputs.values()]
    return {name: done.out for name, done in outputs.items()}


@pytest.mark.slow
@pytest.mark.parametrize("name", COMMANDS)
def test_every_format(tmp_path, name):
    out = in_every_format(*COMMANDS[name])
    assert_fits_mail(out["text"])
    header, *lines = csv.reader(io.StringIO(out["csv"]))
    assert len(set(header)) == len(header) and [len(line) for line in lines] == [len(header)] * len(lines)
    assert len(lines) == len(json.loads(out["json"])["results"])
    page = Page(out["html"])
    assert not page.open and not {"script", "link", "img"} & page.tags and not {"src", "href"} & page.attributes
    assert out["markdown"].startswith("# exitbench")
    # Whatever one command saves, report opens.
    shown = checked(*COMMANDS[name], f"--save={tmp_path}/again.json").out
    assert checked("report", tmp_path / "again.json").out == shown != ""


def test_formats_agree_on_the_figure_and_mark_emulation():
    out = in_every_format("report", FIXTURES / "results/v1-fixed-fields.json")
    assert "100.0 +-5.0" in out["text"] and "100.0 +-5.0" in out["markdown"] and "100.0 \u00b15.0" in out["html"]
    assert "no RTM" in checked("report", FIXTURES / "results/v1-fixed-fields.json", "--verbose").said
    first, second = csv.DictReader(io.StringIO(out["csv"]))
    assert [first[key] for key in ("cost", "cost_low", "cost_high", "functional_only")] == ["100", "95", "105", "true"]
    assert (second["cost"], second["status"]) == ("", "unavailable")
    assert all("Functional only" in text for text in out.values())
    assert out["html"].index("Functional only") < out["html"].index("<table")


@pytest.mark.slow
@pytest.mark.parametrize("source", ["vmexit", "fio", "saved"])
@pytest.mark.parametrize("name", ["<script>alert(1)</script>", "=1+1", "@SUM(A1)", '[x](y)*`",'])
def test_a_hostile_name_stays_text(tmp_path, source, name):
    quoted = json.dumps(name)
    (tmp_path / "in").write_text({
        "vmexit": f"cpuid 2000\n{name} 1234\n",
        "fio": (FIXTURES / "imports/fio-short.json").read_text().replace('"rand"', quoted),
        "saved": RESULT.read_text().replace('"bhb-long"', quoted).replace('"Not affected"', quoted)}[source])
    for command in ["report", tmp_path / "in"], ["compare", tmp_path / "in", "--vs", tmp_path / "in"]:
        out = in_every_format(*command)
        page = Page(out["html"])
        assert name in page.text and "script" not in page.tags
        assert "<script" not in out["markdown"] and "[x](" not in out["markdown"]
        cells = [cell for line in csv.reader(io.StringIO(out["csv"])) for cell in line]
        assert any(name in cell for cell in cells) and not any(cell.startswith(("=", "@")) for cell in cells)


def test_control_codes_never_reach_a_terminal(tmp_path):
    (tmp_path / "in").write_text(RESULT.read_text().replace('"bhb-long"', json.dumps("\x1b[2J\u00e9" + "x" * 200)))
    assert_fits_mail(checked("report", tmp_path / "in").out)


def test_a_narrow_interval_does_not_read_as_none():
    record = json.loads(RESULT.read_text())
    record["results"][1]["cost"] = {"value": 192.44, "low": 192.42, "high": 192.46}
    assert "192.44 +-0.02" in checked("report", "-", input=json.dumps(record)).out
