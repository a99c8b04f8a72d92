#include "analysis/stall_list.h"

#include "recording/contents.h"

enum {
    SHORTEST_IN_PERIODS = 4
};

struct finder {
    struct stall_list list;
    const struct recording *recording;
    struct usual_waits waits;
    struct call_tree tree;
};

struct sample_run {
    const struct timed_sample *items;
    size_t count;
};

// By the catalog's thread. To be freed.
static struct sample_run *split_by_thread(const struct profile *profile,
                                          const struct catalog *catalog)
{
    struct sample_run *runs = mem_alloc(catalog->threads.count, sizeof *runs);
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct timed_sample *sample = &profile->samples.items[i];
        struct sample_run *run =
            &runs[profile->threads.items[profile->rows.items[sample->row].thread].source];
        if (run->count++ == 0)
            run->items = sample;
    }
    return runs;
}

// Absences come in order, so `selected` can drop the samples before each.
static bool is_selected(struct sample_run *selected, const struct absence_span *absence)
{
    for (; selected->count && selected->items->time_ns <= absence->begin_ns; selected->count--)
        selected->items++;
    return selected->count &&
           excess(selected->items->time_ns, selected->items->weight) < absence->end_ns;
}

static enum stall_end end_of(const struct finder *finder, const struct thread *thread,
                             const struct absence_span *absence)
{
    const struct catalog *catalog = &finder->recording->catalog;
    const struct image *image = &catalog->images.items[thread->image];
    if (!absence->is_last)
        return STALL_CAME_BACK;
    bool was_cut_off = image->end == IMAGE_UNFINISHED || image->end == IMAGE_DETACHED;
    bool lasted = excess(image->last_sample_ns, absence->end_ns) < NS_PER_SECOND;
    return was_cut_off && lasted ? STALL_GOES_ON : STALL_THREAD_ENDED;
}

static struct listed_stall measure(const struct finder *finder, const struct absence_span *absence)
{
    const struct profile *profile = finder->list.profile;
    const struct catalog *catalog = &finder->recording->catalog;
    uint32_t index = profile->rows.items[absence->samples->row].thread;
    const struct thread *thread = &catalog->threads.items[profile->threads.items[index].source];
    struct listed_stall stall = {
        .thread = index,
        .begin_ns = absence->begin_ns,
        .length_ns = absence_length(absence),
        .date = catalog_run_of(catalog, thread->image)->start_realtime_ns + absence->begin_ns,
        .end = end_of(finder, thread, absence),
    };
    for (size_t i = 0; i < absence->count; i++) {
        unsigned state = profile->rows.items[absence->samples[i].row].state;
        stall.by_state[state < STATE_COUNT ? state : STATE_RUNNING] += absence->samples[i].weight;
    }
    return stall;
}

// What a thread does before it ends may be its last request. But it may as well wait for others to
// end, or have waited just once, for its start.
static bool is_worth_listing(const struct listed_stall *stall, const struct wait_site *usual)
{
    uint64_t sampled_ns = 0;
    for (unsigned state = 0; state < STATE_COUNT; state++)
        sampled_ns += stall->by_state[state];
    if (sampled_ns < stall->length_ns / 2) // sampling was paused
        return false;
    bool has_loop = usual->kind == WAIT_CLIENT || (usual->kind > WAIT_TIME && usual->visits > 1);
    return stall->end == STALL_CAME_BACK ||
           (has_loop &&
            (stall->end == STALL_GOES_ON || stall->by_state[STATE_BLOCKED] < sampled_ns / 2));
}

// Whether the thread passes through its wait unseen, as long runs of usual work show.
static bool hides_returns(const struct thread_time *time, const struct usual_work *usual,
                          const struct absence_list *absences, uint64_t shortest_ns)
{
    bool hides = false;
    for (size_t i = 0; i < absences->count && !hides; i++) {
        if (absence_length(&absences->items[i]) < shortest_ns)
            continue;
        struct unusual_path path = unusual_path_of(time, usual, &absences->items[i]);
        hides = !path_stands_out(&path);
        array_free(&path.functions);
    }
    return hides;
}

