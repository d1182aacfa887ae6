/* Stand-ins for the kernel's linkage macros, so that a function pasted from its tree assembles. */
#define SYM_FUNC_START_LOCAL_NOALIGN(name) .type name, @function; name:
#define SYM_FUNC_START_LOCAL(name) .balign 16, 0xcc; SYM_FUNC_START_LOCAL_NOALIGN(name)
#define SYM_FUNC_START_NOALIGN(name) .globl name; SYM_FUNC_START_LOCAL_NOALIGN(name)
#define SYM_FUNC_START(name) .globl name; SYM_FUNC_START_LOCAL(name)
#define SYM_TYPED_FUNC_START(name) SYM_FUNC_START(name)
#define SYM_CODE_START(name) SYM_FUNC_START(name)
#define SYM_CODE_START_LOCAL(name) SYM_FUNC_START_LOCAL(name)
#define SYM_FUNC_END(name) .size name, . - name
#define SYM_CODE_END(name) SYM_FUNC_END(name)
#define SYM_INNER_LABEL(name, linkage) name:
#define SYM_DATA_START(name) name:
#define SYM_DATA_START_LOCAL(name) name:
#define SYM_DATA_END(name)
#define SYM_DATA(name, ...) name: __VA_ARGS__
#define SYM_DATA_LOCAL(name, ...) name: __VA_ARGS__
#define RET ret
#define ENDBR endbr64
#define FRAME_BEGIN
#define FRAME_END
#define _ASM_RIP(name) name(%rip)
