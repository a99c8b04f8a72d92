// The pane of the chosen function: its callers and callees, as --callers has them, and its lines.

import { commandBox, commandLine } from "../../common/command.js";
import { button, byId, element, figure, refill, showText } from "../../common/dom.js";
import { formatAmount, formatShare, shortPath } from "../../common/format.js";
import { Box } from "../model/box.js";
import { linesByFunction, rankByFrame } from "../model/ranking.js";
import { selectionOptions } from "../model/selection.js";
import { inlinedNote, weightFigures } from "./cells.js";
import { sourceListing } from "./listing.js";

/** @import { Slice } from "../model/slice.js" */

const FIRST_CALLS = 12;
const MOST_CALL_LINES = 4;

/**
 * In this slice's stacks; -1 if none is chosen, or they lack it.
 * @param {Slice} slice
 * @param {State} state
 */
export function chosenFunction({ stacks }, state) {
    return stacks.functions.id.indexOf(Number(state.function));
}

/**
 * The changes to the address that close the pane, and with it the graph of callers.
 * @param {State} state
 * @returns {State}
 */
export function withoutFunction({ graph }) {
    return graph === "callers" ? { function: "", graph: "", zoom: "" } : { function: "" };
}

/**
 * The lines that make the calls between a box and its parent.
 * @param {Box} box
 */
function callLines(box) {
    const lines = box.lines(box.growth.towardsCallers ? "own" : "caller");
    const shown = lines.slice(0, MOST_CALL_LINES).map(([line, weight]) => {
        const made = element(
            "span",
            "place",
            shortPath(line, 1),
            lines.length > 1 ? ` (${formatShare(weight, box.weight)})` : "",
        );
        made.title = line;
        return made;
    });
    return element(
        "span",
        "places",
        ...shown,
        lines.length > shown.length ? `+${lines.length - shown.length}` : "",
    );
}

export class FunctionPane {
    /**
     * @param {ReportData} report
     * @param {import("../../common/address.js").Address} address
     */
    constructor(report, address) {
        this.address = address;
        this.sources =
            report.sources && new Map(report.sources.map((source) => [source.path, source]));
        this.section = byId("function", HTMLElement);
        /** @type {{slice: Slice, id: string | undefined} | null} */
        this.shown = null;
        this.name = "";
        byId("close-function", HTMLElement).addEventListener("click", () =>
            address.change(withoutFunction(address.state)),
        );
    }

    /**
     * A row that opens to the calls beyond it.
     * @param {Box} box
     */
    callRow(box) {
        const beyond = element("ul", "calls");
        const toggle = button("toggle", () => {
            const opens = !beyond.childElementCount;
            toggle.setAttribute("aria-expanded", String(opens));
            beyond.replaceChildren(...(opens ? this.callRows(box, FIRST_CALLS) : []));
        });
        toggle.setAttribute("aria-expanded", "false");
        toggle.setAttribute(
            "aria-label",
            box.growth.towardsCallers ? "Its callers" : "Its callees",
        );
        toggle.disabled = !box.children.length;
        const link = button(
            "name",
            () => this.address.change({ function: String(box.id) }),
            box.name,
        );
        link.title = box.name;
        const figures = element("span", "weight", ...weightFigures(box.weight, box.growth.slice));
        const about = element("span", "about", link, ...inlinedNote(box.inlined), callLines(box));
        return element("li", "", element("div", "call", toggle, figures, about), beyond);
    }

    /**
     * @param {Box} parent
     * @param {number} limit
     * @returns {HTMLElement[]}
     */
    callRows(parent, limit) {
        const { children } = parent;
        const rows = children.slice(0, limit).map((box) => this.callRow(box));
        const rest = element(
            "li",
            "",
            button(
                "link",
                () => rest.parentElement?.replaceChildren(...this.callRows(parent, 8 * limit)),
                `${children.length - limit} more`,
            ),
        );
        if (!rows.length) return [element("li", "hint", "None")];
        return children.length > limit ? [...rows, rest] : rows;
    }

    /**
     * @param {Slice} slice
     * @param {number} func
     */
    showFunction(slice, func) {
        const { stacks, recording, event } = slice;
        const { callers, callees } = Box.around(slice, func);
        const self =
            rankByFrame(slice, "function").find(({ id }) => id === func)?.self ?? callees.self;
        /** @type {(kind: string, weight: number) => Node} */
        const amount = (kind, weight) =>
            figure(
                kind,
                weight,
                `${formatAmount(weight, event.unit)} (${formatShare(weight, slice.weight)})`,
            );
        const where = [callers.module, shortPath(stacks.placeIn(stacks.functions, func), 2)].filter(
            Boolean,
        );
        showText(
            "function-facts",
            "Total ",
            amount("total", callers.weight),
            " · Self ",
            amount("self", self),
            ...where.map((text) => ` · ${text}`),
        );
        refill(byId("callers", HTMLElement), this.callRows(callers, FIRST_CALLS));
        refill(byId("callees", HTMLElement), this.callRows(callees, FIRST_CALLS));
        const lines = linesByFunction(slice).get(func) ?? [];
        byId("lines", HTMLElement).replaceChildren(
            ...sourceListing(slice, func, lines, this.sources),
        );
        const options = selectionOptions(recording.report, slice.selection);
        const commands = [
            commandLine("report", [...options, ["callers", this.name]], recording.report.files),
        ];
        if (lines.some(({ example }) => stacks.frames.line[example]))
            commands.push(commandLine("annotate", options, [this.name, ...recording.report.files]));
        byId("function-commands", HTMLElement).replaceChildren(...commands.map(commandBox));
    }

    /** @param {Slice} slice */
    show(slice) {
        const id = this.address.state.function;
        const isAnother = id !== this.shown?.id;
        if (!isAnother && slice === this.shown?.slice) return;
        const func = chosenFunction(slice, this.address.state);
        const hasSamples =
            func >= 0 && slice.stacks.func.some((own, node) => own === func && slice.total[node]);
        const isClickedElsewhere =
            this.shown && isAnother && !document.activeElement?.closest("#flame");
        const { texts, functionNames } = slice.recording.report;
        this.name = func >= 0 ? slice.stacks.nameOf(func) : texts[functionNames[Number(id)]];
        this.shown = { slice, id };
        this.section.hidden = !id || !this.name;
        byId("function-name", HTMLElement).textContent = this.name;
        for (const part of ["function-parts", "function-commands"])
            byId(part, HTMLElement).hidden = !hasSamples;
        if (hasSamples) this.showFunction(slice, func);
        else showText("function-facts", "No samples in this selection.");
        if (isClickedElsewhere) this.section.scrollIntoView({ block: "nearest" });
    }
}
