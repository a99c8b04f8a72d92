// A function's lines with their amounts, and with their text if the page has it.

import { element } from "../../common/dom.js";
import { shortPath } from "../../common/format.js";
import { weightFigures } from "./cells.js";

/** @import { Ranked } from "../model/ranking.js" */
/** @import { Slice } from "../model/slice.js" */

/** @typedef {NonNullable<ReportData["sources"]>[number]} Source */

const CONTEXT_LINES = 2;

/**
 * @param {number[]} sampled
 * @param {number} declared or 0
 * @param {Map<number, string>} texts
 */
function linesToShow(sampled, declared, texts) {
    const least = Math.min(...sampled);
    const first = declared && declared <= least ? declared : least - CONTEXT_LINES;
    const last = Math.max(...sampled) + CONTEXT_LINES;
    const isNear = (/** @type {number} */ line) => line >= first && line <= last;
    return [...new Set([...sampled, ...[...texts.keys()].filter(isNear)])].sort((a, b) => a - b);
}

/**
 * @param {Slice} slice
 * @param {{path: string, declared: number, source: Source | undefined}} file
 * @param {Map<number, Ranked>} sampled by line
 */
function fileListing(slice, { path, declared, source }, sampled) {
    const texts = new Map(source?.lines);
    const shown = linesToShow([...sampled.keys()], declared, texts);
    const rows = shown.map((line, i) => {
        const { total = 0, self = 0 } = sampled.get(line) ?? {};
        return element(
            "tr",
            `${self ? "hot" : ""} ${source && i && line > shown[i - 1] + 1 ? "after-gap" : ""}`,
            element("td", "weight total", ...weightFigures(total, slice)),
            element("td", "weight self", ...weightFigures(self, slice)),
            element("td", "line", String(line || "")),
            element("td", "code", texts.get(line) ?? ""),
        );
    });
    const titles = ["Total", "Self", "Line", shortPath(path, 2) || "No line information"];
    const headings = titles.map((title) => element("th", "", title));
    headings[3].title = path;
    const table = element(
        "table",
        "listing",
        element("thead", "", element("tr", "", ...headings)),
        element("tbody", "", ...rows),
    );
    return source?.doubt ? [element("p", "warnings", `${source.doubt}.`), table] : [table];
}

/**
 * @param {Slice} slice
 * @param {number} func
 * @param {Ranked[]} lines
 * @param {Map<string, Source> | null} sources
 */
export function sourceListing(slice, func, lines, sources) {
    const { frames, functions, texts } = slice.stacks;
    /** @type {Map<number, Map<number, Ranked>>} */
    const byFile = new Map();
    for (const line of lines) {
        const file = frames.file[line.example];
        byFile.set(file, (byFile.get(file) ?? new Map()).set(frames.line[line.example], line));
    }
    const listings = [...byFile].flatMap(([file, sampled]) => {
        const declared = file && file === functions.file[func] ? functions.line[func] : 0;
        return fileListing(
            slice,
            { path: texts[file], declared, source: sources?.get(texts[file]) },
            sampled,
        );
    });
    const lacksText =
        lines.some(({ example }) => frames.line[example]) &&
        !listings.some((listing) => listing.querySelector(".code:not(:empty)"));
    const why = sources
        ? "This function is too small a part to have its text here, or its file was not found."
        : "A page has source text only if it was exported with --source.";
    if (!listings.length)
        return [element("p", "hint", "Its time is charged to the lines that call it.")];
    return lacksText ? [...listings, element("p", "hint", why)] : listings;
}
