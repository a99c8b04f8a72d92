#include "base/arena.h"

#include "base/buffer.h"

#include <stdint.h>
#include <string.h>

enum {
    // Each module has several arenas, most of them nearly empty, so blocks start small.
    FIRST_BLOCK_SIZE = 512,
    BLOCK_SIZE = 32 << 10,
    ALIGNMENT = 8,
};

struct arena_block {
    struct arena_block *previous;
    char data[];
};

static char *add_block(struct arena *arena, size_t size)
{
    struct arena_block *block = mem_alloc(1, sizeof *block + size);
    block->previous = arena->blocks;
    arena->blocks = block;
    return block->data;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || total > SIZE_MAX / 2)
        out_of_memory();
    total = total ? (total + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT : ALIGNMENT;
    if (total > BLOCK_SIZE / 4)
        return add_block(arena, total);
    if (total > arena->left) {
        size_t doubled = arena->block_size ? 2 * arena->block_size : FIRST_BLOCK_SIZE;
        arena->block_size = doubled < BLOCK_SIZE ? doubled : BLOCK_SIZE;
        arena->left = total > arena->block_size ? total : arena->block_size;
        arena->next = add_block(arena, arena->left);
    }
    arena->next += total;
    arena->left -= total;
    return arena->next - total;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    void *copy = arena_alloc(arena, size + 1, 1);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    char *copy = arena_copy(arena, text.data, text.size);
    buffer_free(&text);
    return copy;
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->previous;
        free(block);
    }
    *arena = (struct arena){0};
}
