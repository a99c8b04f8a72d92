// The stretch of time that the timeline shows, across so many pixels.

/**
 * The least of 1, 2, 5, 10, 20, ... that is at least this much.
 * @param {number} least
 */
export function roundStep(least) {
    const decade = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
    return decade * ([1, 2, 5].find((factor) => decade * factor >= least) ?? 10);
}

export class Scale {
    /**
     * @param {TimeRange} shown
     * @param {number} width
     */
    constructor({ from, to }, width) {
        this.from = from;
        this.to = Math.max(to, from + 1);
        this.width = Math.max(1, Math.round(width));
        this.pixelTime = (this.to - from) / this.width;
        /** Tells it from others, for what is kept between drawings. */
        this.key = `${from} ${to} ${this.width}`;
    }

    /** @param {number} time */
    xOf(time) {
        return (time - this.from) / this.pixelTime;
    }

    /**
     * The roundest time within a pixel, so that a range is what its label says.
     * @param {number} x
     */
    timeAt(x) {
        const step = 10 ** Math.floor(Math.log10(Math.max(2 * this.pixelTime, 1)));
        return (
            Math.round((this.from + Math.max(0, Math.min(x, this.width)) * this.pixelTime) / step) *
            step
        );
    }

    /**
     * Left and width of a stretch of time, cut to what is shown and at least a pixel wide.
     * @param {number} from
     * @param {number} to
     */
    place(from, to) {
        const left = Math.max(this.xOf(from), -1);
        const right = Math.min(this.xOf(to), this.width + 1);
        return { left, width: right < left ? 0 : Math.max(1, right - left) };
    }

    /**
     * Whether a stretch of time is within a few pixels.
     * @param {number} x
     * @param {number} from
     */
    isNear(x, from, to = from) {
        const reach = 5;
        return x >= this.xOf(from) - reach && x <= this.xOf(to) + reach;
    }
}
