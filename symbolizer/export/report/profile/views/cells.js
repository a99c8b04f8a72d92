// Figures, as the table and the function's pane show them.

import { element, figure } from "../../common/dom.js";
import { formatAmount, formatShare, shortPath } from "../../common/format.js";

/**
 * An amount, its share of the selection, and a bar. Nothing for 0, so that what matters stands out.
 * @param {number} weight
 * @param {import("../model/slice.js").Slice} slice
 */
export function weightFigures(weight, slice) {
    if (!weight) return [];
    const bar = element("span", "bar");
    bar.style.setProperty("--share", `${(100 * weight) / slice.weight}%`);
    return [
        figure("amount", weight, formatAmount(weight, slice.event.unit)),
        element("span", "share", formatShare(weight, slice.weight)),
        bar,
    ];
}

/** @param {boolean} isInlined */
export function inlinedNote(isInlined) {
    return isInlined ? [element("span", "badge", "inlined")] : [];
}

/** @param {string | undefined} caller of a function without a name */
export function callerNote(caller) {
    if (!caller) return [];
    const note = element("span", "under", `(under ${caller})`);
    note.title = caller;
    return [note];
}

/**
 * "file:line", which keeps its number where the file's name is cut.
 * @param {string} place
 */
export function placeFigure(place) {
    const [, file, line] = /^(.*?)(:\d+)?$/s.exec(shortPath(place, 1)) ?? [];
    return place ? [element("span", "file-line", element("span", "", file), line ?? "")] : [];
}
