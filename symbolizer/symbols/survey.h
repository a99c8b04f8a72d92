// Asks every question that any view of a dump could ask, so that packing knows what to store.
#ifndef SYMBOLS_SURVEY_H
#define SYMBOLS_SURVEY_H

#include "dump/file.h"
#include "symbols/symbols.h"

// Reads the files to their ends, as one dump, and leaves the answers in `symbols`.
void survey_files(struct symbols *symbols, struct dump_file *files, size_t count);

#endif
