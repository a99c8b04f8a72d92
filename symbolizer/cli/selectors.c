#include "cli/selectors.h"

#include "config/values.h"
#include "profile/name_pattern.h"
#include "recording/time_range.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define FIELD(name) offsetof(struct selection, name)
#define LISTED(id, name, ...) name ", "

static bool parse_event(const char *text, void *field, struct error *err)
{
    const char *names[PROFILE_EVENT_END] = {0};
    FOR_EACH_PROFILE_EVENT (event)
        names[event - 1] = profile_event_name(event);
    size_t index;
    if (!option_choose(text, names, &index, err))
        return false;
    *(enum profile_event *)field = (enum profile_event)(index + 1);
    return true;
}

static bool parse_state(const char *text, void *field, struct error *err)
{
    const char *names[STATE_COUNT + 1] = {0};
    for (unsigned state = 0; state < STATE_COUNT; state++)
        names[state] = sample_state_name(state);
    size_t index;
    if (!option_choose(text, names, &index, err))
        return false;
    *(unsigned *)field |= 1U << index;
    return true;
}

static bool parse_pids(const char *text, void *field, struct error *err)
{
    struct pid_set *pids = field;
    do {
        size_t length = strcspn(text, ",");
        char *item = mem_strndup(text, length);
        uint64_t pid;
        bool is_number = parse_count(item, &pid);
        free(item);
        if (!is_number)
            return error_set(err, "expected process ids, such as 1234 or 1234,1240");
        array_push(pids, pid);
        text += length;
    } while (*text++);
    return true;
}

// A time with `sign` counts from the other bound.
static bool parse_bound(const char *text, char sign, struct time_bound *bound,
                        const struct selection *selection, struct error *err)
{
    *bound = (struct time_bound){.is_set = true, .is_relative = *text == sign};
    bound->is_date = log_time_parse(text, &bound->typed);
    if (!bound->is_date && !parse_duration(text + bound->is_relative, &bound->ns))
        return error_set(err,
                         "expected a time since the run began, such as 1.5s, a date, such as "
                         "2025-01-31T14:30:00.250+01:00, a time of day, epoch seconds, or %s",
                         sign == '+' ? "+90ms" : "-90ms");
    struct selection settled = *selection;
    const struct time_bound *from = &settled.from, *to = &settled.to;
    if (from->is_relative && to->is_relative)
        return error_set(err, "--from and --to cannot each count from the other");
    bool is_whole = from->typed.has_year == from->is_date && to->typed.has_year == to->is_date;
    time_range_settle(&settled, 0);
    if (from->is_set && to->is_set && is_whole && from->is_date == to->is_date &&
        from->ns >= to->ns)
        return error_set(err, "--from must be earlier than --to");
    return true;
}

static bool parse_from(const char *text, void *field, struct error *err)
{
    struct selection *selection = field;
    return parse_bound(text, '-', &selection->from, selection, err);
}

static bool parse_to(const char *text, void *field, struct error *err)
{
    struct selection *selection = field;
    return parse_bound(text, '+', &selection->to, selection, err);
}

bool option_pattern(const char *text, void *field, struct error *err)
{
    return name_pattern_check(text, err) && option_list(text, field, err);
}

// Each of these two implies its event, unless another is given.
static bool parse_lock(const char *text, void *field, struct error *err)
{
    struct selection *selection = field;
    if (selection->event == PROFILE_DEFAULT)
        selection->event = PROFILE_LOCK;
    return option_list(text, &selection->locks, err);
}

static bool parse_class(const char *text, void *field, struct error *err)
{
    struct selection *selection = field;
    if (selection->event == PROFILE_DEFAULT)
        selection->event = PROFILE_ALLOC;
    return option_list(text, &selection->classes, err);
}

static bool parse_mine_path(const char *text, void *field, struct error *err)
{
    struct selection *selection = field;
    selection->only_mine = true;
    return option_list(text, &selection->mine_paths, err);
}

static bool parse_not_mine(const char *text, void *field, struct error *err)
{
    struct selection *selection = field;
    selection->only_mine = true;
    return option_list(text, &selection->not_mine_paths, err);
}

