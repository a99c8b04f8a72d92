// Two threads compute inside dl_iterate_phdr callbacks, holding the loader's
// lock, while a third computes outside. Every walk must complete.
#include "burn.h"
#include "host.h"
#include <link.h>

enum {
    WALKS = 20,
    FOUND = 7
};

static int visit(struct dl_phdr_info *info, size_t size, void *data)
{
    CHECK(info->dlpi_phnum > 0, "object without program headers");
    burn(8 * MS);
    return FOUND;
}

static void *work(void *index)
{
    for (int i = 0; i < WALKS; i++) {
        if (index == NULL)
            burn(8 * MS);
        else
            CHECK(dl_iterate_phdr(visit, NULL) == FOUND, "walk lost its result");
    }
    return NULL;
}

int main(void)
{
    run_threads(3, work);
    printf("%d walks completed\n", 2 * WALKS);
}
