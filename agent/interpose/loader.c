// dlopen() is left alone: it finds the caller's RUNPATH by its return address.
#include "interpose/wrapper.h"
#include "unwind/modules.h"

EXPORT int dlclose(void *handle)
{
    modules_begin_unload();
    int result = NEXT(dlclose)(handle);
    modules_end_unload();
    return result;
}
