// __syscall_cancel() sets errno. It calls __internal_syscall_cancel(), which makes the call itself
// if the thread cannot be cancelled, and else has the assembly of __syscall_cancel_arch() make it.
#include "symbols/cancellation.h"

#include "symbols/instruction.h"

enum {
    MAX_HELPER_SIZE = 512
};

struct image {
    const struct elf_file *file;
    const struct ranges *extents;
};

bool cancellation_helper_has_name(const char *name)
{
    return name[0] == '_' &&
           (strcmp(name, "__syscall_cancel") == 0 || strcmp(name, "__syscall_cancel_arch") == 0 ||
            strcmp(name, "__internal_syscall_cancel") == 0);
}

// Empty if the function is too long to be a helper.
static struct code code_of(const struct image *image, const struct range *function)
{
    struct code code = elf_file_bytes_at(image->file, function->start);
    uint64_t size = function->end - function->start;
    code.bytes.size = size <= MAX_HELPER_SIZE && size <= code.bytes.size ? size : 0;
    return code;
}

// It tests a flag of the thread and leaves for another function if that is set. Otherwise it makes
// the system call whose number it was given, and returns with the very next instruction, which is
// how the signal handler knows that the call is over.
static bool is_innermost(const struct image *image, const struct range *function)
{
    struct code code = code_of(image, function);
    if (!machine_takes_call_number(code))
        return false;
    unsigned exits = 0;
    struct instruction step;
    while (instruction_next(&code, &step)) {
        if (step.is_system_call)
            return exits == 1 && instruction_next(&code, &step) && step.flow >= FLOW_RETURN;
        if (step.flow == FLOW_BRANCH &&
            step.target - function->start >= function->end - function->start)
            exits++;
        else if (step.flow != FLOW_NEXT)
            return false;
    }
    return false;
}

// The function that `function` calls directly and that passes the test, or NULL. A helper hands on
// the call's number, its seventh argument, where a caller such as clock_nanosleep() passes its own.
static const struct range *callee_of_helper(const struct image *image, const struct range *function,
                                            bool (*test)(const struct image *,
                                                         const struct range *))
{
    const struct range *found = NULL;
    struct code code = code_of(image, function);
    for (struct instruction step; instruction_next(&code, &step);) {
        if (step.passes_constant)
            return NULL;
        const struct range *callee =
            step.flow == FLOW_CALL && !found ? ranges_find(image->extents, step.target) : NULL;
        if (callee && callee->start == step.target && test(image, callee))
            found = callee;
    }
    return found;
}

static bool calls_innermost(const struct image *image, const struct range *function)
{
    return callee_of_helper(image, function, is_innermost);
}

bool cancellation_helper_is_at(const struct elf_file *file, const struct ranges *extents,
                               const struct range *function)
{
    struct image image = {file, extents};
    if (is_innermost(&image, function) || calls_innermost(&image, function))
        return true;
    // The outer two come from one source file, so they are neighbours.
    const struct range *middle = callee_of_helper(&image, function, calls_innermost);
    return middle && (middle == function - 1 || middle == function + 1);
}