static bool choose_frames(enum frame_choice choice, enum frame_choice *field, struct error *err)
{
    if (*field != FRAMES_MIXED && *field != choice)
        return error_set(err, "--all-frames and --python-only exclude each other");
    *field = choice;
    return true;
}

static bool parse_all_frames(const char *text, void *field, struct error *err)
{
    (void)text;
    return choose_frames(FRAMES_ALL, field, err);
}

static bool parse_python_only(const char *text, void *field, struct error *err)
{
    (void)text;
    return choose_frames(FRAMES_INTERPRETED, field, err);
}

static bool check_directory(const char *path, struct error *err)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_set(err, "%s", strerror(errno));
    return S_ISDIR(status.st_mode) || error_set(err, "expected a directory");
}

static bool parse_debug_dir(const char *text, void *field, struct error *err)
{
    return check_directory(text, err) && option_list(text, field, err);
}

static bool parse_sysroot(const char *text, void *field, struct error *err)
{
    return check_directory(text, err) && option_text(text, field, err);
}

const struct option_spec selector_specs[] = {
    {"event", 'e', "EVENT",
     PROFILE_EVENTS(LISTED, LISTED, LISTED) "or by default the first recorded", parse_event,
     FIELD(event)},
    {"pid", 0, "PID,...", "Only these processes", parse_pids, FIELD(pids)},
    {"pid-tree", 0, "PID,...", "Only these processes and their descendants", parse_pids,
     FIELD(pid_trees)},
    {"program", 0, "NAME", "Only this program, as --by program names it", option_list,
     FIELD(programs)},
    {"thread", 0, "THREAD", "Only threads with this id or name; * and ? are wildcards", option_list,
     FIELD(threads)},
    {"tag", 0, "TAG", "Only samples with this user tag, or with [none]", option_list, FIELD(tags)},
    {"vm-tag", 0, "TAG", "Only samples with this VM tag", option_list, FIELD(vm_tags)},
    {"lock", 0, "LOCK", "Only waits for this lock, as --by lock names it", parse_lock, 0},
    {"class", 0, "CLASS", "Only allocations of this class, as --by class names it", parse_class, 0},
    {"state", 0, "STATE", "Only " SAMPLE_STATES(LISTED) "or several if repeated", parse_state,
     FIELD(states)},
    {"from", 0, "TIME", "Only from this long after the run began, or from this date", parse_from,
     0},
    {"to", 0, "TIME", "Only up to this time or date, or for this long: +90ms", parse_to, 0},
    {"focus", 0, "REGEX", "Only stacks with a function that matches, or has this name",
     option_pattern, FIELD(focus)},
    {"ignore", 0, "REGEX", "Leave out stacks with a function that matches", option_pattern,
     FIELD(ignore)},
    {"no-child-waits", 0, NULL, "Leave out the wall time in which parents wait for children",
     option_flag, FIELD(omits_child_waits)},
    {0},
};

const struct option_spec naming_specs[] = {
    {"mine", 0, NULL, "Charge library code to the line of yours that called it", option_flag,
     FIELD(only_mine)},
    {"mine-path", 0, "PATH", "Only this directory, file or module is mine; may be repeated",
     parse_mine_path, 0},
    {"not-mine", 0, "PATH", "This one is a library's; may be repeated", parse_not_mine, 0},
    {"full-names", 0, NULL, "Keep template arguments and parameters in names", option_flag,
     FIELD(full_names)},
    {"creation-stacks", 0, NULL, "Show each thread under the stack that created it", option_flag,
     FIELD(creation_stacks)},
    {"all-frames", 0, NULL, "Show the Python interpreter's own native frames too", parse_all_frames,
     FIELD(frames)},
    {"python-only", 0, NULL, "Show only Python frames", parse_python_only, FIELD(frames)},
    {"alloc-fn", 0, "REGEX",
     "Charge memory to the callers of functions that match; may be repeated", option_pattern,
     FIELD(alloc_functions)},
    {0},
};

const struct option_spec lookup_specs[] = {
    {"debug-dir", 0, "DIR", "Look for debug files and binaries here first; may be repeated",
     parse_debug_dir, FIELD(debug_dirs)},
    {"sysroot", 0, "DIR", "Stands for / in the dump's paths", parse_sysroot, FIELD(sysroot)},
    {0},
};
