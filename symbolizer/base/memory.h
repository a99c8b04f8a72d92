// Allocation that never returns NULL: without memory the command says so and exits with status 1.
// Release with free().
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include "base/error.h"

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define NEVER_NULL __attribute__((returns_nonnull))

_Noreturn void out_of_memory(void);

// `count` zeroed elements.
void *mem_alloc(size_t count, size_t size) NEVER_NULL;
// New elements are not initialized.
void *mem_resize(void *memory, size_t count, size_t size) NEVER_NULL;
// For bytes that are all about to be written. Many megabytes come in huge pages, with fewer faults.
void *mem_to_fill(size_t size) NEVER_NULL;
char *mem_strdup(const char *text) NEVER_NULL;
char *mem_strndup(const char *text, size_t length) NEVER_NULL;
char *mem_printf(const char *format, ...) PRINTF_LIKE(1) NEVER_NULL;

#endif
