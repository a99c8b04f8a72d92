// The flame graph: drawing, zooming, hovering and the keyboard's cursor.

import { Box } from "./box.js";
import { byId, dispatchKey, element, scrollToShow, startDrawing, styleValue } from "./dom.js";
import { formatAmount, formatShare, shortPath } from "./format.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/** @typedef {{box: Box, x: number, width: number, inlined: boolean}} PlacedBox */

const ROW_HEIGHT = 20;
const NARROWEST_BOX = 0.6;
const LABEL_PADDING = 5;
const LINES_IN_TOOLTIP = 3;

/** @param {Box} box */
function describeBox(box) {
    const { profile, weight } = box.slice;
    /** @param {number} part */
    const amount = (part) =>
        `${formatAmount(part, profile.data.unit)}  (${formatShare(part, weight)})`;
    /** @param {"own" | "caller"} whose */
    const lines = (whose) =>
        box
            .lines(whose)
            .slice(0, LINES_IN_TOOLTIP)
            .map(([line, part]) => `${shortPath(line, 1)}  (${formatShare(part, box.weight)})`)
            .join("\n");
    const [, , file, line] = profile.data.functions[box.func] ?? [];
    return /** @type {[string, string][]} */ ([
        [box.inverted && box.depth === 1 ? "Self" : "Total", amount(box.weight)],
        ["Self", box.inverted || box.self < 1 ? "" : amount(box.self)],
        ["Module", box.module],
        ["Defined", box.parent ? shortPath(profile.location(file, line), 2) : ""],
        ["Hot lines", lines("own")],
        ["Called at", lines("caller")],
    ]);
}

export class FlameGraph {
    /**
     * @param {import("./palette.js").Palette} palette
     * @param {() => void} onZoom
     */
    constructor(palette, onZoom) {
        this.palette = palette;
        this.onZoom = onZoom;
        this.scroller = byId("flame", HTMLElement);
        this.canvas = byId("flame-canvas", HTMLCanvasElement);
        /** @type {Box | null} The box that fills the width. */
        this.zoomed = null;
        /** @type {Box | null} The box under the pointer or the keyboard's cursor. */
        this.cursor = null;
        /** @type {Uint8Array | null} */
        this.matches = null;
        /** @type {PlacedBox[][]} */
        this.rows = [];
        /** @type {[string, string][]} The tooltip's rows for the cursor's box. */
        this.description = [];
        this.listen();
    }

    listen() {
        this.canvas.addEventListener("pointermove", (event) => {
            this.moveCursor(this.boxAt(event), event.clientX, event.clientY);
        });
        this.canvas.addEventListener("click", (event) => {
            const box = this.boxAt(event);
            if (box) this.zoom(box);
        });
        this.canvas.addEventListener("pointerleave", () => this.moveCursor(null));
        this.scroller.addEventListener("blur", () => this.moveCursor(null));
        this.scroller.addEventListener("scroll", () => this.draw());
        this.scroller.addEventListener("keydown", (event) => this.onKey(event));
        new ResizeObserver(() => this.layOut()).observe(this.scroller);
    }

    /**
     * Keeps the zoom, as far as its path still exists.
     * @param {import("./profile.js").Slice} slice
     * @param {boolean} inverted
     */
    show(slice, inverted) {
        const root = Box.root(slice, inverted);
        const before = this.zoomed;
        const isSameGraph = before?.slice.profile === slice.profile && before.inverted === inverted;
        if (!isSameGraph) this.scroller.scrollTop = 0;
        this.setZoom(isSameGraph ? root.follow(before) : root);
    }

    /** @param {Uint8Array | null} matches by function; null shows all alike */
    highlight(matches) {
        this.matches = matches;
        this.draw();
    }

    /** @param {Box} box */
    setZoom(box) {
        this.zoomed = box;
        this.cursor = null;
        hideTooltip();
        this.layOut();
        this.onZoom();
    }

    /** @param {Box} box */
    zoom(box) {
        this.setZoom(box);
        scrollToShow(this.scroller, (box.depth - 1) * ROW_HEIGHT, this.scroller.clientHeight / 2);
    }

    resetZoom() {
        if (this.zoomed) this.zoom(this.zoomed.path[0]);
    }

    layOut() {
        if (!this.zoomed) return;
        const width = this.canvas.clientWidth;
        const scale = width / this.zoomed.weight;
        this.rows = this.zoomed.path.map((box) => [{ box, x: 0, width, inlined: box.inlined }]);
        for (let row = this.rows[this.zoomed.depth]; row.length; ) {
            row = row.flatMap((placed) => this.placeChildren(placed, scale));
            if (row.length) this.rows.push(row);
        }
        byId("flame-content", HTMLElement).style.height = `${this.rows.length * ROW_HEIGHT}px`;
        this.draw();
    }

