// Looks at dlerror only after other work. It must be empty at first, and then hold the message
// of its own failed dlopen.
#include "burn.h"
#include "host.h"
#include <dlfcn.h>

static void *nothing(void *unused)
{
    CHECK(dlerror() == NULL, "a new thread has a loader error");
    return NULL;
}

int main(void)
{
    CHECK(errno == 0, "main starts with errno %d", errno);
    CHECK(dlerror() == NULL, "main starts with a loader error");
    MUST(dlopen("/nonexistent/library.so", RTLD_NOW) == NULL);
    run_threads(1, nothing);
    set_handler(SIGUSR1, SIG_IGN, SA_ONSTACK);
    install_altstack(65536);
    MUST(execl("/nonexistent", "nonexistent", NULL) < 0);
    pid_t child = must_fork();
    if (child == 0)
        _exit(dlerror() == NULL);
    expect_exit(child, 0);
    burn(250 * MS);
    const char *message = dlerror();
    CHECK(message != NULL, "the loader's error was cleared");
    puts(message);
}
