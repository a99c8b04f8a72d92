// A heap of small objects with a mark-and-sweep collector, for one thread. Its roots are a stack.
#ifndef HEAP_H
#define HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    HEAP_OBJECTS = 1 << 16,
    STACK_SIZE = 256,
};

enum kind {
    FREE,
    NUMBER,
    PAIR,
    BLOCK,
    KIND_COUNT,
};

// NULL is the empty list.
struct object {
    enum kind kind;
    bool is_marked;
    union {
        long number;
        struct object *head;
        const struct instruction *code;
    };
    struct object *tail; // a pair's, or the next free object
};

struct heap {
    struct object *stack[STACK_SIZE];
    size_t depth;
    struct object *free;
    uint32_t class_ids[KIND_COUNT];
    struct object objects[HEAP_OBJECTS];
};

struct heap *heap_create(void);
void heap_destroy(struct heap *heap);
// May collect whatever the stack does not reach.
struct object *heap_allocate(struct heap *heap, enum kind kind);

#endif
