#include "base/units.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static struct quantity scaled(uint64_t amount, double step, const char *const *units)
{
    struct quantity result;
    double value = (double)amount;
    int decimals = 0;
    for (; value >= step - 0.5 && units[1]; units++) {
        value /= step;
        decimals = (value < 99.95) + (value < 9.995);
    }
    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, value, *units);
    return result;
}

struct quantity format_duration(uint64_t ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s", NULL};
    return scaled(ns, 1000, units);
}

struct quantity format_bytes(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB", NULL};
    return scaled(bytes, 1024, units);
}

struct quantity format_count(uint64_t count)
{
    struct quantity result = {0};
    char digits[24], *next = result.text;
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return result;
}

struct quantity format_percent(uint64_t part, uint64_t whole)
{
    struct quantity result = {"<0.1%"};
    double percent = 100 * share_of(part, whole);
    if (percent == 0 || percent >= 0.05)
        snprintf(result.text, sizeof result.text, "%.1f%%", percent);
    return result;
}

struct quantity format_date(uint64_t realtime_ns)
{
    struct quantity result = {0};
    time_t seconds = (time_t)(realtime_ns / NS_PER_SECOND);
    struct tm date;
    if (gmtime_r(&seconds, &date))
        strftime(result.text, sizeof result.text, "%Y-%m-%d %H:%M:%S UTC", &date);
    return result;
}

static struct tm local_fields(uint64_t realtime_ns)
{
    struct tm date = {0};
    tzset();
    localtime_r(&(time_t){(time_t)(realtime_ns / NS_PER_SECOND)}, &date);
    return date;
}

struct quantity format_moment(uint64_t realtime_ns, char separator)
{
    struct quantity result = {0};
    struct tm date = local_fields(realtime_ns);
    size_t length = strftime(result.text, sizeof result.text, "%Y-%m-%d %H:%M:%S", &date);
    result.text[strcspn(result.text, " ")] = separator;
    snprintf(result.text + length, sizeof result.text - length, ".%03u",
             (unsigned)(realtime_ns % NS_PER_SECOND / NS_PER_MS));
    return result;
}

struct quantity format_zone(uint64_t realtime_ns)
{
    struct quantity result;
    long minutes = local_fields(realtime_ns).tm_gmtoff / 60;
    snprintf(result.text, sizeof result.text, "%c%02d:%02d", minutes < 0 ? '-' : '+',
             (int)(labs(minutes) / 60), (int)(labs(minutes) % 60));
    return result;
}
