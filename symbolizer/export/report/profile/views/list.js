// The table, with the rows and the columns of `sampler report --by`.

import { button, byId, figure, showSwitch, showText, swatch } from "../../common/dom.js";
import { formatCount, formatDuration, formatNumber, formatShare } from "../../common/format.js";
import { nameMatcher } from "../../common/search.js";
import { SortedTable } from "../../common/table.js";
import { findCulprits, isOtherSideWider } from "../model/culprits.js";
import { namedCallers } from "../model/named-callers.js";
import { heaviestName, hottestLine, rankByContext, rankByFrame } from "../model/ranking.js";
import { callerNote, inlinedNote, placeFigure, weightFigures } from "./cells.js";
import { isWorthShowing } from "./filters.js";

/** @import { Ranked } from "../model/ranking.js" */
/** @import { Slice } from "../model/slice.js" */
/** @import { FrameDimension } from "../model/stacks.js" */

/** @typedef {import("../../common/table.js").TableColumn<Ranked>} ListColumn */

/** @type {[key: FrameDimension, title: string][]} */
const FRAME_DIMENSIONS = [
    ["function", "Function"],
    ["line", "Line"],
    ["module", "Module"],
];

/**
 * @param {string} title
 * @param {(row: Ranked) => string} value
 * @param {ListColumn["content"]} [content]
 * @returns {ListColumn}
 */
function textColumn(title, value, content) {
    return { key: title.toLowerCase().replaceAll(" ", "-"), title, kind: "text", value, content };
}

/**
 * @param {string} title
 * @param {(row: Ranked) => number} amount
 * @param {(amount: number, row: Ranked) => string} format
 * @returns {ListColumn}
 */
function numberColumn(title, amount, format) {
    const content = (/** @type {Ranked} */ row) =>
        amount(row) ? [figure("", amount(row), format(amount(row), row))] : [];
    return { key: title.toLowerCase(), title, kind: "number", value: amount, content };
}

/**
 * @param {Slice} slice
 * @param {Dimension | undefined} dimension undefined for one of frames
 * @returns {ListColumn[]}
 */
function amountColumns(slice, dimension) {
    const measure = slice.event.unit === "bytes" ? "Bytes" : "Time";
    return [
        {
            key: "self",
            title: dimension ? measure : "Self",
            kind: "weight",
            value: (row) => row.rankingSelf,
            content: (row) => weightFigures(row.self, slice),
        },
        numberColumn("Objects", (row) => row.objects, formatNumber),
        dimension
            ? numberColumn("Samples", (row) => row.samples, formatNumber)
            : {
                  key: "total",
                  title: "Total",
                  kind: "weight",
                  value: (row) => row.rankingTotal,
                  content: (row) => weightFigures(row.total, slice),
              },
        numberColumn(
            "Blocked",
            (row) => (dimension?.name === "state" ? 0 : row.blocked),
            (blocked, row) => formatShare(blocked, row.total),
        ),
    ];
}

/**
 * @param {Slice} slice
 * @param {Dimension} locks
 * @returns {ListColumn[]}
 */
function culpritColumns(slice, { values }) {
    const culprits = findCulprits(slice);
    return [
        numberColumn(
            "Longest",
            ({ id }) => culprits.get(values[id][0])?.longest ?? 0,
            formatDuration,
        ),
        textColumn("Heaviest waiter", ({ id }) => culprits.get(values[id][0])?.waiter ?? ""),
        textColumn("Heaviest holder", ({ id }) => culprits.get(values[id][0])?.holder ?? ""),
    ];
}

/** @param {Slice} slice */
function describeWiderSide(slice) {
    if (!slice.rows.length || !isOtherSideWider(slice)) return "";
    const columns = slice.event.spans
        ? "The heaviest holder is"
        : "The longest wait and the heaviest waiter are";
    return `${columns} of all waits for each lock, not only of the selected ones. Only the range and the choice of processes narrow that.`;
}

export class ListView {
    /**
     * @param {import("../../common/address.js").Address} address
     * @param {import("./palette.js").Palette} palette
     */
    constructor(address, palette) {
        this.address = address;
        this.palette = palette;
        this.table = new SortedTable(address);
    }

    /**
     * @param {string} title
     * @param {(row: Ranked) => string} nameOf
     * @param {(row: Ranked) => State} choiceOf what a click on the name changes
     * @param {(row: Ranked) => Node[]} notesOn
     * @returns {ListColumn}
     */
    nameColumn(title, nameOf, choiceOf, notesOn) {
        /** @param {Ranked} row */
        const content = (row) => {
            const link = button("", () => this.address.change(choiceOf(row)), nameOf(row));
            link.title = nameOf(row);
            link.dataset.key = `row ${row.id}`;
            return [link, ...notesOn(row)];
        };
        return { key: "name", title, kind: "name", value: nameOf, content };
    }

