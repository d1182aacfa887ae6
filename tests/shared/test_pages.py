"""The HTML pages as a real browser lays them out."""
import html
import json
import re
import shutil

import pytest

import golden
from common import FIXTURES, run, vmm
from test_explain import fleet

MEASURE = """<script>onload = () => {
  document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
    return {name: frame.name, overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
            second: page.body.children[1].className,
            dot: Math.min(99, ...all("circle").map(dot => dot.getBoundingClientRect().width)),
            labels: all(".bars .number").map(label => label.textContent)};
  }));
}</script>"""


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("chromium"), reason="it needs Chromium")
def test_pages_open_with_their_conclusion_and_fit_a_phone_and_a_laptop(tmp_path):
    pages = {kind: vmm(*golden.COMMANDS[f"release2-{kind}"], "--format=html", cwd=FIXTURES).out
             for kind in golden.KINDS if kind != "code"}
    files = fleet()
    for name, record in files.items():
        (tmp_path / name).write_text(json.dumps(record))
    for command in "explain", "estimate", "report":
        pages[f"fleet {command}"] = vmm(command, *files, "--format=html", cwd=tmp_path).out
    pages["trend"] = vmm("trend", "-", "--format=html", input="100\n101\n99\n" * 4 + "120\n121\n119\n" * 3).out
    (tmp_path / "all.html").write_text("<body>" + MEASURE + "".join(
        f'<iframe name="{name}" width={width} srcdoc="{html.escape(page)}"></iframe>'
        for name, page in pages.items() for width in (360, 1280)))
    done = run("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
               "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path}/profile", "--dump-dom",
               tmp_path / "all.html")
    laid_out = json.loads(html.unescape(re.search(r"<body>(.*)</body>", done.out, re.S)[1]))
    assert len(laid_out) == 2 * len(pages) and any(page["dot"] < 99 for page in laid_out)
    for page in laid_out:
        assert (page["overflow"], page["second"]) == (0, "conclusion") and page["dot"] >= 4, page
        assert "+0.0 +-0.0" not in page["labels"], page
