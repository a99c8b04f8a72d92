// The stalls of `sampler report --stalls`: as marks on the lanes, and as rows of their own.

import { button, element, styleValue } from "../../common/dom.js";
import { formatDuration, formatTime } from "../../common/format.js";
import { rangeState, wholeProcesses } from "../model/selection.js";
import { BAR_HEIGHT, writeBeside } from "./strip.js";

/** @import { Scale } from "./scale.js" */
/** @import { StripRow, Tip } from "./strip.js" */

const STALL_MARK_HEIGHT = 4;
const STALL_TIME_STEP = 1e5;

/** @param {Stall} stall */
function lengthOf({ length, cameBack }) {
    return formatDuration(length) + (cameBack ? "" : "+");
}

/**
 * @param {Stall[]} stalls
 * @param {CanvasRenderingContext2D} pen
 * @param {Scale} scale
 * @param {number} top
 */
export function drawStalls(stalls, pen, scale, top) {
    pen.fillStyle = styleValue("stall");
    for (const { time, length } of stalls) {
        const { left, width } = scale.place(time, time + length);
        pen.fillRect(left, top, width && Math.max(width, 3), STALL_MARK_HEIGHT);
    }
}

/**
 * The longest there.
 * @param {Stall[]} stalls
 * @param {Scale} scale
 * @param {number} x
 */
export function stallAt(stalls, scale, x) {
    return stalls.find(({ time, length }) => scale.isNear(x, time, time + length));
}

/**
 * @param {Stall} stall
 * @returns {Tip}
 */
export function stallTip(stall) {
    return {
        heading: `Stall of ${lengthOf(stall)}`,
        rows: [
            ["Thread", stall.thread],
            ["Began", formatTime(stall.time, 1e6)],
            ["Doing", stall.text],
            ["Usual wait", stall.usualWait],
        ],
    };
}

/**
 * Selects all the time of its thread while it lasted.
 * @param {Stall} stall
 * @param {ReportData} report
 * @returns {State}
 */
export function stallChoice(stall, report) {
    const from = Math.floor(stall.time / STALL_TIME_STEP) * STALL_TIME_STEP;
    const to = Math.ceil((stall.time + stall.length) / STALL_TIME_STEP) * STALL_TIME_STEP;
    return {
        ...wholeProcesses(report),
        event: "wall",
        thread: stall.key,
        ...rangeState({ from, to }),
    };
}

/**
 * @param {Stall} stall
 * @param {State} choice
 * @param {import("../../common/address.js").Address} address
 * @returns {StripRow}
 */
export function stallRow(stall, choice, address) {
    return {
        label: () => {
            const link = button("", () => address.change(choice), stall.thread);
            link.dataset.key = `${stall.key} ${stall.time}`;
            return [link, element("span", "length", lengthOf(stall))];
        },
        draw: (pen, scale, bottom) => {
            const bar = scale.place(stall.time, stall.time + stall.length);
            if (!bar.width) return;
            pen.fillStyle = styleValue(stall.standsOut ? "stall" : "state-blocked");
            pen.fillRect(bar.left, bottom, bar.width, -BAR_HEIGHT);
            writeBeside(pen, scale, bar, bottom, stall.text);
        },
        describe: () => stallTip(stall),
        choose: () => choice,
    };
}
