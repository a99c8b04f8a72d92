// A library that calls back, and that uses the API itself.
#include "api.h"

FRAME void library_call(work_fn *work, long rounds)
{
    work(rounds);
}

const char *library_set_tag(const char *name)
{
    return sampler_set_tag(name);
}
