// The boxes of a flame graph. Each works out its children when they are first drawn, so the cost
// follows what is on the screen, not the size of the profile.

/** @import { Slice } from "./profile.js" */

/** One function at one place in the graph: all the call tree's nodes that belong there. */
export class Box {
    /**
     * @param {Slice} slice
     * @param {boolean} inverted whether children are callers
     * @param {Box | null} parent
     * @param {number} func -1 for the root
     */
    constructor(slice, inverted, parent, func) {
        this.slice = slice;
        this.inverted = inverted;
        this.parent = parent;
        this.func = func;
        /** @type {number} */
        this.depth = parent ? parent.depth + 1 : 0;
        this.weight = 0;
        /** @type {number[]} */
        this.nodes = [];
        /** @type {number[]} */
        this.nodeWeights = [];
        /** @type {Box[] | undefined} */
        this.expanded = undefined;
    }

    /**
     * @param {Slice} slice
     * @param {boolean} inverted
     */
    static root(slice, inverted) {
        const root = new Box(slice, inverted, null, -1);
        root.add(0, slice.weight);
        return root;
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
        const { profile, self, total } = this.slice;
        if (!this.inverted) {
            for (const node of this.nodes)
                for (let next = profile.firstChild[node]; next; next = profile.nextSibling[next])
                    visit(next, total[next]);
        } else if (this.parent) {
            const { parent } = profile.columns;
            for (let i = 0; i < this.nodes.length; i++)
                visit(parent[this.nodes[i]], this.nodeWeights[i]);
        } else {
            for (let node = 1; node < self.length; node++) visit(node, self[node]);
        }
    }

    /** Heaviest first. */
    get children() {
        if (this.expanded) return this.expanded;
        /** @type {Map<number, Box>} */
        const boxes = new Map();
        this.forEachNextNode((node, weight) => {
            if (!node || !weight) return;
            const func = this.slice.profile.func[node];
            let box = boxes.get(func);
            if (!box) boxes.set(func, (box = new Box(this.slice, this.inverted, this, func)));
            box.add(node, weight);
        });
        this.expanded = [...boxes.values()].sort((a, b) => b.weight - a.weight || a.func - b.func);
        return this.expanded;
    }

    get name() {
        return this.parent ? this.slice.profile.nameOf(this.func) : "all";
    }

    get module() {
        return this.parent ? this.slice.profile.moduleOf(this.func) : "";
    }

    /** True only if every call that the box stands for was inlined. */
    get inlined() {
        const { data, columns } = this.slice.profile;
        return this.depth > 0 && this.nodes.every((node) => data.frames[columns.frame[node]][3]);
    }

    /** The weight of the stacks that end in this box. */
    get self() {
        return this.children.reduce((rest, child) => rest - child.weight, this.weight);
    }

    /** The boxes from the root down to this one. */
    get path() {
        const boxes = [];
        for (let box = /** @type {Box | null} */ (this); box; box = box.parent) boxes.push(box);
        return boxes.reverse();
    }

    /**
     * The deepest box along the path of a box from another selection of the same profile.
     * @param {Box} other
     */
    follow(other) {
        /** @type {Box} */
        let box = this;
        for (const step of other.path.slice(1)) {
            const child = box.children.find(({ func }) => func === step.func);
            if (!child) break;
            box = child;
        }
        return box;
    }

    /**
     * Source lines with their weights, heaviest first.
     * @param {"own" | "caller"} whose
     */
    lines(whose) {
        const { profile } = this.slice;
        /** @type {Map<string, number>} */
        const lines = new Map();
        this.nodes.forEach((own, i) => {
            const node = whose === "own" ? own : profile.columns.parent[own];
            const line = node && profile.frameLocation(profile.columns.frame[node]);
            if (line) lines.set(line, (lines.get(line) ?? 0) + this.nodeWeights[i]);
        });
        return [...lines].sort((a, b) => b[1] - a[1]);
    }
}
