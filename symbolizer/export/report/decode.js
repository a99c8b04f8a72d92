// Unpacks the columns that html_data.c writes.

/**
 * Node 0 is the root of the call tree, and a node's parent always has a lower number.
 * @typedef {object} Columns
 * @property {Int32Array} parent of each node
 * @property {Int32Array} frame of each node
 * @property {Float64Array} time of each sample
 * @property {Float64Array} weight of each sample
 * @property {Int32Array} node of each sample
 * @property {Int32Array} context of each sample
 */

/** @param {string} base64 */
async function inflate(base64) {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new Uint8Array(await new Response(stream).arrayBuffer());
}

class ColumnReader {
    /** @param {Uint8Array} bytes */
    constructor(bytes) {
        this.bytes = bytes;
        this.offset = 0;
    }

    /** Multiplies where C would shift: JavaScript's shifts stop at 32 bits. */
    varint() {
        let value = 0;
        for (let scale = 1; ; scale *= 128) {
            const byte = this.bytes[this.offset++];
            value += (byte & 127) * scale;
            if (!(byte & 128)) return value;
        }
    }

    /** @param {number} count */
    indexes(count) {
        const column = new Int32Array(count);
        for (let i = 0; i < count; i++) column[i] = this.varint();
        return column;
    }

    /**
     * Zigzag differences from the value before.
     * @param {number} count
     */
    differences(count) {
        const column = new Float64Array(count);
        for (let i = 0, value = 0; i < count; i++) {
            const zigzag = this.varint();
            value += zigzag & 1 ? -(zigzag + 1) / 2 : zigzag / 2;
            column[i] = value;
        }
        return column;
    }
}

/**
 * @param {EventData} data
 * @returns {Promise<Columns>}
 */
export async function decodeColumns(data) {
    const reader = new ColumnReader(await inflate(data.columns));
    const parent = reader.indexes(data.nodeCount);
    for (let node = 0; node < parent.length; node++) parent[node] = node - parent[node];
    return {
        parent,
        frame: reader.indexes(data.nodeCount),
        time: reader.differences(data.sampleCount),
        weight: reader.differences(data.sampleCount),
        node: reader.indexes(data.sampleCount),
        context: reader.indexes(data.sampleCount),
    };
}
