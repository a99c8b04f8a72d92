#include "interpose/rebind.h"

#include "interpose/patch.h"
#include "os/peek.h"
#include "os/redirections.h"
#include "store/process.h"

#include <string.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names.
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char etext[] __attribute__((visibility("hidden")));

struct job {
    const struct rebinding *rebindings;
    size_t count;
    const struct link_map *only; // or NULL for all objects
    bool changes_symbols;
    bool succeeded;
};

static void rebind_slots(const struct job *job, struct patch *patch)
{
    const struct dynamic *dynamic = &patch->dynamic;
    FOR_EACH_RELOCATION (relocation, patch) {
        uintptr_t *slot = patch_slot_of(patch, relocation);
        const Elf64_Sym *symbol = &dynamic->symbols[ELF64_R_SYM(relocation->r_info)];
        uintptr_t value = slot ? load_word((uintptr_t)slot) : 0;
        for (size_t i = 0; value && i < job->count; i++) {
            const struct rebinding *r = &job->rebindings[i];
            if (value == (uintptr_t)*r->real &&
                strcmp(dynamic->strings + symbol->st_name, r->name) == 0)
                patch_slot(patch, slot, value, (uintptr_t)r->wrapper);
        }
    }
}

static void rebind_patch(struct job *job, struct patch *patch)
{
    if (job->only && patch->section != job->only->l_ld)
        return;
    for (size_t i = 0; job->changes_symbols && i < job->count; i++) {
        const struct rebinding *r = &job->rebindings[i];
        if (*r->real)
            patch_symbol(patch, r->name, (uintptr_t)*r->real, (uintptr_t)r->wrapper);
    }
    rebind_slots(job, patch);
    job->succeeded &= patch_end(patch);
}

static int rebind_object(struct dl_phdr_info *object, size_t size, void *job)
{
    struct patch patch;
    (void)size;
    if (patch_begin(&patch, object->dlpi_addr, object->dlpi_phdr, object->dlpi_phnum))
        rebind_patch(job, &patch);
    return 0;
}

// A child that another thread forks meanwhile would never get the lock of dl_iterate_phdr(). An
// attached agent can do without it, since it always has that of dlopen() here.
static bool run(struct job job)
{
    job.succeeded = true;
    if (!process.is_attached)
        dl_iterate_phdr(rebind_object, &job);
    for (const struct link_map *each = _r_debug.r_map; process.is_attached && each;
         each = each->l_next) {
        struct patch patch;
        if (patch_begin_loaded(&patch, each))
            rebind_patch(&job, &patch);
    }
    return job.succeeded;
}

// An indirect function's symbol stays, since the loader would take the wrapper for a resolver.
static bool take_place(const struct definition *definition, const struct rebinding *rebinding)
{
    if (definition->address == rebinding->wrapper)
        return true;
    if (!definition->address ||
        !redirections_add(rebinding->name, rebinding->wrapper, definition->address))
        return false;
    *rebinding->real = definition->address;
    return ELF64_ST_TYPE(definition->symbol->st_info) != STT_GNU_IFUNC;
}

bool rebind_library(const struct definition *definition, const struct rebinding *rebinding)
{
    bool is_whole = take_place(definition, rebinding);
    return run((struct job){rebinding, 1, definition->owner, .changes_symbols = true}) && is_whole;
}

bool rebind_users(const struct rebinding *rebindings, size_t count)
{
    return run((struct job){rebindings, count, .changes_symbols = false});
}

bool rebind_first_definitions(const struct rebinding *rebindings, size_t count)
{
    const struct link_map *owner = NULL;
    bool succeeded = true, has_one_owner = true;
    for (size_t i = 0; i < count; i++) {
        struct definition found = first_definition(rebindings[i].name);
        succeeded &= take_place(&found, &rebindings[i]);
        has_one_owner &= !owner || found.owner == owner;
        owner = found.owner;
    }
    succeeded &=
        run((struct job){rebindings, count, has_one_owner ? owner : NULL, .changes_symbols = true});
    return rebind_users(rebindings, count) && succeeded;
}

static void restore_object(struct patch *patch)
{
    const struct redirection *each;
    for (size_t i = 0; (each = redirection_at(i)); i++)
        patch_symbol(patch, each->name, (uintptr_t)each->wrapper, (uintptr_t)each->real);
    FOR_EACH_RELOCATION (relocation, patch) {
        uintptr_t *slot = patch_slot_of(patch, relocation);
        uintptr_t value = slot ? load_word((uintptr_t)slot) : 0;
        if (value < (uintptr_t)__ehdr_start || value >= (uintptr_t)etext)
            continue;
        uintptr_t real = (uintptr_t)redirections_real((void *)value);
        if (real != value)
            patch_slot(patch, slot, value, real);
    }
}

void rebind_restore_all(void)
{
    for (const struct link_map *library = _r_debug.r_map; library; library = library->l_next) {
        struct patch patch;
        if (library->l_ld == _DYNAMIC || !patch_begin_loaded(&patch, library))
            continue;
        restore_object(&patch);
        patch_end(&patch);
    }
}
