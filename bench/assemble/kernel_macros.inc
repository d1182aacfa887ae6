/* What a function pasted from Linux, Xen or FreeBSD leans on, for x86-64. */

#define CONFIG_X86 1
#define CONFIG_X86_64 1
#define CONFIG_64BIT 1
#define __KERNEL__ 1
#define __ASSEMBLY__ 1
#define BITS_PER_LONG 64
#define IS_ENABLED(option) EXITBENCH_SET_##option
#define EXITBENCH_SET_CONFIG_X86_64 1
#define EXITBENCH_SET_CONFIG_64BIT 1
#define EXITBENCH_SET_CONFIG_X86_32 0
/* preprocess.c looks for this test, to know that the compiler reports them. */
#ifdef EXITBENCH_CANARY
#endif

#define EXITBENCH_STRING(...) #__VA_ARGS__
#define __stringify(...) EXITBENCH_STRING(__VA_ARGS__)
#define ASM_NL ;
#define _AC(number, suffix) number
#define BIT(n) (1 << (n))
#define __ASM_SEL(narrow, wide) wide
#define __ASM_SIZE(instruction, ...) instruction##q __VA_ARGS__
#define __ASM_REG(name) r##name
#define _ASM_RIP(name) name(%rip)
/* Every per-CPU variable is the same zeroed word, which build.c adds if it is used. */
#define PER_CPU_VAR(name) exitbench_per_cpu(%rip)
#define _ASM_PTR .quad
#define _ASM_ALIGN .balign 8
#define _ASM_MOV movq
#define _ASM_INC incq
#define _ASM_DEC decq
#define _ASM_ADD addq
#define _ASM_SUB subq
#define _ASM_AX rax
#define _ASM_BX rbx
#define _ASM_CX rcx
#define _ASM_DX rdx
#define _ASM_SP rsp
#define _ASM_BP rbp
#define _ASM_SI rsi
#define _ASM_DI rdi
#define _ASM_ARG1 rdi
#define _ASM_ARG2 rsi
#define _ASM_ARG3 rdx
#define _ASM_ARG4 rcx
#define _ASM_ARG5 r8
#define _ASM_ARG6 r9
#define RET ret
#define ENDBR endbr64
#define FRAME_BEGIN
#define FRAME_END
#define FRAME_OFFSET 0

/* Symbols and not macros, so that a file may set them itself. */
.set BYTES_PER_LONG, 8
.set L1_CACHE_SHIFT, 6
.set L1_CACHE_BYTES, 64
.set PAGE_SHIFT, 12
.set PAGE_SIZE, 4096
.set __KERNEL_DS, 0x18
.set MSR_IA32_SPEC_CTRL, 0x48
.set MSR_IA32_PRED_CMD, 0x49
.set MSR_IA32_FLUSH_CMD, 0x10b
.set PRED_CMD_IBPB, 1
.set L1D_FLUSH, 1
.set SPEC_CTRL_IBRS, 1
.set SPEC_CTRL_STIBP, 2
.set SPEC_CTRL_SSBD, 4

#define __ALIGN .balign 16, 0xcc
#define SYM_L_GLOBAL(name) .globl name
#define SYM_L_WEAK(name) .weak name
#define SYM_L_LOCAL(name)
#define SYM_A_ALIGN __ALIGN
#define SYM_A_NONE
#define SYM_ENTRY(name, linkage, ...) linkage(name); __VA_ARGS__; name:
#define SYM_START(name, linkage, ...) .type name, @function; SYM_ENTRY(name, linkage, __VA_ARGS__)
#define SYM_END(name, ...)

