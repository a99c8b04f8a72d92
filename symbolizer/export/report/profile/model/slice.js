// The samples of one selection, summed by row and by node.

/** @import { Dataset } from "./dataset.js" */
/** @import { Recording } from "./recording.js" */
/** @import { Selection } from "./selection.js" */
/** @import { Stacks } from "./stacks.js" */

/** @typedef {{dataset: Dataset, stacks: Stacks}} Side */

export class Slice {
    /**
     * @param {Recording} recording
     * @param {Selection} selection
     * @param {Side} own
     * @param {Side | null} other of waits for locks: the holders, or the waiters
     */
    constructor(recording, selection, { dataset, stacks }, other) {
        this.recording = recording;
        this.selection = selection;
        this.event = selection.event;
        this.dataset = dataset;
        this.stacks = stacks;
        this.other = other;
        this.amounts = recording.weigh(dataset, selection);
        this.rowMask = this.maskRows(selection.filters);
        /** The rows that pass and have anything. */
        this.rows = this.rowsWith(this.amounts, this.rowMask);
        this.weight = this.sum(this.amounts.weight);
        this.samples = this.sum(this.amounts.samples);
        this.objects = this.sum(this.amounts.objects);
        this.self = this.byLeaf(() => true);
        this.total = stacks.tree.sumUp(this.self.slice());
        /** @type {Map<string, any>} */
        this.kept = new Map();
    }

    /**
     * Works something out once for this slice.
     * @template T
     * @param {string} key
     * @param {() => T} compute
     * @returns {T}
     */
    keep(key, compute) {
        if (!this.kept.has(key)) this.kept.set(key, compute());
        return this.kept.get(key);
    }

    /**
     * By row: whether it passes, at whatever time.
     * @param {Filters} filters
     */
    maskRows(filters) {
        const contexts = this.dataset.contextMask(filters, this.recording.imageMask(filters));
        const { node, childWait } = this.stacks.rows;
        const { omitsChildWaits } = this.selection;
        return this.dataset.contextOfRow.map((context, row) =>
            node[row] && !(omitsChildWaits && childWait[row]) ? contexts[context] : 0,
        );
    }

    /**
     * @param {import("./weighing.js").RowAmounts} amounts
     * @param {Int32Array} mask
     */
    rowsWith({ weight, samples }, mask) {
        return mask
            .map((passes, row) => (passes && (weight[row] || samples[row]) ? row : -1))
            .filter((row) => row >= 0);
    }

    /**
     * @param {Float64Array} byRow
     * @param {Int32Array} rows
     */
    sum(byRow, rows = this.rows) {
        return rows.reduce((sum, row) => sum + byRow[row], 0);
    }

    /**
     * The weight of some rows, by the node in which their stack ends.
     * @param {(row: number) => unknown} counts
     */
    byLeaf(counts) {
        const weights = new Float64Array(this.stacks.tree.count);
        for (const row of this.rows)
            if (counts(row)) weights[this.stacks.rows.node[row]] += this.amounts.weight[row];
        return weights;
    }

    /**
     * The amounts and rows that a slightly different selection would have.
     * @param {Partial<Pick<Selection, "range" | "filters">>} changes
     */
    vary(changes) {
        const selection = { ...this.selection, ...changes };
        // Which processes are chosen decides when the heap is largest.
        const weighsAnew = changes.range || this.event.name === "peak";
        const amounts = weighsAnew ? this.recording.weigh(this.dataset, selection) : this.amounts;
        return { amounts, rows: this.rowsWith(amounts, this.maskRows(selection.filters)) };
    }

    /** @param {number} row */
    isBlocked(row) {
        const states = this.keep("states", () =>
            this.dataset.dimensions.find(({ name }) => name === "state"),
        );
        return (
            this.event.name === "wall" &&
            states?.values[this.dataset.contexts.state[this.dataset.contextOfRow[row]]][0] ===
                "blocked"
        );
    }

    /**
     * The weight of the stacks that hold any of these functions, each stack counted once.
     * @param {Uint8Array} matches by function
     */
    weightThrough(matches) {
        const { func, tree } = this.stacks;
        let weight = 0;
        for (
            let node = 1;
            node < tree.count;
            node = matches[func[node]] ? tree.end[node] : node + 1
        )
            if (matches[func[node]]) weight += this.total[node];
        return weight;
    }
}
