// Which samples the reader has chosen: read from the address, and spelled as `sampler`'s options.

import { pairOptions } from "../../common/command.js";
import { exactTime, parseTime } from "../../common/format.js";

/** @import { CommandOption } from "../../common/command.js" */

/**
 * @typedef {object} Selection
 * @property {EventData} event
 * @property {TimeRange} range
 * @property {Filters} filters
 * @property {boolean} mine
 * @property {string} frameChoice a flag, or ""
 * @property {boolean} omitsChildWaits
 */

export const WHOLE_TIME = { from: 0, to: Infinity };
const MINE_OPTIONS = ["mine", "mine-path", "not-mine"];
const FRAME_OPTIONS = ["all-frames", "python-only"];

/**
 * The export's own range. It is null if that is of dates, and so another in each run: then no
 * command could say a part of it.
 * @param {ReportData} report
 * @returns {TimeRange | null}
 */
export function exportedRange({ runs }) {
    const [{ from, to }] = runs;
    return runs.every((run) => run.from === from && run.to === to)
        ? { from, to: to ?? Infinity }
        : null;
}

/**
 * @param {ReportData} report
 * @param {State} state
 */
function readRange(report, state) {
    const bounds = exportedRange(report);
    if (!bounds) return WHOLE_TIME;
    const from = Math.max(bounds.from, parseTime(state.from ?? "") || 0);
    const to = Math.min(bounds.to, parseTime(state.to ?? "") || Infinity);
    return from < to ? { from, to } : bounds;
}

/**
 * Those of a dimension that the event lacks stay in the address, for the events that have it.
 * @param {ReportData} report
 * @param {DatasetData} dataset
 * @param {State} state
 */
function readFilters({ dimensions, processes, processTree }, dataset, state) {
    /** @type {Filters} */
    const filters = {};
    if (processTree.some(({ process }) => String(processes[process].pid) === state["pid-tree"]))
        filters["pid-tree"] = state["pid-tree"];
    for (const { name, selector, values } of dimensions)
        if (name in dataset.contexts && values.some(([, key]) => key === state[selector]))
            filters[selector] = state[selector];
    return filters;
}

/**
 * Where the address says nothing, or nothing that the page has, it is as the export was asked for.
 * @param {ReportData} report
 * @param {State} state
 * @returns {Selection}
 */
export function readSelection(report, state) {
    const given = pairOptions(report.options).map(([name]) => name);
    const event = report.events.find(({ name }) => name === state.event) ?? report.events[0];
    const dataset = /** @type {DatasetData} */ (report.datasets[event.dataset]);
    const mine = state.mine
        ? state.mine === "on"
        : given.some((name) => MINE_OPTIONS.includes(name));
    const asked = dataset.variants.find(
        ({ frameChoice }) => (frameChoice || "mixed") === state.frames,
    );
    return {
        event,
        range: readRange(report, state),
        filters: readFilters(report, dataset, state),
        mine: mine && dataset.variants.some((variant) => variant.mine),
        frameChoice: asked?.frameChoice ?? given.find((name) => FRAME_OPTIONS.includes(name)) ?? "",
        omitsChildWaits: event.name === "wall" && Boolean(state["no-child-waits"]),
    };
}

/**
 * A filter takes the place of the export's own list, since the items of a list are alternatives.
 * @param {ReportData} report
 * @param {Selection} selection
 */
export function selectionOptions(
    report,
    { event, range, filters, mine, frameChoice, omitsChildWaits },
) {
    const replaced = [
        "event",
        ...FRAME_OPTIONS,
        ...Object.keys(filters),
        ...(mine ? ["mine"] : MINE_OPTIONS),
    ];
    if (exportedRange(report)) replaced.push("from", "to");
    /** @type {CommandOption[]} */
    const options = [
        ["event", event.name],
        ...pairOptions(report.options).filter(([name]) => !replaced.includes(name)),
    ];
    for (const [selector, key] of Object.entries(filters)) options.push([selector, String(key)]);
    if (range.from) options.push(["from", exactTime(range.from)]);
    if (range.to < Infinity) options.push(["to", exactTime(range.to)]);
    if (omitsChildWaits) options.push(["no-child-waits", null]);
    if (mine) options.push(["mine", null]);
    if (frameChoice) options.push([frameChoice, null]);
    return options;
}

/**
 * A range, as changes to the address.
 * @param {TimeRange} range
 * @returns {State}
 */
export function rangeState({ from, to }) {
    return { from: from > 0 ? exactTime(from) : "", to: to < Infinity ? exactTime(to) : "" };
}

/**
 * The changes to the address that leave no filter but those of processes.
 * @param {ReportData} report
 * @returns {State}
 */
export function wholeProcesses({ dimensions }) {
    const others = dimensions.filter(({ name }) => name !== "process" && name !== "program");
    return Object.fromEntries(others.map(({ selector }) => [selector, ""]));
}
