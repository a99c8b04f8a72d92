// A slice summed by function, line, thread or any other dimension, as views/ranking.c sums a profile.

import { ADDS_BRANCH, ADDS_SELF } from "./stacks.js";

/** @import { Slice } from "./slice.js" */
/** @import { FrameDimension } from "./stacks.js" */

/** Equal samples differ by their rounding, which must not decide which line is the hottest. */
const ROUNDING_PART = 10000;

/**
 * @param {string} a
 * @param {string} b
 */
function compareTexts(a, b) {
    return +(a > b) - +(a < b);
}

export class Ranked {
    /** @param {number} id as its dimension numbers the values */
    constructor(id) {
        this.id = id;
        /** A frame or an image that has this value. */
        this.example = 0;
        this.self = 0;
        this.total = 0;
        this.samples = 0;
        this.objects = 0;
        /** The part of the total in which the thread slept. */
        this.blocked = 0;
        /** The parts in which parents wait for children, and that do not count for its rank. */
        this.childWaitSelf = 0;
        this.childWaitTotal = 0;
        this.isInlined = true;
        /** @type {Map<string, number> | null} Under --mine: its self weight by library function. */
        this.libraryCalls = null;
    }

    get rankingSelf() {
        return this.self - this.childWaitSelf;
    }

    get rankingTotal() {
        return this.total - this.childWaitTotal;
    }

    /**
     * @param {Slice} slice
     * @param {number} row
     * @param {boolean} addsToTotal
     */
    charge(slice, row, addsToTotal) {
        const { weight, samples, objects } = slice.amounts;
        const childWait = slice.stacks.rows.childWait[row] * weight[row];
        this.self += weight[row];
        this.samples += samples[row];
        this.objects += objects[row];
        this.childWaitSelf += childWait;
        if (!addsToTotal) return;
        this.total += weight[row];
        this.childWaitTotal += childWait;
        this.blocked += slice.isBlocked(row) ? weight[row] : 0;
    }
}

/** @param {(Ranked | undefined)[]} values */
function heaviestFirst(values) {
    const ranking = values.filter((value) => value !== undefined);
    return ranking.sort(
        (a, b) =>
            b.rankingSelf - a.rankingSelf ||
            b.self - a.self ||
            b.rankingTotal - a.rankingTotal ||
            a.id - b.id,
    );
}

/**
 * @param {Slice} slice
 * @param {Dimension} dimension
 */
export function rankByContext(slice, dimension) {
    return slice.keep(`by ${dimension.name}`, () => {
        const { contexts, contextOfRow, imageOfRow } = slice.dataset;
        /** @type {(Ranked | undefined)[]} */
        const values = new Array(dimension.values.length);
        for (const row of slice.rows) {
            const id = contexts[dimension.name][contextOfRow[row]];
            const value = (values[id] ??= new Ranked(id));
            value.example = imageOfRow[row];
            value.charge(slice, row, true);
        }
        return heaviestFirst(values);
    });
}

/**
 * Of wall time, the parts of each node's total.
 * @param {Slice} slice
 */
function waitsByNode(slice) {
    const { tree, rows } = slice.stacks;
    return slice.keep("waits", () => ({
        blocked: tree.sumUp(slice.byLeaf((row) => slice.isBlocked(row))),
        childWait: tree.sumUp(slice.byLeaf((row) => rows.childWait[row])),
    }));
}

/**
 * @param {Slice} slice
 * @param {FrameDimension} by
 */
function sumFrames(slice, by) {
    const { stacks, total } = slice;
    const { ofFrame, count, roles } = stacks.grouping(by);
    /** @type {(Ranked | undefined)[]} */
    const values = new Array(count);
    /** @param {number} node */
    const valueAt = (node) => {
        const frame = stacks.frame[node];
        const value = (values[ofFrame[frame]] ??= new Ranked(ofFrame[frame]));
        value.example = frame;
        value.isInlined &&= stacks.frames.inlined[frame] === 1;
        return value;
    };
    for (const row of slice.rows) {
        const leaf = stacks.rows.node[row];
        const node = stacks.selfNode(leaf);
        const value = valueAt(node);
        value.charge(slice, row, roles[node] === ADDS_SELF);
        if (node === leaf) continue;
        const calls = (value.libraryCalls ??= new Map());
        const name = stacks.nameOf(stacks.func[leaf]);
        calls.set(name, (calls.get(name) ?? 0) + slice.amounts.weight[row]);
    }
    const waits = slice.event.name === "wall" ? waitsByNode(slice) : null;
    for (let node = 1; node < total.length; node++) {
        if (!total[node] || roles[node] === ADDS_SELF) continue;
        if (!roles[node] && !values[ofFrame[stacks.frame[node]]]?.isInlined) continue;
        const value = valueAt(node);
        if (roles[node] !== ADDS_BRANCH) continue;
        value.total += total[node];
        value.blocked += waits ? waits.blocked[node] : 0;
        value.childWaitTotal += waits ? waits.childWait[node] : 0;
    }
    return heaviestFirst(values);
}

/**
 * @param {Slice} slice
 * @param {FrameDimension} by
 */
export function rankByFrame(slice, by) {
    return slice.keep(`by ${by}`, () => sumFrames(slice, by));
}

/**
 * By function: its lines, heaviest first.
 * @param {Slice} slice
 */
export function linesByFunction(slice) {
    return slice.keep("lines", () => {
        /** @type {Map<number, Ranked[]>} */
        const lines = new Map();
        for (const line of rankByFrame(slice, "line")) {
            const func = slice.stacks.frames.func[line.example];
            if (!lines.get(func)?.push(line)) lines.set(func, [line]);
        }
        return lines;
    });
}

/**
 * Where a function spends its own time or, if it only calls others, its heaviest call. Of equals it
 * is the first in the source.
 * @param {Slice} slice
 * @param {number} func
 * @param {boolean} byTotal
 * @returns {Ranked | undefined}
 */
export function hottestLine(slice, func, byTotal) {
    const { frames, texts } = slice.stacks;
    /** @type {("rankingTotal" | "rankingSelf" | "self")[]} */
    const measures = byTotal
        ? ["rankingTotal", "rankingSelf", "self"]
        : ["rankingSelf", "self", "rankingTotal"];
    let lines =
        linesByFunction(slice)
            .get(func)
            ?.filter(({ example }) => frames.line[example]) ?? [];
    for (const measure of measures) {
        const most = lines.reduce((found, line) => Math.max(found, line[measure]), 0);
        lines = lines.filter((line) => line[measure] >= most - Math.floor(most / ROUNDING_PART));
    }
    return lines.sort(({ example: a }, { example: b }) => {
        return (
            compareTexts(texts[frames.file[a]], texts[frames.file[b]]) ||
            frames.line[a] - frames.line[b]
        );
    })[0];
}

/**
 * The one with the most weight; of equals, the first by name. "" if there is none.
 * @param {Map<string, number> | null | undefined} weights
 */
export function heaviestName(weights) {
    return (
        [...(weights ?? [])].sort((a, b) => b[1] - a[1] || compareTexts(a[0], b[0]))[0]?.[0] ?? ""
    );
}
