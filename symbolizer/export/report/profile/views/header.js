// The top of the page: the run, its events, its health, and whether the page is only a part of it.

import { optionsText, pairOptions, selectorsAmong } from "../../common/command.js";
import { byId, element, showSwitch, showText } from "../../common/dom.js";
import { formatAmount, formatCount, formatDuration, formatShare } from "../../common/format.js";
import { healthLine, showTitle } from "../../common/page.js";
import { hasFewSamples } from "./summary.js";

/** @import { Slice } from "../model/slice.js" */

/**
 * @param {ReportData} report
 * @param {EventData} event
 */
function describePart(report, { total, unfilteredTotal, unit, measure }) {
    const options = selectorsAmong(pairOptions(report.options));
    const hasWindow = options.some(([name]) => name === "from" || name === "to");
    const runEnd = report.runs.reduce((most, { end }) => Math.max(most, end), 0);
    const time = `It covers ${formatDuration(report.begin)} to ${formatDuration(report.end)} of a run of ${formatDuration(runEnd)}. `;
    const share = `It holds ${formatShare(total, unfilteredTotal)} of the ${formatAmount(unfilteredTotal, unit)} of ${measure}${hasWindow ? " in that time" : ""}. `;
    return [
        element("strong", "", "This page is a part of a recording: "),
        element("code", "", optionsText(options)),
        `. ${hasWindow ? time : ""}${hasWindow && total === unfilteredTotal ? "" : share}Shares are of the part.`,
    ];
}

/**
 * @param {Slice} slice
 * @param {import("../../common/address.js").Address} address
 */
export function showHeader(slice, address) {
    const { report } = slice.recording;
    showTitle(report.title, [
        new Date(report.started).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }),
        ...(report.runs.length > 1 ? [formatCount(report.runs.length, "run")] : []),
        formatDuration(report.end - report.begin),
        formatCount(report.processCount, "process", "processes"),
        formatCount(report.threadCount, "thread"),
    ]);
    showSwitch(
        "events",
        report.events.map(({ name, title }) => [name, title]),
        slice.event.name,
        (event) => address.change({ event }),
    );
    const line = slice.keep("health", () =>
        healthLine(slice.event.health, "", hasFewSamples(slice)),
    );
    byId("health", HTMLElement).replaceChildren(line);
    showText("part", ...(report.isPart ? describePart(report, slice.event) : []));
}
