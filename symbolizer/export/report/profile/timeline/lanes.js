// A lane for each thread, with what it did in each pixel's worth of time.

import { button, element, styleValue, swatch } from "../../common/dom.js";
import { formatAmount, formatTime } from "../../common/format.js";
import { drawStalls, stallAt, stallChoice, stallTip } from "./stalls.js";
import { BAR_HEIGHT } from "./strip.js";

/** @import { Slice } from "../model/slice.js" */
/** @import { Scale } from "./scale.js" */
/** @import { StripRow } from "./strip.js" */

/**
 * @typedef {object} Lane
 * @property {number} thread -1 for all together
 * @property {number} image
 * @property {number} work for its rank
 * @property {Map<number, Float32Array>} bins by state: the weight in each pixel
 * @property {string} binsKey the scale that those are for
 */

/**
 * Spreads a weight evenly between two positions, of which any part may be out of view.
 * @param {Float32Array} bins
 * @param {number} start
 * @param {number} end
 * @param {number} weight
 */
function spread(bins, start, end, weight) {
    const last = Math.min(Math.ceil(end) - 1, bins.length - 1);
    if (end < 0 || start > bins.length) return;
    if (Math.floor(start) >= last && end <= bins.length) bins[Math.max(last, 0)] += weight;
    else
        for (let bin = Math.max(0, Math.floor(start)); bin <= last; bin++)
            bins[bin] += (weight * (Math.min(end, bin + 1) - Math.max(start, bin))) / (end - start);
}

/**
 * @param {Slice} slice
 * @param {Float64Array} weights by sample
 * @param {boolean[]} isOffCpu by state
 */
function findLanes({ dataset, rowMask }, weights, isOffCpu) {
    const { contexts, contextOfRow, imageOfRow, row: rowOf } = dataset;
    const byRow = new Float64Array(contextOfRow.length);
    for (let i = 0; i < weights.length; i++) byRow[rowOf[i]] += weights[i] || 0;
    /** @type {Map<number, Lane>} */
    const lanes = new Map();
    byRow.forEach((weight, row) => {
        if (!weight || !rowMask[row]) return;
        const thread = contexts.thread[contextOfRow[row]];
        const lane = lanes.get(thread) ?? {
            thread,
            image: imageOfRow[row],
            work: 0,
            bins: new Map(),
            binsKey: "",
        };
        // Under the wall event every thread has the same total: rank them by their work.
        lane.work += isOffCpu[contexts.state[contextOfRow[row]]] ? weight / 1e6 : weight;
        lanes.set(thread, lane);
    });
    return [...lanes.values()].sort((a, b) => b.work - a.work);
}

/** A lane for all threads, then one for each, busiest first. */
export class Lanes {
    /**
     * @param {Slice} slice
     * @param {Stall[]} stalls
     * @param {import("../../common/address.js").Address} address
     */
    constructor(slice, stalls, address) {
        const { dataset, recording } = slice;
        const named = (/** @type {string} */ wanted) =>
            /** @type {Dimension} */ (dataset.dimensions.find(({ name }) => name === wanted));
        this.slice = slice;
        this.address = address;
        this.stalls = stalls.filter(({ standsOut }) => standsOut);
        this.threads = named("thread");
        this.stateNames = named("state").values.map(([name]) => name);
        this.isOffCpu = this.stateNames.map((state) =>
            recording.report.states.some(({ name, isOffCpu }) => name === state && isOffCpu),
        );
        /** Of the memory that is held at one moment, the lanes show when it was taken. */
        this.weights = slice.event.isSnapshot ? slice.amounts.bySample : dataset.weight;
        /** @type {Lane} */
        this.all = { thread: -1, image: 0, work: 0, bins: new Map(), binsKey: "" };
        const found = findLanes(slice, this.weights, this.isOffCpu);
        this.lanes = found.length === 1 ? found : [this.all, ...found];
        this.rows = this.lanes.map((lane) => this.rowOf(lane));
        this.busiest = 0;
    }

    /** @type {(first: number, count: number, scale: Scale) => void} */
    prepare = (first, count, scale) => {
        const stale = [this.all, ...this.lanes.slice(first, first + count)].filter(
            ({ binsKey }) => binsKey !== scale.key,
        );
        if (!stale.length) return;
        for (const lane of stale) Object.assign(lane, { bins: new Map(), binsKey: scale.key });
        this.fill(new Map(stale.map((lane) => [lane.thread, lane])), scale);
        const sums = new Float32Array(scale.width);
        for (const bins of this.all.bins.values()) bins.forEach((weight, x) => (sums[x] += weight));
        this.busiest = sums.reduce((most, weight) => Math.max(most, weight), 0);
    };

