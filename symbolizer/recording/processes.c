// Chains the images of one process together: see catalog.h.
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
    return COMPARE(x, y);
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
    for (uint32_t process = 0; process < catalog->processes.count; process++)
        for (uint32_t i = catalog->processes.items[process].first_image; i != NO_INDEX;
             i = images[i].next)
            images[i].process = process;
}

bool catalog_has_process_flag(const struct catalog *catalog, uint64_t flags)
{
    for (size_t i = 0; i < catalog->images.count; i++)
        if (catalog->images.items[i].record.flags & flags)
            return true;
    return false;
}
