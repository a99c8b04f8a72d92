// The differential flame graph.

import { byId, element, showText, swatch } from "../common/dom.js";
import { FlameGraph, zoomOf } from "../common/flame.js";
import { formatAmount } from "../common/format.js";
import {
    colourOfChange,
    formatChange,
    formatRelative,
    hasSpread,
    isReal,
    sizeOf,
} from "./change.js";

/** @typedef {{diff: DiffData, tree: import("../common/columns.js").Tree, nodes: Record<string, Float64Array>}} DiffPaths */

export class DiffBox {
    /**
     * @param {DiffPaths} paths
     * @param {DiffBox | null} parent
     * @param {number} node
     */
    constructor(paths, parent, node) {
        const { nodes } = paths;
        this.paths = paths;
        this.parent = /** @type {this | null} */ (parent);
        this.node = node;
        this.id = nodes.func[node];
        this.name = paths.diff.functions[this.id][0];
        this.module = paths.diff.functions[this.id][1];
        this.depth = nodes.depth[node];
        this.weight = nodes.width[node];
        this.inlined = false;
        this.change = { old: nodes.old[node], new: nodes.new[node], noise: nodes.noise[node] };
        /** @type {this[] | undefined} */
        this.expanded = undefined;
    }

    get children() {
        if (this.expanded) return this.expanded;
        /** @type {DiffBox[]} */
        const boxes = [];
        this.paths.tree.forEachChild(this.node, (child) =>
            boxes.push(new DiffBox(this.paths, this, child)),
        );
        this.expanded = /** @type {this[]} */ (boxes.sort((a, b) => b.weight - a.weight));
        return this.expanded;
    }
}

/**
 * @param {DiffBox} box
 * @returns {[string, string][]}
 */
function describeChange({ change, module, paths: { diff } }) {
    const verdict = sizeOf(change)
        ? `, so the change is ${isReal(change) ? "beyond" : "within"} it`
        : "";
    const title = hasSpread(diff) ? "Noise" : "Sampling noise";
    return [
        ["Old", formatAmount(change.old, diff.unit)],
        ["New", formatAmount(change.new, diff.unit)],
        ["Change", `${formatChange(change, diff.unit)}  (${formatRelative(change)})`],
        [title, `±${formatAmount(change.noise, diff.unit)}${verdict}`],
        ["Module", module],
    ];
}

export class DiffGraph {
    /**
     * @param {DiffPaths} paths
     * @param {import("../common/address.js").Address} address
     */
    constructor(paths, address) {
        this.address = address;
        this.root = new DiffBox(paths, null, 0);
        /** @type {FlameGraph<DiffBox>} */
        this.flame = new FlameGraph((box) => address.change({ zoom: zoomOf(box) }));
        byId("reset-zoom", HTMLElement).addEventListener("click", () =>
            address.change({ zoom: "" }),
        );
        byId("empty", HTMLElement).hidden = this.root.weight > 0;
    }

    /** @param {((name: string) => boolean) | null} isMatch */
    show(isMatch) {
        const zoomed = this.flame.show(this.root, this.address.state.zoom ?? "", {
            fill: ({ change }) => colourOfChange(change),
            describe: describeChange,
            isMatch: isMatch && (({ name }) => isMatch(name)),
        });
        showText("reset-zoom", zoomed.parent ? zoomed.name : "");
        /** @type {[string, number, number][]} */
        const keys = [
            ["grew", 0, 1],
            ["shrank", 1, 0],
            ["within the noise", 0, 0],
        ];
        byId("legend", HTMLElement).replaceChildren(
            ...keys.map(([text, old, now]) =>
                element("li", "", swatch(colourOfChange({ old, new: now, noise: 0 })), text),
            ),
            element(
                "li",
                "hint",
                "Each stack has the width of its greater side, so that code which went away is seen too.",
            ),
        );
    }
}
