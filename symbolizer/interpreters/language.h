// What the reader needs to know of an interpreted language: which native frames are only its
// machinery. Each language fills one of these, and has a row in language.c.
#ifndef INTERPRETERS_LANGUAGE_H
#define INTERPRETERS_LANGUAGE_H

#include "symbols/symbols.h"

enum native_role {
    NATIVE_FOREIGN,   // not known to be the interpreter's
    NATIVE_MACHINERY, // the interpreter's
    NATIVE_NOTABLE,   // the interpreter's, but worth seeing among interpreted frames
};

struct language {
    const char *name; // as the agent records it
    const char *title;
    const char *versions; // those that the agent can read
    const char *unseen_locks;
    // Whether a binary of this name holds nothing but the interpreter or its launcher.
    bool (*is_own_binary)(const char *name);
    // Whether one of this name runs fibers that take turns on a thread's own stack.
    bool (*is_fiber_binary)(const char *name);
    // For a function of the binary that holds the interpreter, which may be linked into a program.
    enum native_role (*role_of)(const struct symbol_function *function);
    // Whether an interpreted function is a loop that runs tasks without threads of their own.
    bool (*is_scheduler)(const struct symbol_function *function);
};

extern const struct language python_language;

// One that a later release has added gets a stand-in, which hides nothing.
const struct language *language_find(struct bytes name);

#endif
