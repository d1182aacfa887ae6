/*
 * A QEMU plugin that counts the writes to PRED_CMD that the emulated kernel makes. Whenever the
 * emulated machine runs the marker of tests/support/marker.asm, it adds a line to the file that its
 * argument names, with the count at each address since the last marker.
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* Version 1 of QEMU's plugin interface, for which Debian ships no header. */
struct block;
struct instruction;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, struct block *));
void qemu_plugin_register_vcpu_insn_exec_cb(struct instruction *,
                                            void (*callback)(unsigned, void *), int flags,
                                            void *data);
size_t qemu_plugin_tb_n_insns(const struct block *);
struct instruction *qemu_plugin_tb_get_insn(const struct block *, size_t index);
const void *qemu_plugin_insn_data(const struct instruction *);
size_t qemu_plugin_insn_size(const struct instruction *);
uint64_t qemu_plugin_insn_vaddr(const struct instruction *);
int qemu_plugin_install(uint64_t id, const void *info, int count, char **arguments);

int qemu_plugin_version = 1;

enum { MAX_SITES = 64 };

static struct site {
    uint64_t address, count;
} sites[MAX_SITES];
static FILE *out;

static void count_write(unsigned cpu, void *site)
{
    (void)cpu;
    ((struct site *)site)->count++;
}

static void report(unsigned cpu, void *unused)
{
    (void)cpu, (void)unused;
    for (struct site *site = sites; site < sites + MAX_SITES && site->address; site++) {
        fprintf(out, "%lx=%lu ", site->address, site->count);
        site->count = 0;
    }
    fputc('\n', out);
    fflush(out);
}

static struct site *site_at(uint64_t address)
{
    struct site *site = sites;

    while (site < sites + MAX_SITES - 1 && site->address && site->address != address)
        site++;
    site->address = address;
    return site;
}

static int is(const struct instruction *instruction, const char *bytes, size_t size)
{
    return qemu_plugin_insn_size(instruction) == size &&
           memcmp(qemu_plugin_insn_data(instruction), bytes, size) == 0;
}

static void translated(uint64_t id, struct block *block)
{
    int names_pred_cmd = 0;

    (void)id;
    for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
        struct instruction *instruction = qemu_plugin_tb_get_insn(block, i);
        names_pred_cmd |= is(instruction, "\xb9\x49\0\0\0", 5);
        if (names_pred_cmd && is(instruction, "\x0f\x30", 2))
            qemu_plugin_register_vcpu_insn_exec_cb(instruction, count_write, 0,
                                                   site_at(qemu_plugin_insn_vaddr(instruction)));
        if (is(instruction, "\x0f\x1f\x80MARK", 7))
            qemu_plugin_register_vcpu_insn_exec_cb(instruction, report, 0, NULL);
    }
}

int qemu_plugin_install(uint64_t id, const void *info, int count, char **arguments)
{
    (void)info;
    out = count == 1 ? fopen(strchr(arguments[0], '=') + 1, "w") : NULL;
    qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
    return out == NULL;
}
