/* Links one relocatable object on its own. Nothing in the file is trusted. */
#include "bench/assemble/object.h"

#include "host-vmm/image/elf.h"
#include "lib/method/arena.h"

#define PADDING_PREFIX "exitbench_padding_" /* see kernel_macros.inc */

enum { MAX_SECTIONS = 256, PAGE = 4096, UNPLACED = -1 };
enum { RET = 0xc3, INT3 = 0xcc, CALL = 0xe8, JMP_NEAR = 0xe9, JMP_SHORT = 0xeb };
enum { JCC_SHORT = 0x70, JCC_NEAR = 0x80, LOOP = 0xe0, MODRM_MASK = 0xc7, MODRM_RIP = 5 };

#define DAMAGED(part) REFUSE("it is truncated or damaged in %s; build it again", part)

struct object {
    const struct bytes *file;
    size_t count;
    Elf64_Shdr sections[MAX_SECTIONS];
    int64_t placed[MAX_SECTIONS]; /* offsets in the result */
    const Elf64_Shdr *symbols, *section_names;
    struct linked *linked;
};

static const char *string_at(const struct object *object, const Elf64_Shdr *table, uint64_t offset)
{
    if (table->sh_type != SHT_STRTAB || offset >= table->sh_size)
        return "";
    /* The NUL after the file ends even a string that its table does not. */
    return (const char *)object->file->data + table->sh_offset + offset;
}

static bool symbol_at(const struct object *object, uint64_t index, Elf64_Sym *symbol,
                      const char **name)
{
    const Elf64_Shdr *table = object->symbols;
    if (!table || index >= table->sh_size / sizeof(*symbol) ||
        !elf_copy(object->file, table->sh_offset + index * sizeof(*symbol), symbol,
                  sizeof(*symbol)))
        return false;
    *name = string_at(object, &object->sections[table->sh_link], symbol->st_name);
    return true;
}

static int read_sections(struct object *object)
{
    Elf64_Ehdr header;
    TRY(elf_header(object->file, ET_REL, &header));
    if (header.e_shnum > MAX_SECTIONS)
        return REFUSE("it has more than %d sections; put the sequence in a file of its own",
                      MAX_SECTIONS);
    object->count = header.e_shnum;
    if (header.e_shentsize != sizeof(Elf64_Shdr) || header.e_shstrndx >= object->count ||
        !elf_copy(object->file, header.e_shoff, object->sections,
                  object->count * sizeof(Elf64_Shdr)))
        return DAMAGED("its section table");
    object->section_names = &object->sections[header.e_shstrndx];
    for (size_t i = 0; i < object->count; i++) {
        const Elf64_Shdr *section = &object->sections[i];
        object->placed[i] = UNPLACED;
        if (section->sh_link >= object->count ||
            (section->sh_type != SHT_NOBITS &&
             !span_fits(section->sh_offset, section->sh_size, object->file->size)))
            return DAMAGED("a section");
        if (section->sh_type == SHT_SYMTAB)
            object->symbols = section;
    }
    return STATUS_OK;
}

/* Appends the loadable sections whose execute and write flags are the given ones. */
static int place(struct object *object, uint64_t flags, struct code *code)
{
    /* A write to a page that holds code would be taken for self-modifying code, and be timed. */
    uint64_t gap = flags == SHF_WRITE ? PAGE : 0;
    uint64_t mask = flags == SHF_EXECINSTR ? SHF_EXECINSTR : SHF_EXECINSTR | SHF_WRITE;
    for (size_t i = 0; i < object->count; i++) {
        const Elf64_Shdr *section = &object->sections[i];
        uint64_t alignment = MOST(section->sh_addralign, 1);
        if (!(section->sh_flags & SHF_ALLOC) || (section->sh_flags & mask) != flags ||
            !section->sh_size ||
            (section->sh_type != SHT_PROGBITS && section->sh_type != SHT_NOBITS) ||
            strcmp(string_at(object, object->section_names, section->sh_name), ".eh_frame") == 0)
            continue;
        if (alignment > CODE_ALIGNMENT_LIMIT || alignment & (alignment - 1))
            return REFUSE(
                "it asks for alignment to %lu bytes, and the limit is a power of two up to %d",
                alignment, CODE_ALIGNMENT_LIMIT);
        uint64_t start = align_up(code->size + gap, alignment);
        if (!span_fits(start, section->sh_size, CODE_SIZE_LIMIT))
            return REFUSE("its code and data pass the limit of %d KiB", CODE_SIZE_LIMIT >> 10);
        object->placed[i] = (int64_t)start;
        code->size = (uint32_t)(start + section->sh_size);
        code->alignment = MOST(code->alignment, (uint32_t)alignment);
        gap = 0;
    }
    return STATUS_OK;
}

static bool is_placed(const struct object *object, uint64_t section)
{
    return section < object->count && object->placed[section] != UNPLACED;
}

