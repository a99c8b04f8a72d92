// The catalog's interpreters, and the lines that their frames stand for.
#ifndef RECORDING_INTERPRETED_H
#define RECORDING_INTERPRETED_H

#include "recording/catalog.h"

void interpreted_add_interpreter(struct catalog *catalog, uint32_t image,
                                 const struct interpreter_record *record);
// `text` must last as long as the catalog.
void interpreted_add_text(struct catalog *catalog, uint32_t image, uint64_t id, const char *text);
void interpreted_add_line(struct catalog *catalog, uint32_t image,
                          const struct source_line_record *record);
// The interpreter that lies in this binary, or NULL.
const struct interpreter *interpreter_in(const struct catalog *catalog,
                                         const struct symbol_module *module);

#endif