    /**
     * @param {Map<number, Lane>} lanes by thread
     * @param {Scale} scale
     */
    fill(lanes, scale) {
        const { contexts, contextOfRow, time, row } = this.slice.dataset;
        const { weights } = this;
        const { rowMask, event } = this.slice;
        const targets = Array.from(contexts.state, (state, context) =>
            [lanes.get(contexts.thread[context]), lanes.get(-1)].flatMap((lane) => {
                if (lane && !lane.bins.has(state))
                    lane.bins.set(state, new Float32Array(scale.width));
                return lane?.bins.get(state) ?? [];
            }),
        );
        const pixelsPerWeight = event.unit === "nanoseconds" ? 1 / scale.pixelTime : 0;
        for (let i = 0; i < time.length; i++) {
            if (!rowMask[row[i]] || !weights[i]) continue;
            const end = scale.xOf(time[i]);
            for (const bins of targets[contextOfRow[row[i]]])
                spread(bins, end - weights[i] * pixelsPerWeight, end, weights[i]);
        }
    }

    /**
     * A lane's states, with those on a CPU first.
     * @param {Lane} lane
     */
    layersOf(lane) {
        return [...lane.bins].sort(([a], [b]) => +this.isOffCpu[a] - +this.isOffCpu[b] || a - b);
    }

    /** @param {number} state */
    colourOf(state) {
        return (
            styleValue(`state-${this.stateNames[state]}`) ||
            styleValue(this.isOffCpu[state] ? "state-blocked" : "state-running")
        );
    }

    /**
     * Lanes share one scale: the busiest moment, or a thread that ran all through a pixel.
     * @param {Lane} lane
     * @param {CanvasRenderingContext2D} pen
     * @param {Scale} scale
     * @param {number} bottom
     */
    draw(lane, pen, scale, bottom) {
        const isTime = this.slice.event.unit === "nanoseconds" && lane !== this.all;
        const full = isTime ? Math.min(this.busiest, scale.pixelTime) : this.busiest;
        const heights = new Float32Array(scale.width);
        for (const [state, bins] of this.layersOf(lane)) {
            pen.fillStyle = this.colourOf(state);
            bins.forEach((weight, x) => {
                if (!weight) return;
                const top = Math.min(
                    BAR_HEIGHT,
                    Math.max(1, heights[x] + (weight / full) * BAR_HEIGHT),
                );
                pen.fillRect(x, bottom - heights[x], 1, heights[x] - top);
                heights[x] = top;
            });
        }
    }

    /**
     * @param {Lane} lane
     * @returns {StripRow}
     */
    rowOf(lane) {
        const { recording, selection, event } = this.slice;
        const isAll = lane === this.all;
        const key = isAll ? "" : this.threads.values[lane.thread][1];
        const name = isAll
            ? "All threads"
            : recording.labelOf(this.threads, lane.thread, lane.image);
        const stalls = () =>
            this.stalls.filter(
                (stall) => isAll || (stall.key === key && stall.image === lane.image),
            );
        return {
            label: () => {
                const link = button(
                    "",
                    () => this.address.change({ thread: selection.filters.thread ? "" : key }),
                    name,
                );
                link.title = isAll
                    ? ""
                    : `${name} in ${recording.titleOf(recording.report.images[lane.image].process)}`;
                link.tabIndex = -1;
                return [link];
            },
            draw: (pen, scale, bottom) => {
                this.draw(lane, pen, scale, bottom);
                drawStalls(stalls(), pen, scale, bottom - BAR_HEIGHT);
            },
            describe: (scale, x) => {
                const stall = stallAt(stalls(), scale, x);
                if (stall) return stallTip(stall);
                const states = this.layersOf(lane).filter(([, bins]) => bins[Math.floor(x)]);
                if (!states.length) return null;
                const heading = `${name} at ${formatTime(scale.timeAt(x), scale.pixelTime)}`;
                return {
                    heading,
                    rows: states.map(([state, bins]) => [
                        this.stateNames[state],
                        formatAmount(bins[Math.floor(x)], event.unit),
                    ]),
                };
            },
            choose: (scale, x) => {
                const stall = stallAt(stalls(), scale, x);
                return stall ? stallChoice(stall, recording.report) : null;
            },
        };
    }

    /** The states that the lanes have, once they are drawn. */
    legend() {
        const states = this.layersOf(this.all).filter(([, bins]) => bins.some(Boolean));
        const entries = states.map(([state]) =>
            element("li", "", swatch(this.colourOf(state)), this.stateNames[state]),
        );
        return this.stalls.length
            ? [...entries, element("li", "", swatch(styleValue("stall")), "stall")]
            : entries;
    }
}
