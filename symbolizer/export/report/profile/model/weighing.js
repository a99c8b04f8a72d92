// What a dataset's samples weigh in a part of the time, by the rules of profile/shares.c and
// profile/snapshots.c. The samples outside it get NaN.

/** @import { Dataset } from "./dataset.js" */

/**
 * @param {number} time
 * @param {number} from
 */
function isAfter(time, from) {
    return from === 0 || time > from;
}

/**
 * A span is cut to its part inside the range.
 * @param {Dataset} dataset
 * @param {boolean} spans
 * @param {TimeRange} range
 */
export function weighInRange({ time, weight }, spans, { from, to }) {
    const weights = new Float64Array(time.length).fill(NaN);
    for (let i = 0; i < time.length; i++) {
        if (!isAfter(time[i], from)) continue;
        const part = spans && from ? Math.min(weight[i], time[i] - from) : weight[i];
        if (time[i] <= to) weights[i] = part;
        else if (spans && part > time[i] - to) weights[i] = part - (time[i] - to);
    }
    return weights;
}

/**
 * The time in which nobody held a lock goes to its holders, by their shares.
 * @param {Dataset} dataset
 * @param {Float64Array} weights
 */
export function shareHandovers({ row, poolOfRow }, weights) {
    if (!poolOfRow.length) return weights;
    const pools = new Float64Array(poolOfRow.reduce((most, pool) => Math.max(most, pool), 0) + 2);
    weights.forEach((weight, i) => (pools[poolOfRow[row[i]]] += weight || 0));
    return weights.map((weight, i) => {
        const pool = poolOfRow[row[i]];
        const [held, between] = [pools[pool & ~1], pools[pool | 1]];
        if (!held) return weight;
        return pool & 1 ? NaN : weight + (weight * between) / held;
    });
}

/**
 * @param {Dataset} dataset
 * @param {{moment: number, from: number}[]} looks by image; the moment is NaN for none
 */
function weighHeld({ time, weight, since, until, row, imageOfRow }, looks) {
    return weight.map((bytes, i) => {
        const { moment, from } = looks[imageOfRow[row[i]]];
        return since[i] <= moment && moment < until[i] && isAfter(time[i], from) ? bytes : NaN;
    });
}

/**
 * What was taken within the range, and is still held at its end.
 * @param {Dataset} dataset
 * @param {ReportData} report
 * @param {TimeRange[]} ranges by run
 */
export function weighAtEnd(dataset, report, ranges) {
    const looks = report.images.map(({ run, end, leaksFrom }) => {
        const to = Math.min(ranges[run].to, Number.MAX_VALUE);
        const counts = to <= end || to >= (leaksFrom ?? Infinity);
        return { moment: counts ? to : NaN, from: ranges[run].from };
    });
    return weighHeld(dataset, looks);
}

/**
 * All that is held at a date, however old.
 * @param {Dataset} dataset
 * @param {ReportData} report
 * @param {TimeRange[]} ranges by run
 * @param {number} date
 */
export function weighAtDate(dataset, report, ranges, date) {
    const looks = report.images.map(({ run, end }) => {
        const moment = date - report.runs[run].start;
        const counts = moment >= ranges[run].from && moment <= Math.min(ranges[run].to, end);
        return { moment: counts ? moment : NaN, from: 0 };
    });
    return weighHeld(dataset, looks);
}

/** The weights summed by row, as tally_count() of recording/tally.c sums them. */
export class RowAmounts {
    /**
     * @param {Dataset} dataset
     * @param {EventData} event
     * @param {Float64Array} weights
     */
    constructor({ row, extent, counts, contextOfRow }, { unit, spans }, weights) {
        this.bySample = weights;
        this.weight = new Float64Array(contextOfRow.length);
        this.samples = new Float64Array(contextOfRow.length);
        this.objects = new Float64Array(contextOfRow.length);
        this.longest = new Float64Array(contextOfRow.length);
        const countsObjects = unit === "bytes";
        for (let i = 0; i < weights.length; i++) {
            const weight = weights[i];
            if (Number.isNaN(weight)) continue;
            this.weight[row[i]] += weight;
            this.samples[row[i]] += counts[i];
            if (countsObjects) this.objects[row[i]] += extent[i] ? weight / extent[i] : 1;
            if (spans) this.longest[row[i]] = Math.max(this.longest[row[i]], extent[i] || weight);
        }
    }
}
