// Shows allocation samples with classes, a VM tag and a mark.
#include "heap.h"

#include "failure.h"

#include <sampler.h>

static void mark(struct object *object)
{
    for (; object && !object->is_marked; object = object->tail) {
        object->is_marked = true;
        if (object->kind == PAIR)
            mark(object->head);
    }
}

static void sweep(struct heap *heap)
{
    heap->free = NULL;
    for (struct object *object = heap->objects; object < heap->objects + HEAP_OBJECTS; object++) {
        if (object->is_marked) {
            object->is_marked = false;
            continue;
        }
        if (object->kind != FREE)
            sampler_record_free(object);
        *object = (struct object){.kind = FREE, .tail = heap->free};
        heap->free = object;
    }
}

static void collect(struct heap *heap)
{
    // Putting back the tag before lets phases nest.
    const char *before = sampler_set_vm_tag("GC");
    sampler_mark("collection");
    for (size_t i = 0; i < heap->depth; i++)
        mark(heap->stack[i]);
    sweep(heap);
    sampler_set_vm_tag(before);
}

struct heap *heap_create(void)
{
    struct heap *heap = allocate(sizeof *heap);
    heap->class_ids[NUMBER] = sampler_register_class("number");
    heap->class_ids[PAIR] = sampler_register_class("pair");
    heap->class_ids[BLOCK] = sampler_register_class("block");
    sweep(heap);
    return heap;
}

void heap_destroy(struct heap *heap)
{
    // Or the objects would stay in the live heap's profile.
    sweep(heap);
    free(heap);
}

struct object *heap_allocate(struct heap *heap, enum kind kind)
{
    if (!heap->free)
        collect(heap);
    struct object *object = heap->free;
    if (!object)
        fail("the heap is full");
    heap->free = object->tail;
    *object = (struct object){.kind = kind};
    // Report them all: the agent picks its samples, and the rest cost a subtraction.
    sampler_record_allocation(object, sizeof *object, heap->class_ids[kind]);
    return object;
}
