// A flame graph: drawing, zooming, hovering and the keyboard's cursor.

import { byId, dispatchKey, element, scrollToShow, startDrawing, styleValue } from "./dom.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/**
 * @template {FlameBox} B
 * @typedef {{box: B, x: number, width: number, inlined: boolean}} PlacedBox
 */

/**
 * What a page makes of its boxes.
 * @template {FlameBox} B
 * @typedef {object} FlameStyle
 * @property {(box: B, inlined: boolean) => string} fill
 * @property {(box: B) => [string, string][]} describe the rows of its tooltip
 * @property {((box: B) => boolean) | null} isMatch dims all others
 * @property {number} [outlinedId]
 */

const ROW_HEIGHT = 20;
const NARROWEST_BOX = 0.6;
const LABEL_PADDING = 5;

/**
 * The boxes from the root down to this one.
 * @template {FlameBox} B
 * @param {B} box
 */
function pathTo(box) {
    const boxes = [];
    for (let step = /** @type {B | null} */ (box); step; step = step.parent) boxes.push(step);
    return boxes.reverse();
}

/**
 * A box's path, for the address.
 * @param {FlameBox} box
 */
export function zoomOf(box) {
    return pathTo(box)
        .slice(1)
        .map(({ id }) => id)
        .join(".");
}

/** @template {FlameBox} B */
export class FlameGraph {
    /** @param {(box: B) => void} onZoom asks for a box to fill the width */
    constructor(onZoom) {
        this.onZoom = onZoom;
        this.scroller = byId("flame", HTMLElement);
        this.canvas = byId("flame-canvas", HTMLCanvasElement);
        /** @type {B | null} The box that fills the width. */
        this.zoomed = null;
        /** @type {B | null} The box under the pointer or the keyboard's cursor. */
        this.cursor = null;
        /** @type {FlameStyle<B>} */
        this.style = { fill: () => "", describe: () => [], isMatch: null };
        /** @type {PlacedBox<B>[][]} */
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
            this.moveCursor(null);
            if (box) this.onZoom(box);
        });
        this.canvas.addEventListener("pointerleave", () => this.moveCursor(null));
        this.scroller.addEventListener("blur", () => this.moveCursor(null));
        this.scroller.addEventListener("scroll", () => this.draw());
        this.scroller.addEventListener("keydown", (event) => this.onKey(event));
        new ResizeObserver(() => this.layOut()).observe(this.scroller);
    }

    /**
     * Returns the box that fills the width.
     * @param {B} root
     * @param {string} zoom it is followed as far as its path exists
     * @param {FlameStyle<B>} style
     */
    show(root, zoom, style) {
        let box = root;
        for (const step of zoom ? zoom.split(".") : []) {
            const child = box.children.find(({ id }) => id === Number(step));
            if (!child) break;
            box = child;
        }
        const [before, cursor] = [this.zoomed, this.cursor];
        this.zoomed = box;
        this.style = style;
        this.layOut();
        if (box === before) return box;
        this.moveCursor(null);
        scrollToShow(this.scroller, (box.depth - 1) * ROW_HEIGHT, this.scroller.clientHeight / 2);
        if (cursor === box) this.stepTo(box);
        return box;
    }

    layOut() {
        if (!this.zoomed) return;
        const width = this.canvas.clientWidth;
        const scale = width / (this.zoomed.weight || 1);
        this.rows = pathTo(this.zoomed).map((box) => [{ box, x: 0, width, inlined: box.inlined }]);
        for (let row = this.rows[this.zoomed.depth]; row.length; ) {
            row = row.flatMap((placed) => this.placeChildren(placed, scale));
            if (row.length) this.rows.push(row);
        }
        byId("flame-content", HTMLElement).style.height = `${this.rows.length * ROW_HEIGHT}px`;
        this.draw();
    }

    /**
     * @param {PlacedBox<B>} parent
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
     * @param {PlacedBox<B>} placed
     * @param {number} y
     * @param {{font: string, ink: string, pageInk: string}} look
     */
    drawBox(pen, { box, x, width, inlined }, y, look) {
        const isAboveZoom = box.depth < (this.zoomed?.depth ?? 0);
        const isDimmed = this.style.isMatch ? !this.style.isMatch(box) : isAboveZoom;
        const visibleWidth = width - Math.min(1, width / 4);
        pen.globalAlpha = isDimmed ? 0.25 : 1;
        pen.fillStyle = this.style.fill(box, inlined);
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
        if (box !== this.cursor && box.id !== this.style.outlinedId) return;
        pen.globalAlpha = 1;
        pen.strokeStyle = look.pageInk;
        pen.lineWidth = box === this.cursor ? 2 : 1;
        pen.strokeRect(x + 0.75, y + 0.75, Math.max(visibleWidth - 1.5, 0.5), ROW_HEIGHT - 2.5);
    }

    /** @param {MouseEvent} event */
    boxAt({ offsetX, offsetY }) {
        const row = this.rows[Math.floor((offsetY + this.scroller.scrollTop) / ROW_HEIGHT)];
        return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box ?? null;
    }

    /** @param {B | null} box */
    moveCursor(box, x = 0, y = 0) {
        if (box !== this.cursor) {
            this.cursor = box;
            this.description = box ? this.style.describe(box) : [];
            this.canvas.style.cursor = box ? "pointer" : "";
            this.draw();
        }
        if (!box) return hideTooltip();
        const badge = box.inlined ? [element("span", "badge", "inlined")] : [];
        showTooltip(x, y, [box.name, ...badge], this.description);
    }

    /** @param {B | null | undefined} box stays put if it is not drawn */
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
        const row = this.rows[box.depth] ?? [];
        const index = row.findIndex((placed) => placed.box === box);
        dispatchKey(event, {
            ArrowUp: () => this.stepTo(box.parent),
            ArrowDown: () => this.stepTo(box.children[0]),
            ArrowLeft: () => this.stepTo(row[index - 1]?.box),
            ArrowRight: () => this.stepTo(row[index + 1]?.box),
            Enter: () => this.onZoom(box),
        });
    }
}
