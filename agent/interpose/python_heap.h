// Hooks CPython's allocators for small objects, which never reach malloc. Before the interpreter
// has started, it uses the interface that CPython has for this. An attached agent changes them in
// place.
#ifndef INTERPOSE_PYTHON_HEAP_H
#define INTERPOSE_PYTHON_HEAP_H

#include <stdbool.h>
#include <stdint.h>

// Normal context, whenever host_interpreter has changed. Does nothing if that is no CPython.
void python_heap_hook(void);
// For an attached agent. Calls nothing in libc or the interpreter.
void python_heap_unhook(void);
// Call before memory is mapped or changed by a call that returns to `pc`. Says whether that is the
// work of a hooked allocator, and so counts as the heap.
bool python_heap_claims_mapping(uintptr_t pc);

#endif
