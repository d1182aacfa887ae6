import json
import os

import pytest

from common import checked, needs_kvm
from labs import OPTIONS, run_lab

LAB_SECONDS = 1200
USUAL_LABS = {"amd", "mitigated", "intel"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for name in OPTIONS.keys() & set(item.fixturenames):
            item.add_marker(pytest.mark.lab)
            item.add_marker(pytest.mark.xdist_group(name))
            if name not in USUAL_LABS and os.environ.get("LABS") != "all":
                item.add_marker(pytest.mark.skip(reason="its lab takes minutes, and runs with LABS=all"))
        if needs_kvm.mark in item.iter_markers("skipif"):
            item.add_marker(pytest.mark.slow)
        if item.get_closest_marker("lab"):
            item.add_marker(pytest.mark.full)
            item.add_marker(pytest.mark.timeout(LAB_SECONDS))
    # What takes longest starts first, so that the workers finish together.
    items.sort(key=lambda item: [not item.get_closest_marker(name) for name in ("xdist_group", "lab", "slow")])


def lab_fixture(name):
    return pytest.fixture(scope="session", name=name)(lambda: run_lab(name))


globals().update({f"{name}_lab": lab_fixture(name) for name in OPTIONS})


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        count = {kind: len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped")}
        print(f"{count['passed']} passed, {count['failed'] + count['error']} failed, {count['skipped']} skipped")


@pytest.fixture
def command(tmp_path):
    """Saves the records under their names, and runs the program beside them."""
    def run(*words, **files):
        for name, record in files.items():
            (tmp_path / name).write_text(json.dumps(record))
        return checked(*words, *([] if any("--format" in word for word in words) else ["--format=json"]), cwd=tmp_path)
    return run
