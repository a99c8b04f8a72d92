// The flame graph's section: its direction, its search, its zoom and its legend.

import { byId, element, showSwitch, showText, swatch } from "../../common/dom.js";
import { FlameGraph, zoomOf } from "../../common/flame.js";
import { formatAmount, formatCount, formatShare, shortPath } from "../../common/format.js";
import { SearchField } from "../../common/search.js";
import { Box } from "../model/box.js";
import { rankByFrame } from "../model/ranking.js";
import { chosenFunction } from "./function.js";

/** @import { Slice } from "../model/slice.js" */

const LINES_IN_TOOLTIP = 3;
const MODULES_IN_LEGEND = 6;

/**
 * @param {Box} box
 * @returns {[string, string][]}
 */
function describeBox(box) {
    const { slice, towardsCallers } = box.growth;
    /** @param {number} part */
    const amount = (part) =>
        `${formatAmount(part, slice.event.unit)}  (${formatShare(part, slice.weight)})`;
    /** @param {"own" | "caller"} whose */
    const lines = (whose) =>
        box
            .lines(whose)
            .slice(0, LINES_IN_TOOLTIP)
            .map(([line, part]) => `${shortPath(line, 1)}  (${formatShare(part, box.weight)})`)
            .join("\n");
    const isLeaf = towardsCallers && box.parent?.func === -1;
    return [
        [isLeaf ? "Self" : "Total", amount(box.weight)],
        ["Self", towardsCallers || box.self < 1 ? "" : amount(box.self)],
        ["Module", box.module],
        [
            "Defined",
            box.func < 0 ? "" : shortPath(box.stacks.placeIn(box.stacks.functions, box.func), 2),
        ],
        ["Hot lines", lines("own")],
        ["Called at", lines("caller")],
    ];
}

export class GraphView {
    /**
     * @param {import("../../common/address.js").Address} address
     * @param {import("./palette.js").Palette} palette
     */
    constructor(address, palette) {
        this.address = address;
        this.palette = palette;
        this.direction = "";
        /** @type {FlameGraph<Box>} */
        this.flame = new FlameGraph((box) => {
            const choice =
                this.direction === "callers" ? {} : { function: box.parent ? String(box.id) : "" };
            address.change({ graph: this.direction, zoom: zoomOf(box), ...choice });
        });
        this.search = new SearchField("search", address, () => this.flame.scroller.focus());
        byId("reset-zoom", HTMLElement).addEventListener("click", () =>
            address.change({ zoom: "" }),
        );
    }

    invert() {
        this.address.change({ graph: this.direction ? "" : "inverted", zoom: "" });
    }

    /** @param {Slice} slice */
    chooseRoot(slice) {
        const { state } = this.address;
        const func = chosenFunction(slice, state);
        /** @type {[key: string, title: string][]} */
        const directions = [
            ["", "Top down"],
            ["inverted", "Inverted"],
        ];
        if (func >= 0) directions.push(["callers", "Callers"]);
        [this.direction] = directions.find(([key]) => key === state.graph) ?? directions[0];
        showSwitch("direction", directions, this.direction, (graph) =>
            this.address.change({ graph, zoom: "" }),
        );
        if (this.direction === "callers") return Box.around(slice, func).callers;
        return Box.ofAll(slice, this.direction === "inverted");
    }

    /**
     * By function; null without a search.
     * @param {Slice} slice
     */
    findMatches(slice) {
        const isMatch = this.search.sync();
        const { stacks } = slice;
        const matches =
            isMatch &&
            Uint8Array.from(stacks.functions.name, (name) => +isMatch(stacks.texts[name]));
        const found = new Set(
            matches ? stacks.func.filter((func, node) => matches[func] && slice.total[node]) : [],
        );
        const share = matches && formatShare(slice.weightThrough(matches), slice.weight);
        byId("matched", HTMLElement).textContent =
            share && `${share} in ${formatCount(found.size, "function")}`;
        return matches;
    }

    /**
     * The first call also hands the most distinct hues to the heaviest modules.
     * @param {Slice} slice
     */
    showLegend(slice) {
        const heaviest = rankByFrame(slice, "module")
            .filter(({ id }) => id)
            .slice(0, MODULES_IN_LEGEND);
        const names = heaviest.map(({ id }) => slice.stacks.modules[id][0]);
        const entries = heaviest.map(({ self }, i) => {
            const share = element("span", "share", formatShare(self, slice.weight));
            return element("li", "", swatch(this.palette.fill(names[i])), names[i], share);
        });
        const pale = swatch(this.palette.fill(names[0] ?? "", 0, true));
        byId("legend", HTMLElement).replaceChildren(
            ...entries,
            element("li", "inlined", pale, "inlined"),
        );
    }

    /** @param {Slice} slice */
    show(slice) {
        const { state } = this.address;
        const matches = this.findMatches(slice);
        this.showLegend(slice);
        const zoomed = this.flame.show(this.chooseRoot(slice), state.zoom ?? "", {
            fill: (box, inlined) => this.palette.fill(box.module, box.id, inlined),
            describe: describeBox,
            isMatch: matches && ((box) => matches[box.func] === 1),
            outlinedId: Number(state.function),
        });
        showText(
            "reset-zoom",
            zoomed.parent ? `${formatShare(zoomed.weight, slice.weight)} ${zoomed.name}` : "",
        );
        byId("empty", HTMLElement).hidden = slice.rows.length > 0;
    }
}
