// Tells the user's code from that of libraries, for --mine. Templates and inlined functions live in
// the user's binary, so the source path decides where there is one, then the name, then the module.
#ifndef PROFILE_OWN_CODE_H
#define PROFILE_OWN_CODE_H

#include "recording/catalog.h"
#include "recording/selection.h"

struct own_code {
    const struct catalog *catalog;
    ARRAY(struct code_place) mine, not_mine;
    ARRAY(uint8_t) by_function; // 0 while unknown, else the verdict plus one
    struct map by_place;        // the same, by file and module
};

void own_code_init(struct own_code *own, const struct selection *selection,
                   const struct catalog *catalog);
void own_code_free(struct own_code *own);
// All frames of a function get the same answer.
bool own_code_has(struct own_code *own, const struct symbol_frame *frame);

#endif
