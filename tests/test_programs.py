"""The cmocka programs under ASan and UBSan, short seeded fuzzing, and the layer check."""
import pytest

import fuzzing
from common import TOP, run, slow


@pytest.mark.parametrize("name", [pytest.param(path.stem, marks=[slow] * (path.stem == "two_states"))
                                  for path in sorted(TOP.glob("tests/unit/*.c"))])
def test_unit(name):
    done = run(TOP / "build/units" / name)
    assert done.status == 0 and "PASSED" in done.errors, done.out + done.errors


@slow
@pytest.mark.parametrize("target", fuzzing.TARGETS)
def test_fuzz(tmp_path, target):
    done = fuzzing.fuzz(target, tmp_path, "-seed=1", "-runs=3000")
    assert done.returncode == 0 and "Done 3000 runs" in done.stderr, done.stderr[-3000:]


def test_layer_check_can_fail(tmp_path):
    (tmp_path / "bench/report").mkdir(parents=True)
    (tmp_path / "bench/report/x.c").write_text('#include "host-vmm/kvm/machine.h"\n')
    done = run(TOP / "scripts/check-layers", tmp_path)
    assert done.status == 1 and "x.c" in done.out


def test_layer_check_finds_jansson_behind_another_header(tmp_path):
    (tmp_path / "bench/engine").mkdir(parents=True)
    (tmp_path / "bench/engine/y.h").write_text("#include <jansson.h>\n")
    (tmp_path / "bench/engine/x.c").write_text('#include "bench/engine/y.h"\n')
    done = run(TOP / "scripts/check-layers", tmp_path)
    assert done.status == 1 and "x.c includes Jansson" in done.out


def test_layer_check_finds_a_circle_of_calls(tmp_path):
    for folder in "asm", "bench", "guest", "host-vmm", "build/host/bench":
        (tmp_path / folder).mkdir(parents=True)
    for name, other in "ab", "ba":
        (tmp_path / f"bench/{name}.c").write_text(f"void {other}(void); void {name}(void) {{ {other}(); }}")
        run("cc", "-c", f"bench/{name}.c", "-o", f"build/host/bench/{name}.o", cwd=tmp_path)
    done = run(TOP / "scripts/check-layers", tmp_path)
    assert done.status == 1 and "a.o" in done.errors
