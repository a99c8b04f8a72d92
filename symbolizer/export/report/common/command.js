// The command that gives the same figures in a terminal.

import { button, element } from "./dom.js";

/** @typedef {[name: string, value: string | null]} CommandOption */

const COPIED_FOR_MS = 1500;
/** How a byte that is not plain text is spelled, which a shell's $'...' turns back. */
const SPELLED_BYTE = /\\x(?:[0189a-f][0-9a-f]|7f)/;

/** @param {string} word */
function quoteForShell(word) {
    if (/^[\w%+,./:=@-]+$/.test(word)) return word;
    if (!SPELLED_BYTE.test(word)) return `'${word.replaceAll("'", "'\\''")}'`;
    const special = new RegExp(`${SPELLED_BYTE.source}|\\\\{1,2}|'`, "g");
    return `$'${word.replace(special, (found) => (found.length > 2 ? found : found.replace(/./g, "\\$&")))}'`;
}

/**
 * @param {GivenOptions} given
 * @returns {CommandOption[]}
 */
export function pairOptions(given) {
    return given.flatMap((name, i) => (i % 2 ? [] : [[String(name), given[i + 1]]]));
}

/**
 * Those that leave samples out.
 * @param {CommandOption[]} options
 */
export function selectorsAmong(options) {
    const others =
        /^(event|mine.*|not-mine|full-names|creation-stacks|all-frames|python-only|alloc-fn|debug-dir|sysroot)$/;
    return options.filter(([name]) => !others.test(name));
}

/** @param {CommandOption[]} options */
export function optionsText(options) {
    const words = options.flatMap(([name, value]) =>
        value === null ? [`--${name}`] : [`--${name}`, value],
    );
    return words.map(quoteForShell).join(" ");
}

/**
 * @param {string} command
 * @param {CommandOption[]} options
 * @param {string[]} operands
 */
export function commandLine(command, options, operands) {
    const ending = operands.some((operand) => operand.startsWith("-")) ? ["--"] : [];
    const words = [
        "sampler",
        command,
        optionsText(options),
        ...ending,
        ...operands.map(quoteForShell),
    ];
    return words.filter(Boolean).join(" ");
}

/** @param {string} line */
export function commandBox(line) {
    const code = element("code", "", line);
    const copy = button("", copyCode, "Copy");
    // The newer clipboard is missing from a page that a plain web server hands out.
    function copyCode() {
        getSelection()?.selectAllChildren(code);
        copy.textContent = document.execCommand("copy") ? "Copied" : "Selected";
        setTimeout(() => (copy.textContent = "Copy"), COPIED_FOR_MS);
    }
    copy.title = "Copy the command that gives these figures in a terminal";
    return element("div", "command", code, copy);
}
