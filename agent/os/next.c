#include "os/next.h"

#include "arch/arch.h"
#include "os/dynamic.h"
#include "os/redirections.h"

struct definition definition_in(const struct link_map *map, const char *name)
{
    struct dynamic object;
    Elf64_Sym *symbol = map->l_ld && dynamic_of_section(map->l_ld, map->l_addr, &object)
                            ? dynamic_find(&object, name)
                            : NULL;
    if (!symbol)
        return (struct definition){0};
    void *address = (void *)(map->l_addr + symbol->st_value);
    if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
        address = arch_call_resolver(address);
    return (struct definition){address, map, symbol};
}

static struct definition search(const struct link_map *map, const struct link_map *end,
                                const char *name)
{
    struct definition found = {0};
    for (; map && map != end && !found.symbol; map = map->l_next)
        found = definition_in(map, name);
    return found;
}

struct definition first_definition(const char *name)
{
    return search(_r_debug.r_map, NULL, name);
}

// The objects loaded with the program stand in the list in search order, and never leave it.
struct definition next_definition(const char *name)
{
    const struct link_map *agent = _r_debug.r_map;
    while (agent && agent->l_ld != _DYNAMIC)
        agent = agent->l_next;
    bool is_in_front = agent && !redirections_are_kept();
    struct definition found = search(is_in_front ? agent->l_next : NULL, NULL, name);
    found = found.address ? found : search(_r_debug.r_map, agent, name);
    found.address = redirections_real(found.address);
    return found;
}

void *definition_cache(void *_Atomic *cache, struct definition (*find)(const char *),
                       const char *name)
{
    void *address = find(name).address;
    atomic_store(cache, address);
    return address;
}
