"""Assembly as kernels write it."""
import pytest

from common import FIXTURES, checked, on_syscall, vmm
from test_sequences import shown

LOOP = "b928000000eb01ccffc975f90faee8c3"


@pytest.mark.slow
@pytest.mark.parametrize("name, code", [
    ("stress/ifdef.S", "0faee8c3"), ("stress/ifdef-undecided.s@FOO=1", "0faee8c3"),
    ("stress/ifdef-undecided.s@FOO=n", "0faef0c3"),
    ("stress/intel-syntax-with-comments.S", "b905000000ffc975fcc3"),
    ("reports/config-else.S", "b958020000ffc975fcc3"), ("reports/config-whole.S", LOOP), ("reports/entry-end.S", LOOP),
    ("reports/guess-att.S", "0f002d01000000c32b00"),
    ("reports/kernel-constants.S:flush", "2b00" + "cc" * 14 + "0f002de9ffffffc3"),
    ("reports/undefined-constant.S@SPIN_LOOPS=9", "b909000000ffc975fcc3"),
    ("reports/alternative.S@X86_FEATURE_LFENCE_RDTSC=1", "0faee831c0c3"),
    ("reports/alternative.S@X86_FEATURE_LFENCE_RDTSC=0", "0f1f0031c0c3")])
def test_right_code(name, code):
    assert shown(f"{FIXTURES}/{name}")["code"]["bytes"] == code


@pytest.mark.parametrize("name, words", [
    ("stress/ifdef-undecided.s", "@FOO=1"), ("stress/two-functions.S", "several functions (helper, main_seq)"),
    ("reports/undefined-constant.S", "#define SPIN_LOOPS"), ("reports/alternative.S", "@X86_FEATURE_LFENCE_RDTSC=1"),
    ("stress/ifdef.S@CONFIG_TYPO=1", "never mentions CONFIG_TYPO"), ("stress/ifdef-undecided.s@FOO", "@NAME=VALUE")])
def test_refusal_names_the_cause(name, words):
    checked("list", f"--show={FIXTURES}/{name}").refused(2, words)


FENCE, OTHER = "0faee8c3", "0faef0c3"
UNDECIDED = {
    "defined.S": "#if defined(A) && defined(CONFIG_X86_64)\nlfence\n#else\nmfence\n#endif\nret\n",
    "value.S": "#if A > 0\nlfence\n#else\nmfence\n#endif\nret\n",
    "elif.S": "#ifdef CONFIG_X86_32\n#ifdef NEVER_REACHED\n#endif\n"
              "#elif defined A\nlfence\n#else\nmfence\n#endif\nret\n",
    "enabled.S": "#if IS_ENABLED(A)\nlfence\n#else\nmfence\n#endif\nret\n",
    "header.S": '#include "a.h"\nBARRIER\nret\n',
    "gas.s": ".ifdef A\nlfence\n.else\nmfence\n.endif\nret\n",
    "nasm.asm": "%ifdef A\nlfence\n%else\nmfence\n%endif\nret\n",
    "nested.S": ".ifdef A\n.if A == 1\nlfence\n.endif\n.else\nmfence\n.endif\nret\n",
    "comment.asm": "; To serialise, define A\n%IFDEF A\nlfence\n%else\nmfence\n%endif\nret\n",
    "comment.s": "# A: on or off. Or #undef A\n.IFDEF A\nlfence\n.ELSE\nmfence\n.ENDIF\nret\n",
    "comment.S": "/* #undef A */\n#ifdef A\nlfence\n#else\nmfence\n#endif\nret\n",
    "macro.S": ".macro opt name\n.ifdef \\name\nlfence\n.else\nmfence\n.endif\n.endm\nopt A\nret\n",
    "macro.asm": "%macro opt 2\n%ifdef %1\n%2\n%else\nmfence\n%endif\n%endmacro\nopt A, lfence\nret\n",
    "include.S": '.include "a.inc"\nret\n',
    "one-line.S": ".ifndef A; mfence; .else; lfence; .endif; ret\n",
    "both.S": "#ifdef A\n.ifdef A\nlfence\n.endif\n#else\nmfence\n#endif\nret\n",
    "spaces.S": "#if IS_ENABLED( A )\nlfence\n#else\nmfence\n#endif\nret\n",
    "enabled-in-gas.S": ".if IS_ENABLED(A)\nlfence\n.else\nmfence\n.endif\nret\n",
    "unreached.S": ".ifdef A\nlfence\n.else\nmfence\n.endif\n.if 0\n.ifdef NEVER_REACHED\n.endif\n.endif\nret\n",
    "ternary.S": 'ALTERNATIVE_TERNARY("mfence", A, "lfence", "mfence")\nret\n',
    "negated.S": 'ALTERNATIVE "lfence", __stringify(mfence), ALT_NOT(A)\nret\n',
}


