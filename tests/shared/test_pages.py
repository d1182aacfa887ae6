"""The HTML pages as a real browser lays them out."""
import html
import json
import re
import shutil
from xml.etree import ElementTree

import pytest

import golden
from common import FIXTURES, run, vmm
from test_explain import fleet, hosts_in_each_state

MEASURE = """<script>onload = () => {
  document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
    all("details").forEach(details => details.open = true);
    const width = page.documentElement.clientWidth, box = one => one.getBoundingClientRect();
    const labels = all("svg text, figure small").map(one => [one.textContent, box(one)]);
    const meet = (a, b) => a.left < b.right && b.left < a.right && a.top + 1 < b.bottom && b.top + 1 < a.bottom;
    return {name: frame.name, overflow: page.documentElement.scrollWidth - width,
            second: page.body.children[1].className, dot: Math.min(99, ...all("circle").map(dot => box(dot).width)),
            overlaps: labels.flatMap(([a, at], i) =>
              labels.slice(0, i).filter(b => meet(at, b[1])).map(b => [a, b[0]])),
            off: all("svg text, td.number, td:first-child").filter(one => box(one).left < 0 || box(one).right > width)
              .map(one => one.textContent)};
  }));
}</script>"""


def page_of(*command, **options):
    return vmm(*command, "--format=html", **{"cwd": FIXTURES, **options}).out


def every_page(folder):
    names = [f"release2-{kind}" for kind in golden.KINDS if kind != "code"]
    names += ["release3-tune", "release4-measure", "release4-mitigated", "release4-explain", "release4-ab"]
    pages = {name: page_of(*golden.COMMANDS[name]) for name in names}
    for make in fleet, hosts_in_each_state:
        for name, record in make().items():
            (folder / name).write_text(json.dumps(record))
        for command in "explain", "estimate", "report":
            pages[f"{make.__name__} {command}"] = page_of(command, *make(), cwd=folder)
    pages["trend"] = page_of("trend", "-", input="10000\n10100\n9900\n" * 4 + "12000\n12100\n11900\n" * 3)
    return pages


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("chromium"), reason="it needs Chromium")
def test_pages_open_with_their_conclusion_and_fit_a_phone_and_a_laptop(tmp_path):
    pages = every_page(tmp_path)
    (tmp_path / "all.html").write_text("<body>" + MEASURE + "".join(
        f'<iframe name="{name} {width}" width={width} srcdoc="{html.escape(page)}"></iframe>'
        for name, page in pages.items() for width in (360, 390, 1280)))
    done = run("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
               "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path}/profile", "--dump-dom",
               tmp_path / "all.html")
    laid_out = json.loads(html.unescape(re.search(r"<body>(.*)</body>", done.out, re.S)[1]))
    assert len(laid_out) == 3 * len(pages) and any(page["dot"] < 99 for page in laid_out)
    faults = [(page["name"], fault, page[fault][:3]) for fault in ("overlaps", "off")
              for page in laid_out if page[fault]]
    assert not faults, faults
    for page in laid_out:
        assert (page["overflow"], page["second"]) == (0, "conclusion") and page["dot"] >= 4, page


def test_the_main_chart_stands_alone_and_only_numbers_are_typeset():
    record = (FIXTURES / "results/release4-measure.json").read_text().replace('"bhb-long"', '"12345 +-6 ns"')
    page = page_of("report", "-", input=record)
    chart = ElementTree.fromstring(re.search(r"(?s)<svg xmlns.*?</svg></svg>", page)[0])
    labels = "|".join(chart.itertext())
    assert all(words in labels for words in ("10,029 \u00b194", "|12345 +-6 ns|", "induced", "enlarged"))
    assert "12,345" not in page and "+0.0 \u00b10.0" not in page


@pytest.mark.parametrize("induced, is_split", [(0.25, True), (-0.02, True), (-0.5, False), (1.5, False)])
def test_a_bar_is_split_only_if_both_parts_lie_within_it(induced, is_split):
    record = json.loads((FIXTURES / "results/v1-measure.json").read_text())
    record["results"] = record["results"][:2]
    row = record["results"][1]
    row["induced"] = {"value": induced * row["cost"]["value"]}
    assert ("induced: slower code" in page_of("report", "-", input=json.dumps(record))) == is_split
