// A change between the two sides, in words and in colour.

import { styleValue } from "../common/dom.js";
import { formatAmount, formatShare } from "../common/format.js";

/** @param {Change} change */
export function sizeOf(change) {
    return Math.abs(change.new - change.old);
}

/** @param {Change} change */
export function isReal(change) {
    return sizeOf(change) > change.noise;
}

/**
 * Whether the noise comes from the spread between runs, and not from sampling alone.
 * @param {DiffData} diff
 */
export function hasSpread(diff) {
    return diff.old.runs + diff.new.runs > 2;
}

/** @param {Change} change */
function signOf(change) {
    return ["-", "", "+"][Math.sign(change.new - change.old) + 1];
}

/**
 * @param {Change} change
 * @param {Unit} unit
 */
export function formatChange(change, unit) {
    return sizeOf(change) ? signOf(change) + formatAmount(sizeOf(change), unit) : "0";
}

/** @param {Change} change */
export function formatRelative(change) {
    if (!change.old && change.new) return "new";
    return signOf(change) + formatShare(sizeOf(change), change.old).replace("<0.1", "0.0");
}

/**
 * Stronger for a greater part of the larger side.
 * @param {Change} change
 */
export function colourOfChange(change) {
    if (!isReal(change)) return styleValue("unchanged");
    const strength = sizeOf(change) / Math.max(change.old, change.new);
    const hue = change.new > change.old ? 27 : 250;
    const lightness = Number(styleValue("inlined-lightness")) - 0.03 - 0.14 * strength;
    return `oklch(${lightness} ${0.055 + 0.09 * strength} ${hue})`;
}
