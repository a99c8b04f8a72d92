#include "health/parts.h"
#include "health/runtimes.h"
#include "symbols/machine.h"

#include <inttypes.h>

// The share from which a flaw can change what a reader concludes.
#define BAD_STACKS 0.02

enum {
    MOST_PLACES_NAMED = 3
};

// A function beyond which stacks could not be followed.
struct place {
    uint32_t function;
    uint64_t samples, asleep;
};

static int compare_places(const void *left, const void *right)
{
    const struct place *a = left, *b = right;
    return a->samples != b->samples ? COMPARE(b->samples, a->samples)
                                    : COMPARE(a->function, b->function);
}

static bool is_break(const struct profile *profile, uint32_t stack)
{
    const struct profile_function *function =
        &profile->functions.items[profile_leaf(profile, stack)->function];
    return function->is_synthetic && strcmp(function->name, "[broken]") == 0;
}

// One for each function, the most common first.
static struct place *find_places(const struct profile *profile)
{
    struct place *places = mem_alloc(profile->functions.count, sizeof *places);
    uint32_t *broken_at = mem_alloc(profile->stacks.count, sizeof *broken_at); // plus one
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        const struct profile_stack *stack = &profile->stacks.items[i];
        const struct profile_location *location = &profile->locations.items[stack->location];
        broken_at[i] = stack->caller && is_break(profile, stack->caller)
                           ? location->frames[location->frame_count - 1].function + 1
                           : broken_at[stack->caller];
    }
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct profile_row *row = &profile->rows.items[i];
        if (!broken_at[row->stack])
            continue;
        struct place *place = &places[broken_at[row->stack] - 1];
        place->function = broken_at[row->stack] - 1;
        place->samples += row->amount.samples;
        place->asleep += sample_state_is_off_cpu(row->state) ? row->amount.samples : 0;
    }
    qsort(places, profile->functions.count, sizeof *places, compare_places);
    free(broken_at);
    return places;
}

static const char *remedy_for_generated(const struct diagnosis *d)
{
    const struct runtime *runtime = runtime_in(d->profile);
    const char *missing = runtime ? runtime_missing_options(d, runtime->for_stacks) : "";
    if (runtime && runtime->against_stacks && runtime_was_given(d, runtime->against_stacks))
        return arena_printf(&d->profile->arena, "Run %s without %s.", runtime->name,
                            runtime->against_stacks);
    if (*missing && !d->recording->catalog.has_generated_names)
        return arena_printf(&d->profile->arena, "Run %s with %s.", runtime->name, missing);
    return runtime ? "The runtime has no option that helps there."
                   : "Have the runtime keep frame pointers, if it can.";
}

static const char *remedy_for(const struct diagnosis *d, const struct place *place)
{
    const struct profile *profile = d->profile;
    const struct profile_module *module =
        &profile->modules.items[profile->functions.items[place->function].module];
    if (2 * place->asleep > place->samples)
        return "That code needs a register that the kernel does not tell of a sleeping thread. "
               "The cpu event is not affected.";
    if (module->is_jit)
        return remedy_for_generated(d);
    return "That code has no unwind table that holds, and reading it proved no caller. Compile it "
           "with unwind tables (-fasynchronous-unwind-tables) or, if it is assembly, give it .cfi "
           "directives or a frame pointer.";
}

static void warn_of_breaks(const struct diagnosis *d)
{
    const struct profile *profile = d->profile;
    struct place *places = find_places(profile);
    struct buffer where = {0};
    for (size_t i = 0; i < MOST_PLACES_NAMED && i < profile->functions.count && places[i].samples;
         i++) {
        const struct profile_function *function = &profile->functions.items[places[i].function];
        const struct profile_module *module = &profile->modules.items[function->module];
        bool names_module = function->is_named && function->module;
        buffer_printf(&where, "%s%s (%s%s%s)", i ? ", " : " They end at ", function->label,
                      names_module ? module->name : "", names_module ? ", " : "",
                      format_percent(places[i].samples, d->health->samples).text);
    }
    if (where.size)
        buffer_printf(&where, ". %s", remedy_for(d, places));
    diagnosis_add(d, d->warnings,
                  "%s of the stacks could not be unwound to their start; they show under "
                  "[broken].%s",
                  format_percent(d->health->broken_samples, d->health->samples).text,
                  buffer_text(&where));
    buffer_free(&where);
    free(places);
}

static bool has_link_register(const struct diagnosis *d)
{
    const struct catalog *catalog = &d->recording->catalog;
    for (size_t i = 0; i < catalog->images.count; i++)
        if (machine_has_link_register((unsigned)catalog->images.items[i].record.machine))
            return true;
    return false;
}

void diagnose_stacks(const struct diagnosis *d)
{
    const struct health *health = d->health;
    if (share_of(health->truncated_samples, health->samples) >= BAD_STACKS)
        diagnosis_add(d, d->warnings,
                      "%s of the stacks were deeper than %" PRIu64 " frames and lack their outer "
                      "ones; they show under [truncated]. SAMPLER_DEPTH goes up to %d.",
                      format_percent(health->truncated_samples, health->samples).text,
                      d->settings.depth.least ? d->settings.depth.least : SAMPLE_MAX_DEPTH,
                      SAMPLE_MAX_DEPTH);
    if (share_of(health->broken_samples, health->samples) >= BAD_STACKS)
        warn_of_breaks(d);
    if (share_of(health->doubtful_samples, health->samples) >= BAD_STACKS)
        diagnosis_add(d, d->warnings,
                      "%s of the stacks may lack callers: they pass through generated code that "
                      "seems to keep no frame pointer, and could not be followed otherwise. %s%s",
                      format_percent(health->doubtful_samples, health->samples).text,
                      remedy_for_generated(d),
                      has_link_register(d)
                          ? " On ARM, so may a thread that sleeps in a function without a frame."
                          : "");
    if (share_of(d->profile->guessed_call_weight, d->profile->total.weight) >= BAD_STACKS)
        diagnosis_add(
            d, d->notes,
            "%s of the time was slept in a function that its caller calls in several "
            "places. On ARM the kernel does not tell which, so the line and the inlined "
            "functions of the first are shown.",
            format_percent(d->profile->guessed_call_weight, d->profile->total.weight).text);
}