static int relocate(const struct object *object, size_t target, const Elf64_Rela *entry,
                    uint8_t *bytes)
{
    Elf64_Sym symbol;
    const char *name;
    uint64_t type = ELF64_R_TYPE(entry->r_info);
    size_t width = type == R_X86_64_PC64 ? 8 : 0;
    if (type == R_X86_64_PC32 || type == R_X86_64_PLT32)
        width = 4;
    if (!symbol_at(object, ELF64_R_SYM(entry->r_info), &symbol, &name) ||
        !span_fits(entry->r_offset, width, object->sections[target].sh_size))
        return DAMAGED("a relocation");
    if (!name[0] && symbol.st_shndx < object->count)
        name = string_at(object, object->section_names, object->sections[symbol.st_shndx].sh_name);
    if (!is_placed(object, symbol.st_shndx) && !width)
        return REFUSE("it has an unresolved symbol '%.100s', used as a constant; add '#define "
                      "%.100s VALUE' to the file, or @%.100s=VALUE to its name",
                      name, name, name);
    if (!is_placed(object, symbol.st_shndx) && type == R_X86_64_PLT32)
        return REFUSE(
            "it calls the unresolved symbol '%.100s'; paste that function into the file too", name);
    if (!is_placed(object, symbol.st_shndx)) {
        object->linked->missing_variable = textf("%s", name);
        return REFUSE("it has an unresolved symbol '%.100s'; add '%.100s: .byte 12' to the file, "
                      "or @%.100s=12 to its name",
                      name, name, name);
    }
    if (!width)
        return REFUSE("it uses the absolute address of '%.100s'; address it relative to RIP (in "
                      "NASM: default rel)",
                      name);
    uint64_t at = (uint64_t)object->placed[target] + entry->r_offset;
    uint64_t distance = (uint64_t)object->placed[symbol.st_shndx] + symbol.st_value +
                        (uint64_t)entry->r_addend - at;
    memcpy(bytes + at, &distance, width);
    return STATUS_OK;
}

static int fill(const struct object *object, uint8_t *bytes)
{
    for (size_t i = 0; i < object->count; i++)
        if (is_placed(object, i) && object->sections[i].sh_type == SHT_PROGBITS)
            memcpy(bytes + object->placed[i], object->file->data + object->sections[i].sh_offset,
                   object->sections[i].sh_size);
        else if (is_placed(object, i))
            memset(bytes + object->placed[i], 0, object->sections[i].sh_size);
    for (const Elf64_Shdr *table = object->sections; table < object->sections + object->count;
         table++) {
        Elf64_Rela entry;
        if ((table->sh_type != SHT_RELA && table->sh_type != SHT_REL) ||
            !is_placed(object, table->sh_info))
            continue;
        for (uint64_t at = 0; at < table->sh_size; at += sizeof(entry)) {
            if (table->sh_type == SHT_REL ||
                !elf_copy(object->file, table->sh_offset + at, &entry, sizeof(entry)))
                return DAMAGED("its relocations");
            TRY(relocate(object, table->sh_info, &entry, bytes));
        }
    }
    return STATUS_OK;
}

/* As Linux patches it: one NOP where that is enough, and otherwise a jump over INT3s. */
static void write_padding(uint8_t *at, size_t size)
{
    static const char *const nops[] = {"",
                                       "\x90",
                                       "\x66\x90",
                                       "\x0f\x1f\0",
                                       "\x0f\x1f\x40\0",
                                       "\x0f\x1f\x44\0\0",
                                       "\x66\x0f\x1f\x44\0\0",
                                       "\x0f\x1f\x80\0\0\0\0",
                                       "\x0f\x1f\x84\0\0\0\0\0",
                                       "\x2e\x0f\x1f\x84\0\0\0\0\0",
                                       "\x66\x2e\x0f\x1f\x84\0\0\0\0\0",
                                       "\x66\x66\x2e\x0f\x1f\x84\0\0\0\0\0"};

    if (size < COUNT(nops)) {
        memcpy(at, nops[size], size);
        return;
    }
    memset(at, INT3, size);
    at[0] = size < 128 ? JMP_SHORT : JMP_NEAR;
    if (size < 128)
        at[1] = (uint8_t)(size - 2);
    else
        branch_patch(at + 5, at + size);
}

static void pad_alternatives(const struct object *object, uint8_t *bytes)
{
    Elf64_Sym symbol;
    const char *name;

    for (uint64_t i = 0; symbol_at(object, i, &symbol, &name); i++)
        if (starts_with(name, PADDING_PREFIX) && is_placed(object, symbol.st_shndx) &&
            span_fits(symbol.st_value, symbol.st_size, object->sections[symbol.st_shndx].sh_size))
            write_padding(bytes + object->placed[symbol.st_shndx] + symbol.st_value,
                          symbol.st_size);
}

static bool is_referred_to(const struct linked *linked, int64_t offset)
{
    const uint8_t *bytes = linked->code.bytes;

    for (int64_t at = 1; at < linked->text_size; at++) {
        uint8_t before = bytes[at - 1];
        bool is_short_jump =
            before == JMP_SHORT || (before & 0xf0) == JCC_SHORT || (before & 0xfc) == LOOP;
        bool is_near_branch = before == CALL || before == JMP_NEAR || (before & 0xf0) == JCC_NEAR;
        bool is_rip_relative = (before & MODRM_MASK) == MODRM_RIP;
        int32_t displacement;

        if (is_short_jump && at + 1 + (int8_t)bytes[at] == offset)
            return true;
        if (at + 4 > linked->text_size)
            continue;
        memcpy(&displacement, bytes + at, 4);
        int64_t beyond = offset - (at + 4 + displacement);

        /* An immediate of up to four bytes may follow an operand's displacement. */
        if ((is_near_branch && beyond == 0) || (is_rip_relative && beyond >= 0 && beyond <= 4))
            return true;
    }
    return false;
}

