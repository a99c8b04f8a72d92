// One way to show an event's stacks on the page, such as with --mine: its functions and its tree.
#ifndef EXPORT_HTML_STACKS_H
#define EXPORT_HTML_STACKS_H

#include "export/html/writer.h"

// Adds keys to the open object. `rows` has the profile's row, or NO_INDEX, for each of the
// dataset's.
void page_write_stacks(struct page_writer *w, const struct profile *profile,
                       const struct id_list *rows);

#endif
