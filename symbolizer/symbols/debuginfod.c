#include "symbols/debuginfod.h"

#include "base/progress.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#define LIBRARY "libdebuginfod.so.1"

// Loaded on demand: it brings in libcurl, which would slow down every start.
struct client_api {
    void *(*begin)(void);
    void (*end)(void *client);
    void (*set_progress)(void *client, int (*report)(void *client, long done, long total));
    int (*find)(void *client, const unsigned char *build_id, int size, char **path);
};

static bool load_api(enum debuginfod_kind kind, struct client_api *api)
{
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_NODELETE);
    if (!library)
        return false;
    api->begin = dlsym(library, "debuginfod_begin");
    api->end = dlsym(library, "debuginfod_end");
    api->set_progress = dlsym(library, "debuginfod_set_progressfn");
    api->find = dlsym(library, kind == DEBUGINFOD_EXECUTABLE ? "debuginfod_find_executable"
                                                             : "debuginfod_find_debuginfo");
    return api->begin && api->end && api->set_progress && api->find;
}

static int show_progress(void *client, long done, long total)
{
    (void)client;
    progress_update("downloading debug information", done > 0 ? (uint64_t)done : 0,
                    total > 0 ? (uint64_t)total : 0);
    return 0;
}

char *debuginfod_fetch(enum debuginfod_kind kind, struct bytes build_id, struct warnings *warnings)
{
    // Asking a silent server again for every module would multiply its timeout.
    static bool timed_out;
    const char *urls = getenv("DEBUGINFOD_URLS");
    if (!urls || !*urls || !build_id.size || timed_out)
        return NULL;

    struct client_api api;
    void *client = load_api(kind, &api) ? api.begin() : NULL;
    if (!client) {
        warnings_add(warnings, "DEBUGINFOD_URLS is set, but " LIBRARY
                               " cannot be loaded; install libdebuginfod1");
        return NULL;
    }
    api.set_progress(client, show_progress);
    char *path = NULL;
    int fd = api.find(client, build_id.data, (int)build_id.size, &path);
    api.end(client);
    progress_clear();
    if (fd >= 0) {
        close(fd);
        return path;
    }
    timed_out = fd == -ETIME || fd == -ETIMEDOUT;
    if (fd != -ENOENT)
        warnings_add(warnings, "cannot use the servers in DEBUGINFOD_URLS: %s", strerror(-fd));
    return NULL;
}
