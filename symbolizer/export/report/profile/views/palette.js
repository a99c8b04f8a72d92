// Colours: a hue for each module, in shades that suit the theme.

import { styleValue } from "../../common/dom.js";

/** Far apart first, since the heaviest modules take them in order. */
const HUES = [55, 245, 160, 315, 95, 200, 15, 285, 130, 345, 225, 75];

export class Palette {
    constructor() {
        /** @type {Map<string, number>} */
        this.hues = new Map();
        this.lightness = this.chroma = this.inlinedLightness = 0;
    }

    readTheme() {
        this.lightness = Number(styleValue("box-lightness"));
        this.chroma = Number(styleValue("box-chroma"));
        this.inlinedLightness = Number(styleValue("inlined-lightness"));
    }

    /**
     * A module keeps its hue through every filter and event.
     * @param {string} module
     */
    hueOf(module) {
        const hue = this.hues.get(module) ?? HUES[this.hues.size % HUES.length];
        this.hues.set(module, hue);
        return hue;
    }

    /**
     * Neighbours in one module differ a little, by function. What has no module is grey.
     * @param {string} module
     */
    fill(module, func = 0, inlined = false) {
        const variation = ((((func + 7) * 0.618034) % 1) - 0.33) * 0.06;
        const lightness = (inlined ? this.inlinedLightness : this.lightness) + variation;
        if (!module) return `oklch(${lightness} 0.012 260)`;
        const chroma = this.chroma * (inlined ? 0.5 : 1);
        return `oklch(${lightness} ${chroma} ${this.hueOf(module) + variation * 160})`;
    }
}
