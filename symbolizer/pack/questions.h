// Asks what the views of a dump will ask about its addresses, and through the same functions, so
// that packing knows what to store.
#ifndef PACK_QUESTIONS_H
#define PACK_QUESTIONS_H

#include "dump/set.h"
#include "symbols/symbols.h"

// Reads all the files as one dump, or `only_file` of them, and leaves the answers in `symbols`.
void ask_every_question(struct symbols *symbols, struct dump_set *files,
                        struct dump_file *only_file);

#endif
