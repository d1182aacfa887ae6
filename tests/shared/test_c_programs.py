"""The unit tests, and short seeded runs of the fuzzers."""
import pytest

import fuzzing
from common import SANITISED, SANITISER_OPTIONS, TOP, full, run


@pytest.mark.parametrize("name", [path.stem for path in sorted(TOP.glob("tests/unit/*.c"))])
def test_unit(name):
    """make test-all gives the simulations 1,000 runs, which would take minutes under the sanitisers."""
    suffix = "-asan" if SANITISED and name != "simulations" else ""
    done = run(TOP / "build/units" / f"{name}{suffix}", 1000 if SANITISED else 200, env=SANITISER_OPTIONS)
    assert done.status == 0 and "PASSED" in done.errors, done.out + done.errors


@full
@pytest.mark.parametrize("target", fuzzing.TARGETS)
def test_fuzz(tmp_path, target):
    done = fuzzing.fuzz(target, tmp_path, "-seed=1", "-runs=3000")
    assert done.returncode == 0 and "Done 3000 runs" in done.stderr, done.stderr[-3000:]
