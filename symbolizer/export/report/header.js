// The parts of the page that describe the run: its name, its health and its modules.

import { byId, element, swatch } from "./dom.js";
import { formatAmount, formatCount, formatShare } from "./format.js";

const MODULES_IN_LEGEND = 6;

/** @param {EventData} event */
export function showHealth({ health: { summary, warnings, notes } }) {
    /** @param {string[]} texts */
    const items = (texts) => texts.map((text) => element("li", "", text));
    byId("health", HTMLElement).classList.toggle("warns", warnings.length > 0);
    byId("health-summary", HTMLElement).textContent = summary.join(" · ");
    byId("warnings", HTMLElement).replaceChildren(...items(warnings));
    byId("notes", HTMLElement).replaceChildren(...items(notes));
    byId("note-count", HTMLElement).textContent = formatCount(notes.length, "note");
    byId("note-list", HTMLElement).hidden = !notes.length;
}

/**
 * @param {ReportData} report
 * @param {EventData} event
 */
export function showFacts(report, { contexts }) {
    document.title = `${report.title} – Sampler`;
    byId("title", HTMLElement).textContent = report.title;
    const processes = new Set(contexts.map(({ process }) => process));
    const threads = new Set(contexts.map(({ process, thread }) => `${process}\n${thread}`));
    byId("facts", HTMLElement).textContent = [
        new Date(report.started).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }),
        formatAmount((report.to - report.from) * 1000, "nanoseconds"),
        formatCount(processes.size, "process", "processes"),
        formatCount(threads.size, "thread"),
    ].join(" · ");
}

/**
 * The modules by self weight. The first call also hands the most distinct hues to the heaviest.
 * @param {import("./table.js").FunctionRow[]} rows
 * @param {number} whole
 * @param {import("./palette.js").Palette} palette
 */
export function showLegend(rows, whole, palette) {
    /** @type {Map<string, number>} */
    const weights = new Map();
    for (const { module, self } of rows)
        if (module) weights.set(module, (weights.get(module) ?? 0) + self);
    const heaviest = [...weights].sort((a, b) => b[1] - a[1]).slice(0, MODULES_IN_LEGEND);
    const entries = heaviest.map(([module, weight]) => {
        const share = element("span", "share", formatShare(weight, whole));
        return element("li", "", swatch(palette.fill(module)), module, share);
    });
    const pale = swatch(palette.fill(heaviest[0]?.[0] ?? "", 0, true));
    byId("legend", HTMLElement).replaceChildren(
        ...entries,
        element("li", "inlined", pale, "inlined"),
    );
}
