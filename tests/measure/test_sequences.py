"""Built-in sequences as they run, users' own, and `verify`."""
import hashlib
import re

import pytest

from common import (FIXTURES, HELPERS, SHORT_WATCHDOG, assert_exact, assert_fits_mail, checked, measure, needs_kvm, run,
                    vmm)
from simulated import simulate, simulated

KERNEL_STYLE = FIXTURES / "sequences/kernel_style.S"


@pytest.mark.parametrize("name, taken, calls, fence", [
    ("bhb-short", 62, 6, 1), ("bhb-long", 194, 13, 1), ("bhb-long-nofence", 194, 13, 0),
    ("rsb-one", 1, 1, 1), ("rsb-fill", 47, 32, 1)])
def test_single_stepping(tmp_path, name, taken, calls, fence):
    """ptrace says where it went, and objdump what each instruction is and where it ends."""
    start, code, *trace = run(HELPERS / "stepper", name).out.split()
    (tmp_path / "code").write_bytes(bytes.fromhex(code))
    listing = run("objdump", "-D", "-b", "binary", "-m", "i386:x86-64", "--insn-width=15", f"--adjust-vma=0x{start}",
                  tmp_path / "code").out
    decoded = {int(at, 16): (len(raw.split()), text) for at, raw, text in re.findall(r"(\w+):\t(.*)\t(\w+)", listing)}
    path = [int(word, 16) for word in trace]
    names = [decoded[at][1] for at in path]
    assert sum(after != at + decoded[at][0] for at, after in zip(path, path[1:])) == taken
    assert (names.count("call"), names.count("lfence"), names.count("int3")) == (calls, fence, 0)
    if name.startswith("bhb"):
        inner_returns = {at for at in path[:-1] if decoded[at][1] == "ret"}
        assert [at % 64 for at in inner_returns] == [32, 32] and names.count("ret") == calls + 1
    assert shown(name)["code"]["bytes"] == code


def shown(name, program=checked, **options):
    done = program("list", f"--show={name}", "--format=json", **options)
    assert done.status == 0, done.errors
    return done.rows[0]


def test_counts_are_patched_into_the_long_loop():
    assert shown("bhb:5x5")["code"] == shown("bhb-short")["code"]
    loop = "b9" + "09000000" + "01d0" * 32 + "ffc975bc"
    assert shown("delay:35")["code"]["bytes"] == "0faee8" + loop + "01d0" * 3 + "0faee8c3"
    assert re.search(r"xbegin.*\n.*xabort", shown("bhb-tsx")["listing"])
    assert_fits_mail(vmm("list", "--show=bhb-long").out)
    assert "0: 0f ae e8 c3" in vmm("list", "--show=lfence", env={"PATH": "/nonexistent"}).out


SAME_CODE = {
    "att.S": "#define N 5\n.globl f\nf: movl $N, %ecx\n lfence\n ret\n",
    "att.s": "# if this were C, it would be a directive\nf: movl $5, %ecx; lfence; ret\n",
    "intel.S": ".intel_syntax noprefix\nf: mov ecx, 5\n lfence\n ret\n",
    "undeclared-intel.s": "mov ecx, 5\nlfence\nret",
    "nasm.asm": "bits 64\nglobal f\nf: mov ecx, 5\n lfence\n ret\n",
    "kernel.s": "SYM_FUNC_START(f)\n\tUNWIND_HINT_REGS offset=8\n\tmovl $5, %ecx\n\tlfence\n\tRET\nSYM_FUNC_END(f)\n",
}
SAVED_AS = {
    "plain": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0").encode(),
}


@pytest.mark.slow
@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("name", SAME_CODE)
def test_every_syntax_gives_the_same_bytes(tmp_path, name, form):
    (tmp_path / name).write_bytes(SAVED_AS[form](SAME_CODE[name]))
    assert shown(tmp_path / name)["code"]["bytes"] == "b9050000000faee8c3"


@pytest.mark.parametrize("name", ["a b 'c' \"d\".S", "$(touch hit);`touch hit`.s", "-o.asm", "@list.S", "a:b.s"])
def test_awkward_file_names_reach_no_shell(tmp_path, name):
    (tmp_path / name).write_text("ret\n")
    assert shown(name, cwd=tmp_path)["code"]["bytes"] == "c3"
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_object_symbols_alignment_and_includes(tmp_path):
    (tmp_path / "two.h").write_text("#define WIDE 256\n")
    (tmp_path / "two.S").write_text('#include "two.h"\n.globl one, two\none: ret\n.balign WIDE\ntwo: lfence; ret\n')
    assert run("cc", "-c", "-g", "two.S", cwd=tmp_path).status == 0
    for name in "two.S", "two.o":
        code = shown(f"{tmp_path / name}:two")["code"]
        assert (code["entry"], code["alignment"]) == (256, 256)
        checked("list", f"--show={tmp_path / name}").refused(2, "several functions (one, two)", "FILE:SYMBOL")
        checked("list", f"--show={tmp_path / name}:three").refused(2, "no function 'three'")


