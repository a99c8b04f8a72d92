// Building the page. Names only ever enter it as text nodes, never as markup.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function byId(id, type) {
    const found = document.getElementById(id);
    if (!(found instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
    return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function element(tag, className, ...children) {
    const made = document.createElement(tag);
    if (className) made.className = className;
    made.append(...children);
    return made;
}

/**
 * @param {string} className
 * @param {() => void} onClick
 * @param {(Node | string)[]} children
 */
export function button(className, onClick, ...children) {
    const made = element("button", className, ...children);
    made.addEventListener("click", onClick);
    return made;
}

/**
 * Replaces the children. If one of them had the focus, its successor with the same key gets it.
 * @param {HTMLElement} parent
 * @param {(Node | string)[]} children
 */
export function refill(parent, children) {
    const focused = document.activeElement;
    const key = focused instanceof HTMLElement && parent.contains(focused) && focused.dataset.key;
    parent.replaceChildren(...children);
    const successor = key && parent.querySelector(`[data-key="${CSS.escape(key)}"]`);
    if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
}

/**
 * Fills a row of buttons of which one is pressed.
 * @param {string} id
 * @param {[key: string, title: string][]} choices
 * @param {string} chosen
 * @param {(key: string) => void} onChoose
 */
export function showSwitch(id, choices, chosen, onChoose) {
    const buttons = choices.map(([key, title]) => {
        const made = button("", () => onChoose(key), title);
        made.dataset.key = key;
        made.setAttribute("aria-pressed", String(key === chosen));
        return made;
    });
    refill(byId(id, HTMLElement), buttons);
}

/**
 * Shows a text, and hides its place while there is none.
 * @param {string} id
 * @param {(Node | string)[]} content
 */
export function showText(id, ...content) {
    const place = byId(id, HTMLElement);
    place.replaceChildren(...content);
    place.hidden = !place.textContent;
}

/**
 * A figure as people read it, which keeps its exact value.
 * @param {string} className
 * @param {number} value
 * @param {string} text
 */
export function figure(className, value, text) {
    const made = element("data", className, text);
    made.value = String(Math.round(value));
    return made;
}

/** @param {string} colour */
export function swatch(colour) {
    const made = element("span", "swatch");
    made.style.background = colour;
    return made;
}

/** @param {string} name a custom property of the style sheet, without its dashes */
export function styleValue(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * Clears a canvas and fits it to its size on the screen, in the screen's own pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function startDrawing(canvas) {
    const { clientWidth: width, clientHeight: height } = canvas;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.textBaseline = "middle";
    return { pen, width, height };
}

/**
 * Scrolls just enough to show a band of the content.
 * @param {HTMLElement} scroller
 * @param {number} top
 * @param {number} height
 */
export function scrollToShow(scroller, top, height) {
    const least = top + height - scroller.clientHeight;
    scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, least));
}

/**
 * Runs the action for a key, if there is one, in place of the browser's own.
 * @param {KeyboardEvent} event
 * @param {Record<string, () => void>} actions
 */
export function dispatchKey(event, actions) {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key))
        return;
    event.preventDefault();
    event.stopPropagation();
    actions[event.key]();
}
