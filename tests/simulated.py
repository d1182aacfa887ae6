"""Runs the program in a made-up world (tests/world), where every truth is known."""
import functools
import re
import tempfile
from pathlib import Path

from common import HELPERS, TOP, run
from hosts import make_root

WORLD = HELPERS / "vmm-world"


@functools.cache
def known_settings():
    source = "".join(path.read_text() for path in TOP.glob("tests/world/*.c"))
    names = (run(WORLD, f"--help-names={kind}").out for kind in ("exit", "mitigation"))
    return {*re.findall(r'"([a-z_]+)"', source), *" ".join(names).split()}


def world_env(folder, settings="", host="emerald-rapids", changes=()):
    """All runs with this environment share one clock."""
    # A mistyped setting would leave the usual world, in which a test can pass for the wrong reason.
    assert set(re.findall(r"(?<!\S)([a-z_-]+)=", settings)) <= known_settings(), settings
    root = Path(tempfile.mkdtemp(dir=folder, prefix=".host"))
    return {**make_root(root, host, *changes), "WORLD": settings, "WORLD_STATE": f"{root}/state"}


def simulate(settings, *arguments, host="emerald-rapids", changes=(), env=None, **options):
    with tempfile.TemporaryDirectory() as folder:
        return run(WORLD, *arguments, env={**world_env(folder, settings, host, changes), **(env or {})}, **options)


def simulated(settings, *arguments, **options):
    """The same, for its record."""
    return simulate(settings, *arguments[:1], "--format=json", *arguments[1:], **options)


def answer(done):
    """The text before the warnings, one of which says that the host is a description."""
    return done.out.split("\n! ")[0]
