#include "health/parts.h"
#include "health/runtimes.h"

#define NOTABLE_SHARE 0.01

struct unnamed_weights {
    uint64_t unlisted;  // though the runtime has named other code
    uint64_t unmapped;  // it has named none
    uint64_t ambiguous; // of the stacks that have such a frame anywhere
};

// By stack. A caller comes before its callees.
static bool *find_ambiguous(const struct profile *profile)
{
    bool *found = mem_alloc(profile->stacks.count + 1, sizeof *found);
    for (uint32_t stack = 1; stack < profile->stacks.count; stack++) {
        const struct symbol_function *source =
            profile->functions.items[profile_leaf(profile, stack)->function].source;
        found[stack] =
            found[profile->stacks.items[stack].caller] || (source && source->is_ambiguous);
    }
    return found;
}

// A perf map that was refused has its own warning.
static struct unnamed_weights weigh(const struct profile *profile, bool has_names)
{
    struct unnamed_weights weights = {0};
    bool *is_ambiguous = find_ambiguous(profile);
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct profile_row *row = &profile->rows.items[i];
        const struct profile_function *leaf =
            &profile->functions.items[profile_leaf(profile, row->stack)->function];
        const struct profile_module *module = &profile->modules.items[leaf->module];
        bool is_mapped = has_names || module->status == MODULE_STATUS_SYMBOLS;
        if (module->is_jit && !leaf->is_named && !module->source->warning_count)
            *(is_mapped ? &weights.unlisted : &weights.unmapped) += row->amount.weight;
        weights.ambiguous += is_ambiguous[row->stack] ? row->amount.weight : 0;
    }
    free(is_ambiguous);
    return weights;
}

static void advise_map(const struct diagnosis *d, const char *share)
{
    const struct runtime *runtime = runtime_in(d->profile);
    const char *missing = runtime ? runtime_missing_options(d, runtime->for_names) : "";
    bool could_record =
        runtime && runtime->is_set_up_by_record && !d->recording->catalog.runs.items->has_command;
    if (!runtime)
        diagnosis_add(d, d->notes,
                      "No names for JIT code (%s), which lies outside every library that the "
                      "loader knows. Have the runtime list it in /tmp/perf-PID.map.",
                      share);
    else if (*missing)
        diagnosis_add(d, d->notes, "No names for JIT code (%s). Run %s with %s%s.", share,
                      runtime->name, missing,
                      could_record ? ", or under 'sampler record', which needs no options" : "");
    else
        diagnosis_add(d, d->notes,
                      "No names for JIT code (%s): /tmp/perf-PID.map is not there. It may not have "
                      "been written yet, or was removed before the dump was packed.",
                      share);
}

// With our names in the dump, the JVM's own map has not been used.
static void warn_of_snapshot(const struct diagnosis *d)
{
    const struct profile *profile = d->profile;
    const struct runtime *runtime = runtime_in(profile);
    if (!runtime || !runtime->has_snapshot_map || d->recording->catalog.has_generated_names)
        return;
    for (size_t i = 1; i < profile->modules.count; i++) {
        const struct profile_module *module = &profile->modules.items[i];
        if (module->is_jit && module->status == MODULE_STATUS_SYMBOLS) {
            diagnosis_add(d, d->notes,
                          "%s lists its code only once, so code that it had discarded by then is "
                          "unnamed or has its successor's name. With SAMPLER_RUNTIME_OPTIONS=1, "
                          "each sample is named as it is taken.",
                          runtime->name);
            return;
        }
    }
}

void diagnose_generated(const struct diagnosis *d)
{
    uint64_t total = d->profile->total.weight;
    struct unnamed_weights weights = weigh(d->profile, d->recording->catalog.has_generated_names);
    if (share_of(weights.ambiguous, total) >= NOTABLE_SHARE)
        diagnosis_add(d, d->warnings,
                      "%s of the profile is in or under ambiguous code: the runtime put several "
                      "functions at the same address in turn, and its perf map does not say when. "
                      "Their names are joined by |.",
                      format_percent(weights.ambiguous, total).text);
    if (share_of(weights.unmapped, total) >= NOTABLE_SHARE)
        advise_map(d, format_percent(weights.unmapped, total).text);
    if (share_of(weights.unlisted, total) >= NOTABLE_SHARE)
        diagnosis_add(d, d->notes,
                      "No names for some JIT code (%s): the runtime has named other code, but this "
                      "too late or not at all.",
                      format_percent(weights.unlisted, total).text);
    warn_of_snapshot(d);
}