static void add_thread(struct finder *finder, struct sample_run all, struct sample_run selected)
{
    const struct wait_site *wait = usual_waits_find(&finder->waits, all.items, all.count);
    if (!wait)
        return;
    struct stall_list *list = &finder->list;
    struct thread_time time = {list->profile, &finder->waits, &finder->tree, all.items, all.count};
    struct absence_list absences = absences_of(&time);
    struct usual_work usual = usual_work_of(&time, &absences);
    // Then the usual work at the ends of a stall is most likely that of other requests.
    bool trims = hides_returns(&time, &usual, &absences, list->shortest_ns);
    list->looping_threads++;
    for (size_t i = 0; i < absences.count; i++) {
        struct absence_span absence = absences.items[i];
        if (absence_length(&absence) < list->shortest_ns)
            continue;
        struct unusual_path path = unusual_path_of(&time, &usual, &absence);
        if (trims && path_stands_out(&path))
            absence = absence_within(&time, absence, path.node);
        struct listed_stall stall = measure(finder, &absence);
        stall.usual_wait = wait->function;
        stall.path = path;
        if (stall.length_ns >= list->shortest_ns && is_selected(&selected, &absence) &&
            is_worth_listing(&stall, wait))
            array_push(&list->stalls, stall);
        else
            array_free(&path.functions);
    }
    map_free(&usual.weights);
    array_free(&absences);
}

static int compare_lengths(const void *left, const void *right)
{
    const struct listed_stall *a = left, *b = right;
    if (path_stands_out(&a->path) != path_stands_out(&b->path))
        return path_stands_out(&a->path) ? -1 : 1;
    if (a->length_ns != b->length_ns)
        return COMPARE(b->length_ns, a->length_ns);
    return a->date != b->date ? COMPARE(a->date, b->date) : COMPARE(a->thread, b->thread);
}

// NULL if the selected profile has all that is needed.
static struct profile *build_whole(struct recording *recording)
{
    const struct selection *selection = recording->selection;
    if (!selects_a_part(selection) && !selection->only_mine && !selection->creation_stacks &&
        selection->frames != FRAMES_INTERPRETED)
        return NULL;
    struct selection whole = selection_of_processes(selection);
    struct error ignored;
    whole.threads = selection->threads;
    whole.from = whole.to = (struct time_bound){0};
    whole.only_mine = whole.creation_stacks = false;
    whole.frames = whole.frames == FRAMES_INTERPRETED ? FRAMES_MIXED : whole.frames;
    return profile_build_wider(recording, PROFILE_WALL, &whole, &ignored);
}

struct stall_list stall_list_find(struct recording *recording, const struct profile *selected,
                                  const struct text_list *idle)
{
    struct finder finder = {.recording = recording, .list.own_profile = build_whole(recording)};
    const struct profile *profile = finder.list.own_profile ? finder.list.own_profile : selected;
    const struct catalog *catalog = &recording->catalog;
    finder.list.profile = profile;
    finder.list.shortest_ns = SHORTEST_IN_PERIODS * larger(profile->period, NS_PER_MS);
    usual_waits_init(&finder.waits, profile, idle);
    call_tree_init(&finder.tree, profile, (struct call_tree_options){0});
    struct sample_run *all = split_by_thread(profile, catalog),
                      *chosen = split_by_thread(selected, catalog);
    for (size_t i = 0; i < catalog->threads.count; i++)
        if (all[i].count && chosen[i].count)
            add_thread(&finder, all[i], chosen[i]);
    free(all);
    free(chosen);
    call_tree_free(&finder.tree);
    usual_waits_free(&finder.waits);
    array_sort(&finder.list.stalls, compare_lengths);
    return finder.list;
}

void stall_list_free(struct stall_list *list)
{
    for (size_t i = 0; i < list->stalls.count; i++)
        array_free(&list->stalls.items[i].path.functions);
    array_free(&list->stalls);
    profile_destroy(list->own_profile);
}