    /**
     * @param {Slice} slice
     * @param {"function" | "line"} by
     */
    codeColumns(slice, by) {
        const { stacks } = slice;
        const funcOf = (/** @type {Ranked} */ row) => stacks.frames.func[row.example];
        const lineOf = (/** @type {Ranked} */ row) =>
            by === "line" ? row : hottestLine(slice, row.id, this.address.state.sort === "total");
        const placeOf = (/** @type {Ranked} */ row) =>
            stacks.placeIn(stacks.frames, lineOf(row)?.example ?? -1) ?? "";
        const moduleOf = (/** @type {Ranked} */ row) => stacks.moduleOf(funcOf(row));
        const place = textColumn(by === "line" ? "Line" : "Hottest line", placeOf, (row) =>
            placeFigure(placeOf(row)),
        );
        const choiceOf = (/** @type {Ranked} */ row) => ({
            function: String(stacks.functions.id[funcOf(row)]),
        });
        const notesOn = (/** @type {Ranked} */ row) => [
            ...inlinedNote(row.isInlined),
            ...callerNote(by === "function" ? namedCallers(slice).get(row.id) : ""),
        ];
        return [
            this.nameColumn("Function", (row) => stacks.nameOf(funcOf(row)), choiceOf, notesOn),
            textColumn("Module", moduleOf, (row) =>
                moduleOf(row) ? [swatch(this.palette.fill(moduleOf(row))), moduleOf(row)] : [],
            ),
            place,
            textColumn("Library call", (row) =>
                slice.selection.mine ? heaviestName((lineOf(row) ?? row).libraryCalls) : "",
            ),
        ];
    }

    /**
     * @param {Slice} slice
     * @returns {ListColumn[]}
     */
    moduleColumns({ stacks: { modules } }) {
        return [
            { key: "name", title: "Module", kind: "name", value: ({ id }) => modules[id][0] },
            textColumn("Names from", ({ id }) => modules[id][1]),
            textColumn("Path", ({ id }) => modules[id][2]),
        ];
    }

    /**
     * @param {Slice} slice
     * @param {Dimension} dimension
     */
    contextColumns(slice, dimension) {
        const { title, selector, values, columns, namesCulprits } = dimension;
        const chosen = slice.selection.filters[selector];
        const nameOf = (/** @type {Ranked} */ row) =>
            slice.recording.labelOf(dimension, row.id, row.example);
        return [
            this.nameColumn(
                title,
                nameOf,
                ({ id }) => ({ [selector]: chosen ? "" : values[id][1] }),
                () => [],
            ),
            ...columns.map((column, i) => textColumn(column, ({ id }) => values[id][2 + i])),
            ...(namesCulprits ? culpritColumns(slice, dimension) : []),
        ];
    }

    /**
     * Shows the switch, and returns what is chosen in it. Waits for locks open with their locks.
     * @param {Slice} slice
     */
    chooseDimension(slice) {
        const { dimensions } = slice.dataset;
        const asked =
            this.address.state.by ?? dimensions.find(({ namesCulprits }) => namesCulprits)?.name;
        const offered = dimensions.filter(
            (each) => each.name === asked || each.name === "thread" || isWorthShowing(slice, each),
        );
        /** @type {[key: string, title: string][]} */
        const choices = [
            ...FRAME_DIMENSIONS,
            ...offered.map(({ name, title }) => /** @type {[string, string]} */ ([name, title])),
        ];
        const [by] = choices.find(([key]) => key === asked) ?? choices[0];
        showSwitch("by", choices, by, (key) =>
            this.address.change({ by: key, sort: "", reverse: "" }),
        );
        byId("list", HTMLElement).classList.toggle(
            "leads",
            dimensions.some(({ namesCulprits }) => namesCulprits),
        );
        return by;
    }

    /**
     * Returns the options that give the same list in the terminal.
     * @param {Slice} slice
     * @returns {import("../../common/command.js").CommandOption[]}
     */
    show(slice) {
        const { search, sort } = this.address.state;
        const by = this.chooseDimension(slice);
        const dimension = slice.dataset.dimensions.find(({ name }) => name === by);
        const isCode = by === "function" || by === "line";
        let rows = dimension
            ? rankByContext(slice, dimension)
            : rankByFrame(slice, isCode ? by : "module");
        const names = dimension
            ? this.contextColumns(slice, dimension)
            : isCode
              ? this.codeColumns(slice, by)
              : this.moduleColumns(slice);
        const isMatch = isCode && search ? nameMatcher(search) : null;
        if (isMatch) rows = rows.filter((row) => isMatch(String(names[0].value(row))));
        this.table.show([...amountColumns(slice, dimension), ...names], rows, "self");
        showText("wider-side", dimension?.namesCulprits ? describeWiderSide(slice) : "");
        byId("row-count", HTMLElement).textContent =
            rows.length || isMatch
                ? formatCount(rows.length, isMatch ? "matching row" : "row")
                : "No samples";
        /** @type {import("../../common/command.js").CommandOption[]} */
        const options = by === "function" ? [] : [["by", by]];
        return sort === "total" && !dimension ? [...options, ["sort", sort]] : options;
    }
}