@pytest.mark.slow
@pytest.mark.parametrize("name", UNDECIDED)
def test_no_conditional_is_silently_false(tmp_path, name):
    (tmp_path / "a.h").write_text("#ifndef A_H\n#define A_H\n#ifdef A\n#define BARRIER lfence\n"
                                  "#else\n#define BARRIER mfence\n#endif\n#endif\n")
    (tmp_path / "a.inc").write_text(UNDECIDED["gas.s"].replace("ret\n", ""))
    (tmp_path / name).write_text(UNDECIDED[name])
    refusal = checked("list", f"--show={name}", cwd=tmp_path)
    refusal.refused(2, "A", "@")
    assert "NEVER_REACHED" not in refusal.errors
    codes = [shown(f"{name}@A={value}", vmm, cwd=tmp_path)["code"] for value in (1, 0)]
    assert [(code["bytes"], code["defines"]) for code in codes] == [(FENCE, {"A": "1"}), (OTHER, {"A": "0"})]


def test_a_fixed_value_cannot_be_overridden(tmp_path):
    (tmp_path / "b.S").write_text("#define N 5\nmov $N, %al\nret\n")
    checked("list", "--show=b.S@N=7", cwd=tmp_path).refused(2, "defines N itself")


@pytest.mark.parametrize("name, text", [
    ("a.S", "movzbl passes(%rip), %ecx"), ("a.S", "movzbl passes+0 (%RIP), %ecx"),
    ("a.S", "movzx ecx, byte ptr [passes + rip]"), ("a.asm", "movzx ecx, byte [rel passes]"),
    ("a.asm", "default rel\nmovzx ecx, byte [passes]")])
def test_a_kernel_variable_becomes_data(tmp_path, name, text):
    (tmp_path / name).write_text(f"{text}\nret\n")
    assert shown(f"{name}@passes=12", cwd=tmp_path)["code"]["bytes"] == "0fb60d01000000c3" + "0c" + "00" * 7


@pytest.mark.slow
@pytest.mark.parametrize("name, text", [
    ("a.S", "/* .ifdef WORD */\n.ifndef N\nN = 5\n.endif\nmov $N, %al # undef eax\nret\n"),
    ("a.asm", "; %ifdef WORD\n%ifndef N\n%define N 5\n%endif\nmov al, N\nret\n"),
    ("a.S", "#ifndef N\n#define N 5\n#endif\n#undef B\n#ifdef B\nnop\n#endif\nmov $N, %al\nret\n")])
