// Hooks CPython's allocators for small objects, which never reach malloc. It uses the interface
// that CPython has for this, and only before the interpreter has started.
#ifndef INTERPOSE_PYTHON_HEAP_H
#define INTERPOSE_PYTHON_HEAP_H

#include <stdbool.h>
#include <stdint.h>

// Normal context, whenever host_interpreter has changed. Does nothing if that is no CPython.
void python_heap_hook(void);
// Call before memory is mapped or changed by a call that returns to `pc`. Says whether that is the
// work of a hooked allocator, and so counts as the heap.
bool python_heap_claims_mapping(uintptr_t pc);

#endif
