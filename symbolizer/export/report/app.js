// Holds what the reader has chosen, and keeps every part of the page in step with it.

import { decodeColumns } from "./decode.js";
import { byId, button, dispatchKey } from "./dom.js";
import { FilterMenus } from "./filters.js";
import { FlameGraph } from "./flame.js";
import { formatAmount, formatCount, formatShare, formatTime } from "./format.js";
import { showFacts, showHealth, showLegend } from "./header.js";
import { Palette } from "./palette.js";
import { Profile, Slice } from "./profile.js";
import { nameMatcher } from "./search.js";
import { FunctionTable, functionRows } from "./table.js";
import { Timeline } from "./timeline.js";

export class App {
    /** @param {ReportData} report */
    constructor(report) {
        this.report = report;
        /** @type {Map<EventData, Profile>} */
        this.profiles = new Map();
        /** @type {Profile | null} */
        this.profile = null;
        /** @type {{slice: Slice, rows: import("./table.js").FunctionRow[]} | null} */
        this.sums = null;
        /** @type {TimeRange | null} */
        this.range = null;
        this.inverted = false;
        this.palette = new Palette();
        this.searchBox = byId("search", HTMLInputElement);
        this.menus = new FilterMenus((filters) => this.setFilters(filters));
        this.flame = new FlameGraph(this.palette, () => this.showZoom());
        this.table = new FunctionTable(this.palette, (name) => this.findFunction(name));
        this.timeline = new Timeline(
            report,
            (range) => this.setRange(range),
            (owner) => this.toggleThread(owner),
        );
        this.eventButtons = report.events.map((event) =>
            button("", () => this.setEvent(event), event.title),
        );
        byId("events", HTMLElement).append(...this.eventButtons);
        this.listen();
    }

    listen() {
        const help = byId("help", HTMLDialogElement);
        /** @type {Record<string, () => void>} */
        const clicks = {
            "top-down": () => this.setInverted(false),
            inverted: () => this.setInverted(true),
            "reset-zoom": () => this.flame.resetZoom(),
            range: () => this.setRange(null),
            theme: () => this.switchTheme(),
            "show-help": () => help.showModal(),
        };
        for (const [id, action] of Object.entries(clicks))
            byId(id, HTMLElement).addEventListener("click", action);
        this.searchBox.addEventListener("input", () => this.search());
        this.searchBox.addEventListener("keydown", (event) => {
            dispatchKey(event, {
                Enter: () => this.flame.scroller.focus(),
                Escape: () => (this.searchBox.value ? this.search("") : this.searchBox.blur()),
            });
        });
        document.addEventListener("keydown", (event) => {
            const isTyping =
                event.target instanceof Element && event.target.matches("input,select");
            if (!isTyping && !help.open) this.onKey(event, help);
        });
        const darkScheme = matchMedia("(prefers-color-scheme: dark)");
        darkScheme.addEventListener("change", () => this.setDark(darkScheme.matches));
        this.setDark(darkScheme.matches);
    }

    /**
     * @param {KeyboardEvent} event
     * @param {HTMLDialogElement} help
     */
    onKey(event, help) {
        const { events } = this.report;
        const current = events.findIndex((data) => data === this.profile?.data);
        dispatchKey(event, {
            "/": () => this.searchBox.select(),
            "?": () => help.showModal(),
            d: () => this.switchTheme(),
            e: () => this.setEvent(events[(current + 1) % events.length]),
            f: () => this.flame.scroller.focus(),
            i: () => this.setInverted(!this.inverted),
            t: () => this.timeline.scroller.focus(),
            Escape: () => this.stepBack(),
        });
    }

    /** Undoes one narrowing at a time. */
    stepBack() {
        if (this.flame.zoomed?.parent) this.flame.resetZoom();
        else if (this.searchBox.value) this.search("");
        else if (this.range) this.setRange(null);
        else this.setFilters({});
    }

    /** @param {EventData} data */
    async setEvent(data) {
        document.body.ariaBusy = "true";
        this.profile = this.profiles.get(data) ?? new Profile(data, await decodeColumns(data));
        this.profiles.set(data, this.profile);
        this.eventButtons.forEach((tab, i) => {
            tab.ariaPressed = String(this.report.events[i] === data);
        });
        showFacts(this.report, data);
        showHealth(data);
        const filters = this.menus.chosen();
        this.menus.offer(this.profile);
        this.setFilters(filters);
        document.body.ariaBusy = "false";
    }

    /** @param {import("./profile.js").Filters} filters */
    setFilters(filters) {
        if (!this.profile) return;
        this.menus.choose(filters);
        this.timeline.show(this.profile, this.menus.chosen());
        this.sumUp();
    }

    /** @param {Context | null} owner */
    toggleThread(owner) {
        const { thread, ...others } = this.menus.chosen();
        this.setFilters(
            owner && thread === undefined ? { ...others, thread: owner.thread } : others,
        );
    }

    /** @param {TimeRange | null} range */
    setRange(range) {
        this.range = range;
        this.timeline.showRange(range);
        const chip = byId("range", HTMLElement);
        chip.hidden = !range;
        if (range) {
            const precision = (range.to - range.from) / 50;
            const ends = [range.from, range.to].map((time) => formatTime(time, precision));
            chip.textContent = ends.join(" – ");
        }
        this.sumUp();
    }

    /** @param {boolean} inverted */
    setInverted(inverted) {
        this.inverted = inverted;
        byId("top-down", HTMLElement).ariaPressed = String(!inverted);
        byId("inverted", HTMLElement).ariaPressed = String(inverted);
        if (this.sums) this.flame.show(this.sums.slice, inverted);
    }

    sumUp() {
        if (!this.profile) return;
        const slice = new Slice(this.profile, this.menus.chosen(), this.range);
        this.sums = { slice, rows: functionRows(slice) };
        byId("total", HTMLElement).textContent = formatAmount(slice.weight, this.profile.data.unit);
        byId("empty", HTMLElement).hidden = slice.weight > 0;
        showLegend(this.sums.rows, slice.weight, this.palette);
        this.flame.show(slice, this.inverted);
        this.search();
    }

    search(query = this.searchBox.value) {
        if (!this.sums) return;
        if (query !== this.searchBox.value) this.searchBox.value = query;
        const { slice } = this.sums;
        const isMatch = nameMatcher(query);
        const rows = this.sums.rows.filter(({ name }) => isMatch(name));
        const matches = new Uint8Array(slice.profile.data.functions.length);
        for (const { func } of rows) matches[func] = 1;
        const share = query && formatShare(slice.weightThrough(matches), slice.weight);
        byId("matched", HTMLElement).textContent =
            share && `${share} in ${formatCount(rows.length, "function")}`;
        this.flame.highlight(query ? matches : null);
        this.table.show(slice, rows);
    }

    /** @param {string} name */
    findFunction(name) {
        this.search(this.searchBox.value === `"${name}"` ? "" : `"${name}"`);
        this.flame.scroller.focus();
    }

    showZoom() {
        const box = this.flame.zoomed;
        const chip = byId("reset-zoom", HTMLElement);
        chip.hidden = !box?.parent;
        if (box) chip.textContent = `${formatShare(box.weight, box.slice.weight)} ${box.name}`;
    }

    switchTheme() {
        this.setDark(document.documentElement.dataset.theme !== "dark");
    }

    /** @param {boolean} dark */
    setDark(dark) {
        document.documentElement.dataset.theme = dark ? "dark" : "light";
        this.palette.readTheme();
        this.timeline.draw();
        this.sumUp();
    }
}
