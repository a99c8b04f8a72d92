// The verdict of `diff --fail-above`.
#ifndef VIEWS_GATE_H
#define VIEWS_GATE_H

#include "views/audit.h"

enum gate_verdict {
    GATE_PASSED,
    GATE_UNDECIDED, // it passes, but the noise leaves room for growth beyond the limit
    GATE_EXCEEDED,
    GATE_UNMEASURED,
};

struct gate {
    enum gate_verdict verdict;
    size_t runs_needed; // a side, if undecided; 0 if too many to count

    // The rest is private.
    const struct comparison *comparison;
    double limit;
    bool is_on_elapsed;
    struct audit audit;
};

// Add every run, finish the comparison, then decide. `limit` is a percentage.
struct gate *gate_create(const struct comparison *comparison, double limit, bool is_on_elapsed);
// Accepts NULL.
void gate_destroy(struct gate *gate);
void gate_add_run(struct gate *gate, const struct compared_run *run);
void gate_decide(struct gate *gate);

// On stderr. A plain pass says nothing.
void gate_explain(const struct gate *gate);
// Adds its keys to the open object.
void gate_write_json(const struct gate *gate, struct json *json);

// The verdict on a change that was measured. Single runs are judged by the limit alone.
enum gate_verdict gate_judge(const struct change *change, bool has_spread, double limit);

#endif
