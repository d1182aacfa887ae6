/* Checks a guest image, and loads it. Nothing in the file is trusted. */
#include "host-vmm/image/image.h"

#include "host-vmm/image/elf.h"

/* embedded.asm */
extern const uint8_t embedded_guest[], embedded_guest_end[];

static int add_segment(struct image *image, const Elf64_Phdr *header)
{
    if (!span_fits(header->p_offset, header->p_filesz, image->file.size))
        return REFUSE("it is truncated: a segment runs past its %zu bytes", image->file.size);
    if (header->p_filesz > header->p_memsz || header->p_paddr < GUEST_LOWEST ||
        !span_fits(header->p_paddr, header->p_memsz, GUEST_RAM))
        return REFUSE("a segment does not fit in guest memory between 1 and %d MiB",
                      GUEST_RAM >> 20);
    if (image->segment_count == MAX_SEGMENTS)
        return REFUSE("it has more than %d segments", MAX_SEGMENTS);
    image->segments[image->segment_count++] =
        (struct segment){header->p_paddr, header->p_offset, header->p_filesz, header->p_memsz};
    return STATUS_OK;
}

/* The segment that holds the range, in its file-backed part if in_file. */
static const struct segment *segment_of(const struct image *image, uint64_t address, uint64_t size,
                                        bool in_file)
{
    for (const struct segment *s = image->segments; s < image->segments + image->segment_count; s++)
        if (address >= s->address &&
            span_fits(address - s->address, size, in_file ? s->file_size : s->memory_size))
            return s;
    return NULL;
}

/* Returns the file offset of our note's payload within a note segment, or 0. */
static uint64_t find_note(const struct bytes *file, const Elf64_Phdr *segment)
{
    Elf64_Nhdr note;
    char name[sizeof(ABI_NOTE_NAME)];
    for (uint64_t at = segment->p_offset;
         at - segment->p_offset < segment->p_filesz && elf_copy(file, at, &note, sizeof(note));) {
        uint64_t payload = at + sizeof(note) + align_up(note.n_namesz, 4);
        if (note.n_type == ABI_NOTE_TYPE && note.n_namesz == sizeof(name) &&
            elf_copy(file, at + sizeof(note), name, sizeof(name)) &&
            memcmp(name, ABI_NOTE_NAME, sizeof(name)) == 0)
            return payload;
        at = payload + align_up(note.n_descsz, 4);
    }
    return 0;
}

#define ENDS(text) (!(text)[sizeof(text) - 1])

static bool exit_is_sound(const struct abi_exit *exit)
{
    return exit->name[0] && ENDS(exit->name) && ENDS(exit->summary) && ENDS(exit->aliases) &&
           ENDS(exit->exitless) && ENDS(exit->needs) && exit->kind < EXIT_KIND_COUNT;
}

static int read_catalogue(struct image *image, uint64_t note_at)
{
    struct abi_note *note = &image->note;
    if (!note_at || !elf_copy(&image->file, note_at, note, sizeof(*note)))
        return REFUSE("it is not an exitbench guest (it has no ABI note)");
    if (note->version != ABI_VERSION)
        return REFUSE("it has ABI version %u and this program needs %d", note->version,
                      ABI_VERSION);
    size_t size = note->exits_end - note->exits_start;
    const struct segment *holder = segment_of(image, note->exits_start, size, true);
    if (!holder || !size || size % sizeof(struct abi_exit) || size > sizeof(image->exits) ||
        note->mailbox % 64 || note->io_status % 64 || note->arena % 4096 ||
        !segment_of(image, note->mailbox, sizeof(struct abi_mailbox), false) ||
        !segment_of(image, note->arena, ARENA_SIZE, false) ||
        !segment_of(image, note->io_status, IO_MAX_VCPUS * sizeof(struct abi_io_status), false))
        return REFUSE("its ABI note is damaged");
    memcpy(image->exits, image->file.data + holder->offset + (note->exits_start - holder->address),
           size);
    image->exit_count = size / sizeof(struct abi_exit);
    for (size_t i = 0; i < image->exit_count; i++)
        if (!exit_is_sound(&image->exits[i]))
            return REFUSE("its catalogue of exits is damaged");
    return STATUS_OK;
}

/* Multiboot2 specification 2.0, section 3.1. */
bool multiboot2_has_header(const struct bytes *file)
{
    uint32_t words[4];
    for (uint64_t at = 0; at < 32768 && elf_copy(file, at, words, sizeof(words)); at += 8)
        if (words[0] == 0xe85250d6 && words[1] == 0 && words[0] + words[2] + words[3] == 0)
            return true;
    return false;
}

int image_parse(struct image *image)
{
    Elf64_Ehdr header;
    uint64_t note_at = 0;
    TRY(elf_header(&image->file, ET_EXEC, &header));
    if (!multiboot2_has_header(&image->file))
        return REFUSE("it has no Multiboot2 header, so it is truncated or not a guest");
    if (header.e_phentsize != sizeof(Elf64_Phdr) || header.e_phoff > image->file.size)
        return REFUSE("its program headers are damaged");
    for (uint64_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        if (!elf_copy(&image->file, header.e_phoff + i * sizeof(segment), &segment,
                      sizeof(segment)))
            return REFUSE("it is truncated within its program headers");
        if (segment.p_type == PT_LOAD)
            TRY(add_segment(image, &segment));
        else if (segment.p_type == PT_NOTE && !note_at && i < MAX_SEGMENTS)
            note_at = find_note(&image->file, &segment);
    }
    if (!span_fits(header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize, image->file.size))
        return REFUSE("it is truncated: its section table runs past its %zu bytes",
                      image->file.size);
    if (!segment_of(image, header.e_entry, 1, true))
        return REFUSE("its entry point lies outside its code");
    image->entry = (uint32_t)header.e_entry;
    return read_catalogue(image, note_at);
}

static bool is_multiboot1_only(const struct bytes *file)
{
    enum { SEARCHED = 8192 };

    return memmem(file->data, LEAST(file->size, SEARCHED), "\x02\xb0\xad\x1b", 4) &&
           !multiboot2_has_header(file) && file->size > EI_CLASS &&
           file->data[EI_CLASS] == ELFCLASS32;
}

int image_open(struct image *image, const char *path)
{
    memset(image, 0, sizeof(*image));
    if (path) {
        TRY(regular_file_read(path, IMAGE_LIMIT_MIB, &image->file));
    } else {
        image->file.size = (size_t)(embedded_guest_end - embedded_guest);
        image->file.data = duplicate(embedded_guest, image->file.size);
    }
    if (image_parse(image) == STATUS_OK)
        return STATUS_OK;
    if (is_multiboot1_only(&image->file))
        return REFUSE("cannot load %s: it is a Multiboot 1 image, as kvm-unit-tests builds; run it "
                      "under QEMU, and give its log to the report command",
                      path);
    return REFUSE(
        "cannot load %s: %s. Rebuild it with `make`, or name no file to use the built-in guest",
        path ? path : "the guest", error_text());
}

/* Multiboot2 specification 2.0, section 3.6. */
void multiboot2_load(const struct image *image, uint8_t *ram)
{
    static const struct {
        uint32_t total_size, reserved;
        uint32_t line_type, line_size;
        char line[24];
        uint32_t end_type, end_size;
    } information = {sizeof(information), 0, 1, 32, "exitbench-hosted", 0, 8};

    for (const struct segment *s = image->segments; s < image->segments + image->segment_count; s++)
        memcpy(ram + s->address, image->file.data + s->offset, s->file_size);
    memcpy(ram + MULTIBOOT2_INFO, &information, sizeof(information));
}
