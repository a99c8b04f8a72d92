#include "interpose/patch.h"

#include "os/syscall.h"
#include "unwind/modules.h"

#include <string.h>

bool patch_begin(struct patch *ret, uintptr_t bias, const Elf64_Phdr *segments, size_t count)
{
    *ret = (struct patch){.bias = bias, .segments = segments, .segment_count = count};
    for (size_t i = 0; i < count; i++)
        if (segments[i].p_type == PT_DYNAMIC)
            ret->section = (const Elf64_Dyn *)(bias + segments[i].p_vaddr);
    return ret->section && dynamic_of_section(ret->section, bias, &ret->dynamic);
}

bool patch_begin_loaded(struct patch *ret, const struct link_map *library)
{
    uintptr_t segments;
    size_t count;
    return modules_find_segments(library, &segments, &count) &&
           patch_begin(ret, library->l_addr, (const Elf64_Phdr *)segments, count);
}

static int protection_at(const struct patch *patch, uintptr_t address)
{
    int protection = 0;
    for (size_t i = 0; i < patch->segment_count; i++) {
        const Elf64_Phdr *segment = &patch->segments[i];
        uintptr_t start = patch->bias + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_GNU_RELRO && address >= start && address < page_floor(end))
            return PROT_READ;
        if (segment->p_type == PT_LOAD && address >= start && address < end)
            protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                         (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return protection;
}

bool patch_end(struct patch *patch)
{
    while (patch->open_count) {
        uintptr_t place = patch->open_pages[--patch->open_count];
        sys(mprotect, page_floor(place), page_size, protection_at(patch, place));
    }
    return !patch->has_failed;
}

static bool open_page(struct patch *patch, uintptr_t place)
{
    for (size_t i = 0; i < patch->open_count; i++)
        if (page_floor(patch->open_pages[i]) == page_floor(place))
            return true;
    if (patch->open_count == PATCH_MAX_OPEN)
        patch_end(patch);
    int protection = protection_at(patch, place);
    if (!protection || sys(mprotect, page_floor(place), page_size, protection | PROT_WRITE) < 0)
        return false;
    patch->open_pages[patch->open_count++] = place;
    return true;
}

uintptr_t *patch_slot_of(const struct patch *patch, const Elf64_Rela *relocation)
{
    uint64_t type = ELF64_R_TYPE(relocation->r_info);
    bool is_address =
        type == ARCH_RELOCATION_PLT || type == ARCH_RELOCATION_GOT || type == ARCH_RELOCATION_WORD;
    return is_address ? (uintptr_t *)(patch->bias + relocation->r_offset) : NULL;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes to *slot.
void patch_slot(struct patch *patch, uintptr_t *slot, uintptr_t old, uintptr_t new)
{
    if (!open_page(patch, (uintptr_t)slot))
        patch->has_failed = true;
    else if ((uintptr_t)slot % sizeof *slot)
        memcpy(slot, &new, sizeof new);
    else
        __atomic_compare_exchange_n(slot, &old, new, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

// A function may have a symbol for each of its versions. In a GNU hash table, those share a chain.
void patch_symbol(struct patch *patch, const char *name, uintptr_t old, uintptr_t new)
{
    const struct dynamic *dynamic = &patch->dynamic;
    const Elf64_Sym *found = dynamic_find(dynamic, name);
    if (!found || patch->bias + found->st_value != old)
        return;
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
    for (Elf64_Sym *symbol = dynamic->symbols + first; symbol <= dynamic->symbols + last; symbol++)
        if (symbol->st_value == value && strcmp(dynamic->strings + symbol->st_name, name) == 0)
            patch_slot(patch, &symbol->st_value, value, new - patch->bias);
}
