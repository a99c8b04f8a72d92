// The timeline: which rows it has, what part of the run it shows, and the choice of a time range.

import { byId, dispatchKey, showSwitch, showText, styleValue } from "../../common/dom.js";
import { exactTime, formatNumber, parseTime } from "../../common/format.js";
import { SearchField } from "../../common/search.js";
import { hideTooltip, showTooltip } from "../../common/tooltip.js";
import { exportedRange, rangeState, WHOLE_TIME } from "../model/selection.js";
import { drawAxis, markPositions, markTip } from "./axis.js";
import { Lanes } from "./lanes.js";
import { MemoryChart } from "./memory.js";
import { ProcessRows } from "./processes.js";
import { roundStep, Scale } from "./scale.js";
import { stallChoice, stallRow } from "./stalls.js";
import { Strip } from "./strip.js";

/** @import { Slice } from "../model/slice.js" */

const SHORTEST_DRAG = 3;
const KEY_STEPS = 50;
/** A run with more opens with its processes, and not its threads. */
const FEW_PROCESSES = 8;

/**
 * Those of the selected threads.
 * @template {Moment} M
 * @param {M[]} moments
 * @param {Slice} slice
 */
function selectedMoments(moments, { recording, selection: { filters } }) {
    const images = recording.imageMask(filters);
    return moments.filter(
        ({ image, key }) => images[image] && (!filters.thread || key === filters.thread),
    );
}

export class Timeline {
    /**
     * @param {import("../model/recording.js").Recording} recording
     * @param {import("../../common/address.js").Address} address
     */
    constructor({ report }, address) {
        this.report = report;
        this.address = address;
        this.bounds = exportedRange(report);
        this.axis = byId("axis", HTMLCanvasElement);
        this.strips = ["memory", "lanes"].map((id) => new Strip(byId(id, HTMLElement)));
        this.search = new SearchField("find-process", address, () =>
            byId("time", HTMLElement).focus(),
        );
        /** The time in view. */
        this.shown = { from: report.begin, to: report.end };
        this.scale = new Scale(this.shown, 1);
        /** @type {TimeRange} */
        this.range = WHOLE_TIME;
        /** @type {Moment[]} */
        this.marks = [];
        /** @type {number | null} Where the drag in progress began. */
        this.anchor = null;
        this.listen();
    }

    listen() {
        this.listenToPointer(this.axis, null);
        for (const strip of this.strips) {
            this.listenToPointer(strip.canvas, strip);
            strip.scroller.addEventListener("scroll", () => this.draw());
        }
        byId("time", HTMLElement).addEventListener("keydown", (event) => this.onKey(event));
        byId("clear-range", HTMLElement).addEventListener("click", () =>
            this.address.change({ from: "", to: "", window: "" }),
        );
        new ResizeObserver(() => this.draw()).observe(this.axis);
    }

    /**
     * @param {HTMLCanvasElement} canvas
     * @param {Strip | null} strip
     */
    listenToPointer(canvas, strip) {
        canvas.addEventListener("pointerdown", (event) => {
            if (event.button !== 0) return;
            canvas.setPointerCapture(event.pointerId);
            this.anchor = event.offsetX;
            hideTooltip();
        });
        canvas.addEventListener("pointermove", ({ offsetX, offsetY, clientX, clientY }) => {
            if (this.anchor !== null)
                return this.draw(this.draggedRange(this.anchor, offsetX) ?? this.range);
            const tip =
                markTip(this.marks, this.scale, offsetX) ??
                strip?.rowAt(offsetY)?.describe?.(this.scale, offsetX);
            if (tip) showTooltip(clientX, clientY, [tip.heading], tip.rows);
            else hideTooltip();
        });
        canvas.addEventListener("pointerup", ({ offsetX, offsetY }) => {
            if (this.anchor === null) return;
            const range = this.draggedRange(this.anchor, offsetX);
            const choice = range ? null : strip?.rowAt(offsetY)?.choose?.(this.scale, offsetX);
            this.address.change(choice ?? rangeState(range ?? WHOLE_TIME));
        });
        canvas.addEventListener("lostpointercapture", () => (this.anchor = null));
        canvas.addEventListener("pointercancel", () => this.draw());
        canvas.addEventListener("pointerleave", hideTooltip);
    }

    /**
     * A bound that reaches the run's own end is left open.
     * @param {number} from
     * @param {number} to
     */
    rangeWithin(from, to) {
        return {
            from: from <= this.report.begin ? 0 : from,
            to: to >= this.report.end ? Infinity : to,
        };
    }

    /**
     * Null for a mere click.
     * @param {number} start
     * @param {number} end
     */
    draggedRange(start, end) {
        const { scale } = this;
        if (Math.abs(end - start) < SHORTEST_DRAG || !this.bounds) return null;
        const [left, right] = [Math.min(start, end), Math.max(start, end)];
        return this.rangeWithin(
            left <= 1 ? scale.from : scale.timeAt(left),
            right >= scale.width - 1 ? scale.to : scale.timeAt(right),
        );
    }

