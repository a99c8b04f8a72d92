// The tree of `sampler report --process-tree`. Of very many processes, the short ones are ticks in
// their parent's row until it is opened, the axis is zoomed, or a search finds them.

import { button, element, styleValue, swatch } from "../../common/dom.js";
import { formatAmount, formatCount, formatDuration, formatShare } from "../../common/format.js";
import { BAR_HEIGHT, writeBeside } from "./strip.js";

/** @import { Slice } from "../model/slice.js" */
/** @import { StripRow, Tip } from "./strip.js" */

/** Of the time in view, for a process to have a row by itself. */
const LEAST_PART = 0.01;
const ALWAYS_WHOLE = 40;
const DEEPEST_INDENT = 8;

/**
 * A list of numbers in the address.
 * @param {string | undefined} text
 */
function numberSet(text) {
    return new Set(text ? text.split(".").map(Number) : []);
}

export class ProcessRows {
    /**
     * @param {Slice} slice
     * @param {TimeRange} shown
     * @param {import("../../common/address.js").Address} address
     * @param {((name: string) => boolean) | null} isMatch
     */
    constructor(slice, shown, address, isMatch) {
        const { processTree, processes, images } = slice.recording.report;
        this.slice = slice;
        this.address = address;
        this.opened = numberSet(address.state.opened);
        this.closed = numberSet(address.state.closed);
        this.weights = new Float64Array(processes.length);
        for (const row of slice.rows)
            this.weights[images[slice.dataset.imageOfRow[row]].process] +=
                slice.amounts.weight[row];
        const hasRow = this.chooseRows(shown, isMatch);
        /** @type {{data: ProcessData, folded: ProcessData[], hasChildRow: boolean}[]} */
        const kept = [];
        /** @type {typeof kept} By depth: the nearest ancestor that has a row. */
        const owners = [];
        for (const data of processTree) {
            const parent = owners[data.depth - 1];
            const isKept =
                hasRow[data.process] &&
                (!parent ||
                    (parent.data.depth === data.depth - 1 &&
                        (isMatch || !this.closed.has(parent.data.process))));
            owners[data.depth] = isKept ? { data, folded: [], hasChildRow: false } : parent;
            if (isKept) kept.push(owners[data.depth]);
            if (isKept && parent) parent.hasChildRow = true;
            if (!isKept) parent?.folded.push(data);
        }
        this.rows = kept.map(({ data, folded, hasChildRow }) =>
            this.rowOf(data, folded, hasChildRow),
        );
    }

    /**
     * By process.
     * @param {TimeRange} shown
     * @param {((name: string) => boolean) | null} isMatch
     */
    chooseRows({ from, to }, isMatch) {
        const { processTree, processes } = this.slice.recording.report;
        const inView = processTree.filter(({ start, end }) => start <= to && end >= from);
        const least = inView.length <= ALWAYS_WHOLE ? 0 : LEAST_PART * (to - from);
        const hasRow = new Uint8Array(processes.length);
        for (const { process, depth, title, command, start, end } of inView) {
            const { pid, parent } = processes[process];
            const isLong = Math.min(end, to) - Math.max(start, from) >= least;
            hasRow[process] = +(isMatch
                ? isMatch(`${command || title} (${pid})`)
                : !depth || isLong || this.opened.has(parent));
        }
        for (let process = processes.length - 1; process >= 0; process--)
            if (hasRow[process] && processes[process].parent >= 0)
                hasRow[processes[process].parent] = 1;
        return hasRow;
    }

    /**
     * @param {number} process
     * @param {boolean} opens
     */
    toggle(process, opens) {
        (opens ? this.opened : this.closed).add(process);
        (opens ? this.closed : this.opened).delete(process);
        this.address.change({
            opened: [...this.opened].join("."),
            closed: [...this.closed].join("."),
        });
    }

    /**
     * @param {ProcessData} data
     * @param {number} folded
     * @returns {Tip}
     */
    tipOf(data, folded) {
        const { recording, event, weight } = this.slice;
        const own = this.weights[data.process];
        return {
            heading: recording.titleOf(data.process),
            rows: [
                ["Command", data.command],
                ["Started", formatDuration(data.start)],
                ["Took", formatDuration(data.end - data.start)],
                [
                    "CPU",
                    formatDuration(data.cpu) +
                        (data.familyCpu > data.cpu
                            ? `, and ${formatDuration(data.familyCpu)} with its descendants`
                            : ""),
                ],
                [
                    "Selected",
                    own
                        ? `${formatAmount(own, event.unit)} of ${event.measure} (${formatShare(own, weight)})`
                        : "",
                ],
                ["End", data.outcome],
                ["Ticks", folded ? formatCount(folded, "descendant") : ""],
            ],
        };
    }

    /**
     * @param {ProcessData} data
     * @param {ProcessData[]} folded its descendants that have no row
     * @param {boolean} hasChildRow
     * @returns {StripRow}
     */
    rowOf(data, folded, hasChildRow) {
        const { recording, selection } = this.slice;
        const pid = String(recording.report.processes[data.process].pid);
        const choice = { "pid-tree": selection.filters["pid-tree"] === pid ? "" : pid };
        const opens = folded.length > 0 && !(hasChildRow && this.opened.has(data.process));
        return {
            label: () => {
                const toggle = button("toggle", () => this.toggle(data.process, opens));
                const link = button(
                    choice["pid-tree"] ? "" : "chosen",
                    () => this.address.change(choice),
                    data.title,
                );
                toggle.setAttribute("aria-expanded", String(!opens));
                toggle.setAttribute("aria-label", "Its children");
                toggle.disabled = !folded.length && !hasChildRow;
                toggle.style.marginLeft = `${8 * Math.min(data.depth, DEEPEST_INDENT)}px`;
                toggle.dataset.key = `toggle ${data.process}`;
                link.dataset.key = `process ${data.process}`;
                link.title = data.command || recording.titleOf(data.process);
                return [
                    toggle,
                    link,
                    element("span", "length", folded.length ? `+${folded.length}` : ""),
                ];
            },
            draw: (pen, scale, bottom) => {
                const bar = scale.place(data.start, data.end);
                pen.fillStyle = styleValue(data.onChain ? "chain" : "state-blocked");
                pen.fillRect(bar.left, bottom, bar.width, -BAR_HEIGHT);
                pen.fillStyle = styleValue("soft");
                for (const { left, width } of folded.map(({ start, end }) =>
                    scale.place(start, end),
                ))
                    pen.fillRect(left, bottom, width, -3);
                if (bar.width)
                    writeBeside(pen, scale, bar, bottom, formatDuration(data.end - data.start));
            },
            describe: () => this.tipOf(data, folded.length),
            choose: (scale, x) => (scale.isNear(x, data.start, data.end) ? choice : null),
        };
    }

    legend() {
        const keys = [
            ["chain", "the chain that the run waited for"],
            ["state-blocked", "other processes"],
            ["soft", "descendants without a row"],
        ];
        return keys.map(([colour, text]) => element("li", "", swatch(styleValue(colour)), text));
    }
}
