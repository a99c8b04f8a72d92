#include "symbols/debuginfod.h"

#include "base/clock.h"
#include "base/progress.h"
#include "base/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIBRARY "libdebuginfod.so.1"
#define URLS "DEBUGINFOD_URLS"

// The library calls back once a second while nothing arrives, so each wait may be that much longer.
#define PATIENCE_NS (7500 * NS_PER_MS)
#define SECOND_CHANCE_NS (1500 * NS_PER_MS)
#define NOTICEABLE_WAIT_NS (900 * NS_PER_MS)

// Loaded on demand: it brings in libcurl, which would slow down every start.
struct client_api {
    void *(*begin)(void);
    void (*end)(void *client);
    void (*set_progress)(void *client, int (*report)(void *client, long done, long total));
    const char *(*get_url)(void *client);
    int (*find[2])(void *client, const unsigned char *build_id, int size, char **path);
};

// One question to one or more servers.
struct transfer {
    const struct debuginfod_request *request;
    const char *servers;
    uint64_t patience_ns, last_heard_ns;
    long received;
    bool is_announced, is_abandoned;
};

static struct client_api api;
static struct transfer transfer; // the one under way
static char *usable_servers;     // separated by spaces, as in the variable
static bool has_told_of_waiting;

static bool load_api(void)
{
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_NODELETE);
    if (!library)
        return false;
    api.begin = dlsym(library, "debuginfod_begin");
    api.end = dlsym(library, "debuginfod_end");
    api.set_progress = dlsym(library, "debuginfod_set_progressfn");
    api.get_url = dlsym(library, "debuginfod_get_url");
    api.find[DEBUGINFOD_EXECUTABLE] = dlsym(library, "debuginfod_find_executable");
    api.find[DEBUGINFOD_DEBUG_INFO] = dlsym(library, "debuginfod_find_debuginfo");
    return api.begin && api.end && api.set_progress && api.get_url && api.find[0] && api.find[1];
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

// The library has no call that only looks at its cache, so its rules are followed here.
static char *cache_directory(void)
{
    if (variable("DEBUGINFOD_CACHE_PATH"))
        return mem_strdup(variable("DEBUGINFOD_CACHE_PATH"));
    const char *home = variable("HOME") ? variable("HOME") : "";
    char *old_place = mem_printf("%s/.debuginfod_client_cache", home);
    if (access(old_place, F_OK) == 0)
        return old_place;
    free(old_place);
    return variable("XDG_CACHE_HOME")
               ? mem_printf("%s/debuginfod_client", variable("XDG_CACHE_HOME"))
               : mem_printf("%s/.cache/debuginfod_client", home);
}

static char *cache_path(const struct debuginfod_request *request)
{
    struct buffer path = {0};
    char *directory = cache_directory();
    buffer_printf(&path, "%s/", directory);
    text_append_hex(&path, request->build_id.data, request->build_id.size);
    buffer_append_text(&path,
                       request->kind == DEBUGINFOD_EXECUTABLE ? "/executable" : "/debuginfo");
    free(directory);
    return path.data;
}

// An empty file in the cache means that no server has it. The library leaves one after an abandoned
// transfer too, which would keep every tool from asking for the next ten minutes.
static void forget_miss(const struct debuginfod_request *request)
{
    struct stat info;
    char *path = cache_path(request);
    if (lstat(path, &info) == 0 && S_ISREG(info.st_mode) && !info.st_size)
        unlink(path);
    free(path);
}

// The hosts in a list of URLs, without any password; to be freed.
static char *hosts_of(const char *urls)
{
    struct buffer hosts = {0};
    while (*(urls += strspn(urls, " "))) {
        const char *end = urls + strcspn(urls, " ");
        const char *scheme_end = memmem(urls, (size_t)(end - urls), "://", 3);
        const char *host = scheme_end ? scheme_end + 3 : urls;
        const char *at = memrchr(host, '@', strcspn(host, "/ "));
        host = at ? at + 1 : host;
        int length = (int)strcspn(host, *host == '/' ? " " : "/ "); // file:///
        buffer_printf(&hosts, "%s%.*s", hosts.size ? ", " : "", length, host);
        urls = end;
    }
    return hosts.data ? hosts.data : mem_strdup("");
}

static void announce(const char *action, const char *urls)
{
    const struct debuginfod_request *request = transfer.request;
    char *hosts = hosts_of(urls);
    print_announcement("%s %s%s from %s", action,
                       request->kind == DEBUGINFOD_DEBUG_INFO ? "the debug info of " : "",
                       request->module, hosts);
    free(hosts);
}

// Until a server begins to send the file, there is no URL, and `done` only counts the calls.
static int watch_transfer(void *client, long done, long total)
{
    uint64_t now = monotonic_now_ns();
    const char *url = api.get_url(client);
    if (url && !transfer.is_announced) {
        transfer.is_announced = true;
        announce("downloading", url);
    }
    if (url && done > 0 && done != transfer.received) {
        transfer.received = done;
        transfer.last_heard_ns = now;
    }
    if (!url && !has_told_of_waiting && now - transfer.last_heard_ns > NOTICEABLE_WAIT_NS) {
        has_told_of_waiting = true;
        announce("waiting for", transfer.servers);
    }
    char activity[64] = "asking debuginfod";
    if (url)
        snprintf(activity, sizeof activity, "downloaded %s",
                 format_bytes((uint64_t)transfer.received).text);
    progress_update(activity, (uint64_t)transfer.received, url && total > 0 ? (uint64_t)total : 0);
    transfer.is_abandoned = now - transfer.last_heard_ns > transfer.patience_ns;
    return transfer.is_abandoned;
}

