// Sites, and the stacks that are made of them: from what was recorded to what is shown.
#ifndef RECORDING_SITES_H
#define RECORDING_SITES_H

#include "recording/catalog.h"

// Beside those of enum frame_marker: time without a stack.
#define MARKER_UNSAMPLED 0

// The sites of a sample's tos, stack_buffer, pc_marker and lr.
struct evidence {
    uint32_t tos, stack_buffer[2], pc_marker, lr;
};

void sites_add_module(struct catalog *catalog, uint32_t image, const struct module_record *record);
uint32_t marker_site(struct catalog *catalog, unsigned marker);
// "[async]" and its kin; NULL for a later release's.
const char *marker_name(frame_t frame);

// False if the sample's leaf needs no repair, or there is nothing to repair it with.
bool evidence_of(struct catalog *catalog, uint32_t image, const struct sample *sample,
                 struct evidence *ret);
// Puts back the caller of a frameless leaf, if the evidence holds it. Stacks are leaf first.
bool stack_repair(struct catalog *catalog, const struct evidence *evidence, struct id_list *stack);

// Replaces `shown` with a recorded stack as profiles show it: without the agent's frames, with each
// callback once, and with the markers that the sample's `flags` stand for. Never empty.
void stack_show(struct catalog *catalog, const struct id_list *recorded, unsigned flags,
                struct id_list *shown);
// Continues a recorded stack, after stack_show(), with the one that created its thread.
void stack_show_creator(struct catalog *catalog, uint32_t thread, struct id_list *shown);

#endif
