// The timeline: a lane for each thread, the marks, and the choice of a time range.

import { byId, button, dispatchKey, element, startDrawing, styleValue } from "./dom.js";
import { formatTime } from "./format.js";
import { Lanes } from "./lanes.js";
import { passesFilters } from "./profile.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/** @import { Filters, Profile } from "./profile.js" */

const LANE_HEIGHT = 24;
const TICK_SPACING = 90;
const SHORTEST_DRAG = 3;
const MARK_REACH = 5;
const MARKS_IN_TOOLTIP = 6;
const KEY_STEPS = 40;

/**
 * The least of 1, 2, 5, 10, 20, ... that is at least this much.
 * @param {number} least
 */
function roundStep(least) {
    const decade = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
    return decade * ([1, 2, 5].find((factor) => decade * factor >= least) ?? 10);
}

export class Timeline {
    /**
     * @param {ReportData} report
     * @param {(range: TimeRange | null) => void} onRange
     * @param {(owner: Context | null) => void} onThread
     */
    constructor(report, onRange, onThread) {
        this.statesOffCpu = report.statesOffCpu;
        this.run = { from: report.from, to: Math.max(report.to, report.from + 1) };
        this.allMarks = report.marks;
        this.marks = report.marks;
        this.onRange = onRange;
        this.onThread = onThread;
        this.axis = byId("axis", HTMLCanvasElement);
        this.scroller = byId("lanes", HTMLElement);
        this.canvas = byId("lanes-canvas", HTMLCanvasElement);
        /** @type {Lanes | null} */
        this.lanes = null;
        /** @type {TimeRange | null} */
        this.range = null;
        /** @type {number | null} Where the drag in progress began. */
        this.anchor = null;
        this.listen();
    }

    listen() {
        for (const canvas of [this.axis, this.canvas]) {
            canvas.addEventListener("pointerdown", (event) => {
                if (event.button !== 0) return;
                canvas.setPointerCapture(event.pointerId);
                this.anchor = event.offsetX;
                hideTooltip();
            });
            canvas.addEventListener("pointermove", (event) => {
                if (this.anchor === null) this.describeMarks(event);
                else this.showRange(this.draggedRange(this.anchor, event.offsetX));
            });
            canvas.addEventListener("pointerup", (event) => {
                if (this.anchor === null) return;
                this.onRange(this.draggedRange(this.anchor, event.offsetX));
            });
            canvas.addEventListener("lostpointercapture", () => (this.anchor = null));
            canvas.addEventListener("pointerleave", hideTooltip);
        }
        this.scroller.addEventListener("scroll", () => this.draw());
        this.scroller.addEventListener("keydown", (event) => this.onKey(event));
        new ResizeObserver(() => this.draw()).observe(this.scroller);
    }

    /**
     * @param {Profile} profile
     * @param {Filters} filters
     */
    show(profile, filters) {
        this.lanes = new Lanes(profile, filters, this.statesOffCpu);
        this.marks = this.allMarks.filter(({ process, thread }) =>
            passesFilters({ process, thread }, filters),
        );
        const labels = byId("lane-labels", HTMLElement);
        labels.replaceChildren();
        for (const { owner } of this.lanes.list) {
            const label = button("", () => this.onThread(owner), owner?.thread ?? "All threads");
            label.title = owner ? `${owner.thread} in ${owner.process}` : "";
            label.tabIndex = -1;
            labels.append(element("li", "", label));
        }
        this.draw();
    }

    /** @param {TimeRange | null} range */
    showRange(range) {
        this.range = range;
        this.draw();
    }

    /** @param {number} time */
    xOf(time) {
        return ((time - this.run.from) / (this.run.to - this.run.from)) * this.canvas.clientWidth;
    }

    /** @param {number} x */
    timeAt(x) {
        const fraction = Math.max(0, Math.min(x / this.canvas.clientWidth, 1));
        return this.run.from + fraction * (this.run.to - this.run.from);
    }

    /**
     * A mere click selects the whole run.
     * @param {number} start
     * @param {number} end
     */
    draggedRange(start, end) {
        if (Math.abs(end - start) < SHORTEST_DRAG) return null;
        return { from: this.timeAt(Math.min(start, end)), to: this.timeAt(Math.max(start, end)) };
    }

    /** @param {KeyboardEvent} event */
    onKey(event) {
        const { run } = this;
        const step = (run.to - run.from) / KEY_STEPS;
        /** @param {number} steps */
        const move = (steps) => {
            if (!this.range) return this.onRange({ from: run.from, to: run.from + 4 * step });
            const { from, to } = this.range;
            const room = event.shiftKey ? Math.min(0, from + step - to) : run.from - from;
            const shift = Math.max(room, Math.min(steps * step, run.to - to));
            this.onRange({ from: event.shiftKey ? from : from + shift, to: to + shift });
        };
        dispatchKey(event, { ArrowLeft: () => move(-1), ArrowRight: () => move(1) });
    }

