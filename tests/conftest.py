import os
import signal

import pytest

from labs import Lab

running = {}


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: bool({"intel", "retpoline"} & set(item.fixturenames)))


def pytest_collection_finish(session):
    """The Intel lab takes minutes on one core, so it runs beside the other tests."""
    if any("intel" in item.fixturenames for item in session.items) and not session.config.option.collectonly:
        running["intel"] = Lab("intel")


def lab_fixture(name):
    @pytest.fixture(scope="session", name=name)
    def steps():
        if name not in running:
            running[name] = Lab(name)
        if running[name].process.wait() == 77:
            pytest.skip("the labs take their kernel from apt, which this system lacks")
        return running[name].steps()
    return steps


amd, mitigated, intel, retpoline = map(lab_fixture, ("amd", "mitigated", "intel", "retpoline"))


def pytest_unconfigure(config):
    for lab in running.values():
        if lab.process.poll() is None:
            os.killpg(lab.process.pid, signal.SIGKILL)
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter:
        count = {kind: len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped")}
        print(f"{count['passed']} passed, {count['failed'] + count['error']} failed, {count['skipped']} skipped")
