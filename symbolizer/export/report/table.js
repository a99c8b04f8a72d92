// The table of functions.

import { byId, button, element, swatch } from "./dom.js";
import { formatAmount, formatCount, formatShare, shortPath } from "./format.js";

/** @import { Slice } from "./profile.js" */

/**
 * @typedef {object} FunctionRow
 * @property {number} func
 * @property {number} self
 * @property {number} total
 * @property {string} name
 * @property {string} module
 * @property {string} source
 */

/** @typedef {Exclude<keyof FunctionRow, "func">} SortKey */

const FIRST_ROWS = 40;

/**
 * @param {Slice} slice
 * @returns {FunctionRow[]}
 */
export function functionRows(slice) {
    const { profile } = slice;
    const { self, total, hottestFrame } = slice.byFunction();
    return profile.data.functions
        .map(([name], func) => ({
            func,
            name,
            self: self[func],
            total: total[func],
            module: profile.moduleOf(func),
            source: total[func] ? profile.frameLocation(hottestFrame[func]) : "",
        }))
        .filter((row) => row.total > 0);
}

/**
 * @param {number} weight
 * @param {Slice} slice
 */
function weightCell(weight, slice) {
    const bar = element("span", "bar");
    bar.style.setProperty("--share", `${(100 * weight) / slice.weight}%`);
    const amount = element("span", "amount", formatAmount(weight, slice.profile.data.unit));
    const share = element("span", "share", formatShare(weight, slice.weight));
    return element("td", weight ? "weight" : "weight zero", amount, share, bar);
}

export class FunctionTable {
    /**
     * @param {import("./palette.js").Palette} palette
     * @param {(name: string) => void} onChoose
     */
    constructor(palette, onChoose) {
        this.palette = palette;
        this.onChoose = onChoose;
        /** @type {SortKey} */
        this.key = "self";
        this.descending = true;
        this.limit = FIRST_ROWS;
        /** @type {{slice: Slice, rows: FunctionRow[]} | null} */
        this.content = null;
        this.headings = [...byId("functions", HTMLTableElement).querySelectorAll("th")];
        for (const heading of this.headings) {
            const key = /** @type {SortKey} */ (heading.dataset.key);
            heading.addEventListener("click", () => this.sortBy(key));
        }
        byId("more", HTMLElement).addEventListener("click", () => {
            this.limit *= 4;
            this.draw();
        });
    }

    /**
     * @param {Slice} slice
     * @param {FunctionRow[]} rows
     */
    show(slice, rows) {
        this.content = { slice, rows };
        this.limit = FIRST_ROWS;
        this.draw();
    }

    /** @param {SortKey} key */
    sortBy(key) {
        this.descending = key === this.key ? !this.descending : key === "self" || key === "total";
        this.key = key;
        this.draw();
    }

    draw() {
        if (!this.content) return;
        const { slice, rows } = this.content;
        const { key, descending } = this;
        const sign = descending ? -1 : 1;
        rows.sort((a, b) => sign * (+(a[key] > b[key]) - +(a[key] < b[key])) || b.total - a.total);
        const direction = descending ? "descending" : "ascending";
        for (const heading of this.headings)
            heading.setAttribute("aria-sort", heading.dataset.key === key ? direction : "none");
        const shown = rows.slice(0, this.limit);
        const body = byId("functions", HTMLTableElement).tBodies[0];
        body.replaceChildren(...shown.map((row) => this.rowElement(row, slice)));
        byId("function-count", HTMLElement).textContent = formatCount(rows.length, "function");
        byId("more", HTMLElement).hidden = shown.length === rows.length;
    }

    /**
     * @param {FunctionRow} row
     * @param {Slice} slice
     */
    rowElement({ self, total, name, module, source }, slice) {
        const link = button("", () => this.onChoose(name), name);
        link.title = name;
        const sourceCell = element("td", "source", shortPath(source, 1));
        sourceCell.title = source;
        return element(
            "tr",
            "",
            weightCell(self, slice),
            weightCell(total, slice),
            element("td", "name", link),
            element("td", "module", swatch(this.palette.fill(module)), module),
            sourceCell,
        );
    }
}