BAD = {
    "faults.s": ("movq 0, %rax; ret", "it faults (Segmentation fault)"),
    "illegal.s": ("ud2", "it faults (Illegal instruction)"),
    "privileged.s": ("cli; ret", "--site=guest"),
    "hangs.s": ("1: jmp 1b", "hangs"),
    "no-return.s": ("lfence", "does not return"),
    "exits.s": ("movl $60, %eax; syscall", "does not return"),
    **{f"{name}.s": (f"incq %{name}; ret", f"clobbers {name}") for name in ("rbx", "rbp", "r12", "r13", "r14", "r15")},
    "stack.s": ("ret $8", "clobbers rsp"),
    "mxcsr.s": ((FIXTURES / "misread/mxcsr.S").read_text(), "MXCSR"),
    "x87.s": ("fld1; ret", "x87 stack"),
    "late.s": ("incl n(%rip); cmpl $500, n(%rip); jne 1f; incq %r12; 1: ret; .data; n: .long 0", "clobbers r12"),
    "prints.s": ("mov $1, %eax; mov $1, %edi; mov %rsp, %rsi; mov $1, %edx; syscall; ret", "standard output"),
    "direction.s": ("std; ret", "direction flag"),
    "unresolved.S": ("movzbl outer_count(%rip), %ecx; ret", "unresolved symbol 'outer_count'"),
    "absolute.s": ("movabs $here, %rax; here: ret", "relative to RIP"),
    "typo.S": ("/* a\ncomment */\nANNOTATE_NOENDBR\nmvol %eax, %ecx\n", "typo.S:4"),
    "typo.asm": ("nop\nmvo eax, ecx\n", "typo.asm:2"),
    "data.s": (".data\n.byte 1", "no code"),
    "huge.s": (".fill 70000, 1, 0x90; ret", "limit of 64 KiB"),
    "empty.S": ("", "is empty"),
    "text.o": ("hello", "not an ELF file"),
    "code.c": ("int x;", "must end in"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_sequence(tmp_path, name):
    (tmp_path / name).write_text(BAD[name][0] and BAD[name][0] + "\n")
    vmm("verify", f"--mitigation=./{name}", cwd=tmp_path, env=SHORT_WATCHDOG).refused(2, name, BAD[name][1])


@needs_kvm
@pytest.mark.parametrize("name", ["hangs.s", "r12.s"])
def test_bad_sequence_in_the_guest(tmp_path, name):
    (tmp_path / name).write_text(BAD[name][0] + "\n")
    done = measure("--site=guest", f"--mitigation=./{name}", cwd=tmp_path, env=SHORT_WATCHDOG)
    done.refused(2, name, BAD[name][1])


@pytest.mark.parametrize("place", ["--exit=syscall", pytest.param("--exit=outl", marks=needs_kvm),
                                   pytest.param("--site=guest", marks=needs_kvm)])
def test_own_sequence_is_measured_and_recorded(place):
    row = measure(place, f"--mitigation={KERNEL_STYLE}").row(mitigation=str(KERNEL_STYLE))
    assert_exact(row)
    assert row["code"]["sha256"] == hashlib.sha256(bytes.fromhex(row["code"]["bytes"])).hexdigest()


@pytest.mark.slow
def test_verify_counts_branches_and_gives_a_file_both_probes(tmp_path):
    (tmp_path / "stuff.s").write_text("call 1f; int3; 1: addq $8, %rsp; lfence; ret\n")
    expected = {(f"bhb:{outer}x7", "history"): 2 * outer * 7 + 2 * outer + 2 for outer in (1, 2, 3)}
    expected.update({("lfence", "history"): 0, ("rsb-fill", "returns"): 47})
    for probe in "history", "returns":
        expected.update({(str(KERNEL_STYLE), probe): 194, ("./stuff.s", probe): 1})
    done = vmm("verify", f"--mitigation=bhb:1..3x7,{KERNEL_STYLE},lfence,rsb-fill,./stuff.s", "--format=json",
               cwd=tmp_path)
    assert {(row["mitigation"], row["probe"]): row["taken_branches"] for row in done.rows} == expected
    assert all({"measured", "if_shown", "if_absent"} <= row.keys() for row in done.rows)


@pytest.mark.parametrize("history, effect, status", [(100, "absent", 1), (0, "inconclusive", 0)])
def test_verify_fails_a_sequence_that_clears_nothing_unless_it_cannot_tell(history, effect, status):
    done = simulated(f"history={history}", "verify", "--mitigation=lfence")
    assert (done.status, done.rows[0]["effect"]) == (status, effect)


def test_verify_says_what_it_is_not():
    done = simulate("", "verify", "--verbose")
    assert done.status == 0 and "no proof of security" in done.said
    assert_fits_mail(done.out)
    done = simulated("", "verify", "--mitigation=verw")
    assert done.status == 77 and done.rows[0]["effect"] == "inconclusive"


def test_a_file_does_not_choose_its_own_probe(tmp_path):
    (tmp_path / "clear.s").write_text("call 1f; int3; 1: addq $8,%rsp; ret")
    rows = simulated("", "verify", "--mitigation=./clear.s", cwd=tmp_path).rows
    assert [(row["probe"], row["effect"]) for row in rows] == [("history", "absent"), ("returns", "shown")]
    done = simulated("", "verify", "--mitigation=./clear.s", "--probe=history", cwd=tmp_path)
    assert ([row["effect"] for row in done.rows], done.status) == (["absent"], 1)
    vmm("verify", "--probe=cache").refused(2, "history or returns")
