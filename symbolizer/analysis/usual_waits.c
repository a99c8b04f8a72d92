#include "analysis/usual_waits.h"

#include "recording/catalog.h"

enum {
    NAMED_BY_USER = 0x80, // beside a function's kind
    KIND_IS_KNOWN = 0x40,
    KIND_MASK = 0x3f,
};

void usual_waits_init(struct usual_waits *waits, const struct profile *profile,
                      const struct text_list *patterns)
{
    *waits = (struct usual_waits){
        .profile = profile,
        .site_by_stack = mem_alloc(profile->stacks.count, sizeof *waits->site_by_stack),
        .kind_by_function = mem_alloc(profile->functions.count, 1),
    };
    call_tree_init(&waits->lines, profile, (struct call_tree_options){.key = CALL_KEY_LINE});
    name_patterns_add(&waits->patterns, patterns, profile);
}

void usual_waits_free(struct usual_waits *waits)
{
    name_patterns_free(&waits->patterns);
    array_free(&waits->sites);
    array_free(&waits->visited);
    array_free(&waits->frames);
    call_tree_free(&waits->lines);
    map_free(&waits->site_numbers);
    free(waits->site_by_stack);
    free(waits->kind_by_function);
}

static unsigned kind_of(struct usual_waits *waits, const struct profile_frame *frame)
{
    const struct symbol_function *source = waits->profile->functions.items[frame->function].source;
    uint8_t *kind = &waits->kind_by_function[frame->function];
    if (*kind || !source)
        return *kind;
    *kind = (uint8_t)(KIND_IS_KNOWN | wait_kind_of(source));
    for (size_t i = 0; i < waits->patterns.count; i++)
        if (name_pattern_matches(&waits->patterns.items[i], source, false))
            *kind |= NAMED_BY_USER;
    return *kind;
}

// Returns the place of the site's function in the stack at hand.
static size_t describe_site(struct usual_waits *waits, struct wait_site *site)
{
    const struct frame_list *frames = &waits->frames;
    for (size_t i = 0; waits->patterns.count && i < frames->count; i++)
        if (kind_of(waits, frames->items[i]) & NAMED_BY_USER) {
            *site = (struct wait_site){.kind = WAIT_CLIENT, .is_named_by_user = true};
            return i;
        }
    size_t place = 0;
    for (size_t i = 0; i < frames->count && (site->kind || i < WAIT_DEPTH); i++) {
        enum wait_kind outer = kind_of(waits, frames->items[i]) & KIND_MASK;
        if (!outer && site->kind && !frames->items[i]->is_inlined)
            break;
        place = outer ? i : place;
        site->kind = outer ? outer : site->kind;
    }
    // A runtime may make its own system calls.
    site->kind = site->kind ? site->kind : WAIT_INPUT;
    return place;
}

static uint32_t site_of(struct usual_waits *waits, uint32_t stack)
{
    if (waits->site_by_stack[stack])
        return waits->site_by_stack[stack] - 1;
    struct wait_site site = {0};
    profile_stack_frames(waits->profile, stack, &waits->frames);
    size_t place = describe_site(waits, &site);
    site.function = waits->frames.items[place]->function;
    site.depth = (uint32_t)(waits->frames.count - place);
    if (waits->profile->functions.items[site.function].is_synthetic)
        site.kind = WAIT_UNKNOWN;
    uint32_t caller = call_tree_add_stack(&waits->lines, 0, stack, 0);
    for (size_t i = 0; i <= place; i++)
        caller = waits->lines.nodes.items[caller].parent;
    uint64_t *number = map_at(&waits->site_numbers, caller, site.function);
    if (*number == 0) {
        array_push(&waits->sites, site);
        *number = waits->sites.count;
    }
    waits->site_by_stack[stack] = (uint32_t)*number;
    return (uint32_t)*number - 1;
}

static void count_visits(struct usual_waits *waits, const struct timed_sample *samples,
                         size_t count)
{
    for (size_t i = 0; i < waits->visited.count; i++) {
        waits->sites.items[waits->visited.items[i]].is_usual = false;
        waits->sites.items[waits->visited.items[i]].visits = 0;
    }
    waits->visited.count = 0;
    uint32_t previous = NO_INDEX;
    for (size_t i = 0; i < count; i++) {
        const struct profile_row *row = &waits->profile->rows.items[samples[i].row];
        uint32_t number = site_of(waits, row->stack);
        struct wait_site *site = &waits->sites.items[number];
        bool is_visit = row->state == STATE_BLOCKED || site->kind == WAIT_CLIENT;
        if (is_visit && site->visits == 0) {
            array_push(&waits->visited, number);
            site->first_ns = excess(samples[i].time_ns, samples[i].weight);
        }
        site->visits += is_visit && number != previous;
        site->last_ns = is_visit ? samples[i].time_ns : site->last_ns;
        previous = is_visit ? number : NO_INDEX;
    }
}

static bool can_be_usual(const struct usual_waits *waits, const struct wait_site *site)
{
    if (waits->patterns.count)
        return site->is_named_by_user;
    return site->kind >= WAIT_EVENT || (site->kind >= WAIT_TIME && site->visits > 1);
}

// A loop's own wait is nearer the root than those within its work. Lower is likelier.
static int64_t doubt_of(const struct wait_site *site)
{
    static const int allowances[] = {
        [WAIT_TIME] = -4, [WAIT_INPUT] = 0, [WAIT_EVENT] = 2, [WAIT_CLIENT] = 16};
    return 2 * ((int64_t)site->depth - allowances[site->kind]) - (site->kind > WAIT_INPUT);
}

// The usual wait recurs for most of the thread's life.
static struct wait_site *likeliest(struct usual_waits *waits)
{
    uint64_t longest_ns = 0;
    struct wait_site *best = NULL;
    for (size_t i = 0; i < waits->visited.count; i++) {
        const struct wait_site *site = &waits->sites.items[waits->visited.items[i]];
        if (can_be_usual(waits, site) && site->visits > 1)
            longest_ns = larger(longest_ns, site->last_ns - site->first_ns);
    }
    for (size_t i = 0; i < waits->visited.count; i++) {
        struct wait_site *site = &waits->sites.items[waits->visited.items[i]];
        bool recurs = site->kind == WAIT_CLIENT || longest_ns == 0 ||
                      (site->visits > 1 && site->last_ns - site->first_ns >= longest_ns / 2);
        if (can_be_usual(waits, site) && recurs &&
            (!best || doubt_of(site) < doubt_of(best) ||
             (doubt_of(site) == doubt_of(best) && site->visits > best->visits)))
            best = site;
    }
    return best;
}

const struct wait_site *usual_waits_find(struct usual_waits *waits,
                                         const struct timed_sample *samples, size_t count)
{
    count_visits(waits, samples, count);
    struct wait_site *best = likeliest(waits);
    for (size_t i = 0; best && i < waits->visited.count; i++) {
        struct wait_site *site = &waits->sites.items[waits->visited.items[i]];
        bool is_alike = site->kind == best->kind && site->kind >= WAIT_EVENT &&
                        site->depth <= best->depth + 1 && site->visits > 1;
        site->is_usual =
            site == best || (can_be_usual(waits, site) && (is_alike || site->kind == WAIT_CLIENT));
    }
    return best;
}

bool usual_waits_hold(const struct usual_waits *waits, const struct timed_sample *sample)
{
    uint32_t stack = waits->profile->rows.items[sample->row].stack;
    return waits->sites.items[waits->site_by_stack[stack] - 1].is_usual;
}
