// The page's data, unpacked as it is needed, and the slices that can be cut from it.

import { unpack } from "../../common/columns.js";
import { Curve } from "./curve.js";
import { loadDataset } from "./dataset.js";
import { Slice } from "./slice.js";
import { loadStacks } from "./stacks.js";
import { RowAmounts, shareHandovers, weighAtDate, weighAtEnd, weighInRange } from "./weighing.js";

/** @import { Dataset } from "./dataset.js" */
/** @import { Selection } from "./selection.js" */

/** @type {Record<string, string | undefined>} */
const OTHER_SIDE = { lock: "held", held: "lock" };

export class Recording {
    /** @param {ReportData} report */
    constructor(report) {
        this.report = report;
        /** @type {Map<object, Promise<any>>} */
        this.loading = new Map();
        /** @type {Map<"Heap" | "Mapped" | "Resident", Curve>} Those that were recorded. */
        this.curves = new Map();
        /** @type {{key: string, slice: Slice} | null} */
        this.last = null;
        this.processes = new Map(report.processTree.map((data) => [data.process, data]));
    }

    /**
     * @template T
     * @param {object} data
     * @param {() => Promise<T>} load
     * @returns {Promise<T>}
     */
    once(data, load) {
        const loading = this.loading.get(data) ?? load();
        this.loading.set(data, loading);
        return loading;
    }

    /** @param {string} name */
    async dataset(name) {
        const data = this.report.datasets[name];
        return data && this.once(data, () => loadDataset(data, this.report.dimensions));
    }

    /**
     * @param {string} name
     * @param {Selection} selection
     */
    async side(name, { mine, frameChoice }) {
        const data = this.report.datasets[name]?.variants.find(
            (variant) => variant.mine === mine && variant.frameChoice === frameChoice,
        );
        if (!data) return null;
        const [dataset, stacks] = await Promise.all([
            this.dataset(name),
            this.once(data, () => loadStacks(data, this.report.texts)),
        ]);
        return dataset ? { dataset, stacks } : null;
    }

    async loadCurves() {
        const { report, curves } = this;
        const [heap, mapped] = [await this.dataset("live"), await this.dataset("mapped")];
        if (heap) curves.set("Heap", Curve.ofLifetimes(report, heap));
        if (mapped) curves.set("Mapped", Curve.ofLifetimes(report, mapped));
        if (heap && report.resident.size.count)
            curves.set("Resident", Curve.ofSizes(report, await unpack(report.resident)));
    }

    /**
     * By run: a range within that of the export.
     * @param {TimeRange} range
     */
    rangesOf(range) {
        return this.report.runs.map(({ from, to }) => ({
            from: Math.max(from, range.from),
            to: Math.min(to ?? Infinity, range.to),
        }));
    }

    /**
     * By image: whether it passes.
     * @param {Filters} filters
     */
    imageMask({ pid, "pid-tree": root, program: wanted }) {
        const { processes, images } = this.report;
        const isInTree = new Uint8Array(processes.length);
        processes.forEach((process, i) => {
            isInTree[i] =
                +(!root || String(process.pid) === root) || (isInTree[process.parent] ?? 0);
        });
        return Uint8Array.from(images, ({ process, program }) => {
            const isNamed = program !== null && (!wanted || program === wanted);
            return (
                +(isNamed && (!pid || String(processes[process].pid) === pid)) & isInTree[process]
            );
        });
    }

    /**
     * @param {Dataset} dataset
     * @param {Pick<Selection, "event" | "range" | "filters">} selection
     */
    weigh(dataset, { event, range, filters }) {
        const ranges = this.rangesOf(range);
        let weights;
        if (!event.isSnapshot) {
            weights = shareHandovers(dataset, weighInRange(dataset, event.spans, range));
        } else if (event.name === "peak") {
            const peak = this.curves.get("Heap")?.peak(this.imageMask(filters), ranges);
            weights = weighAtDate(dataset, this.report, ranges, peak?.date ?? NaN);
        } else {
            weights = weighAtEnd(dataset, this.report, ranges);
        }
        return new RowAmounts(dataset, event, weights);
    }

    /**
     * The same one for as long as the selection stays.
     * @param {Selection} selection
     */
    async slice(selection) {
        const { event } = selection;
        const key = JSON.stringify({ ...selection, event: event.name });
        if (this.last?.key === key) return this.last.slice;
        const [own, other] = await Promise.all([
            this.side(event.dataset, selection),
            this.side(OTHER_SIDE[event.name] ?? "", selection),
            this.once(this.curves, () => this.loadCurves()),
        ]);
        if (!own) throw new Error(`it has no stacks of ${event.name}`);
        this.last = { key, slice: new Slice(this, selection, own, other) };
        return this.last.slice;
    }

    /**
     * A process by its shortened command and its pid.
     * @param {number} process
     */
    titleOf(process) {
        return `${this.processes.get(process)?.title ?? "process"} (${this.report.processes[process].pid})`;
    }

    /**
     * What to call a value that stands alone. Where the page has command lines, a process and its
     * main thread go by theirs.
     * @param {Dimension} dimension
     * @param {number} value
     * @param {number} image one that has it
     */
    labelOf(dimension, value, image) {
        const [name] = dimension.values[value];
        const { process } = this.report.images[image];
        const isOfProcess =
            ["process", "thread"].includes(dimension.name) &&
            name.includes(` (${this.report.processes[process].pid})`);
        return isOfProcess && this.processes.size > 1 && this.processes.get(process)?.command
            ? this.titleOf(process)
            : name;
    }
}
