#include "base/arena.h"
#include "base/clock.h"
#include "base/file.h"
#include "cli/selectors.h"
#include "config/settings.h"
#include "dump/set.h"
#include "launch/child.h"
#include "launch/obstacles.h"
#include "launch/preload.h"
#include "symbols/pack.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

// As with env, these cannot be mistaken for the usual statuses of the command.
enum {
    STATUS_CANNOT_RECORD = 125,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
};

struct setting_flag {
    const struct setting *setting;
    const char *implied_value; // of a switch
};

struct record_options {
    bool no_pack;
    struct selection lookup;
    struct arena arena;
    ARRAY(struct option_spec) specs;
    ARRAY(struct setting_flag) flags; // one for each spec
};

static bool set_variable(const char *text, void *field, struct error *err)
{
    const struct setting_flag *flag = field;
    const char *value = text ? text : flag->implied_value;
    struct config scratch;
    if (!*value || !setting_apply(flag->setting, value, &scratch))
        return error_set(err, "expected %s", flag->setting->accepted);
    setenv(flag->setting->variable, value, 1);
    return true;
}

static void add_flag(struct record_options *options, struct option_spec spec,
                     struct setting_flag flag)
{
    spec.parse = set_variable;
    spec.offset = options->flags.count * sizeof flag;
    array_push(&options->specs, spec);
    array_push(&options->flags, flag);
}

// Both forms of a switch are taken, and the help shows the one that changes the default.
static void add_switch(struct record_options *options, const struct setting *setting)
{
    bool is_on = setting->fallback && strcmp(setting->fallback, "1") == 0;
    const char *help =
        is_on ? arena_printf(&options->arena, "Do not %c%s (%s=0)", tolower(setting->help[0]),
                             setting->help + 1, setting->variable)
              : arena_printf(&options->arena, "%s (%s=1)", setting->help, setting->variable);
    const char *negation = arena_printf(&options->arena, "no-%s", setting->flag);
    add_flag(options, (struct option_spec){.name = setting->flag, .help = is_on ? NULL : help},
             (struct setting_flag){setting, "1"});
    add_flag(options, (struct option_spec){.name = negation, .help = is_on ? help : NULL},
             (struct setting_flag){setting, "0"});
}

static void add_settings(struct record_options *options)
{
    for (const struct setting *setting = settings; setting->variable; setting++) {
        if (!setting->value_name) {
            add_switch(options, setting);
            continue;
        }
        const char *help = arena_printf(&options->arena, "%s (%s%s%s)", setting->help,
                                        setting->variable, setting->fallback ? ", default " : "",
                                        setting->fallback ? setting->fallback : "");
        add_flag(options,
                 (struct option_spec){setting->flag, setting->short_flag, setting->value_name, help,
                                      NULL, 0},
                 (struct setting_flag){setting, NULL});
    }
    array_push(&options->specs, (struct option_spec){0});
}

static const char *output_name(void)
{
    struct config config;
    config_init(&config);
    for (const struct setting *setting = settings; setting->variable; setting++) {
        const char *text = getenv(setting->variable);
        if (text)
            setting_apply(setting, text, &config);
    }
    return config.output;
}

static bool holds_other_data(const char *path)
{
    uint8_t start[DUMP_HEADER_SIZE];
    struct dump_header header;
    int fd = file_open_regular(path, O_RDONLY, NULL, NULL);
    if (fd < 0)
        return false;
    ssize_t size = file_read_at(fd, start, sizeof start, 0);
    close(fd);
    return size > 0 &&
           dump_header_decode((struct bytes){start, (size_t)size}, &header) == DUMP_HEADER_FOREIGN;
}

// The agent would only warn, and the command might run for an hour in vain.
static bool check_output(const char *path, struct error *err)
{
    char *directory = path_directory(path);
    int refusal = strstr(directory, "%p") || access(directory, W_OK | X_OK) == 0 ? 0 : errno;
    free(directory);
    if (refusal && (refusal != EACCES || access(path, W_OK) != 0))
        return error_set(err, "cannot write %s: %s; choose another place with -o", path,
                         strerror(refusal));
    struct stat status;
    if (lstat(path, &status) != 0)
        return true;
    if (!S_ISREG(status.st_mode))
        return error_set(err, "cannot write %s: it is %s", path,
                         S_ISLNK(status.st_mode) ? "a symbolic link" : "not a regular file");
    return !holds_other_data(path) ||
           error_set(err, "%s is not a Sampler dump, and will not be overwritten", path);
}

static bool is_this_program(const char *path)
{
    struct stat self, other;
    return stat("/proc/self/exe", &self) == 0 && stat(path, &other) == 0 &&
           self.st_dev == other.st_dev && self.st_ino == other.st_ino;
}

static enum obstacle inspect_command(const char *name, struct error *why)
{
    char *path = command_path(name);
    if (!path)
        return OBSTACLE_NONE;
    if (is_this_program(path) || strcmp(path_base_name(path), "sampler") == 0)
        setenv("SAMPLER_SELF", "1", 1);
    enum obstacle obstacle = find_obstacle(path, why);
    free(path);
    return obstacle;
}

