#include "interpose/rebind.h"

#include "os/dynamic.h"
#include "os/syscall.h"

#include <string.h>

struct job {
    const struct definition *definition; // NULL: all objects, and no symbol
    const struct rebinding *rebindings;
    size_t count;
    bool succeeded;
};

static int protection_at(const struct dl_phdr_info *object, uintptr_t address)
{
    int protection = 0;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_GNU_RELRO && address >= start && address < page_floor(end))
            return PROT_READ;
        if (segment->p_type == PT_LOAD && address >= start && address < end)
            protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                         (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return protection;
}

static bool overwrite(const struct dl_phdr_info *object, uint64_t *place, uint64_t value)
{
    uintptr_t page = page_floor((uintptr_t)place);
    int protection = protection_at(object, (uintptr_t)place);
    if (!protection || sys(mprotect, page, page_size, protection | PROT_WRITE) < 0)
        return false;
    *place = value;
    sys(mprotect, page, page_size, protection);
    return true;
}

static void rebind_slot(struct job *job, const struct dl_phdr_info *object,
                        const struct dynamic *dynamic, const Elf64_Rela *relocation)
{
    uint64_t type = ELF64_R_TYPE(relocation->r_info);
    if (type != ARCH_RELOCATION_PLT && type != ARCH_RELOCATION_GOT && type != ARCH_RELOCATION_WORD)
        return;
    uint64_t *slot = (uint64_t *)(dynamic->bias + relocation->r_offset);
    const char *name = dynamic->strings + dynamic->symbols[ELF64_R_SYM(relocation->r_info)].st_name;
    for (const struct rebinding *r = job->rebindings; r < job->rebindings + job->count; r++)
        if (*r->real && *slot == (uintptr_t)*r->real && strcmp(name, r->name) == 0)
            job->succeeded &= overwrite(object, slot, (uintptr_t)r->wrapper);
}

static const Elf64_Dyn *dynamic_section(const struct dl_phdr_info *object)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
            return (const Elf64_Dyn *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
    return NULL;
}

// A function may have a symbol for each of its versions. In a GNU hash table, those share a chain.
static bool rebind_symbols(const struct dl_phdr_info *object, const struct dynamic *dynamic,
                           const Elf64_Sym *found, const struct rebinding *rebinding)
{
    // The loader would take the wrapper for a resolver.
    if (ELF64_ST_TYPE(found->st_info) == STT_GNU_IFUNC)
        return false;
    size_t first = (size_t)(found - dynamic->symbols), last = first;
    const uint32_t *table = dynamic->gnu_hash;
    if (table && table[0]) {
        const uint32_t *chains = table + 4 + 2 * (size_t)table[2] + table[0];
        while (first > table[1] && !(chains[first - 1 - table[1]] & 1))
            first--;
        while (!(chains[last - table[1]] & 1))
            last++;
    }
    uint64_t value = found->st_value;
    bool succeeded = true;
    for (Elf64_Sym *symbol = dynamic->symbols + first; symbol <= dynamic->symbols + last; symbol++)
        if (symbol->st_value == value &&
            strcmp(dynamic->strings + symbol->st_name, rebinding->name) == 0)
            succeeded &= overwrite(object, &symbol->st_value,
                                   (uintptr_t)rebinding->wrapper - object->dlpi_addr);
    return succeeded;
}

static int rebind_object(struct dl_phdr_info *object, size_t size, void *argument)
{
    struct job *job = argument;
    const Elf64_Dyn *section = dynamic_section(object);
    struct dynamic dynamic;
    (void)size;
    if (!section || (job->definition && section != job->definition->owner->l_ld) ||
        !dynamic_of_section(section, object->dlpi_addr, &dynamic))
        return 0;
    if (job->definition)
        job->succeeded &=
            rebind_symbols(object, &dynamic, job->definition->symbol, job->rebindings);
    for (size_t table = 0; table < 2; table++)
        for (size_t i = 0; i < dynamic.relocation_count[table]; i++)
            rebind_slot(job, object, &dynamic, &dynamic.relocations[table][i]);
    return 0;
}

bool rebind_library(const struct definition *definition, const struct rebinding *rebinding)
{
    struct job job = {definition, rebinding, 1, true};
    *rebinding->real = definition->address;
    dl_iterate_phdr(rebind_object, &job);
    return job.succeeded;
}

bool rebind_users(const struct rebinding *rebindings, size_t count)
{
    struct job job = {NULL, rebindings, count, true};
    dl_iterate_phdr(rebind_object, &job);
    return job.succeeded;
}

bool rebind_first_definitions(const struct rebinding *rebindings, size_t count)
{
    bool succeeded = true;
    for (size_t i = 0; i < count; i++) {
        struct definition found = first_definition(rebindings[i].name);
        succeeded &= found.address && rebind_library(&found, &rebindings[i]);
    }
    return rebind_users(rebindings, count) && succeeded;
}
