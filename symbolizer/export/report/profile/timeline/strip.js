// Rows on the time axis, each with a label. There may be thousands, so only those in view are made.

import { element, refill, startDrawing, styleValue } from "../../common/dom.js";

/** @import { Scale } from "./scale.js" */

/** @typedef {{heading: string, rows: [string, string][]}} Tip */

/**
 * @typedef {object} StripRow
 * @property {() => Node[]} label
 * @property {(pen: CanvasRenderingContext2D, scale: Scale, bottom: number) => void} draw
 * @property {(scale: Scale, x: number) => Tip | null} [describe]
 * @property {(scale: Scale, x: number) => State | null} [choose] what a click there changes
 */

/**
 * @typedef {object} StripContent
 * @property {StripRow[]} rows
 * @property {(first: number, count: number, scale: Scale) => void} [prepare] before those are drawn
 */

export const BAR_HEIGHT = 20;
const TEXT_PADDING = 6;

/**
 * Writes after a bar, before it or in it: where the text fits, or else where most of it does.
 * @param {CanvasRenderingContext2D} pen
 * @param {Scale} scale
 * @param {{left: number, width: number}} bar
 * @param {number} bottom
 * @param {string} text
 */
export function writeBeside(pen, scale, { left, width }, bottom, text) {
    const needed = pen.measureText(text).width + 2 * TEXT_PADDING;
    const places = [
        { start: left + width, room: scale.width - left - width },
        { start: Math.max(0, left - needed), room: left },
        { start: Math.max(0, left), room: width },
    ];
    const most = Math.max(...places.map(({ room }) => room));
    const { start, room } =
        places.find((place) => place.room >= Math.min(needed, most)) ?? places[0];
    const fitting = Math.floor((text.length * room) / needed);
    pen.fillStyle = styleValue(start === places[2].start && room === width ? "ink" : "soft");
    pen.fillText(
        fitting < text.length ? `${text.slice(0, Math.max(0, fitting - 2))}…` : text,
        start + TEXT_PADDING,
        bottom - BAR_HEIGHT / 2,
    );
}

export class Strip {
    /** @param {HTMLElement} scroller */
    constructor(scroller) {
        this.scroller = scroller;
        this.canvas = element("canvas", "");
        this.labels = element("ul", "");
        this.area = element("div", "", this.canvas, this.labels);
        scroller.append(this.area);
        /** @type {StripContent} */
        this.content = { rows: [] };
        this.rowHeight = BAR_HEIGHT;
        /** @type {{rows: StripRow[], first: number, count: number} | null} */
        this.labelled = null;
    }

    /** @param {StripContent} content */
    show(content) {
        this.content = content;
        this.scroller.hidden = !content.rows.length;
    }

    /** @param {number} y within the canvas */
    rowAt(y) {
        return this.content.rows[Math.floor((y + this.scroller.scrollTop) / this.rowHeight)];
    }

    /**
     * @param {number} first
     * @param {number} count
     */
    label(first, count) {
        const { rows } = this.content;
        const before = this.labelled;
        this.labels.style.top = `${first * this.rowHeight}px`;
        if (before?.rows === rows && before.first === first && before.count === count) return;
        this.labelled = { rows, first, count };
        refill(
            this.labels,
            rows.slice(first, first + count).map((row) => element("li", "", ...row.label())),
        );
    }

    /**
     * The canvas is only as tall as its window, since browsers limit a canvas's size.
     * @param {Scale} scale
     */
    draw(scale) {
        const { rows, prepare } = this.content;
        this.rowHeight = parseFloat(styleValue("lane-height"));
        this.area.style.height = `${rows.length * this.rowHeight}px`;
        const { scrollTop, clientHeight } = this.scroller;
        Object.assign(this.canvas.style, {
            width: `${scale.width}px`,
            height: `${Math.min(clientHeight, rows.length * this.rowHeight)}px`,
        });
        const drawing = startDrawing(this.canvas);
        const { pen } = drawing;
        const first = Math.floor(scrollTop / this.rowHeight);
        const count = Math.ceil(drawing.height / this.rowHeight) + 1;
        this.label(first, count);
        prepare?.(first, count, scale);
        pen.font = `11px ${styleValue("sans")}`;
        rows.slice(first, first + count).forEach((row, i) => {
            const bottom = (first + i + 1) * this.rowHeight - scrollTop - 2;
            pen.fillStyle = styleValue("lane");
            pen.fillRect(0, bottom, scale.width, -BAR_HEIGHT);
            row.draw(pen, scale, bottom);
        });
        return drawing;
    }
}
