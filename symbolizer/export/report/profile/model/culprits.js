// For each lock: its longest wait, who waited for it most, and who kept others waiting most. See
// views/culprits.c.

import { heaviestName } from "./ranking.js";
import { selectionOptions } from "./selection.js";

/** @import { Side, Slice } from "./slice.js" */

/** @typedef {{longest: number, waiter: string, holder: string}} Culprits */

/** As in selects_by_activity() of recording/selection.c. */
const OF_ACTIVITY = ["thread", "tag", "vm-tag", "state", "focus", "ignore"];

/**
 * Whether there is a selector that findCulprits() cannot apply to the other side.
 * @param {Slice} slice
 */
export function isOtherSideWider({ recording, selection, other }) {
    const options = selectionOptions(recording.report, selection);
    return Boolean(other) && options.some(([name]) => OF_ACTIVITY.includes(name));
}

/**
 * @param {Map<string, Culprits>} found by the lock's name
 * @param {Side} side
 * @param {"waiter" | "holder"} role
 * @param {{amounts: import("./weighing.js").RowAmounts, rows: Iterable<number>}} chosen
 */
function addSide(found, { stacks }, role, { amounts, rows }) {
    /** @type {Map<string, Map<string, number>>} By lock, and by the function's name. */
    const weights = new Map();
    for (const row of rows) {
        const lock = stacks.texts[stacks.rows.lock[row]];
        const culprits = found.get(lock) ?? { longest: 0, waiter: "", holder: "" };
        const byName = weights.get(lock) ?? new Map();
        const name = stacks.texts[stacks.rows.culprit[row]];
        culprits.longest = Math.max(culprits.longest, amounts.longest[row]);
        if (name && amounts.weight[row])
            byName.set(name, (byName.get(name) ?? 0) + amounts.weight[row]);
        found.set(lock, culprits);
        weights.set(lock, byName);
    }
    for (const [lock, culprits] of found)
        if (weights.has(lock)) culprits[role] = heaviestName(weights.get(lock));
}

/**
 * The other side is taken whatever threads and tags are selected: those are of this one.
 * @param {Slice} slice of the lock or the held event
 */
export function findCulprits(slice) {
    return slice.keep("culprits", () => {
        const { recording, selection, other } = slice;
        const showsWaiters = slice.event.spans;
        /** @type {Map<string, Culprits>} */
        const found = new Map();
        addSide(found, slice, showsWaiters ? "waiter" : "holder", slice);
        if (!other) return found;
        const event = { ...slice.event, spans: !showsWaiters };
        const amounts = recording.weigh(other.dataset, { ...selection, event });
        const images = recording.imageMask(selection.filters);
        const { imageOfRow } = other.dataset;
        const rows = [...imageOfRow.keys()].filter((row) => images[imageOfRow[row]]);
        addSide(found, other, showsWaiters ? "holder" : "waiter", { amounts, rows });
        return found;
    });
}
