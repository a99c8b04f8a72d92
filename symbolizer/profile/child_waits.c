#include "profile/child_waits.h"

#include "recording/waits.h"

// A process that has a child for this much of its life, and leaves nearly all work to its
// descendants, waits for them in whatever call: make in pselect, ninja in ppoll, a shell in read.
#define SUPERVISED_SHARE 0.8
#define LEAST_CPU_RATIO 4

struct parenthood {
    bool has_children;
    uint64_t covered_ns, covered_until_ns; // of its life, by that of some child
    uint64_t descendants_cpu_ns;
};

void child_waits_init(struct child_waits *waits, struct catalog *catalog)
{
    *waits = (struct child_waits){.catalog = catalog};
    if (!catalog->has_families)
        return;
    const struct process *processes = catalog->processes.items;
    waits->by_process = mem_alloc(catalog->processes.count, sizeof *waits->by_process);
    for (size_t i = 0; i < catalog->processes.count; i++) {
        if (processes[i].parent == NO_INDEX)
            continue;
        struct parenthood *parent = &waits->by_process[processes[i].parent];
        uint64_t end_ns = smaller(processes[i].end_ns, processes[processes[i].parent].end_ns);
        parent->has_children = true;
        parent->covered_ns +=
            excess(end_ns, larger(processes[i].start_ns, parent->covered_until_ns));
        parent->covered_until_ns = larger(parent->covered_until_ns, end_ns);
    }
    for (size_t i = catalog->processes.count; i-- > 0;)
        if (processes[i].parent != NO_INDEX)
            waits->by_process[processes[i].parent].descendants_cpu_ns +=
                waits->by_process[i].descendants_cpu_ns + process_cpu_time(catalog, i);
}

void child_waits_free(struct child_waits *waits)
{
    free(waits->by_process);
}

static bool only_supervises(const struct child_waits *waits, uint32_t index)
{
    const struct process *process = &waits->catalog->processes.items[index];
    const struct parenthood *parent = &waits->by_process[index];
    return (double)parent->covered_ns >=
               SUPERVISED_SHARE * (double)(process->end_ns - process->start_ns) &&
           parent->descendants_cpu_ns / LEAST_CPU_RATIO >= process_cpu_time(waits->catalog, index);
}

bool child_waits_has(const struct child_waits *waits, uint32_t image, unsigned state,
                     const struct id_list *sites)
{
    struct catalog *catalog = waits->catalog;
    uint32_t process = catalog->images.items[image].process;
    if (state != STATE_BLOCKED || !waits->by_process || !waits->by_process[process].has_children)
        return false;
    enum wait_kind kind = WAIT_UNKNOWN;
    for (size_t i = 0; i < sites->count && i < WAIT_DEPTH; i++) {
        if (!catalog->sites.items[sites->items[i]].module)
            break;
        struct symbol_chain chain = catalog_resolve(catalog, sites->items[i]);
        enum wait_kind outer = wait_kind_of(chain.frames[chain.count - 1].function);
        if (outer == WAIT_UNKNOWN && kind != WAIT_UNKNOWN)
            break;
        kind = outer;
    }
    return kind == WAIT_CHILD || (kind >= WAIT_INPUT && only_supervises(waits, process));
}