    /** @param {PointerEvent} event */
    describeMarks(event) {
        const near = this.marks.filter(
            ({ time }) => Math.abs(this.xOf(time) - event.offsetX) <= MARK_REACH,
        );
        if (!near.length) return hideTooltip();
        const rows = near
            .slice(0, MARKS_IN_TOOLTIP)
            .map(
                ({ time, name, thread }) =>
                    /** @type {[string, string]} */ ([formatTime(time, 100), `${name}  ${thread}`]),
            );
        const heading = near.length === 1 ? "Mark" : `${near.length} marks`;
        showTooltip(event.clientX, event.clientY, [heading], rows);
    }

    draw() {
        if (!this.lanes || !this.canvas.clientWidth) return;
        this.drawLanes(this.lanes);
        this.drawAxis();
    }

    /** @param {Lanes} lanes */
    drawLanes(lanes) {
        const { scrollTop, clientHeight } = this.scroller;
        this.canvas.style.height = `${Math.min(clientHeight, lanes.list.length * LANE_HEIGHT)}px`;
        const { pen, width, height } = startDrawing(this.canvas);
        const first = Math.floor(scrollTop / LANE_HEIGHT);
        const visible = lanes.list.slice(first, first + Math.ceil(height / LANE_HEIGHT) + 1);
        lanes.fill([lanes.all, ...visible], this.run, width);
        const [running, blocked] = lanes.all.bins;
        const peak = running.reduce((most, weight, x) => Math.max(most, weight + blocked[x]), 0);
        // Lanes share one scale: the busiest moment, or a thread that ran all through a pixel.
        const isTime = lanes.profile.data.unit === "nanoseconds";
        const pixelTime = ((this.run.to - this.run.from) * 1000) / width;
        const threadPeak = isTime ? Math.min(peak, pixelTime) : peak;
        visible.forEach(({ owner, bins }, i) => {
            const bottom = (first + i + 1) * LANE_HEIGHT - scrollTop - 2;
            this.drawLane(pen, bins, owner ? threadPeak : peak, bottom);
        });
        pen.fillStyle = styleValue("mark");
        pen.globalAlpha = 0.6;
        for (const x of this.markPositions()) pen.fillRect(x, 0, 1, height);
        pen.globalAlpha = 1;
        if (this.range) this.drawRange(pen, this.range, width, height);
    }

    /**
     * @param {CanvasRenderingContext2D} pen
     * @param {Float32Array[]} bins
     * @param {number} full the weight that fills a pixel's column
     * @param {number} bottom
     */
    drawLane(pen, [running, blocked], full, bottom) {
        const tallest = LANE_HEIGHT - 4;
        /** @param {number} weight */
        const heightOf = (weight) => weight && Math.max(1, Math.min(weight / full, 1) * tallest);
        pen.fillStyle = styleValue("lane");
        pen.fillRect(0, bottom, running.length, -tallest);
        pen.fillStyle = styleValue("blocked");
        blocked.forEach((weight, x) => pen.fillRect(x, bottom, 1, -heightOf(weight + running[x])));
        pen.fillStyle = styleValue("running");
        running.forEach((weight, x) => pen.fillRect(x, bottom, 1, -heightOf(weight)));
    }

    /**
     * @param {CanvasRenderingContext2D} pen
     * @param {TimeRange} range
     * @param {number} width
     * @param {number} height
     */
    drawRange(pen, range, width, height) {
        const [left, right] = [this.xOf(range.from), this.xOf(range.to)].map(Math.round);
        pen.fillStyle = styleValue("veil");
        pen.fillRect(0, 0, left, height);
        pen.fillRect(right, 0, width - right, height);
        pen.fillStyle = styleValue("ink");
        pen.fillRect(left, 0, 1, height);
        pen.fillRect(right - 1, 0, 1, height);
    }

    markPositions() {
        return new Set(this.marks.map(({ time }) => Math.round(this.xOf(time))));
    }

    drawAxis() {
        this.axis.style.width = `${this.canvas.clientWidth}px`;
        const { pen, width, height } = startDrawing(this.axis);
        const step = roundStep(((this.run.to - this.run.from) * TICK_SPACING) / width);
        pen.font = `11px ${styleValue("sans")}`;
        pen.fillStyle = styleValue("faint");
        // A run's first moment is a hair after 0, which should still get its label.
        const firstTick = Math.max(0, Math.ceil((2 * this.run.from - this.timeAt(0.5)) / step));
        for (let time = firstTick * step; time < this.run.to; time += step) {
            const x = Math.round(this.xOf(time));
            const label = formatTime(time, step);
            pen.fillRect(x, 2, 1, height - 8);
            if (x + 5 + pen.measureText(label).width < width) pen.fillText(label, x + 5, 8);
        }
        pen.fillStyle = styleValue("mark");
        for (const x of this.markPositions())
            pen.fill(new Path2D(`M${x + 0.5} ${height}l-4.5 -7h9z`));
    }
}
