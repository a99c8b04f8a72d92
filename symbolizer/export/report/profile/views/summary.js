// What the selection adds up to, how far that can be trusted, and the command that gives it.

import { commandBox, commandLine } from "../../common/command.js";
import { button, byId, figure, showText } from "../../common/dom.js";
import { formatAmount, formatCount, formatDuration, formatShare } from "../../common/format.js";
import { selectionOptions } from "../model/selection.js";

/** @import { Address } from "../../common/address.js" */
/** @import { Slice } from "../model/slice.js" */

/** With fewer, chance moves a share by more than ten points. */
const ENOUGH_SAMPLES = 100;

/** @param {Slice} slice */
export function hasFewSamples({ samples, event, rows }) {
    return rows.length > 0 && samples < ENOUGH_SAMPLES && !event.isExact;
}

/** @param {Slice} slice */
function caution(slice) {
    if (!hasFewSamples(slice)) return "";
    if (!slice.samples) return "No sample stands for this time, so its stacks are not known.";
    const start = `Only ${formatCount(slice.samples, "sample")}, so the shares are rough`;
    // A long wait and a large block are measured, and no matter of chance.
    if (slice.event.spans || slice.event.unit === "bytes") return `${start}, the small ones most.`;
    return `${start}: chance alone can move one by ${Math.min(50, Math.round(100 / Math.sqrt(slice.samples)))} points.`;
}

/**
 * Of what counts at one moment, as held memory does: which moment that is.
 * @param {Slice} slice
 * @param {Address} address
 */
function describeMoment(slice, address) {
    const { recording, event } = slice;
    const { range, filters } = slice.selection;
    if (event.name === "peak") {
        const peak = recording.curves
            .get("Heap")
            ?.peak(recording.imageMask(filters), recording.rangesOf(range));
        return peak?.size
            ? [
                  `What was held at ${formatDuration(peak.time)}, when the heap was largest in the selected time.`,
              ]
            : [];
    }
    if (event.name === "held" && (range.from || range.to < Infinity))
        return [
            "A hold counts whole when its lock is released, so one that lasts beyond the selected time is missing, and one that began before it is not cut.",
        ];
    if (!event.isSnapshot) return [];
    const { runs } = recording.report;
    const moment = range.to < Infinity ? `at ${formatDuration(range.to)}` : "at the end";
    const end =
        runs.length > 1 ? `${moment} of each run, summed over the ${runs.length} runs` : moment;
    if (!range.from) return [`What was still held ${end}.`];
    const text = `What was taken after ${formatDuration(range.from)} and still held ${end}. `;
    if (range.from === recording.report.runs[0].from) return [text];
    const { amounts, rows } = slice.vary({ range: { from: 0, to: range.to } });
    const held = slice.sum(amounts.weight, rows);
    if (held === slice.weight) return [text];
    const all = `Show all ${formatAmount(held, event.unit)} that were held then`;
    return [text, button("link", () => address.change({ from: "" }), all)];
}

/**
 * As in the terminal, the whole is all that there is in the selected time.
 * @param {Slice} slice
 */
function describeShare({ amounts, weight, samples, event }) {
    const whole = amounts.weight.reduce((sum, part) => sum + part, 0);
    if (event.isSnapshot || !weight || whole - weight <= samples) return [];
    const amount = figure("whole", whole, formatAmount(whole, event.unit));
    return [` (the selected ${formatShare(weight, whole)} of `, amount, ")"];
}

/**
 * @param {Slice} slice
 * @param {Address} address
 * @param {import("../../common/command.js").CommandOption[]} listOptions
 */
export function showSummary(slice, address, listOptions) {
    const { weight, samples, objects, event } = slice;
    const { report } = slice.recording;
    const childWait = slice.sum(
        slice.amounts.weight,
        slice.rows.filter((row) => slice.stacks.rows.childWait[row]),
    );
    showText(
        "summary",
        figure("total", weight, formatAmount(weight, event.unit)),
        ` of ${event.measure}`,
        ...(event.unit === "bytes"
            ? [" in ", figure("objects", objects, formatCount(objects, "object"))]
            : []),
        ", ",
        figure("samples", samples, samples ? formatCount(samples, "sample") : "no samples"),
        ...describeShare(slice),
        childWait
            ? `. In ${formatShare(childWait, weight)} of it parents wait for their children, which does not count for a row's rank.`
            : "",
    );
    showText("caution", caution(slice));
    showText("moment", ...slice.keep("moment", () => describeMoment(slice, address)));
    const options = [...selectionOptions(report, slice.selection), ...listOptions];
    byId("command", HTMLElement).replaceChildren(
        commandBox(commandLine("report", options, report.files)),
    );
}
