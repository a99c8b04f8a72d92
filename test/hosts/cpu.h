// What the test programs need of their CPU. Each has a folder of its name, beside the file that
// includes FOR_CPU(header).
#ifndef CPU_H
#define CPU_H

#include <stdint.h>
#include <string.h>
#include <ucontext.h>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define TEXT_OF(words) #words
// clang-format off
#ifdef __aarch64__
#define FOR_CPU(header) TEXT_OF(aarch64/header)
#else
#define FOR_CPU(header) TEXT_OF(x86_64/header)
#endif
// clang-format on

// Assembles `text` as data, for a program that generates code.
#define MACHINE_CODE(name, text)                                                           \
    extern __attribute__((visibility("hidden"))) const unsigned char name[], name##_end[]; \
    __asm__(".pushsection .rodata\n.p2align 2\n" #name ":\n" text "\n" #name "_end:\n"     \
            ".popsection")
#define PLACE_CODE(place, name) place_code(place, name, (size_t)(name##_end - (name)))
// NOLINTEND(bugprone-macro-parentheses)

static inline void *place_code(void *place, const void *code, size_t size)
{
    // QEMU 7.2 overlooks code that is replaced by a vector store.
    for (size_t i = 0; i < size; i++)
        ((volatile char *)place)[i] = ((const char *)code)[i];
    __builtin___clear_cache((char *)place, (char *)place + size);
    return place;
}

#include FOR_CPU(cpu.h)

// libc takes none that is smaller.
#define THREAD_STACK(size) ((size) > LEAST_THREAD_STACK ? (size) : LEAST_THREAD_STACK)

#endif
