// Unpacks the columns that export/html/column.c writes.

/** @param {string} base64 */
async function inflate(base64) {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new Uint8Array(await new Response(stream).arrayBuffer());
}

/**
 * Multiplies where C would shift: JavaScript's shifts stop at 32 bits.
 * @param {Uint8Array} bytes
 * @param {PackedColumn} column
 */
function readVarints(bytes, { count, differences }) {
    const values = new Float64Array(count);
    for (let i = 0, at = 0, last = 0; i < count; i++) {
        const isOdd = bytes[at] & 1;
        let value = 0;
        for (let scale = 1, byte = 128; byte & 128; scale *= 128) {
            byte = bytes[at++];
            value += (byte & 127) * scale;
        }
        if (differences) value = last + (isOdd ? -(value + 1) : value) / 2;
        values[i] = last = value;
    }
    return values;
}

/**
 * @template {string} Name
 * @param {PackedTable<Name>} table
 * @returns {Promise<Record<Name, Float64Array>>}
 */
export async function unpack(table) {
    const columns = Object.entries(table).map(async ([name, column]) => [
        name,
        readVarints(await inflate(column.packed), column),
    ]);
    return Object.fromEntries(await Promise.all(columns));
}

/** Node 0 is the root, and a node's descendants are those after it and before its `end`. */
export class Tree {
    /** @param {Float64Array} depths */
    constructor(depths) {
        this.count = depths.length;
        this.parent = new Int32Array(this.count);
        this.end = new Int32Array(this.count);
        const path = [0];
        for (let node = 1; node < this.count; node++) {
            this.parent[node] = path[depths[node] - 1];
            path[depths[node]] = node;
        }
        for (let node = this.count - 1; node >= 0; node--) {
            this.end[node] ||= node + 1;
            this.end[this.parent[node]] ||= this.end[node];
        }
    }

    /**
     * @param {number} node
     * @param {(child: number) => void} visit
     */
    forEachChild(node, visit) {
        for (let child = node + 1; child < this.end[node]; child = this.end[child]) visit(child);
    }

    /**
     * Adds to each node's amount those of its descendants, in place.
     * @param {Float64Array} amounts
     */
    sumUp(amounts) {
        for (let node = this.count - 1; node > 0; node--)
            amounts[this.parent[node]] += amounts[node];
        return amounts;
    }
}
