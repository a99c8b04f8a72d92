#include "profile/own_stacks.h"

static void reverse(struct id_list *list)
{
    for (size_t i = 0, k = list->count; i + 1 < k; i++, k--) {
        uint32_t item = list->items[i];
        list->items[i] = list->items[k - 1];
        list->items[k - 1] = item;
    }
}

static void add_library_leaf(struct tables *tables, uint32_t site, struct id_list *locations)
{
    struct catalog *catalog = tables->catalog;
    uint32_t inlined = catalog_resolve(catalog, site).count - 1;
    array_push(locations, tables_location(tables, marker_site(catalog, MARKER_LIBRARY)));
    array_push(locations, tables_outer_location(tables, site, inlined));
}

bool own_stack_make(struct tables *tables, const struct id_list *sites, struct owner_place owner,
                    struct id_list *locations)
{
    bool has_own = false, has_own_since_gap = false, is_called_by_own = false;
    locations->count = 0;
    for (size_t i = sites->count; i-- > owner.site;) {
        uint32_t index = sites->items[i];
        const struct site site = tables->catalog->sites.items[index];
        if (site.module) {
            bool was_called_by_own = is_called_by_own;
            uint32_t location = tables_own_location(
                tables, index, i == owner.site ? owner.frame : 0, &is_called_by_own);
            if (location != NO_INDEX)
                array_push(locations, location);
            has_own_since_gap |= location != NO_INDEX && !was_called_by_own;
            has_own |= has_own_since_gap;
            if (i == owner.site && !has_own_since_gap)
                add_library_leaf(tables, index, locations);
            continue;
        }
        bool is_gap = marker_is_gap(site.frame);
        if (is_gap || is_called_by_own || (i == owner.site && !has_own_since_gap))
            array_push(locations, tables_location(tables, index));
        has_own_since_gap &= !is_gap;
        is_called_by_own = false;
    }
    reverse(locations);
    return has_own;
}
