#include "lifecycle/namespaces.h"

#include "os/clock.h"
#include "os/descriptors.h"
#include "os/kernel_file.h"
#include "os/syscall.h"
#include "os/text.h"
#include "store/process.h"

// The two clocks are not read at one moment.
#define LEAST_SKEW_NS MILLISECOND
// Without /proc, a smaller one is more likely to be a correction of the date.
#define LEAST_UNCONFIRMED_SKEW_NS SECOND

static const char *skip_spaces(const char *text)
{
    while (*text == ' ')
        text++;
    return text;
}

static void adopt_listed_offset(void *was_listed)
{
    char text[128];
    kernel_file_read("/proc/self/timens_offsets", text, sizeof text);
    const char *rest = kernel_file_line(text, "monotonic");
    if (!rest)
        return;
    rest = skip_spaces(rest);
    bool is_negative = text_skip(&rest, "-");
    uint64_t seconds = text_number(&rest, 10);
    rest = skip_spaces(rest);
    clock_set_offset((is_negative ? -seconds : seconds) * SECOND + text_number(&rest, 10));
    *(bool *)was_listed = true;
}

bool namespaces_read_clock_offset(void)
{
    bool was_listed = false;
    descriptors_run_unseen(adopt_listed_offset, &was_listed);
    return was_listed;
}

// The date is the same in every namespace, so a clock that has kept pace with it needs no look.
void namespaces_align_clock(void)
{
    const struct run *run = &process.run;
    uint64_t expected =
        run->start_monotonic_ns + clock_read(CLOCK_REALTIME) - run->start_realtime_ns;
    uint64_t skew = clock_now() - expected, size = min_u64(skew, -skew);
    if (size >= LEAST_SKEW_NS && !namespaces_read_clock_offset() &&
        size >= LEAST_UNCONFIRMED_SKEW_NS)
        clock_set_offset(clock_offset() + skew);
}

// The link reads "pid:[inode]".
uint64_t namespaces_of_pid(void)
{
    char link[32] = "";
    const char *rest = link;
    sys(readlinkat, AT_FDCWD, "/proc/self/ns/pid", link, sizeof link - 1);
    return text_skip(&rest, "pid:[") ? text_number(&rest, 10) : 0;
}
