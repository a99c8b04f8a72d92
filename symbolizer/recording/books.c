#include "recording/books.h"

#include "base/units.h"

// A process goes on using CPU time after its last record, above all to give back its memory.
struct exit_cost {
    uint64_t base_ns, per_mib_ns;
};

static const struct exit_cost highest_exit_cost = {1500 * NS_PER_US, 400 * NS_PER_US};
// Where a sibling is known not to have been profiled, the doubt counts against that one.
static const struct exit_cost usual_exit_cost = {200 * NS_PER_US, 60 * NS_PER_US};

struct cpu_time {
    uint64_t total, system;
};

// One for each process, and after them one for each run's `record`.
struct account {
    uint32_t payer; // the account that its time went into, or NO_INDEX
    bool has_launch, has_unfinished_child;
    struct cpu_time children; // as their own records have it
    uint64_t exit_allowance_ns, exit_ns;
};

struct run_books {
    bool has_paused, has_first_process;
    bool has_unlinked_image; // one whose parent cannot be told
    // Of processes whose parent was not profiled, which some account has been charged for too.
    struct cpu_time adrift;
    struct cpu_time unseen;
};

struct balancing {
    struct catalog *catalog;
    struct account *accounts;
    struct run_books *runs;
    struct books result;
    uint64_t most_unseen_ns;
};

#define ADRIFT (NO_INDEX - 1)

// Sums stop at a bound, so that those of a damaged dump cannot wrap.
static uint64_t sum_of(uint64_t a, uint64_t b)
{
    return smaller(smaller(a, MAX_SUMMED_WEIGHT) + smaller(b, MAX_SUMMED_WEIGHT),
                   MAX_SUMMED_WEIGHT);
}

static void add_time(struct cpu_time *sum, struct cpu_time part)
{
    *sum = (struct cpu_time){sum_of(sum->total, part.total), sum_of(sum->system, part.system)};
}

static bool has_exited(const struct image *image)
{
    return image->end == IMAGE_EXITED || image->end == IMAGE_EXITED_IMMEDIATELY;
}

static uint64_t pid_key(const struct image *image, uint64_t pid)
{
    return pid ^ image->record.pid_namespace << 32;
}

// `pids` has the processes that began before this one.
static uint32_t find_payer(const struct catalog *catalog, const struct map *pids, size_t process,
                           uint64_t outermost_namespace)
{
    const struct image *first = process_first_image(catalog, process),
                       *last = process_last_image(catalog, process);
    uint64_t parent = last->status.timestamp ? last->status.parent_pid : last->record.parent_pid;
    if (first->record.flags & PROCESS_FIRST_OF_RUN)
        return (uint32_t)(catalog->processes.count + first->run);
    // Nobody has been charged for it yet.
    if (first->record.flags & PROCESS_ATTACHED && last->end == IMAGE_DETACHED)
        return NO_INDEX;
    const uint64_t *found = map_find(pids, pid_key(last, parent), last->run);
    if (found)
        return (uint32_t)*found;
    // The first process of a pid namespace sees no parent.
    found = parent ? NULL : map_find(&catalog->image_ids, first->record.parent_image, first->run);
    if (found && catalog->images.items[*found - 1].process < process)
        return catalog->images.items[*found - 1].process;
    bool is_orphan = first->record.flags & PROCESS_WAS_RUNNING ||
                     parent != first->record.parent_pid ||
                     (parent == 1 && last->record.pid_namespace == outermost_namespace);
    return is_orphan ? NO_INDEX : ADRIFT;
}

static void open_accounts(struct balancing *b)
{
    const struct catalog *catalog = b->catalog;
    struct map pids = {0};
    uint64_t outermost_namespace = 0;
    for (size_t i = 0; i < catalog->processes.count; i++) {
        const struct image *first = process_first_image(catalog, i);
        if (i == 0 || first->run != process_first_image(catalog, i - 1)->run)
            outermost_namespace = first->record.pid_namespace;
        b->accounts[i].payer = find_payer(catalog, &pids, i, outermost_namespace);
        *map_at(&pids, pid_key(first, first->record.pid), first->run) = i;
        b->runs[first->run].has_first_process |=
            first->record.flags & PROCESS_FIRST_OF_RUN && first->has_beginning;
    }
    map_free(&pids);
    for (size_t i = 0; i < catalog->launches.count; i++) {
        const struct launch *launch = &catalog->launches.items[i];
        const struct image *launcher = &catalog->images.items[launch->image];
        // A process that execs such a program is itself the child.
        uint32_t parent = launch->pid == launcher->record.pid ? b->accounts[launcher->process].payer
                                                              : launcher->process;
        if (parent < ADRIFT)
            b->accounts[parent].has_launch = true;
    }
}

static uint64_t exit_allowance(const struct account *payer, const struct image *last)
{
    const struct exit_cost *cost = payer->has_launch ? &usual_exit_cost : &highest_exit_cost;
    uint64_t mib = smaller(last->status.peak_resident_kib, UINT32_MAX) / 1024;
    return has_exited(last) ? cost->base_ns + mib * cost->per_mib_ns : 0;
}

