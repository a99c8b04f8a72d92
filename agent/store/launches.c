#include "store/launches.h"

#include "format/checksum.h"
#include "os/clock.h"
#include "os/syscall.h"

#include <string.h>

enum {
    NOTE_COUNT = 256,
    LONGEST_PATH = 256,
};

struct quota {
    atomic_uint key; // 0 while unused
    atomic_uint used;
};

struct note {
    struct loan loan;
    struct quota *quota;
    struct launch_record record;
    uint8_t path[LONGEST_PATH];
};

struct table {
    atomic_uint reach; // the notes from here on were never used
    struct quota quotas[LAUNCHES_MAX_PROGRAMS];
    struct note notes[NOTE_COUNT];
};

static struct table *_Atomic shared_table;

static struct table *get_table(void)
{
    struct table *present = atomic_load(&shared_table);
    struct table *fresh = present ? NULL : sys_map(sizeof *fresh);
    if (!fresh)
        return present;
    sys(madvise, fresh, sizeof *fresh, MADV_WIPEONFORK);
    if (atomic_compare_exchange_strong(&shared_table, &present, fresh))
        return fresh;
    sys(munmap, fresh, sizeof *fresh);
    return present;
}

static struct quota *find_quota(struct table *table, const struct launch_record *record)
{
    unsigned key =
        checksum_of(record->path.data, record->path.size) << 3 | (unsigned)record->obstacle;
    for (unsigned i = 0; i < LAUNCHES_MAX_PROGRAMS; i++) {
        struct quota *quota = &table->quotas[((key >> 3) + i) % LAUNCHES_MAX_PROGRAMS];
        unsigned found = 0;
        if (atomic_compare_exchange_strong(&quota->key, &found, key) || found == key)
            return quota;
    }
    return NULL;
}

static struct note *take_free_note(struct table *table, pid_t tid)
{
    for (unsigned i = 0; i < NOTE_COUNT; i++) {
        if (!loan_take(&table->notes[i].loan, LOAN_FREE, tid))
            continue;
        unsigned reach = atomic_load(&table->reach);
        while (reach <= i && !atomic_compare_exchange_weak(&table->reach, &reach, i + 1))
            continue;
        return &table->notes[i];
    }
    return NULL;
}

struct loan *launches_note(const struct launch_record *record, pid_t tid)
{
    struct table *table = get_table();
    struct quota *quota = table ? find_quota(table, record) : NULL;
    if (!quota || atomic_load(&quota->used) >= LAUNCHES_PER_PROGRAM)
        return NULL;
    struct note *note = take_free_note(table, tid);
    if (!note)
        return NULL;
    atomic_fetch_add(&quota->used, 1);
    size_t size = min_u64(record->path.size, sizeof note->path);
    memcpy(note->path, record->path.data + record->path.size - size, size);
    if (size < record->path.size)
        memset(note->path, '.', 3);
    note->quota = quota;
    note->record = *record;
    note->record.path = (struct bytes){note->path, size};
    return &note->loan;
}

void launches_withdraw(struct loan *note)
{
    atomic_uint *count = &((struct note *)note)->quota->used;
    unsigned used = atomic_load(count);
    while (used && !atomic_compare_exchange_weak(count, &used, used - 1))
        continue;
    loan_end(note, LOAN_FREE);
}

void launches_take_due(void (*emit)(const struct record *record))
{
    struct table *table = atomic_load(&shared_table);
    for (unsigned i = 0; table && i < atomic_load(&table->reach); i++) {
        struct note *note = &table->notes[i];
        if (atomic_load(&note->loan.holder) != LOAN_LAPSED)
            continue;
        emit(&(struct record){.type = RECORD_LAUNCH, .launch = note->record});
        loan_end(&note->loan, LOAN_FREE);
    }
}

void launches_start_over(void)
{
    struct table *table = atomic_load(&shared_table);
    for (unsigned i = 0; table && atomic_load(&table->reach) && i < LAUNCHES_MAX_PROGRAMS; i++) {
        atomic_store(&table->quotas[i].used, 0);
        atomic_store(&table->quotas[i].key, 0);
    }
}
