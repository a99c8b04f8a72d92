// The main thread's stack, as the kernel laid it out. Normal context.
#ifndef LIFECYCLE_MAIN_STACK_H
#define LIFECYCLE_MAIN_STACK_H

#include "unwind/stack.h"

// The first stack pointer, where argc and argv lie.
uintptr_t main_stack_entry(void);
char **main_stack_arguments(void);
// All zero unless the calling thread is the main one.
struct stack_bounds main_stack_bounds(void);

#endif
