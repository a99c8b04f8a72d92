#include "cli/view_options.h"

#include "views/source.h"

static bool parse_source_map(const char *text, void *field, struct error *err)
{
    if (!strchr(text, '='))
        return error_set(err, "expected OLD=NEW, such as /build/app=.");
    return option_list(text, field, err);
}

const struct option_spec source_specs[] = {
    {"source-map", 0, "OLD=NEW", "Read sources that were under OLD from NEW; may be repeated",
     parse_source_map, offsetof(struct source_search, maps)},
    {"source-dir", 0, "DIR", "Look for sources under DIR; may be repeated", option_list,
     offsetof(struct source_search, directories)},
    {0},
};

bool option_by_comparable(const char *text, void *field, struct error *err)
{
    const char *names[MAX_DIMENSIONS] = {0};
    size_t count = 0;
    FOR_EACH_DIMENSION (dimension)
        if (!dimension->differs_between_runs)
            names[count++] = dimension->name;
    return option_by(text, field, err) || option_choose(text, names, &count, err);
}

bool option_by(const char *text, void *field, struct error *err)
{
    const char *names[MAX_DIMENSIONS] = {0};
    FOR_EACH_DIMENSION (dimension)
        names[dimension - dimensions] = dimension->name;
    size_t choice;
    if (!option_choose(text, names, &choice, err))
        return false;
    *(const struct dimension **)field = &dimensions[choice];
    return true;
}

const char *by_help(const char *start, bool only_comparable)
{
    struct text_list names = {0};
    FOR_EACH_DIMENSION (dimension)
        if (!only_comparable || !dimension->differs_between_runs)
            array_push(&names,
                       dimension == BY_FUNCTION ? "function (the default)" : dimension->name);
    return option_series(start, &names, "or", "");
}

bool option_sort(const char *text, void *field, struct error *err)
{
    static const char *const orders[] = {"self", "total", NULL};
    size_t choice;
    if (!option_choose(text, orders, &choice, err))
        return false;
    *(bool *)field = choice == 1;
    return true;
}

bool settle_event(const struct command *command, const struct dimension *by,
                  struct selection *selection)
{
    FOR_EACH_PROFILE_EVENT (event)
        if (selection->event == PROFILE_DEFAULT && dimension_detail(by, event))
            selection->event = event;
    if (dimension_suits(by, selection->event))
        return true;
    struct text_list events = {0};
    FOR_EACH_PROFILE_EVENT (event)
        if (dimension_suits(by, event))
            array_push(&events, profile_event_name(event));
    command_misused(command, "--by %s needs %s", by->name,
                    option_series("--event ", &events, "or", ""));
    return false;
}
