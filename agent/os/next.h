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

// The first definition after the agent, else the first before it.
struct definition next_definition(const char *name);
// The definition that the host's calls reach, which may be the agent's.
struct definition first_definition(const char *name);
void *next_resolve(void *_Atomic *cache, const char *name);

// NEXT(execve)(path, argv, envp)
#define NEXT(function)                                                                            \
    __extension__({                                                                               \
        static void *_Atomic cache_;                                                              \
        void *found_ = atomic_load_explicit(&cache_, memory_order_relaxed);                       \
        (__typeof__(&(function)))(__builtin_expect(!found_, 0) ? next_resolve(&cache_, #function) \
                                                               : found_);                         \
    })

#endif
