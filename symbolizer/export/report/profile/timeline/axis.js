// The timeline's ruler, and the marks that a program set through sampler.h.

import { startDrawing, styleValue } from "../../common/dom.js";
import { formatTime } from "../../common/format.js";
import { roundStep } from "./scale.js";

/** @import { Scale } from "./scale.js" */

const TICK_SPACING = 90;
const MARKS_IN_TOOLTIP = 6;

/**
 * @param {Moment[]} marks
 * @param {Scale} scale
 */
export function markPositions(marks, scale) {
    return new Set(marks.map(({ time }) => Math.round(scale.xOf(time))));
}

/**
 * @param {Moment[]} marks
 * @param {Scale} scale
 * @param {number} x
 * @returns {import("./strip.js").Tip | null}
 */
export function markTip(marks, scale, x) {
    const near = marks.filter(({ time }) => scale.isNear(x, time));
    if (!near.length) return null;
    return {
        heading: near.length === 1 ? "Mark" : `${near.length} marks`,
        rows: near
            .slice(0, MARKS_IN_TOOLTIP)
            .map(({ time, text, thread }) => [formatTime(time, 1e5), `${text}  ${thread}`]),
    };
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scale} scale
 * @param {Moment[]} marks
 */
export function drawAxis(canvas, scale, marks) {
    const { pen, width, height } = startDrawing(canvas);
    const step = roundStep(scale.pixelTime * TICK_SPACING);
    pen.font = `11px ${styleValue("sans")}`;
    pen.fillStyle = styleValue("faint");
    // A run's first moment is a hair after 0, which should still get its label.
    const firstTick = Math.max(0, Math.ceil((scale.from - scale.pixelTime) / step));
    for (let time = firstTick * step; time < scale.to; time += step) {
        const x = Math.max(0, Math.round(scale.xOf(time)));
        const label = formatTime(time, step);
        pen.fillRect(x, 2, 1, height - 8);
        if (x + 5 + pen.measureText(label).width < width) pen.fillText(label, x + 5, 8);
    }
    pen.fillStyle = styleValue("mark");
    for (const x of markPositions(marks, scale))
        pen.fill(new Path2D(`M${x + 0.5} ${height}l-4.5 -7h9z`));
}
