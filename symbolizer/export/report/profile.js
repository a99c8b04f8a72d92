// One event's samples and call tree, and the sums over a selection of them.

/** @typedef {Partial<Context>} Filters */

/**
 * @param {Partial<Context>} context
 * @param {Filters} filters
 */
export function passesFilters(context, filters) {
    const names = Object.keys(filters);
    return names.every((name) => !(name in context) || context[name] === filters[name]);
}

/** The tree has a node for each path of source lines, so one function may be several siblings. */
export class Profile {
    /**
     * @param {EventData} data
     * @param {import("./decode.js").Columns} columns
     */
    constructor(data, columns) {
        this.data = data;
        this.columns = columns;
        this.func = new Int32Array(data.nodeCount).fill(-1);
        this.firstChild = new Int32Array(data.nodeCount);
        this.nextSibling = new Int32Array(data.nodeCount);
        const frameFunction = Int32Array.from(data.frames, ([func]) => func);
        for (let node = 1; node < data.nodeCount; node++) {
            this.func[node] = frameFunction[columns.frame[node]];
            this.nextSibling[node] = this.firstChild[columns.parent[node]];
            this.firstChild[columns.parent[node]] = node;
        }
        this.outermost = this.findOutermostCalls();
    }

    /** Marks the nodes with no caller of the same function, so that recursion counts once. */
    findOutermostCalls() {
        const outermost = new Uint8Array(this.data.nodeCount);
        const open = new Int32Array(this.data.functions.length);
        for (let node = this.firstChild[0]; node; ) {
            outermost[node] = open[this.func[node]]++ ? 0 : 1;
            let next = this.firstChild[node];
            while (!next && node) {
                open[this.func[node]]--;
                next = this.nextSibling[node];
                node = this.columns.parent[node];
            }
            node = next;
        }
        return outermost;
    }

    /** @param {number} func */
    nameOf(func) {
        return this.data.functions[func][0];
    }

    /** @param {number} func */
    moduleOf(func) {
        return this.data.modules[this.data.functions[func][1]];
    }

    /**
     * "file:line", or as much of it as is known.
     * @param {number} file
     * @param {number} line
     */
    location(file, line) {
        const path = this.data.files[file];
        return path && line ? `${path}:${line}` : path;
    }

    /** @param {number} frame */
    frameLocation(frame) {
        const [, file, line] = this.data.frames[frame];
        return this.location(file, line);
    }

    /** @param {Filters} filters */
    contextMask(filters) {
        return Uint8Array.from(this.data.contexts, (context) => +passesFilters(context, filters));
    }

    /** The whole run's weight in each context. */
    contextWeights() {
        const { context, weight } = this.columns;
        const weights = new Float64Array(this.data.contexts.length);
        for (let i = 0; i < context.length; i++) weights[context[i]] += weight[i];
        return weights;
    }
}

/** The weight in each node, of the samples that pass the filters and fall in the range. */
export class Slice {
    /**
     * @param {Profile} profile
     * @param {Filters} filters
     * @param {TimeRange | null} range
     */
    constructor(profile, filters, range) {
        this.profile = profile;
        this.self = new Float64Array(profile.data.nodeCount);
        this.addSamples(profile.contextMask(filters), range ?? { from: -Infinity, to: Infinity });
        this.total = this.self.slice();
        const { parent } = profile.columns;
        for (let node = parent.length - 1; node > 0; node--)
            this.total[parent[node]] += this.total[node];
        this.weight = this.total[0];
    }

    /**
     * @param {Uint8Array} mask
     * @param {TimeRange} range
     */
    addSamples(mask, { from, to }) {
        const { time, weight, node, context } = this.profile.columns;
        const { spans } = this.profile.data;
        for (let i = 0; i < time.length; i++) {
            if (!mask[context[i]]) continue;
            const end = time[i];
            const start = spans ? end - weight[i] / 1000 : end;
            if (start >= from && end <= to) this.self[node[i]] += weight[i];
            else if (start < to && end > from)
                this.self[node[i]] += (Math.min(end, to) - Math.max(start, from)) * 1000;
        }
    }

    /**
     * The weight of the stacks that hold any of these functions, each stack counted once.
     * @param {Uint8Array} matches by function
     */
    weightThrough(matches) {
        const { parent } = this.profile.columns;
        const inside = new Uint8Array(parent.length);
        let weight = 0;
        for (let node = 1; node < parent.length; node++) {
            inside[node] = inside[parent[node]] | matches[this.profile.func[node]];
            if (inside[node]) weight += this.self[node];
        }
        return weight;
    }

    /**
     * Self and total weight by function, and the frame in which each spends most by itself or, if
     * it only calls others, that of its heaviest call.
     */
    byFunction() {
        const { data, columns, func, outermost } = this.profile;
        const self = new Float64Array(data.functions.length);
        const total = new Float64Array(data.functions.length);
        const frameSelf = new Float64Array(data.frames.length);
        const frameTotal = new Float64Array(data.frames.length);
        const hottestFrame = new Int32Array(data.functions.length).fill(-1);
        for (let node = 1; node < func.length; node++) {
            self[func[node]] += this.self[node];
            frameSelf[columns.frame[node]] += this.self[node];
            if (!outermost[node]) continue;
            total[func[node]] += this.total[node];
            frameTotal[columns.frame[node]] += this.total[node];
        }
        data.frames.forEach(([owner], frame) => {
            const weights = self[owner] ? frameSelf : frameTotal;
            if (weights[frame] > (weights[hottestFrame[owner]] ?? 0)) hottestFrame[owner] = frame;
        });
        return { self, total, hottestFrame };
    }
}
