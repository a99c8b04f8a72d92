#include "cli/view_options.h"

bool option_grouping(const char *text, void *field, struct error *err)
{
    size_t choice;
    if (!option_choose(text, grouping_names, &choice, err))
        return false;
    *(enum grouping *)field = (enum grouping)choice;
    return true;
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

bool settle_event(const struct command *command, enum grouping grouping,
                  struct selection *selection)
{
    if (selection->event == PROFILE_DEFAULT && grouping == BY_CLASS)
        selection->event = PROFILE_ALLOC;
    if (selection->event == PROFILE_DEFAULT && grouping == BY_LOCK)
        selection->event = PROFILE_LOCK;
    if (grouping_suits(grouping, selection->event))
        return true;
    command_misused(command, "--by %s needs --event %s", grouping_names[grouping],
                    grouping == BY_LOCK ? "lock" : "alloc or live");
    return false;
}
