// Quantities as people read them. The text is returned by value, so a call can be an argument:
// printf("%s", format_duration(ns).text). A pointer to it ends with that statement.
#ifndef BASE_UNITS_H
#define BASE_UNITS_H

#include <stdint.h>

#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_SECOND 1000000000ULL

struct quantity {
    char text[32];
};

// Three significant digits: "850 ns", "12.5 us", "1.20 ms", "75.0 s", "4210 s".
struct quantity format_duration(uint64_t ns);
// "512 B", "1.50 KiB", "20.0 GiB".
struct quantity format_bytes(uint64_t bytes);
// "1,234,567".
struct quantity format_count(uint64_t count);
// "12.5%". A part that is not 0 is at least "<0.1%"; any part of nothing is "0.0%".
struct quantity format_percent(uint64_t part, uint64_t whole);
// "2025-01-31 12:00:00 UTC".
struct quantity format_date(uint64_t realtime_ns);
// Local, and rounded down: "2025-01-31 13:00:00.250" for the separator ' '.
struct quantity format_moment(uint64_t realtime_ns, char separator);
// The local zone at that time: "+01:00".
struct quantity format_zone(uint64_t realtime_ns);

// 0 for a whole of 0.
static inline double share_of(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

// The "s" of a plural.
static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
