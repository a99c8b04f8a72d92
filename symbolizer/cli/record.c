#include "base/arena.h"
#include "base/file.h"
#include "cli/attach_options.h"
#include "cli/record_attached.h"
#include "cli/selectors.h"
#include "config/settings.h"
#include "dump/append.h"
#include "launch/destination.h"
#include "launch/obstacles.h"
#include "launch/preload.h"
#include "launch/written.h"
#include "pack/pack.h"

#include <ctype.h>
#include <errno.h>
#include <signal.h>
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
    bool append, no_pack;
    struct attach_options attach;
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
    bool is_on = strcmp(setting->fallback, "1") == 0 ||
                 strcmp(setting->variable, RUNTIME_OPTIONS_VARIABLE) == 0;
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

// What is known of the command before it runs.
struct launch {
    const char *command;
    struct destination destination;
    enum obstacle obstacle;
    struct error why;
    bool is_explained;
};

static void explain_obstacle(struct launch *launch)
{
    if (launch->obstacle != OBSTACLE_NONE && !launch->is_explained)
        print_warning("%s", launch->why.message);
    launch->is_explained = true;
}

// A server should not run for hours before its user hears that nothing is recorded.
static void look_for_agent(const struct child *child, void *context)
{
    struct launch *launch = context;
    struct written_dump dump = written_dump_find(launch->destination.output, child);
    if (!dump.has_command)
        print_warning("the agent has not started in %s so far: %s", launch->command,
                      launch->why.message);
    launch->is_explained = !dump.has_command;
    written_dump_free(&dump);
}

// Each program that an unprofiled command starts takes itself for the first of a run.
static void warn_of_displaced_run(const struct written_dump *dump, const struct child *child)
{
    char *old = mem_printf("%s.old", dump->name);
    if (is_written_since(old, child))
        print_warning("several programs each began a run of their own. Only the last is in the "
                      "dump, and an earlier one is in %s; to join them, start the command from a "
                      "shell: sh -c 'COMMAND; exit'",
                      old);
    free(old);
}

// Without a name if the command left none.
static struct written_dump find_dump(struct launch *launch, const struct child *child, bool appends)
{
    const char *name = launch->destination.name;
    struct written_dump dump = written_dump_find(launch->destination.output, child);
    if (!dump.has_command)
        explain_obstacle(launch);
    bool could_load = dump.has_command || launch->obstacle == OBSTACLE_NONE;
    if (could_load && WIFSIGNALED(child->wait_status) && WTERMSIG(child->wait_status) == SIGSYS)
        print_warning(
            "%s died of SIGSYS: a seccomp filter may have killed it for a system call "
            "that the agent made; allow the agent's calls, or have the filter return an error",
            launch->command);
    if (!dump.name) {
        print_warning("no profile was written to %s%s", name,
                      could_load ? " (the agent did not start, or could not write), or it has "
                                   "been moved or removed"
                                 : "");
    } else if (!dump.has_command && could_load && !appends) {
        // Any program on the machine may have taken the name, so the file is left alone.
        print_warning("%s holds a new run that may not be that of %s, so it is not packed", name,
                      launch->command);
        written_dump_free(&dump);
    } else if (launch->obstacle != OBSTACLE_NONE) {
        warn_of_displaced_run(&dump, child);
    }
    return dump;
}

static void complete_dump(const struct written_dump *dump, const struct child *child,
                          const struct record_options *options)
{
    struct symbols_options lookup = selection_symbols_options(&options->lookup);
    struct error err;
    if (!dump_append_command(dump->first_path, &child->account, &err))
        print_warning("the dump lacks the command's status and times: %s", err.message);
    if (!options->no_pack && !pack_dump(dump->name, NULL, &lookup, &err))
        print_warning("the dump is not fully packed, so it may need its binaries: %s", err.message);
}

