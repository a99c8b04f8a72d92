// Which functions a search finds.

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
