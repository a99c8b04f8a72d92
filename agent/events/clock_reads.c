#include "events/clock_reads.h"

#include "os/clock.h"
#include "os/page.h"
#include "store/process.h"

// A read is about 4 ns dearer for being counted, so this much CPU time for each keeps that near 1%.
#define FAIR_READ_NS 400
#define LONGEST_REST_NS (400 * MILLISECOND)

enum {
    INSISTING_TICKS = 4
};

static _Atomic uint64_t counted_since, rest_until, insisted_until;
static THREAD_LOCAL uint64_t last_tick_time, charged_reads, owed_ns;

_Atomic enum clock_reads_mode clock_reads_mode;
BULKY struct countdown clock_countdowns[1 << COUNTDOWN_BITS];
THREAD_LOCAL struct laps clock_laps;

static __attribute__((noinline)) uint32_t time_lap(void)
{
    // Where the agent has stepped aside, the precise clock may be forbidden.
    if (!process_is_active() || process_is_paused())
        return LAP_MOST_READS;
    // Reads that went uncounted were no pause.
    if (clock_laps.began < counted_since)
        clock_laps.spin_ns = 0;
    return laps_end(&clock_laps, clock_now(), process.tick_ns);
}

WITHOUT_THREAD_POINTER void clock_reads_end_lap(struct countdown *countdown)
{
    uint32_t reads = arch_has_libc_thread_pointer() ? time_lap() : LAP_MOST_READS;
    atomic_store_explicit(&countdown->reads, (int32_t)reads, memory_order_relaxed);
}

static void charge_reads(uint64_t now, uint64_t ran_ns)
{
    uint64_t reads = clock_laps.all_reads - charged_reads;
    charged_reads += reads;
    owed_ns = excess_u64(owed_ns + reads * FAIR_READ_NS, ran_ns);
    if (owed_ns < LONGEST_REST_NS)
        return;
    rest_until = now + LONGEST_REST_NS;
    owed_ns = 0;
}

bool clock_reads_see_tick(uint64_t now, uint64_t ran_ns, bool insists)
{
    enum clock_reads_mode mode = clock_reads_mode;
    bool were_counted = mode == READS_COUNT && counted_since <= last_tick_time;
    last_tick_time = now;
    charge_reads(now, ran_ns);
    if (insists)
        insisted_until = now + INSISTING_TICKS * process.tick_ns;
    // A lap must be able to tell whose the thread pointer is.
    bool counts = arch_reads_thread_pointer && (now >= rest_until || now < insisted_until);
    // Every read loads the mode, so it is written only when it changes.
    if (mode == (counts ? READS_PASS : READS_COUNT)) {
        counted_since = now;
        clock_reads_mode = counts ? READS_COUNT : READS_PASS;
    }
    return were_counted;
}
