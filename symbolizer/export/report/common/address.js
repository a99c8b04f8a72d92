// Keeps what the reader has chosen in the address's fragment, so that reload, Back and links work.

export class Address {
    /** @param {() => void} onChange */
    constructor(onChange) {
        this.onChange = onChange;
        /** @type {State} Anyone may have written it, so its readers check each value. */
        this.state = this.read();
        addEventListener("popstate", () => {
            this.state = this.read();
            onChange();
        });
    }

    read() {
        return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
    }

    /**
     * @param {State} changes an empty value takes its key away
     * @param {boolean} isSlight such as one letter of a search, which Back does not stop at
     */
    change(changes, isSlight = false) {
        const fragment = new URLSearchParams();
        for (const [key, value] of Object.entries({ ...this.state, ...changes }))
            if (value) fragment.set(key, value);
        this.state = Object.fromEntries(fragment);
        // In a frame, a bare fragment may count from the outer page's address.
        const url = Object.assign(new URL(location.href), { hash: String(fragment) });
        if (url.hash !== location.hash)
            history[isSlight ? "replaceState" : "pushState"](null, "", url);
        this.onChange();
    }
}
