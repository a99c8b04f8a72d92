// The one floating card that describes what the pointer or the keyboard is on.

import { byId, element } from "./dom.js";

const POINTER_GAP = 14;

/**
 * @param {number} x in the viewport
 * @param {number} y
 * @param {(Node | string)[]} heading
 * @param {[string, string][]} rows labels and values; a row without a value is left out
 */
export function showTooltip(x, y, heading, rows) {
    const tooltip = byId("tooltip", HTMLElement);
    const cells = rows
        .filter(([, value]) => value)
        .flatMap(([label, value]) => [element("dt", "", label), element("dd", "", value)]);
    tooltip.replaceChildren(element("h3", "", ...heading), element("dl", "", ...cells));
    tooltip.hidden = false;
    const { clientWidth, clientHeight } = document.documentElement;
    const left = Math.min(x + POINTER_GAP, clientWidth - tooltip.offsetWidth - POINTER_GAP);
    const fitsBelow = y + POINTER_GAP + tooltip.offsetHeight < clientHeight;
    const top = fitsBelow ? y + POINTER_GAP : y - 2 * POINTER_GAP - tooltip.offsetHeight;
    tooltip.style.translate = `${Math.max(0, left)}px ${Math.max(0, top)}px`;
}

export function hideTooltip() {
    byId("tooltip", HTMLElement).hidden = true;
}
