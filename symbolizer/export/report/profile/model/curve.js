// The size of some memory over time, as profile/memory_use.c has it: processes are summed by date.

/** @import { Dataset } from "./dataset.js" */

/**
 * The order in which to take these numbers. Typed arrays sort quickly only without a comparison.
 * @param {Float64Array} dates
 */
function sortedOrder(dates) {
    const sorted = dates.slice().sort();
    const order = new Int32Array(dates.length);
    const equalsTaken = new Int32Array(dates.length);
    for (let i = 0; i < dates.length; i++) {
        let low = 0;
        for (let high = dates.length - 1; low < high; ) {
            const middle = (low + high) >>> 1;
            if (sorted[middle] < dates[i]) low = middle + 1;
            else high = middle;
        }
        order[low + equalsTaken[low]++] = i;
    }
    return order;
}

export class Curve {
    /**
     * Takes its steps in any order.
     * @param {ReportData} report
     * @param {Record<"image" | "time" | "change", Float64Array>} steps
     */
    constructor(report, { image, time, change }) {
        this.report = report;
        const starts = report.images.map(({ run }) => report.runs[run].start);
        const dates = time.map((since, i) => starts[image[i]] + since);
        const order = sortedOrder(dates);
        this.image = order.map((i) => image[i]);
        this.date = dates.map((_, k) => dates[order[k]]);
        this.change = change.map((_, k) => change[order[k]]);
    }

    /**
     * @param {ReportData} report
     * @param {Dataset} dataset
     */
    static ofLifetimes(report, { since, until, weight, row, imageOfRow }) {
        const [image, time, change] = [0, 1, 2].map(() => new Float64Array(2 * since.length));
        for (let i = 0, k = since.length; i < since.length; i++, k++) {
            image[i] = image[k] = imageOfRow[row[i]];
            time[i] = since[i];
            time[k] = Math.max(since[i], Math.min(until[i], report.images[image[i]].end + 1));
            change[i] = weight[i];
            change[k] = -weight[i];
        }
        return new Curve(report, { image, time, change });
    }

    /**
     * @param {ReportData} report
     * @param {Record<"image" | "time" | "size", Float64Array>} sizes image by image
     */
    static ofSizes(report, { image, time, size }) {
        const change = size.map((now, i) => now - (image[i - 1] === image[i] ? size[i - 1] : 0));
        return new Curve(report, { image, time, change });
    }

    /**
     * When each run's memory begins and ceases to count.
     * @param {TimeRange[]} ranges by run
     */
    edgesOf(ranges) {
        const edges = this.report.runs.flatMap(({ start, begin, end }, run) => {
            const [from, to] = [Math.max(begin, ranges[run].from), Math.min(end, ranges[run].to)];
            if (from > to) return [];
            return [
                { date: start + from, run, sign: 1 },
                { date: start + to + 1, run, sign: -1 },
            ];
        });
        return edges.sort((a, b) => a.date - b.date);
    }

    /**
     * Visits each stretch in which the size stays. Its `time` counts from the latest run's start.
     * @param {Uint8Array} imageMask
     * @param {TimeRange[]} ranges by run
     * @param {(size: number, time: number, length: number, date: number) => void} visit
     */
    forEachLevel(imageMask, ranges, visit) {
        const { runs, images } = this.report;
        const edges = this.edgesOf(ranges);
        const [sizes, isOpen] = [new Float64Array(runs.length), new Int8Array(runs.length)];
        let [size, start, i] = [0, 0, 0];
        for (let e = 0, date = edges[0]?.date; e < edges.length; ) {
            for (; i < this.date.length && this.date[i] <= date; i++) {
                const change = imageMask[this.image[i]] * this.change[i];
                sizes[images[this.image[i]].run] += change;
                size += isOpen[images[this.image[i]].run] * change;
            }
            for (; e < edges.length && edges[e].date === date; e++) {
                const { run, sign } = edges[e];
                isOpen[run] += sign;
                size += sign * sizes[run];
                if (sign > 0) start = runs[run].start;
            }
            if (e === edges.length) break;
            const next = Math.min(edges[e].date, i < this.date.length ? this.date[i] : Infinity);
            visit(size, date - start, next - date, date);
            date = next;
        }
    }

    /**
     * The first, if it is reached twice.
     * @param {Uint8Array} imageMask
     * @param {TimeRange[]} ranges by run
     */
    peak(imageMask, ranges) {
        const peak = { size: 0, time: 0, date: -1 };
        this.forEachLevel(imageMask, ranges, (size, time, _, date) => {
            if (size <= peak.size) return;
            peak.size = size;
            peak.time = time;
            peak.date = date;
        });
        return peak;
    }
}
