#include "interactive/scene.h"

#include "health/assess.h"
#include "interactive/screen.h"
#include "recording/contents.h"

#include <inttypes.h>

#define WORKING "Working... Ctrl-C quits."

enum {
    MOST_OUTLOOKS = 6,
    ROWS_WORTH_A_NOTICE = 5000,
};

static void outlook_destroy(struct outlook *outlook)
{
    for (size_t i = 0; i < MAX_DIMENSIONS; i++) {
        array_free(&outlook->rankings[i][false]);
        array_free(&outlook->rankings[i][true]);
    }
    if (outlook->has_tree)
        call_tree_free(&outlook->tree);
    profile_destroy(outlook->profile);
    free(outlook);
}

// Health speaks of the recording's own selection, so that is changed for the while.
static struct outlook *outlook_create(struct recording *recording, struct outlook wanted,
                                      struct error *err)
{
    const struct selection *given = recording->selection;
    struct selection selection = *given;
    char tid[24];
    const char *threads[] = {tid};
    snprintf(tid, sizeof tid, "%" PRIu64, wanted.tid);
    selection.only_mine = wanted.only_mine;
    if (wanted.tid)
        selection.threads = (struct text_list){threads, 1, 1};
    recording->selection = &selection;
    wanted.profile = assessed_profile(recording, wanted.event, err);
    recording->selection = given;
    if (!wanted.profile)
        return NULL;
    struct outlook *outlook = mem_alloc(1, sizeof *outlook);
    *outlook = wanted;
    outlook->event = wanted.profile->event;
    return outlook;
}

bool scene_open(struct scene *scene, struct error *err)
{
    scene->function = NO_FUNCTION;
    scene->now =
        outlook_create(scene->recording,
                       (struct outlook){.only_mine = scene->recording->selection->only_mine}, err);
    if (scene->now)
        array_push(&scene->outlooks, scene->now);
    return scene->now;
}

void scene_close(struct scene *scene)
{
    for (size_t i = 0; i < scene->outlooks.count; i++)
        outlook_destroy(scene->outlooks.items[i]);
    array_free(&scene->outlooks);
    buffer_free(&scene->search);
}

void scene_warn_of_wait(const struct scene *scene)
{
    if (scene->recording->tally.amounts.count >= ROWS_WORTH_A_NOTICE)
        screen_show_notice(WORKING);
}

static struct outlook *take_outlook(struct scene *scene, size_t i)
{
    struct outlook *outlook = scene->outlooks.items[i];
    for (scene->outlooks.count--; i < scene->outlooks.count; i++)
        scene->outlooks.items[i] = scene->outlooks.items[i + 1];
    return outlook;
}

void scene_switch(struct scene *scene, enum profile_event event, uint64_t tid, bool only_mine)
{
    const struct symbol_function *chosen =
        scene->function == NO_FUNCTION
            ? NULL
            : scene->now->profile->functions.items[scene->function].source;
    struct outlook *next = NULL;
    for (size_t i = 0; i < scene->outlooks.count && !next; i++) {
        const struct outlook *known = scene->outlooks.items[i];
        if (known->event == event && known->tid == tid && known->only_mine == only_mine)
            next = take_outlook(scene, i);
    }
    struct error ignored;
    if (!next) {
        scene_warn_of_wait(scene);
        next = outlook_create(scene->recording,
                              (struct outlook){.event = event, .tid = tid, .only_mine = only_mine},
                              &ignored);
    }
    if (!next)
        return;
    if (scene->outlooks.count == MOST_OUTLOOKS)
        outlook_destroy(take_outlook(scene, 0));
    array_push(&scene->outlooks, next);
    scene->now = next;
    scene->function = NO_FUNCTION;
    for (uint32_t i = 0; chosen && i < next->profile->functions.count; i++)
        if (next->profile->functions.items[i].source == chosen)
            scene->function = i;
}

const struct ranking *scene_ranking(struct scene *scene, const struct dimension *by,
                                    bool sort_by_total)
{
    struct outlook *now = scene->now;
    struct ranking *pair = now->rankings[by - dimensions], *ranking = &pair[sort_by_total];
    if (now->ranked[sort_by_total] & dimension_bit(by))
        return ranking;
    struct view_options options = scene->options.view;
    options.by = by;
    options.sort_by_total = sort_by_total;
    scene_warn_of_wait(scene);
    *ranking = ranking_build(now->profile, &options);
    now->ranked[sort_by_total] |= dimension_bit(by);
    return ranking;
}

const struct call_tree *scene_tree(struct scene *scene)
{
    struct outlook *now = scene->now;
    if (!now->has_tree) {
        scene_warn_of_wait(scene);
        call_tree_init(
            &now->tree, now->profile,
            (struct call_tree_options){.merges_recursion = true,
                                       .hides_inlined = scene->options.view.hide_inlined});
        call_tree_add_rows(&now->tree, NULL);
        call_tree_finish(&now->tree, CALL_ORDER_WEIGHT);
    }
    now->has_tree = true;
    return &now->tree;
}

bool scene_finds(const struct scene *scene, const char *name)
{
    return scene->search.size && strcasestr(name, scene->search.data);
}
