#include "recording/evidence.h"

static uint32_t site_if_any(struct catalog *catalog, uint32_t image, frame_t frame)
{
    return frame ? catalog_site(catalog, image, frame) : 0;
}

static frame_t first_caller(const struct sample *sample)
{
    for (uint32_t i = 1; i < sample->frames_count && frame_kind(sample->stack[i]) != FRAME_MARKER;
         i++)
        if (frame_kind(sample->stack[i]) == FRAME_RETURN)
            return sample->stack[i];
    return 0;
}

bool evidence_of(struct catalog *catalog, const struct reading *reading, struct evidence *ret)
{
    const struct sample *sample = reading->sample;
    if (!sample_needs_repair(sample) || frame_kind(sample->stack[0]) != FRAME_EXACT)
        return false;
    frame_t tos = sample->flags & SAMPLE_HAS_EXTERNAL_CALLBACK ? 0 : sample->tos;
    *ret = (struct evidence){
        .pc = catalog_site(catalog, reading->image, sample->stack[0]),
        .caller = site_if_any(catalog, reading->image, first_caller(sample)),
        .tos = site_if_any(catalog, reading->image, tos),
        .stack_buffer = {site_if_any(catalog, reading->image, sample->stack_buffer[0]),
                         site_if_any(catalog, reading->image, sample->stack_buffer[1])},
        .pc_marker = site_if_any(catalog, reading->image, sample->pc_marker),
        .lr = site_if_any(catalog, reading->image, sample->lr),
    };
    return ret->tos | ret->stack_buffer[0] | ret->stack_buffer[1] | ret->pc_marker | ret->lr;
}

static struct symbol_address address_of(const struct catalog *catalog, uint32_t site)
{
    return (struct symbol_address){catalog->sites.items[site].module,
                                   catalog->sites.items[site].frame};
}

uint32_t evidence_missing_caller(struct catalog *catalog, const struct evidence *evidence)
{
    struct leaf_evidence leaf = {
        .pc = address_of(catalog, evidence->pc),
        .caller = address_of(catalog, evidence->caller),
        .tos = address_of(catalog, evidence->tos),
        .stack_buffer = {address_of(catalog, evidence->stack_buffer[0]),
                         address_of(catalog, evidence->stack_buffer[1])},
        .pc_marker = address_of(catalog, evidence->pc_marker),
        .lr = address_of(catalog, evidence->lr),
    };
    struct symbol_address missing;
    return symbols_repair_leaf(catalog->symbols, &leaf, &missing)
               ? catalog_site_in(catalog, missing.module, missing.frame)
               : 0;
}
