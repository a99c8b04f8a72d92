#include "symbols/plt.h"

#include "base/map.h"

// Reading every relocation of a large library is slow, so only the slots of stubs are named.
struct plt_reader {
    const struct elf_file *file;
    struct ranges stubs; // the value is the stub's GOT slot
    struct map name_by_slot;
};

static uint64_t slot_of_lazy_stub(const struct elf_file *file, uint64_t index)
{
    Elf_Data *data = elf_getdata(elf_file_section(file, ".rela.plt", NULL), NULL);
    GElf_Rela relocation;
    return index <= INT32_MAX && gelf_getrela(data, (int)index, &relocation) ? relocation.r_offset
                                                                             : 0;
}

static void find_stubs(struct plt_reader *reader, const char *section)
{
    GElf_Shdr header;
    if (!elf_file_section(reader->file, section, &header))
        return;
    for (uint64_t offset = 0; offset < header.sh_size;) {
        struct code code = elf_file_bytes_at(reader->file, header.sh_addr + offset);
        if (!code.bytes.size)
            return;
        struct plt_stub stub;
        if (!machine_plt_stub(code, &stub)) {
            offset += machine_plt_alignment(code);
            continue;
        }
        uint64_t slot = stub.slot ? stub.slot : slot_of_lazy_stub(reader->file, stub.relocation);
        ranges_add(&reader->stubs, code.address, code.address + stub.size, slot);
        map_at(&reader->name_by_slot, slot, 0);
        offset += stub.size;
    }
}

static const char *target_name(const struct elf_file *file, const struct symtab *functions,
                               const GElf_Shdr *relocations, const GElf_Rela *relocation)
{
    Elf *elf = file->elf;
    uint64_t index = GELF_R_SYM(relocation->r_info);
    if (!index) { // the addend is a function of this binary, or an IFUNC's resolver
        const struct elf_symbol *resolver = symtab_find(functions, (uint64_t)relocation->r_addend);
        return resolver ? resolver->name : NULL;
    }
    Elf_Scn *table = elf_getscn(elf, relocations->sh_link);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(table, &header) ||
        !gelf_getsym(elf_getdata(table, NULL), (int)index, &symbol))
        return NULL;
    return elf_strptr(elf, header.sh_link, symbol.st_name);
}

void plt_name_slots(const struct elf_file *file, const struct symtab *functions, struct map *slots)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
            !(header.sh_flags & SHF_ALLOC))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Rela relocation;
        for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
            uint64_t *name = map_find(slots, relocation.r_offset, 0);
            if (name)
                *name = (uintptr_t)target_name(file, functions, &header, &relocation);
        }
    }
}

void plt_read_stubs(const struct elf_file *file, const struct symtab *functions,
                    struct symtab *stubs)
{
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    struct plt_reader reader = {.file = file};
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        find_stubs(&reader, sections[i]);
    plt_name_slots(file, functions, &reader.name_by_slot);
    for (size_t i = 0; i < reader.stubs.count; i++) {
        const struct range *stub = &reader.stubs.items[i];
        const char *name = (const char *)(uintptr_t)*map_at(&reader.name_by_slot, stub->value, 0);
        if (name && *name)
            symtab_add(stubs,
                       arena_printf(&stubs->arena, "%.*s@plt", (int)strcspn(name, "@"), name),
                       stub->start, stub->end - stub->start);
    }
    symtab_finish(stubs);
    map_free(&reader.name_by_slot);
    array_free(&reader.stubs);
}
