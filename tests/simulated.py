"""Runs the program in a made-up world (tests/world), where every truth is known."""
import tempfile
from pathlib import Path

from common import HELPERS, run
from hosts import make_root

WORLD = HELPERS / "vmm-world"


def world_env(folder, settings="", host="emerald-rapids", changes=()):
    """All runs with this environment share one clock."""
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