// Returns an exit status, or dies as the command did.
static int run_command(char **command, struct launch *launch, const struct record_options *options)
{
    if (launch->obstacle == OBSTACLE_CERTAIN)
        explain_obstacle(launch);
    struct reminder reminder = {launch->obstacle == OBSTACLE_LIKELY ? look_for_agent : NULL,
                                launch};
    struct child child = child_run(command, reminder);
    if (child.start_errno) {
        struct error why;
        explain_failed_exec(command[0], child.start_errno, &why);
        print_error(&why);
        if (child.pid < 0)
            return STATUS_CANNOT_RECORD;
        return child.start_errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
    }
    signal(SIGXFSZ, SIG_IGN); // a write fails instead, and the command's status is kept
    struct written_dump dump = find_dump(launch, &child, options->append);
    if (dump.name)
        complete_dump(&dump, &child, options);
    bool is_kept =
        !options->append || (dump.name && destination_append(launch->destination.name, dump.name));
    written_dump_free(&dump);
    return is_kept || child.wait_status ? child_pass_on(&child) : STATUS_CANNOT_RECORD;
}

static int record(char **command, const struct record_options *options)
{
    struct launch launch = {.command = command[0]};
    launch.obstacle = inspect_command(command[0], &launch.why);
    struct error err = launch.why;
    int status = STATUS_CANNOT_RECORD;
    unsetenv(RUN_VARIABLE);
    setenv(RUNTIME_OPTIONS_VARIABLE, "1", 0);
    if (launch.obstacle != OBSTACLE_FATAL &&
        destination_prepare(&launch.destination, options->append, &err) && preload_agent(&err))
        status = run_command(command, &launch, options);
    else
        print_error(&err);
    destination_free(&launch.destination);
    return status;
}

static int run_record(const struct command *command, int argc, char **argv)
{
    static const struct option_spec specs[] = {
        {"append", 0, NULL, "Add the run to those in the dump, for diff to compare run by run",
         option_flag, offsetof(struct record_options, append)},
        {"no-pack", 0, NULL, "Do not store names and lines in the dump at the end", option_flag,
         offsetof(struct record_options, no_pack)},
        {"pid", 0, "PID,...", NULL, option_pids, offsetof(struct record_options, attach.pids)},
        {0},
    };
    struct record_options options = {0};
    add_settings(&options);
    struct option_group groups[] = {{"Options", options.specs.items, options.flags.items},
                                    {NULL, specs, &options},
                                    ATTACH_GROUP(&options.attach),
                                    LOOKUP_GROUP(&options.lookup),
                                    {0}};
    struct command_line line = {.max_operands = ANY_NUMBER, .operand_ends_options = true};
    int status = STATUS_CANNOT_RECORD;
    struct symbols_options lookup;
    if (!attach_options_parse(command, argc, argv, groups, &line, &options.attach)) {
        status = line.status == STATUS_DONE ? STATUS_DONE : status;
    } else if (options.attach.pids.count) {
        lookup = selection_symbols_options(&options.lookup);
        if (record_attached(&options.attach, options.append, options.no_pack ? NULL : &lookup))
            status = STATUS_DONE;
    } else if (line.operand_count) {
        status = record(line.operands, &options);
    } else {
        command_misused(command, "too few arguments: sampler record %s", command->operands);
    }
    array_free(&options.attach.pids);
    array_free(&options.specs);
    array_free(&options.flags);
    arena_free(&options.arena);
    selection_free(&options.lookup);
    return status;
}

const struct command record_command = {
    .name = "record",
    .operands = "[--] COMMAND [ARGUMENT...] | -p PID",
    .summary = "Run a command under the profiler, or attach to a running process",
    .description =
        "Profiles COMMAND and its descendants, and ends with its status or signal. The\n"
        "status is 125 if recording could not begin or the run could not be appended, 126\n"
        "if COMMAND could not be run, and 127 if it was not found. An option sets the\n"
        "variable named beside it.\n\n"
        "The events are cpu for CPU time, wall for time running or asleep, alloc for\n"
        "memory, and lock for waits for locks. Python's functions need no option.\n\n"
        "With -p, it records running processes until --duration is over, Ctrl-C, or their\n"
        "end, and leaves them running. The status is then 0, or 125.",
    .run = run_record,
};
