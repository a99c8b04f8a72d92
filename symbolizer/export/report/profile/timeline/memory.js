// The sizes of the heap, the mappings and the resident set over time.

import { element, figure, styleValue } from "../../common/dom.js";
import { formatAmount, formatDuration, formatTime } from "../../common/format.js";
import { rangeState, WHOLE_TIME, wholeProcesses } from "../model/selection.js";
import { BAR_HEIGHT } from "./strip.js";

/** @import { Curve } from "../model/curve.js" */
/** @import { Slice } from "../model/slice.js" */
/** @import { Scale } from "./scale.js" */
/** @import { StripRow } from "./strip.js" */

/** @param {number} size */
function formatSize(size) {
    return formatAmount(size, "bytes");
}

/** A row for each kind that was recorded, each on its own scale. Only the choice of processes counts. */
export class MemoryChart {
    /** @param {Slice} slice */
    constructor({ recording, selection }) {
        this.recording = recording;
        this.imageMask = recording.imageMask(selection.filters);
        const ranges = recording.rangesOf(selection.range);
        this.kinds = [...recording.curves].map(([name, curve]) => ({
            name,
            curve,
            peak: curve.peak(this.imageMask, ranges),
            /** @type {Float64Array} The most in each pixel. */
            bins: new Float64Array(),
        }));
        this.peak = this.kinds.find(({ name, peak }) => name === "Heap" && peak.size)?.peak;
        this.rows = this.kinds.map((kind) => this.rowOf(kind));
        this.binsKey = "";
    }

    /** @type {(first: number, count: number, scale: Scale) => void} */
    prepare = (_first, _count, scale) => {
        if (this.binsKey === scale.key) return;
        this.binsKey = scale.key;
        for (const kind of this.kinds) kind.bins = this.binsOf(kind.curve, scale);
    };

    /**
     * @param {Curve} curve
     * @param {Scale} scale
     */
    binsOf(curve, scale) {
        const bins = new Float64Array(scale.width);
        curve.forEachLevel(
            this.imageMask,
            this.recording.rangesOf(WHOLE_TIME),
            (size, time, length) => {
                const last = Math.min(scale.xOf(time + length - 1), scale.width - 1);
                for (let x = Math.max(0, Math.floor(scale.xOf(time))); x <= last; x++)
                    bins[x] = Math.max(bins[x], size);
            },
        );
        return bins;
    }

    /** What shows the memory that was held at the peak; null if the page has no such event. */
    peakChoice() {
        const { report } = this.recording;
        const has = (/** @type {string} */ event) =>
            report.events.some(({ name }) => name === event);
        if (!this.peak) return null;
        if (has("peak")) return { ...wholeProcesses(report), event: "peak" };
        // What is live at that time is the same only if it may be of any age, and of one run.
        if (!has("live") || report.runs.length > 1 || report.runs[0].from) return null;
        return {
            ...wholeProcesses(report),
            event: "live",
            ...rangeState({ from: 0, to: this.peak.time }),
        };
    }

    peakText() {
        return this.peak
            ? `Heap peak: ${formatSize(this.peak.size)} at ${formatDuration(this.peak.time)}`
            : "";
    }

    /**
     * @param {MemoryChart["kinds"][number]} kind
     * @returns {StripRow}
     */
    rowOf(kind) {
        const { name, peak } = kind;
        /** @type {(scale: Scale, x: number) => boolean} */
        const isAtPeak = (scale, x) => peak === this.peak && scale.isNear(x, peak.time);
        return {
            label: () => [
                element("span", "", name),
                element("span", "length", "at most ", figure("", peak.size, formatSize(peak.size))),
            ],
            draw: (pen, scale, bottom) => {
                const full = Math.max(...kind.bins);
                pen.fillStyle = styleValue(name.toLowerCase());
                kind.bins.forEach(
                    (size, x) =>
                        size &&
                        pen.fillRect(x, bottom, 1, -Math.max(1, (size / full) * BAR_HEIGHT)),
                );
                if (peak !== this.peak) return;
                const x = Math.max(1, Math.min(Math.round(scale.xOf(peak.time)), scale.width - 1));
                pen.fillStyle = styleValue("ink");
                if (scale.place(peak.time, peak.time).width)
                    pen.fill(
                        new Path2D(
                            `M${x - 0.5} ${bottom}v${6 - BAR_HEIGHT}l-5 -6h11l-5 6V${bottom}z`,
                        ),
                    );
            },
            describe: (scale, x) => {
                if (isAtPeak(scale, x))
                    return {
                        heading: this.peakText(),
                        rows: [["Click", this.peakChoice() ? "to see what held it" : ""]],
                    };
                const heading = `Whole processes at ${formatTime(scale.timeAt(x), scale.pixelTime)}`;
                return {
                    heading,
                    rows: this.kinds.map((each) => [
                        each.name,
                        formatSize(each.bins[Math.floor(x)] ?? 0),
                    ]),
                };
            },
            choose: (scale, x) => (isAtPeak(scale, x) ? this.peakChoice() : null),
        };
    }
}
