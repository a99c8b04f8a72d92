// A table that sorts by any column. In a narrow window, each row becomes a card.

import { button, byId, element, refill } from "./dom.js";

/**
 * @template Row
 * @typedef {object} TableColumn
 * @property {string} key
 * @property {string} title
 * @property {"weight" | "number" | "name" | "text"} kind only the first two sort downward
 * @property {(row: Row) => number | string} value
 * @property {(row: Row) => (Node | string)[]} [content] if that is more than the value
 */

const FIRST_ROWS = 40;

/** @param {TableColumn<any>} column */
function startsDescending({ kind }) {
    return kind === "weight" || kind === "number";
}

export class SortedTable {
    /** @param {import("./address.js").Address} address has the keys "sort" and "reverse" */
    constructor(address) {
        this.address = address;
        this.table = byId("table", HTMLTableElement);
        this.more = byId("more", HTMLElement);
        this.limit = FIRST_ROWS;
        /** @type {{columns: TableColumn<any>[], rows: any[], order: TableColumn<any>} | null} */
        this.content = null;
        this.more.addEventListener("click", () => {
            this.limit *= 4;
            this.draw();
        });
    }

    /**
     * @template Row
     * @param {TableColumn<Row>[]} offered those that are empty in every row are left out
     * @param {Row[]} rows in the order for ties
     * @param {string} usualKey of the column that sorts unless the reader chooses
     */
    show(offered, rows, usualKey) {
        const columns = offered.filter(({ kind, value }) => kind === "weight" || rows.some(value));
        const { sort, reverse } = this.address.state;
        const order =
            columns.find(({ key }) => key === sort) ??
            columns.find(({ key }) => key === usualKey) ??
            columns[0];
        const sign = startsDescending(order) === !reverse ? -1 : 1;
        const keyed = rows.map((row) => ({ row, value: order.value(row) }));
        keyed.sort((a, b) => sign * (+(a.value > b.value) - +(a.value < b.value)));
        if (rows.length !== this.content?.rows.length) this.limit = FIRST_ROWS;
        this.content = { columns, rows: keyed.map(({ row }) => row), order };
        this.draw();
    }

    /**
     * @param {TableColumn<any>} column
     * @param {boolean} sorts
     */
    heading(column, sorts) {
        const isReversed = Boolean(this.address.state.reverse);
        const changes = { sort: column.key, reverse: sorts && !isReversed ? "1" : "" };
        const link = button("", () => this.address.change(changes), column.title);
        const heading = element("th", column.kind, link);
        link.dataset.key = column.key;
        const direction = startsDescending(column) === isReversed ? "ascending" : "descending";
        heading.setAttribute("aria-sort", sorts ? direction : "none");
        return heading;
    }

    draw() {
        if (!this.content) return;
        const { columns, rows, order } = this.content;
        const headings = columns.map((column) => this.heading(column, column === order));
        const lines = rows.slice(0, this.limit).map((row) => {
            const cells = columns.map(({ key, title, kind, value, content }) => {
                const cell = element("td", kind, ...(content?.(row) ?? [String(value(row))]));
                Object.assign(cell.dataset, { column: key, title });
                if (kind === "text") cell.title = String(value(row));
                return cell;
            });
            return element("tr", "", ...cells);
        });
        refill(this.table, [
            element("thead", "", element("tr", "", ...headings)),
            element("tbody", "", ...lines),
        ]);
        this.table.hidden = !rows.length;
        this.more.hidden = lines.length === rows.length;
    }
}
