// The timeline's data: how much each thread did in each pixel's worth of time.

/** @import { Filters, Profile } from "./profile.js" */

/**
 * @typedef {object} Lane
 * @property {Context | null} owner any context of its thread; null for all threads together
 * @property {number} weight
 * @property {Float32Array[]} bins for on and off the CPU, the weight in each pixel
 */

/**
 * @param {Context | null} owner
 * @returns {Lane}
 */
function emptyLane(owner) {
    return { owner, weight: 0, bins: [] };
}

/**
 * Spreads a weight evenly between two positions.
 * @param {Float32Array} bins
 * @param {number} start
 * @param {number} end
 * @param {number} weight
 */
function spread(bins, start, end, weight) {
    const first = Math.max(0, Math.min(Math.floor(start), bins.length - 1));
    const last = Math.max(0, Math.min(Math.floor(end), bins.length - 1));
    if (first === last) {
        bins[first] += weight;
        return;
    }
    for (let bin = first; bin <= last; bin++)
        bins[bin] += (weight * (Math.min(end, bin + 1) - Math.max(start, bin))) / (end - start);
}

/** A lane for all threads, then one for each, busiest first. */
export class Lanes {
    /**
     * @param {Profile} profile
     * @param {Filters} filters
     * @param {string[]} statesOffCpu
     */
    constructor(profile, filters, statesOffCpu) {
        this.profile = profile;
        this.isOffCpu = profile.data.contexts.map(({ state }) => statesOffCpu.includes(state));
        this.all = emptyLane(null);
        const mask = profile.contextMask(filters);
        const weights = profile.contextWeights();
        /** @type {Map<string, Lane>} */
        const threads = new Map();
        this.laneOfContext = profile.data.contexts.map((context, i) => {
            if (!mask[i]) return null;
            const key = `${context.process}\n${context.thread}`;
            const lane = threads.get(key) ?? emptyLane(context);
            threads.set(key, lane);
            // Under the wall event every thread has the same total: rank them by their work.
            lane.weight += this.isOffCpu[i] ? weights[i] / 1e6 : weights[i];
            return lane;
        });
        const byWeight = [...threads.values()].sort((a, b) => b.weight - a.weight);
        this.list = threads.size === 1 ? byWeight : [this.all, ...byWeight];
    }

    /**
     * Fills the bins of these lanes, unless they are filled. A run may have thousands of threads,
     * so this is done for those in view.
     * @param {Lane[]} lanes
     * @param {TimeRange} run
     * @param {number} width
     */
    fill(lanes, run, width) {
        const wanted = new Set(lanes.filter((lane) => lane.bins[0]?.length !== width));
        if (!wanted.size) return;
        for (const lane of wanted) lane.bins = [new Float32Array(width), new Float32Array(width)];
        const { unit } = this.profile.data;
        const targets = this.laneOfContext.map((own, i) =>
            (own ? [own, this.all] : [])
                .filter((lane) => wanted.has(lane))
                .map((lane) => lane.bins[+this.isOffCpu[i]]),
        );
        const { time, weight, context } = this.profile.columns;
        const scale = width / (run.to - run.from);
        const pixelsPerWeight = unit === "nanoseconds" ? scale / 1000 : 0;
        for (let i = 0; i < time.length; i++) {
            const end = (time[i] - run.from) * scale;
            for (const bins of targets[context[i]])
                spread(bins, end - weight[i] * pixelsPerWeight, end, weight[i]);
        }
    }
}
