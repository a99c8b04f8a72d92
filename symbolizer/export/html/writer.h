// What the parts of the profile's page share while they write its data. report/profile/data.d.ts
// describes that.
#ifndef EXPORT_HTML_WRITER_H
#define EXPORT_HTML_WRITER_H

#include "export/export.h"
#include "export/html/values.h"
#include "recording/contents.h"

struct page_writer {
    struct json json;
    const struct export_request *request;
    struct recording *recording;
    struct page_values values;
    struct interner texts;         // the names and paths that columns refer to; the first is ""
    struct interner functions;     // gives each function one number in all events
    struct id_list function_names; // by that number, into the texts
    bool offers_mine;
};

// A time, or null for UINT64_MAX.
static inline void page_write_time(struct json *json, const char *key, uint64_t ns)
{
    if (ns == UINT64_MAX)
        json_null(json, key);
    else
        json_uint(json, key, ns);
}

// Each adds keys to the open object.

// "datasets": the samples of the exported events, and of those that their figures depend on.
void page_write_datasets(struct page_writer *w);
// "runs", "images", "processes", "processTree", "marks" and "stalls".
void page_write_tracks(struct page_writer *w);
// "sources", which is null unless they were asked for.
void page_write_sources(struct page_writer *w);

// The event whose samples the page has for this one.
static inline enum profile_event dataset_of(enum profile_event event)
{
    return event == PROFILE_PEAK ? PROFILE_LIVE : event;
}

#endif
