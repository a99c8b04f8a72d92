// Native code for Python to call through ctypes.
#include "cpu.h"
#include <pthread.h>
#include <time.h>
#include <ucontext.h>

void call_back(void (*function)(void));
void call_from_own_thread(void *(*function)(void *));
void spin(double seconds);
void spin_on_fiber(void *stack, size_t size);

// Calls spin() with no table, no frame pointer, and a frame whose size is computed.
__asm__(".pushsection .text\n.globl opaque\n.type opaque, @function\nopaque:\n" OPAQUE_CODE(
    CALL_CODE(spin)) ".size opaque, . - opaque\n.popsection");

static volatile unsigned long sum;

void call_back(void (*function)(void))
{
    function();
    sum += 1;
}

// Python gives such a thread a new state for each call.
static void *call_repeatedly(void *function)
{
    for (int i = 0; i < 20; i++)
        ((void (*)(void))function)();
    return NULL;
}

void call_from_own_thread(void *(*function)(void *))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, call_repeatedly, (void *)function) == 0)
        pthread_join(thread, NULL);
}

void spin(double seconds)
{
    for (clock_t end = clock() + (clock_t)(seconds * CLOCKS_PER_SEC); clock() < end;)
        for (int i = 0; i < 1000000; i++)
            sum += 1;
}

static void fiber(void)
{
    spin(0.2);
    sum += 1;
}

void spin_on_fiber(void *stack, size_t size)
{
    ucontext_t caller, context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    context.uc_link = &caller;
    makecontext(&context, fiber, 0);
    swapcontext(&caller, &context);
}
