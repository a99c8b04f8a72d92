#include "lifecycle/variables.h"

#include "lifecycle/main_stack.h"
#include "os/syscall.h"
#include "os/text.h"

#include <elf.h>
#include <string.h>
#include <unistd.h>

static char **find_entry(char **from, const char *name)
{
    for (char **entry = from; entry && *entry; entry++) {
        const char *text = *entry;
        if (text_skip(&text, name) && *text == '=')
            return entry;
    }
    return NULL;
}

const char *variable_value(const char *name)
{
    char **entry = find_entry(environ, name);
    return entry ? *entry + strlen(name) + 1 : NULL;
}

static size_t length_of(char *const *list)
{
    size_t length = 0;
    while (list[length])
        length++;
    return length;
}

// Never last: a host that sets its title takes the last string for the end of its room.
static void place(char *const *list, char **slot, char *entry)
{
    if (slot > list && !slot[1]) {
        slot[0] = slot[-1];
        slot--;
    }
    *slot = entry;
}

// Runtimes such as Go's take their environment from behind argv, where the auxiliary vector follows
// it without a gap. So that gives up AT_FLAGS, which is always 0, and its first pair becomes the
// end of the list. getauxval() still starts there, and sees a type that it does not know.
static void add_to_initial_stack(char **list_end, char *entry)
{
    Elf64_auxv_t *first = (Elf64_auxv_t *)(list_end + 1), *spare = first;
    while (spare->a_type != AT_NULL && spare->a_type != AT_FLAGS)
        spare++;
    if (spare->a_type == AT_NULL)
        return;
    *spare = *first;
    list_end[0] = list_end[1] = entry;
    list_end[2] = NULL;
}

// Hosts look for the auxiliary vector behind the list, so the longer list is followed by it too.
static void add(char *entry)
{
    char **arguments = main_stack_arguments(), **old = environ;
    size_t count = length_of(old), vector_size = 0;
    const Elf64_auxv_t *vector = (const Elf64_auxv_t *)(old + count + 1);
    bool is_initial = old == arguments + length_of(arguments) + 1;
    for (size_t i = 0; is_initial && vector[i].a_type != AT_NULL; i++)
        vector_size += sizeof *vector;

    char **longer = sys_map((count + 2) * sizeof *longer + vector_size + sizeof *vector);
    if (!longer)
        return;
    memcpy(longer, old, count * sizeof *longer);
    memcpy(longer + count + 2, vector, vector_size);
    place(longer, longer + count, entry);
    environ = longer;
    if (is_initial)
        add_to_initial_stack(old + count, entry);
}

void variable_put(const char *name, char *entry)
{
    char **present = find_entry(environ, name);
    if (!present)
        add(entry);
    // It can be there twice, and shells keep the last.
    for (; present; present = find_entry(present + 1, name))
        place(environ, present, entry);
}