def test_what_the_file_decides_itself_is_not_asked_for(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert [shown(name + more, cwd=tmp_path)["code"]["bytes"] for more in ("", "@N=7", "@N=0")] == [
        "b005c3", "b007c3", "b000c3"]


def test_one_name_for_each_tool(tmp_path):
    (tmp_path / "a.S").write_text("#if B > 1\nnop\n#endif\n.ifdef A\nlfence\n.endif\nret\n")
    assert shown("a.S@A=1@B=2", cwd=tmp_path)["code"]["bytes"] == "90" + FENCE


@pytest.mark.parametrize("name, text, words", [
    ("a.S", "ret\n.skip 1500000000,0x90\n", "as was stopped, having passed the limit"),
    ("a.S", "".join(f".ifdef N{n}\n.endif\n" for n in range(15000)), "limit of 64 names"),
    ("a.S", ".rept 100000000\n.rept 100\nnop\n.endr\n.endr\nret\n", "as was stopped"),
    ("a.asm", "movzx ecx, byte [N]\nret\n", "default rel"),
    pytest.param("a.asm", "times 1000000000 nop\nret\n", "nasm was stopped", marks=pytest.mark.full),
], ids=lambda value: value[:20])
def test_limits_and_true_causes(tmp_path, name, text, words):
    (tmp_path / name).write_text(text)
    checked("list", f"--show={name}{'@N=4' * ('[N]' in text)}", cwd=tmp_path).refused(2, words)


STUFFING = r"""
#define SLOT ANNOTATE_INTRA_FUNCTION_CALL; call 31f; int3; 31:
#define MANY(counter, n) mov $(n), counter; 30: SLOT; add $(BITS_PER_LONG/8), %_ASM_SP; dec counter; jnz 30b; lfence;
.macro STUFF counter:req n:req full:req light=ALT_NOT(X86_FEATURE_ALWAYS)
    ALTERNATIVE_2 "jmp .Lpast_\@", __stringify(MANY(\counter,\n)), \full, \
        __stringify(SLOT; add $8, %_ASM_SP), \light
.Lpast_\@:
.endm
FUNC(stuff)
    STUFF %_ASM_CX, 4, X86_FEATURE_FULL, X86_FEATURE_LIGHT
    RET
END(stuff)
"""


@pytest.mark.parametrize("full, light, code", [
    (1, 0, "48c7c104000000" "e801000000cc" "4883c408" "48ffc9" "75f1" "0faee8" "c3"),
    (1, 1, "e801000000cc" "4883c408" "eb0d" + "cc" * 13 + "c3"),
    (0, 0, "eb17" "eb15" + "cc" * 21 + "c3")])
def test_alternatives_are_padded_as_linux_pads_them(tmp_path, full, light, code):
    (tmp_path / "a.S").write_text(STUFFING)
    assert shown(f"a.S@X86_FEATURE_FULL={full}@X86_FEATURE_LIGHT={light}", cwd=tmp_path)["code"]["bytes"] == code


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("patches/*.S")), ids=lambda path: path.stem)
def test_a_patch_or_a_mail_is_refused_with_the_remedy(path):
    checked("list", f"--show={path}").refused(2, "git am", "line ")


def test_a_comment_or_a_continued_line_may_look_like_a_patch(tmp_path):
    (tmp_path / "a.S").write_text("/*\n- one\n> two\n*/\n#define N 2 \\\n+ 3\nmov $(N), %al\nret\n")
    assert shown("a.S", cwd=tmp_path)["code"]["bytes"] == "b005c3"


@pytest.mark.slow
@pytest.mark.parametrize("name, text", [
    ("a.S", ".if A == 2\nlfence\n.endif"), ("a.s", ".if 0\n.elseif 2 != A\n.else\nlfence\n.endif"),
    ("a.S", "#if A == 2\nlfence\n#endif"), ("a.S", ".ifc A,2\nlfence\n.endif"),
    ("a.asm", "%if A == 2\nlfence\n%endif"), ("a.asm", "%ifidn A, 2\nlfence\n%endif")])
def test_no_comparison_is_silently_false(tmp_path, name, text):
    (tmp_path / name).write_text(f"{text}\nret\n")
    checked("list", f"--show={name}", cwd=tmp_path).refused(2, "A", "@")
    assert shown(f"{name}@A=2", cwd=tmp_path)["code"]["bytes"] == FENCE


@pytest.mark.parametrize("name, text, most", [
    ("a.S", "movzbl N(%rip), %ecx", 255), ("a.S", "movswl N(%rip), %ecx", 32767), ("a.S", "mov $N, %cl", 255),
    ("a.asm", "movzx ecx, byte [rel N]", 255), ("a.asm", "mov cl, N", 255)])
def test_a_setting_must_fit_its_operand(tmp_path, name, text, most):
    (tmp_path / name).write_text(f"{text}\nret\n")
    checked("list", f"--show={name}@N={most + 45}", cwd=tmp_path).refused(2, "too wide")
    assert shown(f"{name}@N={most}", cwd=tmp_path)["code"]["defines"] == {"N": str(most)}


def test_labels_within_one_function_are_no_rivals(tmp_path):
    (tmp_path / "a.s").write_text("f: call helper\nagain: dec %ecx\njz out\nret\nhelper: ret\nout: ret\n")
    assert shown("a.s", cwd=tmp_path)["code"]["entry"] == 0


def test_two_variants_of_one_file_are_measured_and_described():
    names = [f"reports/alternative.S@X86_FEATURE_LFENCE_RDTSC={value}" for value in (0, 1)]
    done = on_syscall(f"--mitigation={','.join(names)}", cwd=FIXTURES)
    codes = [done.row(mitigation=name)["code"] for name in names]
    assert [(code["size"], code["instructions"], code["syntax"]) for code in codes] == [(6, 3, "att")] * 2
    assert codes[0]["sha256"] != codes[1]["sha256"]
    assert "6 bytes, 3 instructions" in checked("report", "-", "--verbose", input=done.out).said
