// The table of changes, with the rows of `sampler diff`.

import { button, byId, element, figure, showSwitch } from "../common/dom.js";
import { formatAmount, formatCount, formatNumber } from "../common/format.js";
import { SortedTable } from "../common/table.js";
import { formatChange, formatRelative, isReal, sizeOf } from "./change.js";

/** @typedef {import("../common/table.js").TableColumn<ComparedRow>} ChangeColumn */

/** @param {Change} change */
function styleOf(change) {
    return isReal(change) ? (change.new > change.old ? "grew" : "shrank") : "noise";
}

/**
 * @param {Change} change
 * @param {Unit} unit
 * @param {string} prefix
 */
function changeFigure(change, unit, prefix) {
    return figure(
        `amount ${styleOf(change)}`,
        change.new - change.old,
        prefix + formatChange(change, unit),
    );
}

/** @param {Change} change */
function verdictOn(change) {
    if (isReal(change)) return change.new ? formatRelative(change) : "gone";
    return sizeOf(change) ? "~noise" : "";
}

/**
 * A bar from the middle, over a band as wide as the noise.
 * @param {Change} change
 * @param {number} full what reaches an end
 */
function changeBar(change, full) {
    const bar = element("span", `change-bar ${styleOf(change)}`);
    const [size, noise] = [change.new - change.old, change.noise].map(
        (amount) => (50 * amount) / full,
    );
    bar.style.cssText = `--left: ${50 + Math.min(size, 0)}%; --size: ${Math.abs(size)}%; --noise: ${noise}%`;
    return bar;
}

export class ChangeList {
    /**
     * @param {DiffData} diff
     * @param {import("../common/address.js").Address} address
     */
    constructor(diff, address) {
        this.diff = diff;
        this.address = address;
        this.table = new SortedTable(address);
        this.onlyReal = byId("real", HTMLInputElement);
        this.onlyReal.addEventListener("change", () =>
            address.change({ real: this.onlyReal.checked ? "1" : "" }),
        );
    }

    /**
     * @param {"self" | "total"} leading
     * @returns {ChangeColumn[]}
     */
    columns(leading) {
        const { unit, hasCallers, byTitle } = this.diff;
        const other = leading === "self" ? "total" : "self";
        /** @type {(key: keyof Change, title: string, prefix?: string) => ChangeColumn} */
        const amount = (key, title, prefix = "") => ({
            key,
            title,
            kind: "number",
            value: (row) => row[leading][key],
            content: ({ [leading]: { [key]: value } }) =>
                value ? [figure("", value, prefix + formatAmount(value, unit))] : [],
        });
        return [
            amount("old", "Old"),
            amount("new", "New"),
            this.changeColumn(leading),
            amount("noise", "Noise", "±"),
            {
                key: other,
                title: other === "self" ? "Self change" : "Total change",
                kind: "number",
                value: (row) => (hasCallers ? sizeOf(row[other]) : 0),
                content: ({ [other]: change }) => [
                    changeFigure(change, unit, isReal(change) || !sizeOf(change) ? "" : "~"),
                ],
            },
            {
                key: "name",
                title: byTitle,
                kind: "name",
                value: ({ name }) => name,
                content: ({ name }) => [this.nameLink(name)],
            },
            { key: "module", title: "Module", kind: "text", value: ({ module }) => module ?? "" },
        ];
    }

    /**
     * It sorts the real changes first.
     * @param {"self" | "total"} leading
     * @returns {ChangeColumn}
     */
    changeColumn(leading) {
        const { unit, rows } = this.diff;
        const full = rows.reduce(
            (most, row) => Math.max(most, sizeOf(row[leading]), row[leading].noise),
            1,
        );
        return {
            key: "change",
            title: "Change",
            kind: "weight",
            value: ({ [leading]: change }) => sizeOf(change) - (isReal(change) ? 0 : full + 1),
            content: ({ [leading]: change }) => [
                changeFigure(change, unit, ""),
                element("span", `share ${styleOf(change)}`, verdictOn(change)),
                changeBar(change, full),
            ],
        };
    }

    /**
     * A function's name lights it up in the flame graph.
     * @param {string} name
     */
    nameLink(name) {
        const search = `"${name}"`;
        if (this.diff.by !== "function") return name;
        const link = button(
            "",
            () =>
                this.address.change({ search: this.address.state.search === search ? "" : search }),
            name,
        );
        link.title = link.dataset.key = name;
        return link;
    }

    /**
     * Returns which amounts are compared.
     * @param {((name: string) => boolean) | null} isMatch
     */
    show(isMatch) {
        const { diff, address } = this;
        const leading =
            (address.state.measure ?? (diff.byTotal ? "total" : "")) === "total" ? "total" : "self";
        showSwitch(
            "measure",
            diff.hasCallers
                ? [
                      ["self", "Self"],
                      ["total", "Total"],
                  ]
                : [],
            leading,
            (measure) => address.change({ measure }),
        );
        this.onlyReal.checked = Boolean(address.state.real);
        const named = diff.rows.filter(
            ({ name }) => diff.by !== "function" || !isMatch || isMatch(name),
        );
        const real = named.filter((row) => isReal(row[leading]));
        this.table.show(this.columns(leading), this.onlyReal.checked ? real : named, "change");
        byId("row-count", HTMLElement).textContent =
            `${formatCount(named.length, "row")}, ${real.length ? formatNumber(real.length) : "none"} beyond the noise`;
        return leading;
    }
}
