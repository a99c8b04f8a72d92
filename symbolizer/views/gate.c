#include "views/gate.h"

#include "views/changes.h"

enum {
    MOST_RUNS_ADVISED = 1000,
    MOST_REASONS_PRINTED = 5,
};

struct gate *gate_create(const struct comparison *comparison, double limit, bool is_on_elapsed)
{
    struct gate *gate = mem_alloc(1, sizeof *gate);
    gate->comparison = comparison;
    gate->limit = limit;
    gate->is_on_elapsed = is_on_elapsed;
    audit_init(&gate->audit, comparison->sides, is_on_elapsed);
    return gate;
}

void gate_destroy(struct gate *gate)
{
    if (gate)
        audit_free(&gate->audit);
    free(gate);
}

void gate_add_run(struct gate *gate, const struct compared_run *run)
{
    audit_run(&gate->audit, run);
}

static const struct compared_figure *figure_of(const struct gate *gate)
{
    return gate->is_on_elapsed ? &gate->comparison->elapsed : &gate->comparison->total;
}

static double growth_of(const struct change *change)
{
    return (double)change->after.weight - (double)change->before.weight;
}

static double room_below_limit(const struct change *change, double limit)
{
    return (double)change->before.weight * limit / 100 - growth_of(change);
}

enum gate_verdict gate_judge(const struct change *change, bool has_spread, double limit)
{
    if (change_exceeds(change, limit))
        return !has_spread || change_is_real(change) ? GATE_EXCEEDED : GATE_UNDECIDED;
    bool is_close =
        has_spread && change->noise && room_below_limit(change, limit) < (double)change->noise;
    return is_close ? GATE_UNDECIDED : GATE_PASSED;
}

void gate_decide(struct gate *gate)
{
    const struct compared_figure *figure = figure_of(gate);
    const struct change *change = &figure->change;
    gate->verdict = gate_judge(change, spread_is_known(&figure->plan), gate->limit);
    audit_finish(&gate->audit, gate->limit, gate->verdict == GATE_EXCEEDED);
    if (gate->audit.reasons.count)
        gate->verdict = GATE_UNMEASURED;
    if (gate->verdict != GATE_UNDECIDED)
        return;
    double wanted = change_exceeds(change, gate->limit) ? growth_of(change)
                                                        : room_below_limit(change, gate->limit);
    gate->runs_needed =
        spread_runs_needed(&figure->plan, &figure->spread, wanted, MOST_RUNS_ADVISED);
}

static void print_reasons(const struct text_list *reasons)
{
    for (size_t i = 0; i < reasons->count && i < MOST_REASONS_PRINTED; i++)
        print_message("cannot gate: %s", reasons->items[i]);
    if (reasons->count > MOST_REASONS_PRINTED)
        print_message("and %zu more; --json lists them all", reasons->count - MOST_REASONS_PRINTED);
}

static void print_undecided(const struct gate *gate, const char *measure, const char *noise)
{
    const struct change *change = &figure_of(gate)->change;
    char *advice = gate->runs_needed
                       ? mem_printf("about %zu a side", gate->runs_needed)
                       : mem_printf("over %d a side, so try longer runs, a quieter machine or a "
                                    "higher limit",
                                    MOST_RUNS_ADVISED);
    if (change_exceeds(change, gate->limit))
        print_message("%s grew by more than the limit of %g%% (%s), but within the noise of %s. "
                      "The gate passes; more runs are needed to decide: %s",
                      measure, gate->limit, format_relative_change(change).text, noise, advice);
    else
        print_message("%s is within the limit of %g%% (%s), but the noise of %s could hide growth "
                      "beyond it. The gate passes; more runs are needed to decide: %s",
                      measure, gate->limit, format_relative_change(change).text, noise, advice);
    free(advice);
}

void gate_explain(const struct gate *gate)
{
    const struct sides *sides = gate->comparison->sides;
    const struct change *change = &figure_of(gate)->change;
    enum profile_event event = gate->is_on_elapsed ? PROFILE_WALL : sides->event;
    const char *measure = gate->is_on_elapsed ? "elapsed time" : view_measure_name(event);
    struct quantity noise = change->before.weight
                                ? format_percent(change->noise, change->before.weight)
                                : format_weight(event, change->noise);
    print_reasons(&gate->audit.reasons);
    if (gate->verdict == GATE_UNDECIDED)
        print_undecided(gate, measure, noise.text);
    if (gate->verdict != GATE_EXCEEDED)
        return;
    bool has_spread = sides_have_spread(sides);
    print_message("%s grew from %s to %s (%s), which is above the limit of %g%%%s%s", measure,
                  format_weight(event, change->before.weight).text,
                  format_weight(event, change->after.weight).text,
                  format_relative_change(change).text, gate->limit,
                  has_spread ? " and the noise of " : "", has_spread ? noise.text : "");
    if (!has_spread)
        print_message("with one run a side that may be noise; more runs are needed to tell, and "
                      "'sampler record --append' adds them");
}

void gate_write_json(const struct gate *gate, struct json *json)
{
    static const char *const verdicts[] = {[GATE_PASSED] = "passed",
                                           [GATE_UNDECIDED] = "undecided",
                                           [GATE_EXCEEDED] = "exceeded",
                                           [GATE_UNMEASURED] = "unmeasured"};
    json_double(json, "fail_above", gate->limit);
    json_bool(json, "exceeded", gate->verdict == GATE_EXCEEDED);
    json_string(json, "gated", gate->is_on_elapsed ? "elapsed" : "total");
    json_string(json, "verdict", verdicts[gate->verdict]);
    if (gate->runs_needed)
        json_uint(json, "runs_needed", gate->runs_needed);
    else
        json_null(json, "runs_needed");
    json_begin_array(json, "reasons");
    for (size_t i = 0; i < gate->audit.reasons.count; i++)
        json_string(json, NULL, gate->audit.reasons.items[i]);
    json_end_array(json);
}
