// Shows VM tags and external callbacks.
#include "interpreter.h"

#include "failure.h"
#include "heap.h"
#include "pool.h"

#include <sampler.h>
#include <string.h>

enum {
    MAX_INSTRUCTIONS = 4096
};

// An extension, as another library might supply it.
typedef long native_fn(long, long);

struct instruction {
    void (*perform)(struct heap *, const struct instruction *); // NULL ends a block
    native_fn *native;
    long number;
    size_t skipped; // the block that follows
};

static void push(struct heap *heap, struct object *object)
{
    if (heap->depth == STACK_SIZE)
        fail("the stack is full");
    heap->stack[heap->depth++] = object;
}

static struct object *pop(struct heap *heap)
{
    if (heap->depth == 0)
        fail("the stack is empty");
    return heap->stack[--heap->depth];
}

static struct object *pop_kind(struct heap *heap, enum kind kind)
{
    struct object *object = pop(heap);
    if (!object || object->kind != kind)
        fail("expected a %s", kind == NUMBER ? "number" : "block");
    return object;
}

static struct object *push_new(struct heap *heap, enum kind kind)
{
    struct object *object = heap_allocate(heap, kind);
    push(heap, object);
    return object;
}

static void interpret(struct heap *heap, const struct instruction *code)
{
    for (; code->perform; code += 1 + code->skipped)
        code->perform(heap, code);
}

#define WORD(name) \
    static void name(struct heap *heap, const struct instruction *self __attribute__((unused)))

WORD(word_number)
{
    push_new(heap, NUMBER)->number = self->number;
}

WORD(word_block)
{
    push_new(heap, BLOCK)->code = self + 1;
}

WORD(word_nil)
{
    push(heap, NULL);
}

WORD(word_dup)
{
    struct object *top = pop(heap);
    push(heap, top);
    push(heap, top);
}

WORD(word_drop)
{
    pop(heap);
}

WORD(word_swap)
{
    struct object *top = pop(heap), *below = pop(heap);
    push(heap, top);
    push(heap, below);
}

WORD(word_cons)
{
    // First, while the collector can still see the parts.
    struct object *pair = heap_allocate(heap, PAIR);
    pair->head = pop(heap);
    pair->tail = pop(heap);
    push(heap, pair);
}

WORD(word_length)
{
    long length = 0;
    for (struct object *list = pop(heap); list && list->kind == PAIR; list = list->tail)
        length++;
    push_new(heap, NUMBER)->number = length;
}

WORD(word_print)
{
    printf("%ld\n", pop_kind(heap, NUMBER)->number);
}

WORD(word_times)
{
    const struct instruction *code = pop_kind(heap, BLOCK)->code;
    for (long left = pop_kind(heap, NUMBER)->number; left > 0; left--)
        interpret(heap, code);
}

WORD(word_spawn)
{
    pool_submit(run, pop_kind(heap, BLOCK)->code);
}

WORD(word_native)
{
    long second = pop_kind(heap, NUMBER)->number, first = pop_kind(heap, NUMBER)->number;
    // The extension shows under its own name, however it was compiled.
    sampler_external_enter(SAMPLER_FUNCTION(self->native));
    long result = self->native(first, second);
    sampler_external_leave();
    push_new(heap, NUMBER)->number = result;
}

static long add(long a, long b)
{
    return (long)((unsigned long)a + (unsigned long)b);
}

// Crashes on zero, as extensions do. ARM's division would go on with 0.
static long divide(long a, long b)
{
    if (b == 0)
        *(volatile long *)b = a; // NOLINT(clang-analyzer-core.NullDereference)
    return a / b;
}

static long count_primes(long from, long to)
{
    long count = 0;
    for (long candidate = from < 2 ? 2 : from; candidate < to; candidate++) {
        long factor = 2;
        while (factor * factor <= candidate && candidate % factor)
            factor++;
        count += factor * factor > candidate;
    }
    return count;
}

static struct instruction compile_word(const char *word)
{
    static const struct {
        const char *name;
        struct instruction instruction;
    } words[] = {
        {"[", {.perform = word_block}},
        {"nil", {.perform = word_nil}},
        {"dup", {.perform = word_dup}},
        {"drop", {.perform = word_drop}},
        {"swap", {.perform = word_swap}},
        {"cons", {.perform = word_cons}},
        {"length", {.perform = word_length}},
        {"print", {.perform = word_print}},
        {"times", {.perform = word_times}},
        {"spawn", {.perform = word_spawn}},
        {"+", {.perform = word_native, .native = add}},
        {"/", {.perform = word_native, .native = divide}},
        {"primes", {.perform = word_native, .native = count_primes}},
    };
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strcmp(words[i].name, word) == 0)
            return words[i].instruction;
    char *end;
    long number = strtol(word, &end, 10);
    if (*end)
        fail("unknown word %s", word);
    return (struct instruction){.perform = word_number, .number = number};
}

static bool read_word(FILE *source, char word[static 32])
{
    while (fscanf(source, " %1[#]%*[^\n]", word) == 1)
        continue;
    return fscanf(source, "%31s", word) == 1;
}

static size_t claim(size_t index)
{
    if (index >= MAX_INSTRUCTIONS)
        fail("the script is too long");
    return index;
}

// Compiles up to the end of a block or of the file, and returns where the next instruction goes.
static size_t compile_block(FILE *source, struct instruction *code, size_t next, bool is_nested)
{
    char word[32];
    bool has_word;
    while ((has_word = read_word(source, word)) && strcmp(word, "]") != 0) {
        size_t index = claim(next++);
        code[index] = compile_word(word);
        if (code[index].perform == word_block)
            next = compile_block(source, code, next, true);
        code[index].skipped = next - index - 1;
    }
    if (has_word != is_nested)
        fail("the brackets do not match");
    return claim(next) + 1;
}

struct instruction *compile(FILE *source)
{
    const char *before = sampler_set_vm_tag("Compile");
    struct instruction *code = allocate(MAX_INSTRUCTIONS * sizeof *code);
    compile_block(source, code, 0, false);
    sampler_set_vm_tag(before);
    return code;
}

void run(const void *code)
{
    const char *before = sampler_set_vm_tag("Interpret");
    struct heap *heap = heap_create();
    interpret(heap, code);
    heap_destroy(heap);
    sampler_set_vm_tag(before);
}
