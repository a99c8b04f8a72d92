#include "lifecycle/main_stack.h"

#include "os/clock.h"
#include "os/syscall.h"

#define LARGEST_MAIN_STACK (1ULL << 30)

extern void *__libc_stack_end; // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

uintptr_t main_stack_entry(void)
{
    return (uintptr_t)__libc_stack_end;
}

char **main_stack_arguments(void)
{
    return (char **)__libc_stack_end + 1;
}

struct stack_bounds main_stack_bounds(void)
{
    // The kernel keeps other mappings at least the stack's limit away.
    uintptr_t end = page_ceiling((uintptr_t)__libc_stack_end + 1);
    uintptr_t size = min_u64(sys_limit(RLIMIT_STACK).rlim_cur, LARGEST_MAIN_STACK);
    return (struct stack_bounds){.range = {end - size, end}, .proven_floor = end - page_size};
}
