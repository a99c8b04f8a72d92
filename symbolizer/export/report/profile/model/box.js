// The boxes of a flame graph, and of a function's callers and callees. Each works out its children
// when they are first shown, so the cost follows what is on the screen.

/** @import { Slice } from "./slice.js" */

/**
 * How a tree of boxes grows.
 * @typedef {object} Growth
 * @property {Slice} slice
 * @property {boolean} towardsCallers
 * @property {Float64Array} totals by node, for growing towards callees
 * @property {boolean} mergesRecursion
 */

/** One function at one place in the graph: all the call tree's nodes that belong there. */
export class Box {
    /**
     * @param {Growth} growth
     * @param {Box | null} parent
     * @param {number} func -1 for all stacks together
     */
    constructor(growth, parent, func) {
        this.growth = growth;
        this.stacks = growth.slice.stacks;
        this.parent = /** @type {this | null} */ (parent);
        this.func = func;
        this.id = func < 0 ? -1 : this.stacks.functions.id[func];
        /** @type {number} */
        this.depth = parent ? parent.depth + 1 : 0;
        this.weight = 0;
        /** @type {number[]} */
        this.nodes = [];
        /** @type {number[]} */
        this.nodeWeights = [];
        /** @type {this[] | undefined} */
        this.expanded = undefined;
    }

    /**
     * @param {Slice} slice
     * @param {boolean} towardsCallers from the leaves
     */
    static ofAll(slice, towardsCallers) {
        return slice.keep(`boxes ${towardsCallers}`, () => {
            const root = new Box(
                { slice, towardsCallers, totals: slice.total, mergesRecursion: false },
                null,
                -1,
            );
            root.add(0, slice.weight);
            return root;
        });
    }

    /**
     * As with --callers, paths start at a function's innermost call, so that a stack counts once.
     * @param {Slice} slice
     * @param {number} func
     */
    static around(slice, func) {
        return slice.keep(`around ${func}`, () => {
            const { tree, func: funcOf } = slice.stacks;
            const totals = slice.self.slice();
            const [callers, callees] = [true, false].map(
                (towardsCallers) =>
                    new Box({ slice, towardsCallers, totals, mergesRecursion: true }, null, func),
            );
            for (let node = tree.count - 1; node > 0; node--) {
                if (funcOf[node] !== func) totals[tree.parent[node]] += totals[node];
                else if (totals[node])
                    for (const box of [callers, callees]) box.add(node, totals[node]);
            }
            return { callers, callees };
        });
    }

    /**
     * @param {number} node
     * @param {number} weight
     */
    add(node, weight) {
        this.nodes.push(node);
        this.nodeWeights.push(weight);
        this.weight += weight;
    }

    /** @param {(node: number, weight: number) => void} visit */
    forEachNextNode(visit) {
        const { slice, towardsCallers, totals, mergesRecursion } = this.growth;
        const { tree, func } = this.stacks;
        /** @param {number} node */
        const isMerged = (node) => mergesRecursion && func[node] === this.func;
        if (towardsCallers && this.func < 0) {
            slice.self.forEach((weight, node) => visit(node, weight));
            return;
        }
        this.nodes.forEach((node, i) => {
            if (!towardsCallers)
                return tree.forEachChild(
                    node,
                    (child) => isMerged(child) || visit(child, totals[child]),
                );
            let caller = tree.parent[node];
            while (isMerged(caller)) caller = tree.parent[caller];
            visit(caller, this.nodeWeights[i]);
        });
    }

    /** Heaviest first. */
    get children() {
        if (this.expanded) return this.expanded;
        /** @type {Map<number, Box>} */
        const boxes = new Map();
        this.forEachNextNode((node, weight) => {
            if (!node || !weight) return;
            const func = this.stacks.func[node];
            let box = boxes.get(func);
            if (!box) boxes.set(func, (box = new Box(this.growth, this, func)));
            box.add(node, weight);
        });
        const sorted = [...boxes.values()].sort((a, b) => b.weight - a.weight || a.func - b.func);
        this.expanded = /** @type {this[]} */ (sorted);
        return this.expanded;
    }

    get name() {
        return this.func < 0 ? "all" : this.stacks.nameOf(this.func);
    }

    get module() {
        return this.func < 0 ? "" : this.stacks.moduleOf(this.func);
    }

    /** True only if every call that the box stands for was inlined. */
    get inlined() {
        const { frames, frame } = this.stacks;
        return this.func >= 0 && this.nodes.every((node) => frames.inlined[frame[node]]);
    }

    /**
     * The weight of the stacks that end in this box.
     * @returns {number}
     */
    get self() {
        return this.children.reduce((rest, child) => rest - child.weight, this.weight);
    }

    /**
     * Source lines with their weights, heaviest first.
     * @param {"own" | "caller"} whose
     */
    lines(whose) {
        const { stacks } = this;
        /** @type {Map<string, number>} */
        const lines = new Map();
        this.nodes.forEach((own, i) => {
            const node = whose === "own" ? own : stacks.tree.parent[own];
            const line = node && stacks.placeIn(stacks.frames, stacks.frame[node]);
            if (line) lines.set(line, (lines.get(line) ?? 0) + this.nodeWeights[i]);
        });
        return [...lines].sort((a, b) => b[1] - a[1]);
    }
}
