// Shortens command lines so that what tells each from the others of its program survives, as in
// "cc1plus ... parser.cc".
#ifndef ANALYSIS_SHORT_COMMANDS_H
#define ANALYSIS_SHORT_COMMANDS_H

#include "base/buffer.h"
#include "recording/catalog.h"

struct short_commands {
    const struct catalog *catalog;
    struct interner words;        // each after its program's name
    ARRAY(struct id_list) owners; // by word: the processes that have it, in order
};

void short_commands_init(struct short_commands *commands, const struct catalog *catalog);
void short_commands_free(struct short_commands *commands);
// Only a program's name and the one word that says most may together exceed `columns`.
void short_commands_append(struct short_commands *commands, uint32_t process, size_t columns,
                           struct buffer *out);

#endif
