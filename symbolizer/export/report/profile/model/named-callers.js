// What a function without a name was called for. See profile/named_callers.c.

import { heaviestName } from "./ranking.js";
import { IS_TELLING_CALLER, NEEDS_NAMED_CALLER } from "./stacks.js";

/**
 * By function, for those without a name: the nearest named one that it most often ran under.
 * @param {import("./slice.js").Slice} slice
 */
export function namedCallers(slice) {
    return slice.keep("named callers", () => {
        const { tree, func, functions, texts } = slice.stacks;
        /** By node: the number of a text. */
        const names = new Int32Array(tree.count);
        /** @type {Map<number, Map<string, number>>} */
        const weights = new Map();
        for (let node = 1; node < tree.count; node++) {
            const own = func[node];
            names[node] =
                functions.flags[own] & IS_TELLING_CALLER
                    ? functions.name[own]
                    : names[tree.parent[node]] || functions.creator[own];
            if (!(functions.flags[own] & NEEDS_NAMED_CALLER && names[node] && slice.total[node]))
                continue;
            const byName = weights.get(own) ?? new Map();
            const name = texts[names[node]];
            weights.set(own, byName.set(name, (byName.get(name) ?? 0) + slice.total[node]));
        }
        return new Map([...weights].map(([own, byName]) => [own, heaviestName(byName)]));
    });
}