    /**
     * @param {PlacedBox} parent
     * @param {number} scale pixels for each unit of weight
     */
    placeChildren({ box: parent, x }, scale) {
        const placed = [];
        for (const box of parent.children) {
            const width = box.weight * scale;
            if (width < NARROWEST_BOX) break;
            placed.push({ box, x, width, inlined: box.inlined });
            x += width;
        }
        return placed;
    }

    /** The canvas is only as tall as its window, since browsers limit a canvas's size. */
    draw() {
        const { scrollTop, clientHeight } = this.scroller;
        this.canvas.style.height = `${Math.min(clientHeight, this.rows.length * ROW_HEIGHT)}px`;
        const { pen, height } = startDrawing(this.canvas);
        const font = `11.5px ${styleValue("mono")}`;
        const look = { font, ink: styleValue("box-ink"), pageInk: styleValue("ink") };
        const first = Math.floor(scrollTop / ROW_HEIGHT);
        const visible = this.rows.slice(first, first + Math.ceil(height / ROW_HEIGHT) + 1);
        for (const placed of visible.flat())
            this.drawBox(pen, placed, placed.box.depth * ROW_HEIGHT - scrollTop, look);
    }

    /**
     * @param {CanvasRenderingContext2D} pen
     * @param {PlacedBox} placed
     * @param {number} y
     * @param {{font: string, ink: string, pageInk: string}} look
     */
    drawBox(pen, { box, x, width, inlined }, y, look) {
        const isAboveZoom = box.depth < (this.zoomed?.depth ?? 0);
        const isDimmed = this.matches ? !this.matches[box.func] : isAboveZoom;
        const visibleWidth = width - Math.min(1, width / 4);
        pen.globalAlpha = isDimmed ? 0.25 : 1;
        pen.fillStyle = this.palette.fill(box.module, box.func, inlined);
        pen.beginPath();
        pen.roundRect(x, y, visibleWidth, ROW_HEIGHT - 1, width > 6 ? 2.5 : 0);
        pen.fill();
        pen.globalAlpha = isDimmed ? 0.55 : 1;
        if (width > 5 * LABEL_PADDING) {
            pen.font = inlined ? `italic ${look.font}` : look.font;
            pen.fillStyle = isDimmed ? look.pageInk : look.ink;
            const room = Math.floor((width - 2 * LABEL_PADDING) / pen.measureText("m").width);
            const label = box.name.length > room ? `${box.name.slice(0, room - 1)}…` : box.name;
            pen.fillText(label, x + LABEL_PADDING, y + ROW_HEIGHT / 2, width - LABEL_PADDING);
        }
        if (box !== this.cursor) return;
        pen.globalAlpha = 1;
        pen.strokeStyle = look.pageInk;
        pen.lineWidth = 1.5;
        pen.strokeRect(x + 0.75, y + 0.75, Math.max(visibleWidth - 1.5, 0.5), ROW_HEIGHT - 2.5);
    }

    /** @param {MouseEvent} event */
    boxAt({ offsetX, offsetY }) {
        const row = this.rows[Math.floor((offsetY + this.scroller.scrollTop) / ROW_HEIGHT)];
        return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box ?? null;
    }

    /** @param {Box | null} box */
    moveCursor(box, x = 0, y = 0) {
        if (box !== this.cursor) {
            this.cursor = box;
            this.description = box ? describeBox(box) : [];
            this.canvas.style.cursor = box ? "pointer" : "";
            this.draw();
        }
        if (!box) return hideTooltip();
        const badge = box.inlined ? [element("span", "badge", "inlined")] : [];
        showTooltip(x, y, [box.name, ...badge], this.description);
    }

    /** @param {Box | null | undefined} box stays put if it is not drawn */
    stepTo(box) {
        const placed = box && this.rows[box.depth]?.find((other) => other.box === box);
        if (!placed) return;
        const top = box.depth * ROW_HEIGHT;
        scrollToShow(this.scroller, top, ROW_HEIGHT);
        const frame = this.scroller.getBoundingClientRect();
        const y = frame.top + top + ROW_HEIGHT / 2 - this.scroller.scrollTop;
        this.moveCursor(box, frame.left + placed.x, y);
    }

    /** @param {KeyboardEvent} event */
    onKey(event) {
        const box = this.cursor ?? this.zoomed;
        if (!box) return;
        const row = this.rows[box.depth];
        const index = row.findIndex((placed) => placed.box === box);
        dispatchKey(event, {
            ArrowUp: () => this.stepTo(box.parent),
            ArrowDown: () => this.stepTo(box.children[0]),
            ArrowLeft: () => this.stepTo(row[index - 1]?.box),
            ArrowRight: () => this.stepTo(row[index + 1]?.box),
            Enter: () => {
                this.zoom(box);
                this.stepTo(box);
            },
        });
    }
}