/* A plain label starts a function if neither a jump nor the code before it can reach it. */
static bool starts_function(const struct linked *linked, uint32_t offset)
{
    const uint8_t *bytes = linked->code.bytes;

    if (offset == 0)
        return true;
    bool after_return = bytes[offset - 1] == RET || bytes[offset - 1] == INT3 ||
                        (offset % 16 == 0 && memchr(bytes, RET, offset));
    return after_return && !is_referred_to(linked, offset);
}

enum rank { RANK_NONE, RANK_LABEL, RANK_LOCAL_FUNCTION, RANK_GLOBAL };

static enum rank rank_of(const Elf64_Sym *symbol, const struct linked *linked, uint32_t offset)
{
    if (ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT)
        return RANK_NONE;
    if (ELF64_ST_BIND(symbol->st_info) != STB_LOCAL)
        return RANK_GLOBAL;
    if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
        return RANK_LOCAL_FUNCTION;
    return starts_function(linked, offset) ? RANK_LABEL : RANK_NONE;
}

/* The one function of the highest rank. A file without any starts at its first byte. */
static int find_entry(const struct object *object, const char *wanted)
{
    uint32_t *entry = &object->linked->code.entry;
    char candidates[300] = "";
    Elf64_Sym symbol;
    const char *name;
    int best = 0, rivals = 0;
    for (uint64_t i = 0; symbol_at(object, i, &symbol, &name); i++) {
        if (!name[0] || starts_with(name, PADDING_PREFIX) || !is_placed(object, symbol.st_shndx) ||
            !(object->sections[symbol.st_shndx].sh_flags & SHF_EXECINSTR) ||
            symbol.st_value >= object->sections[symbol.st_shndx].sh_size)
            continue;
        uint32_t offset = (uint32_t)((uint64_t)object->placed[symbol.st_shndx] + symbol.st_value);
        int rank = (int)rank_of(&symbol, object->linked, offset);
        if (rank || wanted)
            APPEND(candidates, ", ", "%.100s", name);
        rank = wanted ? strcmp(name, wanted) == 0 : rank;
        if (rank > best) {
            best = rank;
            rivals = 0;
            *entry = offset;
        }
        if (rank && rank == best && offset != *entry)
            rivals++;
    }
    if (wanted && !best)
        return REFUSE("it has no function '%s'; it has: %s", wanted,
                      candidates[0] ? candidates : "no label at all");
    /* Code before the first label is a function too. */
    if (!wanted && best == RANK_LABEL && *entry && !rivals) {
        APPEND(candidates, ", ", "and one without a label before it");
        rivals++;
    }
    if (rivals)
        return REFUSE("it holds several functions (%s); pick one with FILE:SYMBOL", candidates);
    return STATUS_OK;
}

int object_link(const struct bytes *file, const char *symbol, struct linked *linked)
{
    struct object object = {.file = file, .linked = linked};
    *linked = (struct linked){.code.alignment = 1};
    TRY(read_sections(&object));
    TRY(place(&object, SHF_EXECINSTR, &linked->code));
    linked->text_size = linked->code.size;
    if (!linked->text_size)
        return REFUSE("it holds no code; put the function in .text");
    TRY(place(&object, 0, &linked->code));
    TRY(place(&object, SHF_WRITE, &linked->code));

    /* Zeros would run on as instructions where INT3 stops code that lacks its RET. */
    uint8_t *bytes = memset(allocate(linked->code.size, 1), INT3, linked->code.size);
    linked->code.bytes = bytes;
    TRY(fill(&object, bytes));
    pad_alternatives(&object, bytes);
    return find_entry(&object, symbol);
}

static bool is_relocated(const struct object *object, uint64_t symbol)
{
    Elf64_Rela entry;

    for (const Elf64_Shdr *table = object->sections; table < object->sections + object->count;
         table++)
        for (uint64_t at = 0; table->sh_type == SHT_RELA && at < table->sh_size;
             at += sizeof(entry))
            if (elf_copy(object->file, table->sh_offset + at, &entry, sizeof(entry)) &&
                ELF64_R_SYM(entry.r_info) == symbol)
                return true;
    return false;
}

void object_find_unused_names(const struct bytes *file, struct texts *names)
{
    struct object object = {.file = file};
    Elf64_Sym symbol;
    const char *name;

    if (QUIETLY(read_sections(&object)))
        return;
    for (uint64_t i = 1; names->count < MOST_NAMED && symbol_at(&object, i, &symbol, &name); i++)
        if (symbol.st_shndx == SHN_UNDEF && !is_relocated(&object, i))
            PUSH(*names, textf("%s", name));
}
