// The row of menus that narrow the report to a process, a thread, a tag and so on.

import { byId, element } from "./dom.js";
import { formatShare } from "./format.js";

/** @import { Filters, Profile } from "./profile.js" */

/** @type {[Facet, string][]} */
const FACETS = [
    ["process", "Process"],
    ["thread", "Thread"],
    ["tag", "Tag"],
    ["vmTag", "VM tag"],
    ["state", "State"],
    ["class", "Class"],
];

/**
 * A facet's values with their weights in the whole run, heaviest first.
 * @param {Context[]} contexts
 * @param {Float64Array} weights
 * @param {Facet} facet
 */
function facetValues(contexts, weights, facet) {
    /** @type {Map<string, number>} */
    const values = new Map();
    contexts.forEach(({ [facet]: value }, i) => {
        values.set(value, (values.get(value) ?? 0) + weights[i]);
    });
    return [...values].sort((a, b) => b[1] - a[1]);
}

export class FilterMenus {
    /** @param {(filters: Filters) => void} onChange */
    constructor(onChange) {
        this.onChange = onChange;
        /** @type {Map<Facet, {menu: HTMLSelectElement, values: string[]}>} */
        this.menus = new Map();
    }

    /**
     * Offers the facets in which this profile's samples differ.
     * @param {Profile} profile
     */
    offer(profile) {
        const weights = profile.contextWeights();
        const whole = weights.reduce((sum, weight) => sum + weight, 0);
        const row = byId("filters", HTMLElement);
        row.replaceChildren();
        this.menus.clear();
        for (const [facet, label] of FACETS) {
            const values = facetValues(profile.data.contexts, weights, facet);
            if (values.length < 2) continue;
            const menu = element("select", "", new Option("All"));
            menu.id = `filter-${facet}`;
            for (const [value, weight] of values)
                menu.add(new Option(`${value || "(none)"} – ${formatShare(weight, whole)}`));
            menu.addEventListener("change", () => this.onChange(this.chosen()));
            this.menus.set(facet, { menu, values: values.map(([value]) => value) });
            const isLock = facet === "class" && profile.data.name === "lock";
            row.append(element("label", "filter", isLock ? "Lock" : label, menu));
        }
    }

    /** @param {Filters} filters values that are not on offer fall back to "All" */
    choose(filters) {
        for (const [facet, { menu, values }] of this.menus) {
            menu.selectedIndex = 1 + values.findIndex((value) => value === filters[facet]);
            menu.classList.toggle("active", menu.selectedIndex > 0);
        }
    }

    chosen() {
        /** @type {Filters} */
        const filters = {};
        for (const [facet, { menu, values }] of this.menus)
            if (menu.selectedIndex > 0) filters[facet] = values[menu.selectedIndex - 1];
        return filters;
    }
}
