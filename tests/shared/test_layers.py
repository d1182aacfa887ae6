"""The rules of the source's layout, each on a case that breaks it."""
import shutil

import pytest

from common import TOP, run


def test_layer_check_can_fail(tmp_path):
    (tmp_path / "bench/report").mkdir(parents=True)
    (tmp_path / "bench/report/x.c").write_text('#include "host-vmm/kvm/machine.h"\n')
    done = run(TOP / "scripts/check-layers", tmp_path)
    assert done.status == 1 and "x.c" in done.out


def test_layer_check_finds_jansson_behind_another_header(tmp_path):
    (tmp_path / "bench/measure").mkdir(parents=True)
    (tmp_path / "bench/measure/y.h").write_text("#include <jansson.h>\n")
    (tmp_path / "bench/measure/x.c").write_text('#include "bench/measure/y.h"\n')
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


@pytest.mark.parametrize("member, field, compiles", [
    ("double x", "FIELD(INTEGER, x)", True), ("int x", "FIELD(INTEGER, x)", False),
    ("char x[8]", "FIELD(TEXT, x)", False), ("bool x", "FIELD(FLAG, x)", False),
    ("struct row x", "FIELD_OF(GROUP, x, row_schema)", True),
    ("struct test x", "FIELD_OF(GROUP, x, row_schema)", False),
    ("struct rows x", "FIELD_OF(LIST, x, row_schema)", True),
    ("struct texts x", "FIELD_OF(LIST, x, row_schema)", False)])
def test_a_field_of_the_wrong_type_does_not_compile(member, field, compiles):
    source = f'#include "bench/result/row.h"\nstruct s {{ {member}; }}; SCHEMA(s_schema, struct s, {field});'
    done = run("cc", "-I", TOP, "-fsyntax-only", "-x", "c", "-", input=source)
    assert (done.status == 0) == compiles and ("_Generic" in done.errors) != compiles


def test_layer_check_keeps_the_families_out_of_what_they_share(tmp_path):
    (tmp_path / "bench/cli").mkdir(parents=True)
    (tmp_path / "bench/cli/x.c").write_text('#include "bench/compare/pool.h"\n')
    done = run(TOP / "scripts/check-layers", tmp_path)
    assert done.status == 1 and "x.c" in done.out


@pytest.mark.full
@pytest.mark.timeout(600)
def test_the_main_job_builds_and_runs_without_three_of_the_families(tmp_path):
    for name in "asm", "bench", "boot", "guest", "host-vmm", "lib", "linker", "scripts":
        shutil.copytree(TOP / name, tmp_path / name)
    shutil.copy(TOP / "Makefile", tmp_path)
    for family in "compare", "explain", "qemu":
        shutil.rmtree(tmp_path / "bench" / family)
    built = run("make", "-s", "-j2", "CFLAGS=-O0", cwd=tmp_path)
    assert built.status == 0, built.errors
    done = run("./vmm", "--exit=syscall", "--mitigation=bhb-long", "--launches=2", "--time=0.1", "--format=json",
               cwd=tmp_path)
    assert done.status == 0 and done.row(mitigation="bhb-long")["counts"]["mitigation_runs"] > 0
    assert "explain" not in [line.split()[1] for line in run("./vmm", "help", cwd=tmp_path).out.splitlines()
                             if line.startswith("  vmm ")]
