#include "views/stall_path.h"

#include "recording/catalog.h"

static bool is_shown(const struct profile *profile, const struct selection *selection,
                     const struct id_list *path, size_t i)
{
    const struct profile_function *function = &profile->functions.items[path->items[i]];
    if (selection->frames == FRAMES_INTERPRETED &&
        !profile->modules.items[function->module].is_interpreted)
        return false;
    return !selection->only_mine || function->is_mine ||
           (i && profile->functions.items[path->items[i - 1]].is_mine);
}

struct shown_path stall_path_choose(const struct selection *selection,
                                    const struct profile *profile, const struct unusual_path *path)
{
    const size_t usual_tail = 3;
    struct shown_path shown = {0};
    for (size_t i = 0; i < path->functions.count; i++)
        if (is_shown(profile, selection, &path->functions, i)) {
            array_push(&shown.functions, path->functions.items[i]);
            shown.first_unusual += i < path->first_unusual;
            shown.culprit = i <= path->culprit ? shown.functions.count - 1 : shown.culprit;
        }
    // What is unusual may all lie in hidden code, and then belongs to the last function shown.
    if (path_stands_out(path) && shown.first_unusual == shown.functions.count)
        shown.first_unusual = excess(shown.first_unusual, 1);
    size_t skipped =
        excess(shown.first_unusual, shown.first_unusual == shown.functions.count ? usual_tail : 1);
    // A library's work is told from the user's function that asked for it.
    for (size_t i = smaller(shown.first_unusual + 1, shown.functions.count); i-- > 0;)
        if (profile->functions.items[shown.functions.items[i]].is_mine) {
            skipped = smaller(skipped, i);
            break;
        }
    shown.functions.count -= skipped;
    shown.first_unusual -= skipped;
    shown.culprit = excess(shown.culprit, skipped);
    if (skipped)
        memmove(shown.functions.items, shown.functions.items + skipped,
                shown.functions.count * sizeof(uint32_t));
    return shown;
}

// A long path loses its middle, where the first function that differs and the last say most.
static void append_path(struct buffer *out, const struct profile *profile,
                        const struct id_list *path, size_t room)
{
    const size_t fewest_first = 2;
    size_t start = out->size;
    for (size_t kept = path->count;; kept--) {
        buffer_truncate(out, start);
        for (size_t i = 0; i < path->count; i++)
            if (i < kept || i + 1 == path->count)
                buffer_printf(out, "%s%s",
                              i == 0     ? ""
                              : i > kept ? " > ... > "
                                         : " > ",
                              profile->functions.items[path->items[i]].label);
        if (kept <= fewest_first || text_width(buffer_text(out)) <= room)
            return;
    }
}

void stall_describe(struct buffer *out, const struct selection *selection,
                    const struct stall_list *list, const struct listed_stall *stall, size_t room)
{
    struct shown_path path = stall_path_choose(selection, list->profile, &stall->path);
    if (!path_stands_out(&stall->path))
        buffer_append_text(out, path.functions.count ? "usual work: " : "usual work");
    else
        buffer_printf(out, "%s in ", format_duration(stall->path.weight).text);
    append_path(out, list->profile, &path.functions, room);
    array_free(&path.functions);
}
