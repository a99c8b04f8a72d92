// A function's instructions, with their weight, their source lines and their loops.
#ifndef VIEWS_ASSEMBLY_H
#define VIEWS_ASSEMBLY_H

#include "analysis/disassembly.h"
#include "views/listing.h"

void assembly_print(const struct profile *profile, const struct listing_options *options,
                    uint32_t function, const struct disassembly *disassembly,
                    struct canvas *canvas);
// Adds "function" and "code" to the open object, with every instruction.
void assembly_write_json(const struct profile *profile, uint32_t function,
                         const struct disassembly *disassembly, struct json *json);

#endif