// 0 with the file's path in `ret`, or an errno: ENOENT if they lack it, ETIME if they fell silent.
static int ask(const struct debuginfod_request *request, const char *servers, uint64_t patience_ns,
               char **ret)
{
    void *client = api.begin();
    if (!client)
        return ENOMEM;
    transfer = (struct transfer){.request = request,
                                 .servers = servers,
                                 .patience_ns = patience_ns,
                                 .last_heard_ns = monotonic_now_ns()};
    char *all_servers = mem_strdup(variable(URLS));
    setenv(URLS, servers, true); // the library's only way to be told
    api.set_progress(client, watch_transfer);
    int fd =
        api.find[request->kind](client, request->build_id.data, (int)request->build_id.size, ret);
    setenv(URLS, all_servers, true);
    free(all_servers);
    api.end(client);
    progress_clear();
    if (fd >= 0) {
        close(fd);
        return 0;
    }
    if (!transfer.is_abandoned)
        return -fd;
    forget_miss(request);
    return ETIME;
}

static bool is_answer(int result)
{
    return result == 0 || result == ENOENT || result == EFBIG;
}

static bool is_fault_of_cache(int result)
{
    return result == EACCES || result == EROFS || result == ENOSPC || result == EDQUOT ||
           result == ENOTDIR || result == EEXIST || result == EIO;
}

static void give_up_on(const char *server, int result)
{
    char *host = hosts_of(server);
    if (result == ETIME)
        print_announcement("warning: the debuginfod server %s is silent or too slow, so it is not "
                           "asked again; DEBUGINFOD_TIMEOUT=SECONDS waits longer",
                           host);
    else if (is_fault_of_cache(result))
        print_announcement("warning: cannot download from %s into the cache (%s); "
                           "DEBUGINFOD_CACHE_PATH names another directory for it",
                           host, strerror(result));
    else
        print_announcement("warning: cannot download from the debuginfod server %s (%s), so it is "
                           "not asked again",
                           host, strerror(result));
    free(host);
}

// The library asks all servers at once, and does not say which one failed. So each is asked alone,
// with little patience, since it has had its time.
static char *drop_failing_servers(const struct debuginfod_request *request, int joint_result)
{
    struct buffer kept = {0};
    char *found = NULL, *rest = usable_servers;
    bool is_alone = !strchr(usable_servers, ' ');
    for (const char *server; (server = strtok_r(rest, " ", &rest));) {
        int result = is_alone ? joint_result
                     : found  ? 0
                              : ask(request, server, SECOND_CHANCE_NS, &found);
        forget_miss(request);
        if (is_answer(result))
            buffer_printf(&kept, "%s%s", kept.size ? " " : "", server);
        else
            give_up_on(server, result);
    }
    free(usable_servers);
    usable_servers = mem_strdup(buffer_text(&kept));
    buffer_free(&kept);
    return found;
}

// As in the library, a timeout of zero or less is none.
static uint64_t patience_ns(void)
{
    const char *text = variable("DEBUGINFOD_TIMEOUT");
    if (!text)
        return PATIENCE_NS;
    char *end;
    long seconds = strtol(text, &end, 10);
    if (end == text)
        return PATIENCE_NS;
    return seconds > 0 && seconds < INT_MAX ? (uint64_t)seconds * NS_PER_SECOND : UINT64_MAX;
}

static void list_servers(void)
{
    struct buffer servers = {0};
    char *words = mem_strdup(variable(URLS)), *rest = words;
    for (const char *word; (word = strtok_r(rest, " \t\r\n", &rest));)
        buffer_printf(&servers, "%s%s", servers.size ? " " : "", word);
    if (servers.size && !load_api()) {
        print_announcement("warning: " URLS " is set, but nothing can be downloaded without "
                           "a working " LIBRARY "; install libdebuginfod1");
        buffer_truncate(&servers, 0);
    }
    usable_servers = mem_strdup(buffer_text(&servers));
    buffer_free(&servers);
    free(words);
}

static char *download(const struct debuginfod_request *request)
{
    if (!usable_servers)
        list_servers();
    if (!*usable_servers)
        return NULL;
    char *path = NULL;
    int result = ask(request, usable_servers, patience_ns(), &path);
    if (result == EFBIG)
        print_announcement("warning: a file of %s is larger than DEBUGINFOD_MAXSIZE or the server "
                           "allows, so it is not downloaded",
                           request->module);
    return is_answer(result) ? path : drop_failing_servers(request, result);
}

char *debuginfod_fetch(const struct debuginfod_request *request)
{
    if (!variable(URLS) || !request->build_id.size)
        return NULL;
    struct stat info;
    char *path = cache_path(request);
    if (stat(path, &info) == 0 && info.st_size)
        return path;
    free(path);
    return request->is_offline ? NULL : download(request);
}
