// Numbers as people read them.

/** @type {Record<EventData["unit"], {step: number, names: string[]}>} */
const SCALES = {
    nanoseconds: { step: 1000, names: ["ns", "µs", "ms", "s"] },
    bytes: { step: 1024, names: ["B", "KiB", "MiB", "GiB", "TiB"] },
};

/**
 * @param {number} value
 * @param {EventData["unit"]} unit
 */
export function formatAmount(value, unit) {
    const { step, names } = SCALES[unit];
    let power = 0;
    for (; Math.round(value) >= step && power < names.length - 1; power++) value /= step;
    const decimals = power === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    return `${value.toFixed(decimals)} ${names[power]}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
    const percent = whole ? (100 * part) / whole : 0;
    return percent > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

/**
 * A moment of the run, with enough decimals to tell apart moments `precision` apart.
 * @param {number} microseconds
 * @param {number} precision
 */
export function formatTime(microseconds, precision) {
    const decimals = Math.max(0, Math.ceil(6 - Math.log10(Math.max(precision, 1))));
    return `${(microseconds / 1e6).toFixed(decimals)} s`;
}

/**
 * @param {number} count
 * @param {string} one
 */
export function formatCount(count, one, many = `${one}s`) {
    return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}

/**
 * The end of a path.
 * @param {string} path
 * @param {number} parts
 */
export function shortPath(path, parts) {
    return path.split("/").slice(-parts).join("/");
}
