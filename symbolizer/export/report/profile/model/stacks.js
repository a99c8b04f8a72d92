// One way to show a dataset's stacks. Its tree has a node for each path of source lines, so one
// function may be several siblings.

import { Tree, unpack } from "../../common/columns.js";

/** @typedef {"function" | "line" | "module"} FrameDimension */

/**
 * The values of a dimension of frames.
 * @typedef {object} Grouping
 * @property {Int32Array} ofFrame
 * @property {number} count
 * @property {Uint8Array} roles by node: what it adds to its value's total
 */

/** As in export/html/stacks.c. */
const IS_SYNTHETIC = 1;
const IS_LIBRARY_CALL = 2;
export const NEEDS_NAMED_CALLER = 4;
export const IS_TELLING_CALLER = 8;

/** A stack counts once for a value, however often it holds it. */
export const ADDS_BRANCH = 1;
export const ADDS_SELF = 2;

/**
 * @param {VariantData} data
 * @param {string[]} texts
 */
export async function loadStacks(data, texts) {
    const [functions, frames, nodes, rows] = await Promise.all([
        unpack(data.functions),
        unpack(data.frames),
        unpack(data.nodes),
        unpack({ ...data.rows, ...data.waits }),
    ]);
    return new Stacks(data, texts, { functions, frames, nodes, rows });
}

export class Stacks {
    /**
     * @param {VariantData} data
     * @param {string[]} texts
     * @param {Record<"functions" | "frames" | "nodes" | "rows", Record<string, Float64Array>>} tables
     */
    constructor(data, texts, { functions, frames, nodes, rows }) {
        this.modules = data.modules;
        this.texts = texts;
        this.functions = functions;
        this.frames = frames;
        this.rows = rows;
        this.tree = new Tree(nodes.depth);
        this.frame = new Int32Array(nodes.frame);
        this.func = this.frame.map((frame) => frames.func[frame]);
        this.func[0] = -1;
        /** @type {Map<FrameDimension, Grouping>} */
        this.groupings = new Map();
    }

    /** @param {number} func */
    nameOf(func) {
        return this.texts[this.functions.name[func]];
    }

    /**
     * "" for what is no code.
     * @param {number} func
     */
    moduleOf(func) {
        const module = this.functions.module[func];
        return module ? this.modules[module][0] : "";
    }

    /**
     * "file:line", or as much of it as is known.
     * @param {Record<string, Float64Array>} table the functions or the frames
     * @param {number} index
     */
    placeIn({ file, line }, index) {
        const path = this.texts[file[index]];
        return path && line[index] ? `${path}:${line[index]}` : path;
    }

    /**
     * The node that has a stack's self weight: under --mine, the caller of a library.
     * @param {number} leaf
     */
    selfNode(leaf) {
        return (
            (this.functions.flags[this.func[leaf]] & IS_LIBRARY_CALL && this.tree.parent[leaf]) ||
            leaf
        );
    }

    /** @param {FrameDimension} by */
    grouping(by) {
        let grouping = this.groupings.get(by);
        if (grouping) return grouping;
        const { func, file, line } = this.frames;
        /** @type {Map<string, number>} */
        const lines = new Map();
        const ofFrame = new Int32Array(func).map((owner, frame) => {
            if (by !== "line") return by === "module" ? this.functions.module[owner] : owner;
            const key = `${owner} ${file[frame]} ${line[frame]}`;
            return lines.get(key) ?? lines.set(key, lines.size).size - 1;
        });
        const count = ofFrame.reduce((most, value) => Math.max(most, value + 1), 0);
        const withoutRow = by === "function" ? IS_LIBRARY_CALL : IS_LIBRARY_CALL | IS_SYNTHETIC;
        grouping = { ofFrame, count, roles: this.findRoles(ofFrame, count, withoutRow) };
        this.groupings.set(by, grouping);
        return grouping;
    }

    /**
     * @param {Int32Array} ofFrame
     * @param {number} count
     * @param {number} withoutRow the flags of functions that count only where they have the self weight
     */
    findRoles(ofFrame, count, withoutRow) {
        const roles = new Uint8Array(this.tree.count);
        const coveredUntil = new Int32Array(count);
        for (let node = 1; node < roles.length; node++) {
            const value = ofFrame[this.frame[node]];
            if (node < coveredUntil[value]) continue;
            roles[node] =
                this.functions.flags[this.func[node]] & withoutRow ? ADDS_SELF : ADDS_BRANCH;
            if (roles[node] === ADDS_BRANCH) coveredUntil[value] = this.tree.end[node];
        }
        return roles;
    }
}
