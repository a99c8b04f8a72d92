// What a profile can be split by: the kinds of --by. The table in dimensions.c drives the option,
// its help and completion, the views, the exports' root frames, pprof's labels and the HTML
// report's filters, so a new kind is a row there and its functions.
#ifndef PROFILE_DIMENSIONS_H
#define PROFILE_DIMENSIONS_H

#include "base/json.h"
#include "profile/profile.h"
#include "recording/needs.h"

enum {
    MAX_DIMENSIONS = 32, // so that a set of them fits a uint32_t
    MAX_DIMENSION_COLUMNS = 2,
};

// One value of a dimension of frames. Only a line and an address have more than the id. It has no
// padding.
struct frame_value {
    const char *file; // or NULL
    uint32_t id, line;
    uint64_t address;
};

typedef const char *dimension_text(const struct profile *profile, uint32_t id);

// What a list says of a value, after its name.
struct dimension_column {
    const char *title; // NULL where there is no further column
    dimension_text *text;
    enum {
        SHOWS_TEXT,
        SHOWS_MODULE,
        SHOWS_PATH,
        SHOWS_COMMAND, // which exports leave out unless asked
    } shows;
};

struct dimension {
    const char *name;  // as --by spells it; NULL ends the table
    const char *title; // of a column or a menu
    unsigned traits;   // that it reads, and so the recording must keep
    bool is_detail;    // the sample's detail of this name, which only some events have

    // A value is a frame's, so that a stack has several, or the whole sample's. All but a detail
    // give one of these.
    struct frame_value (*of_frame)(const struct profile *profile,
                                   const struct profile_frame *frame);
    uint32_t (*of_row)(const struct profile *profile, const struct profile_row *row);

    dimension_text *text; // "" for a sample that has none
    struct dimension_column columns[MAX_DIMENSION_COLUMNS];
    // Adds what identifies a value, beside its name, to the open object. May be NULL.
    void (*write_json)(const struct profile *profile, uint32_t id, struct json *json);

    // Of whole samples: the option that selects a value, if that is not the name. It takes the
    // value's text, unless the value has a number.
    const char *selector;
    uint64_t (*number)(const struct profile *profile, uint32_t id);
    // What tells values apart from one profile to the next, if their text does not.
    uint32_t (*source)(const struct profile *profile, uint32_t id);
    bool selects_by_stem; // its selector also takes what a text has before " ("

    bool id_is_function;
    bool differs_between_runs; // so that diff cannot match its values
    bool is_outermost;         // comes first in exports, because it holds those before it here
    bool names_culprits;       // `report` adds who waited for each value and who held it
    bool is_state;             // has few values, and tells by itself what was blocked

    const char *pprof_key;      // if that is not the name
    dimension_text *pprof_text; // if `text` holds an id, which pprof has as a number
};

// In the order of the help.
extern const struct dimension dimensions[];

// The views treat these three in ways of their own.
#define BY_FUNCTION (&dimensions[0])
#define BY_LINE (&dimensions[1])
#define BY_ADDRESS (&dimensions[2])

#define FOR_EACH_DIMENSION(each) \
    for (const struct dimension *(each) = dimensions; (each)->name; (each)++)

static inline uint32_t dimension_bit(const struct dimension *dimension)
{
    return 1U << (dimension - dimensions);
}

// NULL if there is none. Case does not matter.
const struct dimension *dimension_named(const char *name);
// NULL unless the dimension is one of this event's details.
const struct detail_type *dimension_detail(const struct dimension *dimension,
                                           enum profile_event event);
bool dimension_suits(const struct dimension *dimension, enum profile_event event);
// For a dimension of whole samples that suits the profile's event.
uint32_t dimension_of_row(const struct dimension *dimension, const struct profile *profile,
                          const struct profile_row *row);

struct dimension_list {
    const struct dimension *items[MAX_DIMENSIONS];
    size_t count;
};

// Those of whole samples that suit the event, or for PROFILE_DEFAULT any event; outermost first.
struct dimension_list dimensions_of_samples(enum profile_event event);

#endif
