#include "cli/attach_options.h"

#include <string.h>

#define SEPARATORS ", \t\r\n"

enum {
    LARGEST_PID = 1 << 22
};

bool option_pids(const char *text, void *field, struct error *err)
{
    struct pid_list *pids = field;
    size_t known = pids->count;
    for (char *end; *(text += strspn(text, SEPARATORS)); text = end) {
        long pid = strtol(text, &end, 10);
        if (pid < 1 || pid > LARGEST_PID || !strchr(SEPARATORS, *end)) {
            pids->count = known;
            break;
        }
        array_push(pids, (pid_t)pid);
    }
    return pids->count > known ||
           error_set(err,
                     "expected process ids, such as 1234 or 1234,1240; 'pidof NAME' finds them");
}

const struct option_spec attach_specs[] = {
    {"attach", 'p', "PID,...", "Attach to these processes, which run on afterwards", option_pids,
     offsetof(struct attach_options, pids)},
    {"children", 0, NULL, "Also attach to the children that they have already", option_flag,
     offsetof(struct attach_options, takes_children)},
    {"ignore-seccomp", 0, NULL, "Attach whatever their seccomp filters say; one may kill them",
     option_flag, offsetof(struct attach_options, ignores_seccomp)},
    {0},
};

bool attach_options_parse(const struct command *command, int argc, char **argv,
                          const struct option_group *groups, struct command_line *line,
                          struct attach_options *options)
{
    struct error ignored;
    bool is_parsed = options_parse(command, argc, argv, groups, line);
    while (is_parsed && options->pids.count && line->operand_count &&
           option_pids(line->operands[0], &options->pids, &ignored))
        is_parsed = options_parse(command, (int)line->operand_count, line->operands, groups, line);
    if (is_parsed && options->pids.count && line->operand_count)
        line->status = command_misused(
            command, "unexpected argument '%s' with -p%s", line->operands[0],
            strcmp(line->operands[0], "sleep") == 0 ? "; --duration says how long to record" : "");
    else if (is_parsed && !options->pids.count &&
             (options->takes_children || options->ignores_seccomp))
        line->status = command_misused(command, "--%s needs -p PID",
                                       options->takes_children ? "children" : "ignore-seccomp");
    return is_parsed && line->status == STATUS_DONE;
}