#define SYM_FUNC_START(name) SYM_START(name, SYM_L_GLOBAL, SYM_A_ALIGN)
#define SYM_FUNC_START_NOALIGN(name) SYM_START(name, SYM_L_GLOBAL, SYM_A_NONE)
#define SYM_FUNC_START_LOCAL(name) SYM_START(name, SYM_L_LOCAL, SYM_A_ALIGN)
#define SYM_FUNC_START_LOCAL_NOALIGN(name) SYM_START(name, SYM_L_LOCAL, SYM_A_NONE)
#define SYM_FUNC_START_WEAK(name) SYM_START(name, SYM_L_WEAK, SYM_A_ALIGN)
#define SYM_FUNC_START_WEAK_NOALIGN(name) SYM_START(name, SYM_L_WEAK, SYM_A_NONE)
#define SYM_TYPED_FUNC_START(name) SYM_FUNC_START(name)
#define SYM_CODE_START(name) SYM_FUNC_START(name)
#define SYM_CODE_START_NOALIGN(name) SYM_FUNC_START_NOALIGN(name)
#define SYM_CODE_START_LOCAL(name) SYM_FUNC_START_LOCAL(name)
#define SYM_CODE_START_LOCAL_NOALIGN(name) SYM_FUNC_START_LOCAL_NOALIGN(name)
#define SYM_FUNC_END(name) SYM_END(name)
#define SYM_CODE_END(name) SYM_END(name)
#define SYM_ALIAS(alias, name, linkage) .set alias, name
#define SYM_FUNC_ALIAS(alias, name) .set alias, name
#define SYM_FUNC_ALIAS_LOCAL(alias, name) .set alias, name
#define SYM_FUNC_ALIAS_WEAK(alias, name) .set alias, name
#define SYM_PIC_ALIAS(name)
#define SYM_INNER_LABEL(name, linkage) .type name, @object; name:
#define SYM_INNER_LABEL_ALIGN(name, linkage) .balign 16; SYM_INNER_LABEL(name, linkage)
#define SYM_DATA_START(name) .type name, @object; name:
#define SYM_DATA_START_LOCAL(name) SYM_DATA_START(name)
#define SYM_DATA_END(name)
#define SYM_DATA_END_LABEL(name, linkage, label) SYM_DATA_START(label)
#define SYM_DATA(name, ...) SYM_DATA_START(name) __VA_ARGS__
#define SYM_DATA_LOCAL(name, ...) SYM_DATA(name, __VA_ARGS__)

#define ENTRY(name) SYM_FUNC_START(name)
#define GLOBAL(name) SYM_FUNC_START_NOALIGN(name)
#define FUNC(name, ...) .balign (__VA_ARGS__ + 0) | 16 & (__VA_ARGS__ + 0 == 0), 0xcc; GLOBAL(name)
#define FUNC_LOCAL(name, ...) SYM_FUNC_START_LOCAL(name)
#define LABEL(name, ...) SYM_DATA_START(name)
#define LABEL_LOCAL(name, ...) SYM_DATA_START(name)
#define END(name) SYM_END(name)
#define ENDPROC(name) SYM_END(name)

/*
 * An alternative's feature is 0 or 1, and the last one that is set wins. Every variant is also
 * assembled out of the way, because the one that runs is padded to the length of the longest.
 * object.c fills that padding, which it finds by the symbol.
 */
#define X86_FEATURE_ALWAYS 1
#define ALT_NOT(feature) (1-(feature))
#define ALTERNATIVE(...) ALTERNATIVE __VA_ARGS__
#define ALTERNATIVE_2(...) ALTERNATIVE_2 __VA_ARGS__
#define ALTERNATIVE_TERNARY(old, feature, yes, no) ALTERNATIVE_2 old, no, 1, yes, feature
#define EXITBENCH_LONGER(a, b) ((a) + (((b) - (a)) & ((b) > (a))))
#define EXITBENCH_LENGTH(n) (.Lexitbench_end_##n##_\@ - .Lexitbench_start_##n##_\@)

.macro exitbench_variant id, runs, code
    .if !(\runs)
    .pushsection .exitbench.unused, "", @progbits
    .endif
.Lexitbench_start_\id:
    \code
.Lexitbench_end_\id:
    .if !(\runs)
    .popsection
    .endif
.endm

.macro ALTERNATIVE_3 old, first, a, second, b, third, c
    .print "exitbench-features \a \b \c"
    .if ((\a) | (\b) | (\c)) & ~1
    .error "a CPU feature must be 0 or 1; leave its definition out, and give FILE@NAME=1"
    .endif
.Lexitbench_site_\@:
    exitbench_variant 0_\@, !((\a)|(\b)|(\c)), "\old"
    exitbench_variant 1_\@, (\a)&!((\b)|(\c)), "\first"
    exitbench_variant 2_\@, (\b)&!(\c), "\second"
    exitbench_variant 3_\@, (\c), "\third"
exitbench_padding_\@:
    .skip EXITBENCH_LONGER(EXITBENCH_LONGER(EXITBENCH_LENGTH(0), EXITBENCH_LENGTH(1)), \
                           EXITBENCH_LONGER(EXITBENCH_LENGTH(2), EXITBENCH_LENGTH(3))) \
          - (exitbench_padding_\@ - .Lexitbench_site_\@), 0x90
    .size exitbench_padding_\@, . - exitbench_padding_\@
.endm

.macro ALTERNATIVE_2 old, first, a, second, b
    ALTERNATIVE_3 "\old", "\first", "\a", "\second", "\b", "", 0
.endm

.macro ALTERNATIVE old, first, a
    ALTERNATIVE_3 "\old", "\first", "\a", "", 0, "", 0
.endm
