// The row of menus that narrow the report to a process, a thread, a tag and so on.

import { byId, element } from "./dom.js";
import { formatShare } from "./format.js";

/** @import { Filters, Profile } from "./profile.js" */

/**
 * A dimension's values with their weights in the whole run, heaviest first.
 * @param {Context[]} contexts
 * @param {Float64Array} weights
 * @param {string} dimension
 */
function valuesOf(contexts, weights, dimension) {
    /** @type {Map<string, number>} */
    const values = new Map();
    contexts.forEach(({ [dimension]: value }, i) => {
        values.set(value, (values.get(value) ?? 0) + weights[i]);
    });
    return [...values].sort((a, b) => b[1] - a[1]);
}

export class FilterMenus {
    /** @param {(filters: Filters) => void} onChange */
    constructor(onChange) {
        this.onChange = onChange;
        /** @type {Map<string, {menu: HTMLSelectElement, values: string[]}>} */
        this.menus = new Map();
    }

    /**
     * Offers the dimensions in which this profile's samples differ.
     * @param {Profile} profile
     */
    offer(profile) {
        const weights = profile.contextWeights();
        const whole = weights.reduce((sum, weight) => sum + weight, 0);
        const row = byId("filters", HTMLElement);
        row.replaceChildren();
        this.menus.clear();
        for (const { name: dimension, title } of profile.data.dimensions) {
            const values = valuesOf(profile.data.contexts, weights, dimension);
            if (values.length < 2) continue;
            const menu = element("select", "", new Option("All"));
            menu.id = `filter-${dimension}`;
            for (const [value, weight] of values)
                menu.add(new Option(`${value || "(none)"} – ${formatShare(weight, whole)}`));
            menu.addEventListener("change", () => this.onChange(this.chosen()));
            this.menus.set(dimension, { menu, values: values.map(([value]) => value) });
            row.append(element("label", "filter", title, menu));
        }
    }

    /** @param {Filters} filters values that are not on offer fall back to "All" */
    choose(filters) {
        for (const [dimension, { menu, values }] of this.menus) {
            menu.selectedIndex = 1 + values.findIndex((value) => value === filters[dimension]);
            menu.classList.toggle("active", menu.selectedIndex > 0);
        }
    }

    chosen() {
        /** @type {Filters} */
        const filters = {};
        for (const [dimension, { menu, values }] of this.menus)
            if (menu.selectedIndex > 0) filters[dimension] = values[menu.selectedIndex - 1];
        return filters;
    }
}
