#include "os/redirections.h"

#include "os/page.h"

#include <stdatomic.h>

enum {
    MAX_REDIRECTIONS = 512
};

static BULKY struct redirection redirections[MAX_REDIRECTIONS];
static atomic_size_t count;
static bool are_kept;

void redirections_begin(void)
{
    are_kept = true;
}

bool redirections_are_kept(void)
{
    return are_kept;
}

static size_t index_of(const void *wrapper)
{
    size_t i = 0;
    while (i < count && redirections[i].wrapper != wrapper)
        i++;
    return i;
}

bool redirections_add(const char *name, void *wrapper, void *real)
{
    if (!are_kept)
        return true;
    size_t i = index_of(wrapper);
    if (i == MAX_REDIRECTIONS)
        return false;
    redirections[i].real = real;
    if (i == count) {
        redirections[i].name = name;
        redirections[i].wrapper = wrapper;
        count = i + 1;
    }
    return true;
}

const struct redirection *redirection_at(size_t index)
{
    return index < count ? &redirections[index] : NULL;
}

void *redirections_real(void *address)
{
    size_t i = index_of(address);
    return i < count ? redirections[i].real : address;
}
