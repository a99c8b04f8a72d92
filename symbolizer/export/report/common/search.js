// Searching by name.

import { byId, dispatchKey } from "./dom.js";

/**
 * A query in double quotes is one whole name. Any other finds names that contain it, as text or as
 * a regular expression, so that neither `operator()` nor `^str` needs escaping. Case matters only
 * if the query has a capital.
 * @param {string} query
 * @returns {(name: string) => boolean}
 */
export function nameMatcher(query) {
    const quoted = /^"(.+)"$/s.exec(query);
    if (quoted) return (name) => name === quoted[1];
    const ignoreCase = query === query.toLowerCase();
    /** @param {string} name */
    const contains = (name) => (ignoreCase ? name.toLowerCase() : name).includes(query);
    // As a pattern, a name such as [unsampled] would find nearly everything.
    if (/^\[\w+\]$/.test(query)) return contains;
    try {
        const pattern = new RegExp(query, ignoreCase ? "i" : "");
        return (name) => contains(name) || pattern.test(name);
    } catch {
        return contains;
    }
}

/** A field whose text is kept in the address, under the field's id. */
export class SearchField {
    /**
     * @param {string} id
     * @param {import("./address.js").Address} address
     * @param {() => void} onEnter
     */
    constructor(id, address, onEnter) {
        this.address = address;
        this.input = byId(id, HTMLInputElement);
        this.input.addEventListener("input", () =>
            address.change({ [id]: this.input.value }, Boolean(address.state[id])),
        );
        this.input.addEventListener("keydown", (event) => {
            dispatchKey(event, {
                Enter: onEnter,
                Escape: () => (this.input.value ? address.change({ [id]: "" }) : this.input.blur()),
            });
        });
    }

    /** Shows the address's query. Returns what it finds, or null if there is none. */
    sync() {
        const query = this.address.state[this.input.id] ?? "";
        if (query !== this.input.value) this.input.value = query;
        return query ? nameMatcher(query) : null;
    }
}
