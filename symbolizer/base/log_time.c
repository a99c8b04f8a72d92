#include "base/log_time.h"

#include "base/memory.h"
#include "base/units.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
// Of 2008. A smaller number is a time since the run began.
#define EARLIEST_EPOCH_SECONDS 1200000000ULL
#define LAST_SECOND (UINT64_MAX / NS_PER_SECOND - 1)

enum {
    HOUR = 3600,
    DAY = 24 * HOUR,
    LEAP_YEAR = 2000 - 1900,
};

// Scales the digits after a point or a comma to `unit_ns`.
static const char *read_fraction(const char *text, uint64_t unit_ns, uint64_t *ret)
{
    *ret = 0;
    if ((*text != '.' && *text != ',') || !isdigit((unsigned char)text[1]))
        return text;
    for (text++; isdigit((unsigned char)*text); text++)
        *ret += (uint64_t)(*text - '0') * (unit_ns /= 10);
    return text;
}

// Seconds, milliseconds, microseconds or nanoseconds, by their size.
static bool parse_epoch(const char *text, struct log_time *ret)
{
    text += *text == '@';
    size_t digits = strspn(text, DIGITS);
    uint64_t count = digits < 20 ? strtoull(text, NULL, 10) : 0, unit_ns = NS_PER_SECOND;
    while (unit_ns > 1 && count / (NS_PER_SECOND / unit_ns) >= EARLIEST_EPOCH_SECONDS * 1000)
        unit_ns /= 1000;
    uint64_t seconds = count / (NS_PER_SECOND / unit_ns), fraction_ns;
    if (*read_fraction(text + digits, unit_ns, &fraction_ns) || seconds < EARLIEST_EPOCH_SECONDS ||
        seconds > LAST_SECOND)
        return false;
    *ret = (struct log_time){.fraction_ns = count * unit_ns % NS_PER_SECOND + fraction_ns,
                             .has_zone = true,
                             .has_day = true,
                             .has_year = true};
    return gmtime_r(&(time_t){(time_t)seconds}, &ret->fields);
}

static const char *read_zone(const char *text, struct log_time *time)
{
    const char *name = text + strspn(text, " ");
    if (strncasecmp(name, "UTC", 3) == 0 || strncasecmp(name, "GMT", 3) == 0 || *name == 'z') {
        time->has_zone = true;
        text = name + (*name == 'z' ? 1 : 3);
    }
    struct tm zone = {0};
    const char *end = strptime(text, "%z", &zone);
    time->has_zone |= end != NULL;
    time->zone_seconds = zone.tm_gmtoff;
    return end ? end : text;
}

static bool day_exists(const struct log_time *time)
{
    struct tm noon = {.tm_year = time->has_year ? time->fields.tm_year : LEAP_YEAR,
                      .tm_mon = time->fields.tm_mon,
                      .tm_mday = time->fields.tm_mday,
                      .tm_hour = 12};
    time_t seconds = timegm(&noon);
    return noon.tm_mday == time->fields.tm_mday && seconds >= 0 &&
           (uint64_t)seconds < LAST_SECOND - DAY;
}

static bool parse_in_layout(const char *text, const char *day_layout, struct log_time *ret)
{
    *ret = (struct log_time){.has_day = *day_layout, .has_year = strstr(day_layout, "%Y")};
    text = strptime(text, day_layout, &ret->fields);
    text = text ? strptime(text, "%H:%M", &ret->fields) : NULL;
    if (text && *text == ':' && (text = strptime(text, ":%S", &ret->fields)))
        text = read_fraction(text, NS_PER_SECOND, &ret->fraction_ns);
    if (!text)
        return false;
    text = read_zone(text, ret);
    if (*text && ret->has_day && !ret->has_year) {
        text = strptime(text, " %Y", &ret->fields);
        ret->has_year = true;
    }
    return text && !*text && (!ret->has_day || day_exists(ret));
}

bool log_time_parse(const char *text, struct log_time *ret)
{
    static const char *const day_layouts[] = {
        "",          "%Y-%m-%dT", "%Y-%m-%d ",     "%Y/%m/%d ", "%d %b %Y ",
        "%d-%b-%Y ", "%d/%b/%Y:", "%a, %d %b %Y ", "%b %d ",    "%a %b %d ",
    };
    char *bare = mem_strdup(text + strspn(text, " \t["));
    for (size_t end = strlen(bare); end && strchr(" \t\r\n]", bare[end - 1]);)
        bare[--end] = '\0';
    bool is_parsed = parse_epoch(bare, ret);
    for (size_t i = 0; i < COUNT_OF(day_layouts) && !is_parsed; i++)
        is_parsed = parse_in_layout(bare, day_layouts[i], ret);
    free(bare);
    return is_parsed;
}

static time_t seconds_of(const struct log_time *time, struct tm fields)
{
    fields.tm_isdst = -1;
    return time->has_zone ? timegm(&fields) - time->zone_seconds : mktime(&fields);
}

uint64_t log_time_date(const struct log_time *time, uint64_t start_date)
{
    time_t earliest = (time_t)(start_date / NS_PER_SECOND) - (time->has_day ? 30 * DAY : 6 * HOUR);
    struct tm fields = time->fields, before;
    gmtime_r(&(time_t){earliest - DAY}, &before);
    if (!time->has_year)
        fields.tm_year = before.tm_year;
    if (!time->has_day) {
        fields.tm_mon = before.tm_mon;
        fields.tm_mday = before.tm_mday;
    }
    while (!time->has_year && seconds_of(time, fields) < earliest)
        ++*(time->has_day ? &fields.tm_year : &fields.tm_mday);
    time_t seconds = seconds_of(time, fields);
    return seconds < 0 ? 0 : (uint64_t)seconds * NS_PER_SECOND + time->fraction_ns;
}
