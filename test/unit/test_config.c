#include "base/memory.h"
#include "config/settings.h"
#include "config/values.h"
#include "format/sample.h"
#include "unit.h"

static const struct setting *nearest(const char *name)
{
    return setting_nearest(name, strlen(name));
}

static uint64_t field_of(const struct config *config, const struct setting *setting)
{
    uint64_t value;
    memcpy(&value, (const char *)config + setting->offset, sizeof value);
    return value;
}

static const struct {
    const char *variable, *text;
    uint64_t value;
} accepted[] = {
    {"SAMPLER_FREQUENCY", "1", 1},
    {"SAMPLER_FREQUENCY", " 1khz ", 1000},
    {"SAMPLER_FREQUENCY", "2.5 kHz", 2500},
    {"SAMPLER_FREQUENCY", "20000Hz", 20000},
    {"SAMPLER_BUFFER", "4M", 4 << 20},
    {"SAMPLER_BUFFER", "4MiB", 4 << 20},
    {"SAMPLER_BUFFER", "1.5k", 1536},
    {"SAMPLER_FLUSH", "1.5s", 1500000000},
    {"SAMPLER_FLUSH", ".5", 500000000},
    {"SAMPLER_FLUSH", "EXIT", FLUSH_AT_EXIT},
    {"SAMPLER_DURATION", "5min", 300000000000},
    {"SAMPLER_EVENTS", "Wall, LOCK", 1 << EVENT_WALL | 1 << EVENT_LOCK | 1 << EVENT_HELD},
    {"SAMPLER_EVENTS", "live", 1 << EVENT_ALLOC | 1 << EVENT_MAP},
    {"SAMPLER_EVENTS", "mapped", 1 << EVENT_ALLOC | 1 << EVENT_MAP},
    {"SAMPLER_TIMER", "Perf", TIMER_PERF},
    {"SAMPLER_OVERWRITE", "Yes", 1},
    {"SAMPLER_FOLLOW", "off", 0},
    {"SAMPLER_DEPTH", "4096", 4096},
    {"SAMPLER_ALLOC_INTERVAL", "  ", 512 << 10},
    {"SAMPLER_LOG", "0", LOG_OFF},
};

TEST_LOOP(values_are_read_as_people_type_them, COUNT_OF(accepted))
{
    struct config config;
    const struct setting *setting = nearest(accepted[_i].variable);
    config_init(&config);
    ck_assert(setting_apply(setting, accepted[_i].text, &config));
    ck_assert_uint_eq(field_of(&config, setting), accepted[_i].value);
}

static const char *const refused[][2] = {
    {"SAMPLER_FREQUENCY", "0"},      {"SAMPLER_FREQUENCY", "20001"},
    {"SAMPLER_FREQUENCY", "-5"},     {"SAMPLER_FREQUENCY", "99.5"},
    {"SAMPLER_FREQUENCY", "1e3"},    {"SAMPLER_FREQUENCY", "18446744073709551617"},
    {"SAMPLER_DEPTH", "4097"},       {"SAMPLER_DEPTH", "12 34"},
    {"SAMPLER_BUFFER", "M"},         {"SAMPLER_BUFFER", "17179869185G"},
    {"SAMPLER_FLUSH", "1.2.3"},      {"SAMPLER_ROTATE", "10ms"},
    {"SAMPLER_EVENTS", "cpu,cache"}, {"SAMPLER_EVENTS", ","},
    {"SAMPLER_PAUSED", "2"},
};

TEST_LOOP(a_bad_value_leaves_the_default, COUNT_OF(refused))
{
    struct config config, defaults;
    config_init(&config);
    config_init(&defaults);
    ck_assert(!setting_apply(nearest(refused[_i][0]), refused[_i][1], &config));
    ck_assert_mem_eq(&config, &defaults, sizeof config);
}

TEST(every_setting_accepts_its_default_and_is_its_own_nearest)
{
    struct config config;
    for (const struct setting *setting = settings; setting->variable; setting++) {
        ck_assert(!setting->fallback || setting_apply(setting, setting->fallback, &config));
        ck_assert_ptr_eq(nearest(setting->variable), setting);
    }
}

TEST(slips_find_their_setting_and_strangers_none)
{
    ck_assert_str_eq(nearest("SAMPLER_FREQ")->variable, "SAMPLER_FREQUENCY");
    ck_assert_str_eq(nearest("SAMPLER_OUTPUT_FILE")->variable, "SAMPLER_OUTPUT");
    ck_assert_str_eq(nearest("SMAPLER_EVENTS")->variable, "SAMPLER_EVENTS");
    ck_assert_str_eq(nearest("sampler_depth")->variable, "SAMPLER_DEPTH");
    ck_assert_ptr_null(nearest("SAMPLE_RATE"));
    ck_assert_ptr_null(nearest("SHELL"));
    ck_assert_ptr_null(nearest(RUN_VARIABLE));
}

TEST(a_swap_of_neighbours_is_one_edit)
{
    ck_assert_uint_eq(edit_distance("report", 6, "REPROT", 6), 1);
    ck_assert_uint_eq(edit_distance("kitten", 6, "sitting", 7), 3);
    ck_assert_uint_eq(edit_distance("", 0, "top", 3), 3);
}
