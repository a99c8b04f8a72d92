// Finds and reads the source files that debug info names.
#ifndef VIEWS_SOURCE_H
#define VIEWS_SOURCE_H

#include "base/text.h"

struct source_search {
    struct text_list maps;        // each is OLD=NEW: a leading part of a path, and its replacement
    struct text_list directories; // searched for the path, then for ever shorter ends of it
    const char *sysroot;          // may be NULL
};

void source_search_free(struct source_search *search);

struct source_file {
    char *path; // where it was found; NULL if nowhere
    uint64_t mtime_ns;
    char *doubt;            // why it may not be what was profiled: see source_shelf.h. Or NULL
    struct text_list lines; // line 1 first; without line ends, and with tabs expanded
    struct buffer text;     // private
};

// Tries the maps, the directories, the sysroot and last the path as it is. On failure the file is
// empty, and still to be closed.
bool source_file_open(struct source_file *file, const char *recorded_path,
                      const struct source_search *search, struct error *err);
void source_file_close(struct source_file *file);
// "" for a line that the file does not have.
const char *source_file_line(const struct source_file *file, uint32_t line);

#endif
