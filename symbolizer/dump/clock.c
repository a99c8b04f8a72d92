#include "dump/clock.h"

#include "base/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The file's first line is "monotonic SECONDS NANOSECONDS".
static uint64_t namespace_offset(void)
{
    char line[128] = "", *rest;
    FILE *file = fopen("/proc/self/timens_offsets", "re");
    if (!file)
        return 0;
    const char *numbers = fgets(line, sizeof line, file) ? line + strcspn(line, " ") : "";
    fclose(file);
    uint64_t seconds = (uint64_t)strtoll(numbers, &rest, 10);
    return seconds * NS_PER_SECOND + strtoull(rest, NULL, 10);
}

uint64_t dump_clock_now_ns(void)
{
    return monotonic_now_ns() - namespace_offset();
}
