// Chains the images of one process together, and processes into families: see catalog.h.
#include "recording/catalog.h"

static int compare_by_pid(const void *a, const void *b, void *context)
{
    const struct image *images = context;
    const struct image *x = &images[*(const uint32_t *)a], *y = &images[*(const uint32_t *)b];
    if (x->run != y->run)
        return COMPARE(x->run, y->run);
    if (x->record.pid_namespace != y->record.pid_namespace)
        return COMPARE(x->record.pid_namespace, y->record.pid_namespace);
    if (x->record.pid != y->record.pid)
        return COMPARE(x->record.pid, y->record.pid);
    if (x->record.timestamp != y->record.timestamp)
        return COMPARE(x->record.timestamp, y->record.timestamp);
    return COMPARE(x, y);
}

// Those whose record was lost come last.
static int compare_by_start(const void *a, const void *b, void *context)
{
    const struct image *images = context;
    const struct image *x = &images[((const struct process *)a)->first_image];
    const struct image *y = &images[((const struct process *)b)->first_image];
    if (x->has_record != y->has_record)
        return COMPARE(y->has_record, x->has_record);
    if (x->run != y->run)
        return COMPARE(x->run, y->run);
    if (x->record.timestamp != y->record.timestamp)
        return COMPARE(x->record.timestamp, y->record.timestamp);
    return x->record.pid != y->record.pid ? COMPARE(x->record.pid, y->record.pid) : COMPARE(x, y);
}

// An exec by raw system call leaves no record, but the parent and the CPU clock carry over.
static bool replaces(const struct image *image, const struct image *previous)
{
    if (!previous->has_record || previous->run != image->run ||
        previous->record.pid != image->record.pid ||
        previous->record.pid_namespace != image->record.pid_namespace ||
        image->record.flags & PROCESS_FORKED)
        return false;
    return previous->end == IMAGE_REPLACED || previous->end == IMAGE_DETACHED ||
           ((previous->end == IMAGE_UNFINISHED || previous->end == IMAGE_STEPPED_ASIDE) &&
            previous->record.parent_pid == image->record.parent_pid &&
            previous->status.timestamp <= image->record.timestamp &&
            image_last_cpu_clock(previous) <= image->record.cpu_clock_ns);
}

static uint64_t startup_time(const struct image *image, const struct image *replaced)
{
    if (!image->has_beginning ||
        image->record.flags & (PROCESS_STARTED_PAUSED | PROCESS_OVERWRITES | PROCESS_WAS_RUNNING))
        return 0;
    return excess(image->record.cpu_clock_ns, replaced ? image_last_cpu_clock(replaced) : 0);
}

// The agent starts only once the program is loaded, which took at least its CPU time.
static void set_lifetime(struct catalog *catalog, struct process *process)
{
    const struct image *first = &catalog->images.items[process->first_image];
    const struct image *last = &catalog->images.items[process->last_image];
    const struct run *run = catalog_run_of(catalog, process->first_image);
    uint64_t start_ns = excess(run_time(run, first->record.timestamp), first->startup_ns);
    uint64_t heard_ns = run_time(run, larger(last->record.timestamp, last->status.timestamp));
    process->start_ns = start_ns;
    process->end_ns = larger(start_ns, larger(heard_ns, last->last_sample_ns));
}

// Processes come in the order of their start, so a pid that was used again means its latest holder.
// A program that was not profiled stands for the process that started it.
static void find_parents(struct catalog *catalog)
{
    struct map by_image = {0}, by_pid = {0}, by_local_pid = {0}, launchers = {0};
    for (size_t i = 0; i < catalog->launches.count; i++) {
        const struct launch *launch = &catalog->launches.items[i];
        const struct image *image = &catalog->images.items[launch->image];
        *map_at(&launchers, launch->pid, image->run) = image->process;
    }
    for (uint32_t i = 0; i < catalog->processes.count; i++) {
        const struct image *first = process_first_image(catalog, i);
        const struct process_record *record = &first->record;
        uint64_t namespace = record->pid_namespace << 32;
        const uint64_t *parent = map_find(&by_image, record->parent_image, first->run);
        parent =
            parent ? parent : map_find(&by_local_pid, namespace | record->parent_pid, first->run);
        parent = parent ? parent : map_find(&by_pid, record->parent_pid, first->run);
        parent = parent ? parent : map_find(&launchers, record->parent_pid, first->run);
        bool has_parent = first->has_record && parent && *parent < i;
        catalog->processes.items[i].parent = has_parent ? (uint32_t)*parent : NO_INDEX;
        catalog->has_families |= has_parent;
        *map_at(&by_pid, record->pid, first->run) = i;
        *map_at(&by_local_pid, namespace | record->pid, first->run) = i;
        for (uint32_t k = catalog->processes.items[i].first_image; k != NO_INDEX;
             k = catalog->images.items[k].next)
            *map_at(&by_image, catalog->images.items[k].id, first->run) = i;
    }
    map_free(&by_image);
    map_free(&by_pid);
    map_free(&by_local_pid);
    map_free(&launchers);
}

void catalog_link_processes(struct catalog *catalog)
{
    struct image *images = catalog->images.items;
    size_t count = catalog->images.count;
    if (count == 0)
        return;
    uint32_t *order = mem_alloc(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, compare_by_pid, images);

    catalog->processes.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct image *image = &images[order[i]];
        struct image *replaced =
            i && replaces(image, &images[order[i - 1]]) ? &images[order[i - 1]] : NULL;
        if (replaced)
            replaced->next = order[i];
        else
            array_push(&catalog->processes, ((struct process){.first_image = order[i]}));
        catalog->processes.items[catalog->processes.count - 1].last_image = order[i];
        image->next = NO_INDEX;
        uint64_t startup_ns = startup_time(image, replaced);
        image->startup_ns = startup_ns <= MAX_SUMMED_WEIGHT / count ? startup_ns : 0;
        uint64_t in_system =
            excess(image->record.system_clock_ns, replaced ? replaced->status.system_clock_ns : 0);
        image->startup_system_ns = in_system < image->startup_ns ? in_system : image->startup_ns;
    }
    free(order);

    qsort_r(catalog->processes.items, catalog->processes.count, sizeof(struct process),
            compare_by_start, images);
    for (uint32_t process = 0; process < catalog->processes.count; process++) {
        for (uint32_t i = catalog->processes.items[process].first_image; i != NO_INDEX;
             i = images[i].next)
            images[i].process = process;
        set_lifetime(catalog, &catalog->processes.items[process]);
    }
    find_parents(catalog);
    catalog->linked_images = count;
}

uint64_t process_cpu_time(const struct catalog *catalog, size_t process)
{
    uint64_t ns = 0;
    for (uint32_t i = catalog->processes.items[process].first_image; i != NO_INDEX;
         i = catalog->images.items[i].next) {
        const struct image *image = &catalog->images.items[i];
        ns += image->startup_ns + image->status.active_cpu_ns + image->exit_ns;
    }
    return ns;
}

bool catalog_has_process_flag(const struct catalog *catalog, uint64_t flags)
{
    for (size_t i = 0; i < catalog->images.count; i++)
        if (catalog->images.items[i].record.flags & flags)
            return true;
    return false;
}
