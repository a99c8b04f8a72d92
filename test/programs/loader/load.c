// Usage: load LIBRARY. Prints what the library's check() returns under glibc's loader, then under
// the agent's, or "refused".
#include "os/page.h"
#include "unwind/private_library.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static uintptr_t import(const char *name, bool is_variable)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    return is_variable ? 0 : address ? (uintptr_t)address : 1;
}

int main(int argc, char **argv)
{
    struct private_library library;
    int (*check)(void) = (int (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "check");
    printf("%d ", check());
    page_init((size_t)getpagesize());
    int error = private_library_open(argv[1], &library);
    if (!error && !private_library_bind(&library, import))
        error = -ENOEXEC;
    if (error)
        return printf("refused\n") < 0 || error != -ENOEXEC;
    check = (int (*)(void))(library.base + dynamic_find(&library.dynamic, "check")->st_value);
    printf("%d\n", check());
}
