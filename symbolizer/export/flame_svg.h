// Draws a call tree as a static flame graph, with the root on top. No script runs in it: a box's
// details are in its <title>, which viewers show on hover.
#ifndef EXPORT_FLAME_SVG_H
#define EXPORT_FLAME_SVG_H

#include "profile/call_tree.h"

// Degrees and percentages.
struct hsl {
    unsigned hue, saturation, lightness;
};

struct flame_key {
    const char *text;
    struct hsl colour;
};

struct flame_svg {
    // Finished. A box is as wide as its children and its own weight.
    const struct call_tree *tree;
    const char *title;
    struct text_list captions; // lines under the title
    ARRAY(struct flame_key) legend;
    // Gives a box's colour, and appends what follows its name on hover.
    struct hsl (*describe)(const void *context, uint32_t node, struct buffer *text);
    const void *context;
};

void flame_svg_write(const struct flame_svg *graph, FILE *out);

#endif
