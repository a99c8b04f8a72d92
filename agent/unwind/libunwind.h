// The agent's own copy of libunwind. Loaded the usual way, it would take over C++ unwinding, open a
// pipe, call the host's interposers from the handler, and put its liblzma in the place of the
// host's. This copy is bound to signal-safe stand-ins instead, and is called only in shelter.
#ifndef UNWIND_LIBUNWIND_H
#define UNWIND_LIBUNWIND_H

#include <libunwind.h>

struct libunwind {
    unw_addr_space_t space; // NULL until it has started
    int (*init_remote)(unw_cursor_t *, unw_addr_space_t, void *);
    int (*step)(unw_cursor_t *);
    int (*get_reg)(unw_cursor_t *, int, unw_word_t *);
    int (*search_table)(unw_addr_space_t, unw_word_t, void *, unw_proc_info_t *, int, void *);
};

extern struct libunwind libunwind;

// Both return 0, -ENOEXEC for a build that is not understood, or another negative errno.
// Before sampling begins. `fd` is the library's file, or -1 to look for that.
int libunwind_map(int fd);
// Before each use. Only the first call does any work. Signal-safe, in shelter.
int libunwind_start(unw_accessors_t *accessors);
// Signal-safe.
void libunwind_after_fork(void);

#endif
