// One event's samples. Each belongs to a row, which has a stack in each variant, and a context: its
// thread, its tag and so on.

import { unpack } from "../../common/columns.js";

/**
 * Whether a selector takes a value, as in recording/selection.c.
 * @param {Dimension} dimension
 * @param {string} wanted
 * @param {Dimension["values"][number]} value
 */
export function selectorTakes(dimension, wanted, [name, key]) {
    return key === wanted || (dimension.selectsByStem && name.startsWith(`${wanted} (`));
}

/**
 * @param {DatasetData} data
 * @param {Dimension[]} dimensions
 */
export async function loadDataset(data, dimensions) {
    const [samples, rows, contexts] = await Promise.all([
        unpack(data.samples),
        unpack(data.rows),
        unpack(data.contexts),
    ]);
    return new Dataset(
        dimensions.filter(({ name }) => name in contexts),
        { samples, rows, contexts },
    );
}

export class Dataset {
    /**
     * @param {Dimension[]} dimensions those that its event has
     * @param {Record<"samples" | "rows" | "contexts", Record<string, Float64Array>>} tables
     */
    constructor(dimensions, { samples, rows, contexts }) {
        this.dimensions = dimensions;
        this.time = samples.time;
        this.weight = samples.weight;
        this.extent = samples.extent;
        this.counts = samples.counts;
        this.row = new Int32Array(samples.row);
        /** Memory is held at the times t with since <= t < until. */
        this.since = samples.delay.map((delay, i) => samples.time[i] + delay);
        this.until = samples.life.map((life, i) => (life ? this.since[i] + life - 1 : Infinity));

        this.contextOfRow = new Int32Array(rows.context);
        this.imageOfRow = new Int32Array(rows.image);
        this.poolOfRow = new Int32Array(rows.pool);

        this.contexts = contexts;
        this.imageOfContext = new Int32Array(contexts.state.length);
        this.contextOfRow.forEach(
            (context, row) => (this.imageOfContext[context] = rows.image[row]),
        );
    }

    /**
     * By context: whether it passes.
     * @param {Filters} filters
     * @param {Uint8Array} imageMask
     */
    contextMask(filters, imageMask) {
        const mask = Uint8Array.from(this.imageOfContext, (image) => imageMask[image]);
        mask[0] = 0;
        for (const dimension of this.dimensions) {
            const wanted = filters[dimension.selector];
            if (!wanted) continue;
            const isTaken = dimension.values.map(
                (value) => +selectorTakes(dimension, wanted, value),
            );
            this.contexts[dimension.name].forEach(
                (value, context) => (mask[context] &= isTaken[value]),
            );
        }
        return mask;
    }
}
