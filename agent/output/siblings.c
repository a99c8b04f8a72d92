#include "output/siblings.h"

#include "os/directory.h"
#include "os/text.h"

#include <limits.h>
#include <string.h>

struct family {
    const char *name;
    void (*visit)(const char *suffix, void *argument);
    void *argument;
};

static void consider(const char *suffix, void *argument)
{
    const struct family *family = argument;
    if (text_skip(&suffix, family->name) && *suffix == '.')
        family->visit(suffix, family->argument);
}

void siblings_visit(const char *root, void (*visit)(const char *suffix, void *argument),
                    void *argument)
{
    char folder[PATH_MAX];
    const char *name = root + strlen(root);
    while (name[-1] != '/')
        name--;
    text_format(folder, sizeof folder, "%.*s", (int)(name - root), root);
    directory_visit(folder, consider, &(struct family){name, visit, argument});
}
