#include "symbols/eh_frame.h"

#include "base/map.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum {
    ENCODING_FORMAT = 0x0f,
    ENCODING_BASE = 0x70,
    // Beside the encoding of a CIE's addresses: its functions are signal trampolines.
    SIGNAL_FRAME = 0x100,
};

static uint64_t read_number(struct cursor *c, unsigned encoding)
{
    switch (encoding & ENCODING_FORMAT) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_fixed(c, 8);
    case DW_EH_PE_udata4:
        return cursor_fixed(c, 4);
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)cursor_fixed(c, 4);
    case DW_EH_PE_uleb128:
        return cursor_varint(c);
    default:
        c->failed = true;
        return 0;
    }
}

// `base` is the address of the cursor's first byte.
static uint64_t read_pointer(struct cursor *c, unsigned encoding, uint64_t base)
{
    uint64_t here = base + c->offset, value = read_number(c, encoding);
    if ((encoding & ENCODING_BASE) == DW_EH_PE_pcrel)
        return here + value;
    c->failed |= (encoding & ENCODING_BASE) != DW_EH_PE_absptr;
    return value;
}

static unsigned traits_of(const Dwarf_CIE *cie)
{
    struct cursor c =
        cursor_over((struct bytes){cie->augmentation_data, cie->augmentation_data_size});
    unsigned signal = strchr(cie->augmentation, 'S') ? SIGNAL_FRAME : 0;
    for (const char *letter = cie->augmentation; *letter; letter++) {
        if (*letter == 'R')
            return (unsigned)cursor_fixed(&c, 1) | signal;
        if (*letter == 'P')
            read_number(&c, (unsigned)cursor_fixed(&c, 1));
        else if (*letter == 'L')
            cursor_fixed(&c, 1);
    }
    return DW_EH_PE_absptr | signal;
}

// Without section headers, the way there is through .eh_frame_hdr.
static struct code find_eh_frame(const struct elf_file *file)
{
    GElf_Shdr header;
    if (elf_file_section(file, ".eh_frame", &header)) {
        struct code table = elf_file_bytes_at(file, header.sh_addr);
        if (table.bytes.size > header.sh_size)
            table.bytes.size = header.sh_size;
        return table;
    }
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type != PT_GNU_EH_FRAME)
            continue;
        struct cursor c = cursor_over(elf_file_bytes_at(file, segment.p_vaddr).bytes);
        unsigned encoding = cursor_fixed(&c, 4) >> 8 & 0xff;
        uint64_t address = read_pointer(&c, encoding, segment.p_vaddr);
        if (!c.failed)
            return elf_file_bytes_at(file, address);
    }
    return (struct code){0};
}

static void add_extent(const struct elf_file *file, struct code table, const Dwarf_FDE *fde,
                       unsigned traits, struct ranges *extents)
{
    struct cursor c = cursor_over(table.bytes);
    cursor_take(&c, (uint64_t)(fde->start - table.bytes.data));
    uint64_t start = read_pointer(&c, traits, table.address), size = read_number(&c, traits);
    // A trampoline's entry begins a byte early, for look-ups of a return address minus one.
    if (!c.failed && ranges_find(&file->code, start))
        ranges_add(extents, start, start + size, traits & SIGNAL_FRAME ? start + 1 : start);
}

void eh_frame_read_extents(const struct elf_file *file, struct ranges *extents)
{
    struct code table = find_eh_frame(file);
    Elf_Data data = {.d_buf = (void *)table.bytes.data, .d_size = table.bytes.size};
    struct map traits_by_cie = {0};
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off offset = 0, next; offset < data.d_size; offset = next) {
        if (dwarf_next_cfi(file->image.data, &data, true, offset, &next, &entry) != 0)
            break;
        if (dwarf_cfi_cie_p(&entry)) {
            *map_at(&traits_by_cie, offset, 0) = traits_of(&entry.cie);
            continue;
        }
        const uint64_t *traits = map_find(&traits_by_cie, entry.fde.CIE_pointer, 0);
        if (traits)
            add_extent(file, table, &entry.fde, (unsigned)*traits, extents);
    }
    map_free(&traits_by_cie);
    ranges_finish(extents);
}