// Explains what an account was charged. `process` is NO_INDEX for that of `record`.
static void settle(struct balancing *b, struct account *account, struct cpu_time charged,
                   uint32_t run, uint32_t process)
{
    uint64_t surplus = excess(smaller(charged.total, MAX_SUMMED_WEIGHT), account->children.total);
    account->exit_ns = smaller(surplus, account->exit_allowance_ns);
    uint64_t unseen_ns = surplus - account->exit_ns;
    uint64_t in_system = excess(charged.system, account->children.system + account->exit_ns);
    add_time(&b->runs[run].unseen, (struct cpu_time){unseen_ns, smaller(in_system, unseen_ns)});
    if (unseen_ns > b->most_unseen_ns) {
        b->most_unseen_ns = unseen_ns;
        b->result.parent_of_unseen = process;
        b->result.has_unfinished_child = account->has_unfinished_child;
    }
}

// After all its children.
static void close_account(struct balancing *b, uint32_t process)
{
    const struct image *first = process_first_image(b->catalog, process);
    const struct image *last = process_last_image(b->catalog, process);
    struct account *account = &b->accounts[process];
    struct cpu_time charged = {last->status.children_clock_ns, last->status.children_system_ns};
    // An idle process writes no status, so that of an unfinished one may be old.
    struct cpu_time own =
        has_exited(last) || charged.total > account->children.total ? charged : account->children;
    add_time(&own, (struct cpu_time){image_last_cpu_clock(last), last->status.system_clock_ns});
    if (account->payer == ADRIFT) {
        add_time(&b->runs[last->run].adrift, own);
    } else if (account->payer != NO_INDEX) {
        struct account *payer = &b->accounts[account->payer];
        add_time(&payer->children, own);
        payer->exit_allowance_ns += exit_allowance(payer, last);
        payer->has_unfinished_child |= last->end == IMAGE_UNFINISHED;
    }
    // The children that it had before the run began are no part of the run.
    if (first->record.flags & (PROCESS_FIRST_OF_RUN | PROCESS_WAS_RUNNING) &&
        !b->catalog->runs.items[first->run].has_command)
        charged.total = excess(charged.total, first->record.children_clock_ns);
    if (first->has_beginning)
        settle(b, account, charged, last->run, process);
}

static void close_run(struct balancing *b, uint32_t index)
{
    const struct run *run = &b->catalog->runs.items[index];
    struct run_books *books = &b->runs[index];
    struct cpu_time charged = {sum_of(run->command.user_ns, run->command.system_ns),
                               run->command.system_ns};
    // Rotation deletes the oldest files on purpose.
    if (run->has_command && !books->has_unlinked_image &&
        (books->has_first_process || !run->is_rotated))
        settle(b, &b->accounts[b->catalog->processes.count + index], charged, index, NO_INDEX);
    uint64_t unseen_ns = excess(books->unseen.total, books->adrift.total);
    if (books->has_paused) {
        b->result.unseen_while_pausing_ns = sum_of(b->result.unseen_while_pausing_ns, unseen_ns);
        return;
    }
    b->result.unseen_ns = sum_of(b->result.unseen_ns, unseen_ns);
    b->result.unseen_system_ns +=
        smaller(excess(books->unseen.system, books->adrift.system), unseen_ns);
}

static void share_exit_time(struct balancing *b, uint32_t process)
{
    struct image *last = &b->catalog->images.items[b->catalog->processes.items[process].last_image];
    uint32_t index = b->accounts[process].payer;
    if (index >= ADRIFT || last->status.paused || last->record.flags & PROCESS_OVERWRITES)
        return;
    const struct account *payer = &b->accounts[index];
    last->exit_ns = (uint64_t)((double)exit_allowance(payer, last) *
                               share_of(payer->exit_ns, payer->exit_allowance_ns));
}

static void check_own_clock(struct balancing *b, struct image *image)
{
    const struct status_record *status = &image->status;
    uint64_t from = image->has_beginning ? image->record.cpu_clock_ns : image->first_cpu_clock_ns;
    uint64_t booked = sum_of(status->active_cpu_ns, status->paused_cpu_ns);
    uint64_t unrecorded = excess(status->cpu_clock_ns, sum_of(from, booked));
    image->exit_ns = 0;
    b->runs[image->run].has_unlinked_image |= !(image->record.flags & PROCESS_KEEPS_BOOKS);
    b->result.unrecorded_ns = sum_of(b->result.unrecorded_ns, unrecorded);
    if (image->end == IMAGE_UNFINISHED)
        b->result.unbooked_ns +=
            excess(image->recorded_cpu_ns, sum_of(status->active_cpu_ns, unrecorded));
    b->runs[image->run].has_paused |=
        status->paused_cpu_ns || image->record.flags & PROCESS_STARTED_PAUSED;
}

struct books books_balance(struct catalog *catalog)
{
    uint32_t count = (uint32_t)catalog->processes.count;
    struct balancing b = {
        .catalog = catalog,
        .accounts = mem_alloc(count + catalog->runs.count, sizeof(struct account)),
        .runs = mem_alloc(catalog->runs.count, sizeof(struct run_books)),
    };
    for (size_t i = 0; i < catalog->images.count; i++)
        check_own_clock(&b, &catalog->images.items[i]);
    open_accounts(&b);
    for (uint32_t i = count; i--;)
        close_account(&b, i);
    for (uint32_t i = 0; i < catalog->runs.count; i++)
        close_run(&b, i);
    for (uint32_t i = 0; i < count; i++)
        share_exit_time(&b, i);
    free(b.accounts);
    free(b.runs);
    return b.result;
}
