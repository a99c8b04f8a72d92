#include "cli/options.h"

#include "base/array.h"
#include "base/nearest.h"
#include "base/text.h"

#include <string.h>

enum {
    HELP_COLUMN = 28,
    HELP_WIDTH = 80,
};

struct parser {
    const struct command *command;
    const struct option_group *groups;
    struct command_line *line;
    char **next; // the argument to read
};

struct match {
    const struct option_spec *spec;
    void *target;
};

static void print_option(const struct option_spec *spec)
{
    int column = spec->short_name ? printf("  -%c, ", spec->short_name) : printf("      ");
    column += printf("--%s", spec->name);
    if (spec->value_name)
        column += printf(" %s", spec->value_name);
    if (column + 2 > HELP_COLUMN) {
        putchar('\n');
        column = 0;
    }
    printf("%*s", HELP_COLUMN - column, "");
    text_print_wrapped(stdout, spec->help, HELP_COLUMN, HELP_WIDTH);
}

static void print_help(const struct command *command, const struct option_group *groups)
{
    printf("Usage: sampler %s%s %s\n\n%s.\n", command->name, groups->specs ? " [OPTION...]" : "",
           command->operands, command->summary);
    if (command->description)
        printf("\n%s%s", command->description,
               text_ends_with(command->description, "\n") ? "" : "\n");
    for (const struct option_group *group = groups; group->specs; group++) {
        if (group->title)
            printf("\n%s:\n", group->title);
        for (const struct option_spec *spec = group->specs; spec->name; spec++)
            if (spec->help)
                print_option(spec);
    }
}

// By the long name, or else by the short one.
static struct match find(const struct parser *parser, const char *name, char short_name)
{
    for (const struct option_group *group = parser->groups; group->specs; group++)
        for (const struct option_spec *spec = group->specs; spec->name; spec++)
            if (name ? strcmp(spec->name, name) == 0 : spec->short_name == short_name)
                return (struct match){spec, group->target};
    return (struct match){0};
}

static int refuse_unknown(const struct parser *parser, const char *argument)
{
    char *typed = mem_strndup(argument, strcspn(argument, "="));
    struct nearest nearest = {.typed = typed + strspn(typed, "-")};
    nearest_consider(&nearest, "help");
    for (const struct option_group *group = parser->groups; group->specs; group++)
        for (const struct option_spec *spec = group->specs; spec->name; spec++)
            nearest_consider(&nearest, spec->name);
    if (nearest.best)
        command_misused(parser->command, "unknown option '%s'; did you mean '--%s'?", typed,
                        nearest.best);
    else
        command_misused(parser->command, "unknown option '%s'", typed);
    free(typed);
    return STATUS_USAGE;
}

// `value` is what was attached to the flag, or NULL.
static int apply(struct parser *parser, struct match match, const char *value)
{
    const struct option_spec *spec = match.spec;
    if (value && !spec->value_name)
        return command_misused(parser->command, "--%s takes no value", spec->name);
    if (!value && spec->value_name) {
        if (!*parser->next)
            return command_misused(parser->command, "--%s needs a value: %s", spec->name,
                                   spec->value_name);
        value = *parser->next++;
    }
    if (match.target == parser->line->noted_target) {
        array_push(&parser->line->noted, spec->name);
        array_push(&parser->line->noted, value);
    }
    struct error err;
    if (spec->parse(value, (char *)match.target + spec->offset, &err))
        return STATUS_DONE;
    return command_misused(parser->command, "bad value '%s' for --%s: %s", value ? value : "",
                           spec->name, err.message);
}

static int parse_long(struct parser *parser, const char *argument)
{
    char *name = mem_strndup(argument + 2, strcspn(argument + 2, "="));
    struct match match = find(parser, name, 0);
    free(name);
    const char *equals = strchr(argument, '=');
    return match.spec ? apply(parser, match, equals ? equals + 1 : NULL)
                      : refuse_unknown(parser, argument);
}

static int parse_short(struct parser *parser, const char *argument)
{
    // "-output" is a slip for "--output", not "-o utput".
    if (argument[2] && find(parser, argument + 1, 0).spec)
        return refuse_unknown(parser, argument);
    int status = STATUS_DONE;
    for (const char *letter = argument + 1; *letter && status == STATUS_DONE; letter++) {
        struct match match = find(parser, NULL, *letter);
        if (!match.spec)
            return refuse_unknown(parser, argument);
        if (match.spec->value_name)
            return apply(parser, match, letter[1] ? letter + 1 : NULL);
        status = apply(parser, match, NULL);
    }
    return status;
}

static int check_operands(const struct command *command, const struct command_line *line)
{
    if (line->operand_count < line->min_operands)
        return command_misused(command, "too few arguments: sampler %s %s", command->name,
                               command->operands);
    if (line->operand_count > line->max_operands)
        return command_misused(command, "unexpected argument '%s'",
                               line->operands[line->max_operands]);
    return STATUS_DONE;
}

bool options_parse(const struct command *command, int argc, char **argv,
                   const struct option_group *groups, struct command_line *line)
{
    static const struct option_group no_groups[] = {{0}};
    struct parser parser = {command, groups ? groups : no_groups, line, argv + 1};
    line->operands = argv + 1;
    line->operand_count = 0;
    line->status = STATUS_DONE;
    for (bool options_ended = false;
         parser.next < argv + argc && *parser.next && line->status == STATUS_DONE;) {
        char *argument = *parser.next++;
        if (options_ended || argument[0] != '-' || argument[1] == '\0') {
            line->operands[line->operand_count++] = argument;
            options_ended |= line->operand_ends_options;
        } else if (strcmp(argument, "--") == 0) {
            options_ended = true;
        } else if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0) {
            print_help(command, parser.groups);
            return false;
        } else {
            line->status = (argument[1] == '-' ? parse_long : parse_short)(&parser, argument);
        }
    }
    line->operands[line->operand_count] = NULL;
    if (line->status == STATUS_DONE)
        line->status = check_operands(command, line);
    return line->status == STATUS_DONE;
}
