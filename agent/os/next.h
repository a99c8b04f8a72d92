// Finds the function that a wrapper stands in front of, as dlsym(RTLD_NEXT) would, but without
// allocating, locking or touching dlerror(). Signal-safe, and works before the agent has started.
#ifndef OS_NEXT_H
#define OS_NEXT_H

#include <link.h>
#include <stdatomic.h>

struct definition {
    void *address; // NULL if there is none
    const struct link_map *owner;
    Elf64_Sym *symbol;
};

struct definition definition_in(const struct link_map *map, const char *name);
// The first definition after the agent, else the first before it. For an agent that came late, what
// the host would reach without it.
struct definition next_definition(const char *name);
// The definition that the host's calls reach, which may be the agent's.
struct definition first_definition(const char *name);
void *definition_cache(void *_Atomic *cache, struct definition (*find)(const char *),
                       const char *name);

#define CACHED_DEFINITION(find, function)                                          \
    __extension__({                                                                \
        static void *_Atomic cache_;                                               \
        void *found_ = atomic_load_explicit(&cache_, memory_order_relaxed);        \
        (__typeof__(&(function)))(__builtin_expect(!found_, 0)                     \
                                      ? definition_cache(&cache_, find, #function) \
                                      : found_);                                   \
    })

// NEXT(execve)(path, argv, envp)
#define NEXT(function) CACHED_DEFINITION(next_definition, function)
// For a symbol that glibc added or moved after 2.17. If the agent linked to it, an older loader
// would refuse to start the host. NULL there.
#define RECENT(symbol) CACHED_DEFINITION(first_definition, symbol)

#endif
