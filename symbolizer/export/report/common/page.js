// What surrounds each page's views: its data, its title, its health, its theme and its keys.

import { byId, dispatchKey, element } from "./dom.js";
import { formatCount } from "./format.js";

/** @typedef {[key: string, help: string, action: () => void]} Shortcut */

/** @param {(data: any) => Promise<void>} start takes the page's data, and draws it */
export async function openPage(start) {
    try {
        await start(JSON.parse(byId("data", HTMLScriptElement).text));
        performance.mark("ready");
    } catch (error) {
        document.body.textContent = `This report is damaged, or needs a newer browser: ${error}`;
        throw error;
    }
}

/** @param {boolean} isBusy */
export function setBusy(isBusy) {
    document.body.setAttribute("aria-busy", String(isBusy));
}

/**
 * @param {string} title
 * @param {string[]} facts
 */
export function showTitle(title, facts) {
    document.title = `${title} – Sampler`;
    byId("title", HTMLElement).textContent = title;
    byId("facts", HTMLElement).textContent = facts.join(" · ");
}

/**
 * @param {Health} health
 * @param {string} label
 * @param {boolean} isDoubtful for a reason that the page gives elsewhere
 */
export function healthLine({ summary, warnings, notes }, label, isDoubtful) {
    /** @param {string[]} texts */
    const items = (texts) => texts.map((text) => element("li", "", text));
    const count = element("summary", "", formatCount(notes.length, "note"));
    return element(
        "div",
        warnings.length || isDoubtful ? "health warns" : "health",
        element("p", "", label + summary.join(" · ")),
        notes.length ? element("details", "", count, element("ul", "", ...items(notes))) : "",
        element("ul", "warnings", ...items(warnings)),
    );
}

/**
 * Follows the system's theme until the reader switches. Returns the function that switches.
 * @param {() => void} onChange
 */
function followTheme(onChange) {
    const { dataset } = document.documentElement;
    const system = matchMedia("(prefers-color-scheme: dark)");
    /** @param {boolean} isDark */
    const setDark = (isDark) => {
        dataset.theme = isDark ? "dark" : "light";
        onChange();
    };
    dataset.theme = system.matches ? "dark" : "light";
    system.addEventListener("change", () => setDark(system.matches));
    return () => setDark(dataset.theme !== "dark");
}

/**
 * Those of a flame graph and its search, which every page has.
 * @param {{scroller: HTMLElement}} flame
 * @param {{input: HTMLInputElement}} search
 * @returns {Shortcut[]}
 */
export function graphShortcuts({ scroller }, { input }) {
    return [
        ["/", 'Search: text, a regular expression, or a "whole name"', () => input.select()],
        ["f", "Go to the flame graph: the arrows move, and Enter zooms", () => scroller.focus()],
    ];
}

/**
 * The keys work wherever the focus is, but in a field of text.
 * @param {Shortcut[]} own
 * @param {() => void} onTheme
 */
export function listenToKeys(own, onTheme) {
    const help = byId("help", HTMLDialogElement);
    const switchTheme = followTheme(onTheme);
    /** @type {Shortcut[]} */
    const shortcuts = [
        ...own,
        ["d", "Light or dark", switchTheme],
        ["?", "List these keys", () => help.showModal()],
    ];
    const actions = Object.fromEntries(shortcuts.map(([key, , action]) => [key, action]));
    for (const [key, text] of shortcuts)
        byId("keys", HTMLElement).append(
            element("dt", "", element("kbd", "", key.slice(0, 3))),
            element("dd", "", text),
        );
    byId("theme", HTMLElement).addEventListener("click", switchTheme);
    byId("show-help", HTMLElement).addEventListener("click", () => help.showModal());
    document.addEventListener("keydown", (event) => {
        const isTyping =
            event.target instanceof HTMLInputElement && event.target.type !== "checkbox";
        if (!isTyping && !help.open) dispatchKey(event, actions);
    });
}
