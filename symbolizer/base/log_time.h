// Times as logs print them, which may leave out the zone, the year or the whole date.
#ifndef BASE_LOG_TIME_H
#define BASE_LOG_TIME_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

struct log_time {
    struct tm fields; // local, unless it has a zone
    uint64_t fraction_ns;
    long zone_seconds; // east of UTC
    bool has_zone, has_day, has_year;
};

bool log_time_parse(const char *text, struct log_time *ret);
// Nanoseconds since 1970. What the time leaves out is taken from the first day or year in which it
// does not lie well before `start_date`.
uint64_t log_time_date(const struct log_time *time, uint64_t start_date);

#endif
