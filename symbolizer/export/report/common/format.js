// Numbers as people read them, with the same digits as in the terminal.

/** @type {Record<Unit, {step: number, names: string[]}>} */
const SCALES = {
    nanoseconds: { step: 1000, names: ["ns", "µs", "ms", "s"] },
    bytes: { step: 1024, names: ["B", "KiB", "MiB", "GiB", "TiB", "PiB"] },
};

/** @type {Record<string, number>} */
const TIME_UNITS = {
    ns: 1,
    us: 1e3,
    µs: 1e3,
    μs: 1e3,
    ms: 1e6,
    "": 1e9,
    s: 1e9,
    sec: 1e9,
    m: 6e10,
    min: 6e10,
    h: 36e11,
};

/**
 * As C's printf rounds: an exact half goes to the even digit.
 * @param {number} value
 * @param {number} decimals
 */
function toDecimals(value, decimals) {
    const isHalf = (value * 2 ** (decimals + 1)) % 2 === 1;
    const below = Math.floor(value * 10 ** decimals);
    return (isHalf && below % 2 === 0 ? below / 10 ** decimals : value).toFixed(decimals);
}

/**
 * @param {number} amount
 * @param {Unit} unit
 */
export function formatAmount(amount, unit) {
    const { step, names } = SCALES[unit];
    let [value, power] = [Math.round(amount), 0];
    for (; value >= step - 0.5 && power < names.length - 1; power++) value /= step;
    const decimals = power === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    return `${toDecimals(value, decimals)} ${names[power]}`;
}

/** @param {number} nanoseconds */
export function formatDuration(nanoseconds) {
    return formatAmount(nanoseconds, "nanoseconds");
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
    const percent = whole ? 100 * (Math.round(part) / Math.round(whole)) : 0;
    return percent > 0 && percent < 0.05 ? "<0.1%" : `${toDecimals(percent, 1)}%`;
}

/**
 * A moment of the run, with enough decimals to tell apart moments `precision` apart.
 * @param {number} nanoseconds
 * @param {number} precision
 */
export function formatTime(nanoseconds, precision) {
    const decimals = Math.max(0, Math.ceil(9 - Math.log10(Math.max(precision, 1))));
    return `${(nanoseconds / 1e9).toFixed(decimals)} s`;
}

/**
 * A moment with all its digits, as `--from` takes it.
 * @param {number} nanoseconds
 */
export function exactTime(nanoseconds) {
    const fraction = String(nanoseconds % 1e9)
        .padStart(9, "0")
        .replace(/0+$/, "");
    return `${Math.floor(nanoseconds / 1e9)}${fraction && "."}${fraction}s`;
}

/**
 * In nanoseconds; NaN if the text is no time. A comma is a decimal one unless it may part thousands.
 * @param {string} text
 */
export function parseTime(text) {
    const plain = text.trim().toLowerCase();
    const [, number, unit] = /^(\d*[.,]?\d*)\s*(\p{L}*)$/u.exec(plain) ?? [];
    if (!number || /^[1-9]\d*,\d{3}$/.test(number)) return NaN;
    const nanoseconds = Math.round(Number(number.replace(",", ".")) * TIME_UNITS[unit]);
    return Number.isSafeInteger(nanoseconds) ? nanoseconds : NaN;
}

/** @param {number} count */
export function formatNumber(count) {
    return Math.round(count).toLocaleString("en");
}

/**
 * @param {number} count
 * @param {string} one
 */
export function formatCount(count, one, many = `${one}s`) {
    return `${formatNumber(count)} ${Math.round(count) === 1 ? one : many}`;
}

/**
 * The end of a path.
 * @param {string} path
 * @param {number} parts
 */
export function shortPath(path, parts) {
    return path.split("/").slice(-parts).join("/");
}
