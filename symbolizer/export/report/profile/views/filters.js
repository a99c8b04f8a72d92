// The menus that narrow the report to a process, a thread, a tag and so on.

import { byId, element } from "../../common/dom.js";
import { formatShare } from "../../common/format.js";
import { selectorTakes } from "../model/dataset.js";

/** @import { Slice } from "../model/slice.js" */

/** The table has the rest. */
const MOST_ENTRIES = 300;

/**
 * Whether the event's samples differ in a dimension. A lone lock or class is worth naming too.
 * @param {Slice} slice
 * @param {Dimension} dimension
 */
export function isWorthShowing({ dataset }, { name, values, isDetail }) {
    const keys = new Set(
        Array.from(dataset.contexts[name].subarray(1), (value) => values[value][1]),
    );
    return keys.size > 1 || (isDetail && keys.size === 1 && !keys.has("[none]"));
}

/**
 * What each choice would give under the rest of the selection, heaviest first.
 * @param {Slice} slice
 * @param {Dimension} dimension
 */
function entriesOf(slice, dimension) {
    const { contexts, contextOfRow, imageOfRow } = slice.dataset;
    const { [dimension.selector]: chosen, ...others } = slice.selection.filters;
    const { amounts, rows } = chosen ? slice.vary({ filters: others }) : slice;
    /** @type {Map<string, {value: number, image: number, weight: number}>} */
    const byKey = new Map();
    for (const row of rows) {
        const value = contexts[dimension.name][contextOfRow[row]];
        const key = dimension.values[value][1];
        const entry = byKey.get(key) ?? { value, image: imageOfRow[row], weight: 0 };
        entry.weight += amounts.weight[row];
        byKey.set(key, entry);
    }
    const whole = slice.sum(amounts.weight, rows);
    const entries = [...byKey]
        .sort((a, b) => b[1].weight - a[1].weight)
        .filter(([key], rank) => rank < MOST_ENTRIES || key === chosen)
        .map(([key, { value, image, weight }]) => [
            key,
            `${slice.recording.labelOf(dimension, value, image)} – ${formatShare(weight, whole)}`,
        ]);
    if (chosen && !byKey.has(chosen)) {
        const [name] =
            dimension.values.find((value) => selectorTakes(dimension, chosen, value)) ?? [];
        entries.push([chosen, `${name} – no samples`]);
    }
    return { entries, hidden: Math.max(0, byKey.size - entries.length) };
}

export class FilterMenus {
    /**
     * @param {Dimension[]} dimensions
     * @param {import("../../common/address.js").Address} address
     */
    constructor(dimensions, address) {
        this.menus = dimensions.map((dimension) => {
            const menu = element("select", "");
            menu.id = `filter-${dimension.name}`;
            menu.addEventListener("change", () =>
                address.change({ [dimension.selector]: menu.value }),
            );
            const label = element("label", "filter", dimension.title, menu);
            byId("filters", HTMLElement).append(label);
            return { dimension, menu, label };
        });
    }

    /** @param {Slice} slice */
    show(slice) {
        for (const { dimension, menu, label } of this.menus) {
            const chosen = slice.selection.filters[dimension.selector] ?? "";
            label.hidden =
                !slice.dataset.dimensions.includes(dimension) ||
                !(chosen || isWorthShowing(slice, dimension));
            if (label.hidden) continue;
            const { entries, hidden } = slice.keep(`menu ${dimension.name}`, () =>
                entriesOf(slice, dimension),
            );
            menu.replaceChildren(
                new Option("All", ""),
                ...entries.map(([key, text]) => new Option(text, key)),
            );
            if (hidden)
                menu.add(
                    Object.assign(new Option(`${hidden} more are in the table`), {
                        disabled: true,
                    }),
                );
            menu.value = chosen;
            menu.classList.toggle("active", Boolean(chosen));
        }
    }
}