// `first_pid` is 0 for any.
static bool is_new_dump(const char *name, uint64_t started_ns, pid_t first_pid)
{
    char *names[] = {(char *)name};
    struct dump_set set;
    struct error ignored;
    if (!dump_set_open(&set, names, 1, &ignored))
        return false;
    const struct dump_header *header = &set.files.items[0].header;
    bool is_new = header->start_realtime_ns >= started_ns &&
                  (first_pid == 0 || header->first_pid == (uint32_t)first_pid);
    dump_set_close(&set);
    return is_new;
}

// The name that the run was written under, to be freed; NULL if it was not.
static char *find_dump(const char *name, uint64_t started_ns, pid_t pid, enum obstacle obstacle)
{
    char *diverted = mem_printf("%s.pid-%d", name, pid);
    if (is_new_dump(diverted, started_ns, pid))
        return diverted;
    free(diverted);
    bool is_first = obstacle == OBSTACLE_NONE && !strstr(name, "%p");
    return is_new_dump(name, started_ns, is_first ? pid : 0) ? mem_strdup(name) : NULL;
}

static void pack(const char *dump, const struct record_options *options)
{
    struct symbols_options lookup = selection_symbols_options(&options->lookup);
    struct error err;
    if (!options->no_pack && !pack_dump(dump, NULL, &lookup, &err))
        print_warning("the dump is not packed, so it needs its binaries: %s", err.message);
}

static int explain_failed_start(const char *name, const struct child *child)
{
    bool lacks_interpreter =
        child->start_errno == ENOENT && strchr(name, '/') && access(name, F_OK) == 0;
    const char *cause =
        lacks_interpreter ? "its interpreter was not found" : strerror(child->start_errno);
    bool is_here = child->start_errno == ENOENT && !strchr(name, '/') && access(name, X_OK) == 0;
    if (is_here)
        print_message("cannot run %s: it is not in PATH; did you mean './%s'?", name, name);
    else
        print_message("cannot run %s: %s", name, cause);
    if (child->pid < 0)
        return STATUS_CANNOT_RECORD;
    return child->start_errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

static int record(char **command, const struct record_options *options)
{
    struct error err;
    const char *output = output_name();
    enum obstacle obstacle = inspect_command(command[0], &err);
    if (obstacle == OBSTACLE_IGNORES_AGENT)
        print_warning("%s", err.message);
    if (obstacle == OBSTACLE_FATAL || !check_output(output, &err) || !preload_agent(&err)) {
        print_error(&err);
        return STATUS_CANNOT_RECORD;
    }
    unsetenv(RUN_VARIABLE);

    uint64_t started_ns = realtime_now_ns();
    struct child child = child_run(command);
    if (child.start_errno)
        return explain_failed_start(command[0], &child);
    if (WIFSIGNALED(child.wait_status) && WTERMSIG(child.wait_status) == SIGSYS)
        print_warning(
            "%s died of SIGSYS: a seccomp filter may have killed it for a system call "
            "that the agent made; allow the agent's calls, or have the filter return an error",
            command[0]);
    char *dump = find_dump(output, started_ns, child.pid, obstacle);
    if (dump)
        pack(dump, options);
    else
        print_warning(
            "no profile was written to %s%s", output,
            obstacle == OBSTACLE_NONE ? ": the agent did not start, or the file was removed" : "");
    free(dump);
    return child_pass_on(&child);
}

static int run_record(const struct command *command, int argc, char **argv)
{
    static const struct option_spec specs[] = {
        {"no-pack", 0, NULL, "Do not store names and lines in the dump when COMMAND ends",
         option_flag, offsetof(struct record_options, no_pack)},
        {0},
    };
    struct record_options options = {0};
    add_settings(&options);
    struct option_group groups[] = {{"Options", options.specs.items, options.flags.items},
                                    {NULL, specs, &options},
                                    LOOKUP_GROUP(&options.lookup),
                                    {0}};
    struct command_line line = {
        .min_operands = 1, .max_operands = ANY_NUMBER, .operand_ends_options = true};
    int status = STATUS_CANNOT_RECORD;
    if (options_parse(command, argc, argv, groups, &line))
        status = record(line.operands, &options);
    else if (line.status == STATUS_DONE)
        status = STATUS_DONE;
    array_free(&options.specs);
    array_free(&options.flags);
    arena_free(&options.arena);
    selection_free(&options.lookup);
    return status;
}

const struct command record_command = {
    .name = "record",
    .operands = "[--] COMMAND [ARGUMENT...]",
    .summary = "Run a command under the profiler",
    .description =
        "Profiles COMMAND and its descendants, and ends with its status or signal. The\n"
        "status is 125 if recording could not begin, 126 if COMMAND could not be run, and\n"
        "127 if it was not found. Each option sets the variable named beside it.",
    .run = run_record,
};
