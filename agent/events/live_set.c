#include "events/live_set.h"

#include "os/lock.h"
#include "os/shelter.h"

enum {
    FIRST_BITS = 10
};

struct slot {
    _Atomic uintptr_t address; // 0 if the slot is free
    uint64_t id;
};

// Open addressing, at most half full. An outgrown table gives up its pages but stays mapped, since
// a reader without the lock may still be in it.
struct table {
    struct slot *slots;
    unsigned bits;
};

struct change {
    uintptr_t address;
    uint64_t id;
};

_Atomic uint8_t live_filter[LIVE_FILTER_SIZE];
atomic_bool live_set_is_used;

static struct lock lock;
static struct table tables[64];
static struct table *_Atomic current;
static size_t count;
static atomic_uint version; // odd while slots are moving

static size_t slot_count(const struct table *table)
{
    return (size_t)1 << table->bits;
}

static size_t home_of(const struct table *table, uintptr_t address)
{
    return address * 0x9e3779b97f4a7c15ULL >> (64 - table->bits);
}

// The address's slot, or the free one where it would go.
static struct slot *find(const struct table *table, uintptr_t address)
{
    size_t index = home_of(table, address);
    for (uintptr_t seen; (seen = table->slots[index].address) && seen != address;)
        index = (index + 1) & (slot_count(table) - 1);
    return &table->slots[index];
}

static void adjust_filter(uintptr_t address, int change)
{
    _Atomic uint8_t *counter = live_filter_counter(address);
    if (*counter != UINT8_MAX)
        *counter = (uint8_t)(*counter + change);
}

static void release_pages(const struct table *table)
{
    sys(madvise, table->slots, slot_count(table) * sizeof(struct slot), MADV_DONTNEED);
}

static bool grow(void)
{
    const struct table *old = current;
    unsigned bits = old ? old->bits + 1 : FIRST_BITS;
    struct table *grown = &tables[bits];
    *grown = (struct table){sys_map(sizeof(struct slot) << bits), bits};
    if (!grown->slots)
        return false;
    for (size_t i = 0; old && i < slot_count(old); i++)
        if (old->slots[i].address)
            *find(grown, old->slots[i].address) = old->slots[i];
    current = grown;
    version += 2;
    if (old)
        release_pages(old);
    return true;
}

static void put(void *argument)
{
    struct change *change = argument;
    lock_acquire(&lock);
    if ((current && 2 * count < slot_count(current)) || grow()) {
        struct slot *slot = find(current, change->address);
        uint64_t earlier = slot->address ? slot->id : 0;
        slot->id = change->id;
        slot->address = change->address;
        change->id = earlier;
        if (!earlier) {
            count++;
            adjust_filter(change->address, 1);
        }
        if (!live_set_is_used)
            live_set_is_used = true;
    }
    lock_release(&lock);
}

uint64_t live_set_put(const void *address, uint64_t id)
{
    struct change change = {(uintptr_t)address, id};
    shelter_run(put, &change);
    return change.id;
}

// Moves later slots back into the gap, so that no search ends there too early.
static void vacate(const struct table *table, size_t gap)
{
    size_t mask = slot_count(table) - 1;
    for (size_t i = (gap + 1) & mask; table->slots[i].address; i = (i + 1) & mask)
        if (((i - home_of(table, table->slots[i].address)) & mask) >= ((i - gap) & mask)) {
            table->slots[gap].id = table->slots[i].id;
            table->slots[gap].address = table->slots[i].address;
            gap = i;
        }
    table->slots[gap].address = 0;
}

static void take(void *argument)
{
    struct change *change = argument;
    lock_acquire(&lock);
    struct slot *slot = find(current, change->address);
    if (slot->address) {
        change->id = slot->id;
        count--;
        adjust_filter(change->address, -1);
        version++;
        vacate(current, (size_t)(slot - current->slots));
        version++;
    }
    lock_release(&lock);
}

uint64_t live_set_take(const void *address)
{
    struct change change = {(uintptr_t)address, 0};
    if (current)
        shelter_run(take, &change);
    return change.id;
}

static void look_up(void *argument)
{
    struct change *change = argument;
    lock_acquire(&lock);
    const struct slot *slot = find(current, change->address);
    change->id = slot->address ? slot->id : 0;
    lock_release(&lock);
}

bool live_set_holds(const void *address)
{
    struct change change = {(uintptr_t)address, 0};
    unsigned before = version;
    if (!address || !current)
        return false;
    if (find(current, change.address)->address == change.address)
        return true;
    if (before % 2 || before != version)
        shelter_run(look_up, &change);
    return change.id != 0;
}

void live_set_after_fork(void)
{
    lock_reset(&lock);
    if (!current)
        return;
    release_pages(current);
    live_set_is_used = false;
    count = 0;
    version = 0;
    for (size_t i = 0; i < sizeof live_filter; i++)
        atomic_store_explicit(&live_filter[i], 0, memory_order_relaxed);
}
