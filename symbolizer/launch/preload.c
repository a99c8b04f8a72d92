#include "launch/preload.h"

#include "base/file.h"

#include <string.h>
#include <unistd.h>

#define AGENT_NAME "libsampler.so"
#define PRELOAD_SEPARATORS ": "

char *find_agent(struct error *err)
{
    static const char *const places[] = {".", "../lib", "../lib64"};
    char *self = realpath("/proc/self/exe", NULL);
    if (!self) {
        error_set_errno(err, "cannot find " AGENT_NAME " without /proc/self/exe");
        return NULL;
    }
    char *directory = path_directory(self), *agent = NULL;
    for (size_t i = 0; i < COUNT_OF(places) && !agent; i++) {
        char *path = mem_printf("%s/%s/" AGENT_NAME, directory, places[i]);
        agent = access(path, R_OK) == 0 ? realpath(path, NULL) : NULL;
        free(path);
    }
    if (!agent)
        error_set(err, "cannot find " AGENT_NAME " in %s or %s/../lib", directory, directory);
    free(directory);
    free(self);
    return agent;
}

// Another copy of the agent in the list would profile everything twice.
static void put_first_in_preload(const char *agent)
{
    struct buffer list = {0};
    buffer_append_text(&list, agent);
    const char *rest = getenv("LD_PRELOAD");
    while (rest && *(rest += strspn(rest, PRELOAD_SEPARATORS))) {
        char *library = mem_strndup(rest, strcspn(rest, PRELOAD_SEPARATORS));
        if (strcmp(path_base_name(library), AGENT_NAME) != 0)
            buffer_printf(&list, ":%s", library);
        rest += strlen(library);
        free(library);
    }
    setenv("LD_PRELOAD", buffer_text(&list), 1);
    buffer_free(&list);
}

// LD_PRELOAD cannot hold a path with a space, but LD_LIBRARY_PATH can.
static void preload_by_search(const char *agent)
{
    const char *known = getenv("LD_LIBRARY_PATH");
    char *directory = path_directory(agent);
    char *list = known && *known ? mem_printf("%s:%s", known, directory) : mem_strdup(directory);
    setenv("LD_LIBRARY_PATH", list, 1);
    put_first_in_preload(path_base_name(agent));
    free(list);
    free(directory);
}

bool preload_agent(struct error *err)
{
    char *agent = find_agent(err);
    if (!agent)
        return false;
    bool is_usable = !strchr(agent, ':') ||
                     error_set(err, "cannot preload %s: the loader splits paths at ':'", agent);
    if (is_usable)
        (strchr(agent, ' ') ? preload_by_search : put_first_in_preload)(agent);
    free(agent);
    return is_usable;
}
