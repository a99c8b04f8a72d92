#include "launch/destination.h"

#include "base/clock.h"
#include "base/file.h"
#include "config/settings.h"
#include "config/values.h"
#include "dump/append.h"
#include "dump/set.h"
#include "format/container.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct config settings_of_environment(void)
{
    struct config config;
    config_init(&config);
    for (const struct setting *setting = settings; setting->variable; setting++) {
        const char *text = getenv(setting->variable);
        if (text)
            setting_apply(setting, text, &config);
    }
    return config;
}

// A dump that was emptied under its writers can start with a chunk.
static bool holds_other_data(const char *path)
{
    uint8_t start[DUMP_HEADER_SIZE];
    struct dump_header header;
    struct chunk_header chunk;
    int fd = file_open_regular(path, O_RDONLY, NULL, NULL);
    if (fd < 0)
        return false;
    ssize_t size = file_read_at(fd, start, sizeof start, 0);
    close(fd);
    return size > 0 && !(size >= CHUNK_HEADER_SIZE && chunk_header_decode(start, &chunk)) &&
           dump_header_decode((struct bytes){start, (size_t)size}, &header) == DUMP_HEADER_FOREIGN;
}

static bool check_place(const char *path, bool appends, struct error *err)
{
    char *directory = path_directory(path);
    int refusal = strstr(directory, "%p") || access(directory, W_OK | X_OK) == 0 ? 0 : errno;
    free(directory);
    if (refusal == EACCES && access(path, W_OK) == 0) {
        if (appends)
            return error_set(err, "cannot append to %s: its directory cannot be written", path);
    } else if (refusal) {
        return error_set(err, "cannot write %s: %s; choose another place with -o", path,
                         strerror(refusal));
    }
    struct stat status;
    if (lstat(path, &status) != 0)
        return true;
    if (!S_ISREG(status.st_mode))
        return error_set(err, "cannot write %s: it is %s", path,
                         S_ISLNK(status.st_mode) ? "a symbolic link" : "not a regular file");
    return !holds_other_data(path) || error_set(err, "%s is not a Sampler dump, and will not be %s",
                                                path, appends ? "appended to" : "overwritten");
}

static bool check_append(const char *name, const struct config *config, struct error *err)
{
    if (config->rotate_ns)
        return error_set(err, "--append keeps all runs in one file, so it cannot be used with "
                              "--rotate or SAMPLER_ROTATE");
    if (strstr(name, "%p"))
        return error_set(err, "--append keeps all runs in one file, so the name cannot have %%p");
    return check_place(name, true, err) && dump_can_take_run(name, err);
}

bool destination_prepare(struct destination *destination, bool appends, struct error *err)
{
    struct config config = settings_of_environment();
    size_t length = value_trim(&config.output);
    char *name = mem_strndup(config.output, length);
    if (!appends) {
        *destination = (struct destination){name, mem_strdup(name)};
        return check_place(name, false, err);
    }
    // Containers that share a directory may share pids too.
    unsigned moment = (unsigned)(realtime_now_ns() & 0xffffff);
    *destination = (struct destination){name, mem_printf("%s.new-%d-%06x", name, getpid(), moment)};
    setenv("SAMPLER_OUTPUT", destination->output, 1);
    return check_append(name, &config, err);
}

static bool is_running(char *name)
{
    struct dump_set set;
    struct error ignored;
    bool is_locked = dump_set_open(&set, &name, 1, &ignored) && dump_set_is_running(&set);
    dump_set_close(&set);
    return is_locked;
}

bool destination_append(const char *name, char *written)
{
    struct error err;
    bool goes_on = is_running(written);
    if (!dump_append_run(name, written, &err)) {
        print_message("%s; the new run is in %s", err.message, written);
        return false;
    }
    // The agent would only start the file again.
    if (goes_on)
        print_warning("some processes outlived the command. %s has the run up to now, and they go "
                      "on writing %s",
                      name, written);
    else
        dump_remove(written);
    return true;
}

void destination_free(struct destination *destination)
{
    free(destination->name);
    free(destination->output);
}