    /** @param {KeyboardEvent} event */
    onKey(event) {
        const step = roundStep((this.shown.to - this.shown.from) / KEY_STEPS);
        const [first, last] = [
            Math.floor(this.shown.from / step),
            Math.ceil(this.shown.to / step),
        ].map((steps) => steps * step);
        const [from, to] = [Math.max(this.range.from, first), Math.min(this.range.to, last)];
        /** @param {number} steps */
        const move = (steps) => {
            const room = event.shiftKey ? Math.min(0, from + step - to) : first - from;
            const shift = Math.max(room, Math.min(steps * step, last - to));
            const isWhole = from <= this.shown.from && to >= this.shown.to;
            const range = isWhole
                ? this.rangeWithin(first, first + 5 * step)
                : this.rangeWithin(event.shiftKey ? from : from + shift, to + shift);
            this.address.change(rangeState(range), !isWhole);
        };
        dispatchKey(event, { ArrowLeft: () => move(-1), ArrowRight: () => move(1) });
    }

    /** Reads the time in view from the address, and offers to change it. */
    showZoom() {
        const { begin, end } = this.report;
        const [from, to] = (this.address.state.window ?? "").split("-").map(parseTime);
        const isZoomed = from < to && from < end && to > begin;
        this.shown = isZoomed ? { from, to } : { from: begin, to: end };
        const wanted = [Math.max(this.range.from, begin), Math.min(this.range.to, end)];
        const zoomsIn = wanted[0] > this.shown.from || wanted[1] < this.shown.to;
        showText("magnify", zoomsIn ? "Zoom to the range" : isZoomed ? "Zoom out" : "");
        byId("magnify", HTMLElement).onclick = () =>
            this.address.change({ window: zoomsIn ? wanted.map(exactTime).join("-") : "" });
        const hasRange = this.range.from !== this.bounds?.from || this.range.to !== this.bounds.to;
        const ends = rangeState(this.range);
        showText(
            "clear-range",
            hasRange && this.bounds
                ? `${ends.from || "start"} – ${ends.to || "end"}`.replace(/(\d)s/g, "$1 s")
                : "",
        );
    }

    /** @param {Slice} slice */
    showRows(slice) {
        const { address, report } = this;
        const stalls = selectedMoments(report.stalls, slice);
        const processCount = report.processTree.length;
        /** @type {[key: string, title: string][]} */
        const tracks = [["threads", "Threads"]];
        if (processCount > 1)
            tracks.push(["processes", `Processes (${formatNumber(processCount)})`]);
        if (report.stalls.length)
            tracks.push(["stalls", `Stalls (${formatNumber(stalls.length)})`]);
        const asked = address.state.rows ?? (processCount > FEW_PROCESSES ? "processes" : "");
        const [track] = tracks.find(([key]) => key === asked) ?? tracks[0];
        showSwitch("tracks", tracks.length > 1 ? tracks : [], track, (rows) =>
            address.change({ rows }),
        );
        this.search.input.hidden = track !== "processes";
        this.strips[1].scroller.classList.toggle("tall", track === "processes");
        if (track === "stalls")
            return {
                rows: stalls.map((stall) => stallRow(stall, stallChoice(stall, report), address)),
                legend: () => [],
            };
        if (track === "processes")
            return new ProcessRows(slice, this.shown, address, this.search.sync());
        return slice.keep("lanes", () => new Lanes(slice, stalls, address));
    }

    /** @param {Slice} slice */
    show(slice) {
        this.range = slice.selection.range;
        this.marks = selectedMoments(this.report.marks, slice);
        this.showZoom();
        const memory = slice.keep("memory", () => new MemoryChart(slice));
        const choice = memory.peakChoice();
        showText("peak", choice && slice.event.name !== "peak" ? memory.peakText() : "");
        byId("peak", HTMLElement).onclick = () => this.address.change(choice ?? {});
        const rows = this.showRows(slice);
        this.strips[0].show(memory);
        this.strips[1].show(rows);
        this.draw();
        byId("lane-legend", HTMLElement).replaceChildren(...rows.legend());
    }

    draw(range = this.range) {
        const scale = (this.scale = new Scale(this.shown, this.axis.clientWidth));
        drawAxis(this.axis, scale, this.marks);
        const [left, right] = [range.from, range.to].map((time) =>
            Math.round(Math.max(-1, Math.min(scale.xOf(time), scale.width + 1))),
        );
        for (const strip of this.strips) {
            const { pen, height } = strip.draw(scale);
            pen.fillStyle = styleValue("mark");
            pen.globalAlpha = 0.6;
            for (const x of markPositions(this.marks, scale)) pen.fillRect(x, 0, 1, height);
            pen.globalAlpha = 1;
            pen.fillStyle = styleValue("veil");
            pen.fillRect(0, 0, left, height);
            pen.fillRect(right, 0, scale.width + 1 - right, height);
            pen.fillStyle = styleValue("ink");
            if (range.from > this.report.begin) pen.fillRect(left, 0, 1, height);
            if (range.to < this.report.end) pen.fillRect(right - 1, 0, 1, height);
        }
    }
}
