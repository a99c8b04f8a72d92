#include "os/clock.h"

#include "os/dynamic.h"
#include "os/syscall.h"

#include <sys/random.h>

static int (*vdso_clock_gettime)(clockid_t, struct timespec *);
static uint64_t namespace_offset;
static atomic_bool avoids_vdso;

void clock_use_vdso(uintptr_t vdso_header)
{
    struct dynamic vdso;
    if (!vdso_header || !dynamic_of_header((const Elf64_Ehdr *)vdso_header, &vdso))
        return;
    const Elf64_Sym *symbol = dynamic_find(&vdso, ARCH_VDSO_CLOCK);
    if (symbol)
        vdso_clock_gettime = (int (*)(clockid_t, struct timespec *))(vdso.bias + symbol->st_value);
}

void clock_avoid_vdso(void)
{
    avoids_vdso = true;
}

uint64_t clock_read(clockid_t clock)
{
    struct timespec time = {0};
    sys(clock_gettime, clock, &time);
    return timespec_ns(time);
}

uint64_t clock_now(void)
{
    struct timespec time;
    if (vdso_clock_gettime && !avoids_vdso && vdso_clock_gettime(CLOCK_MONOTONIC, &time) == 0)
        return timespec_ns(time) - namespace_offset;
    return clock_read(CLOCK_MONOTONIC) - namespace_offset;
}

uint64_t clock_offset(void)
{
    return namespace_offset;
}

void clock_set_offset(uint64_t offset)
{
    namespace_offset = offset;
}

// CPU clocks claim a resolution of 1 ns; the coarse clock tells the truth.
uint64_t clock_tick_ns(void)
{
    struct timespec resolution = {0};
    sys(clock_getres, CLOCK_MONOTONIC_COARSE, &resolution);
    return timespec_ns(resolution) ? timespec_ns(resolution) : 4 * MILLISECOND;
}

uint64_t random_seed(void)
{
    uint64_t seed = 0;
    if (sys(getrandom, &seed, sizeof seed, GRND_INSECURE) != sizeof seed) {
        uint64_t state = clock_read(CLOCK_REALTIME) ^ (uint64_t)sys(gettid) << 40;
        seed = random_next(&state);
    }
    return seed ? seed : 1;
}
