// Keeps every part of the page in step with what the reader has chosen.

import { Address } from "../common/address.js";
import { byId } from "../common/dom.js";
import { graphShortcuts, listenToKeys, setBusy } from "../common/page.js";
import { Recording } from "./model/recording.js";
import { readSelection } from "./model/selection.js";
import { Timeline } from "./timeline/timeline.js";
import { Controls } from "./views/controls.js";
import { FunctionPane, withoutFunction } from "./views/function.js";
import { GraphView } from "./views/graph.js";
import { showHeader } from "./views/header.js";
import { ListView } from "./views/list.js";
import { Palette } from "./views/palette.js";
import { showSummary } from "./views/summary.js";

export class App {
    /** @param {ReportData} report */
    constructor(report) {
        this.report = report;
        this.recording = new Recording(report);
        this.address = new Address(() => this.update());
        this.palette = new Palette();
        this.controls = new Controls(this.recording, this.address);
        this.timeline = new Timeline(this.recording, this.address);
        this.graph = new GraphView(this.address, this.palette);
        this.pane = new FunctionPane(report, this.address);
        this.list = new ListView(this.address, this.palette);
        this.listen();
    }

    listen() {
        const { address, graph } = this;
        const { events } = this.report;
        const nextEvent = () =>
            events[
                (events.indexOf(readSelection(this.report, address.state).event) + 1) %
                    events.length
            ];
        listenToKeys(
            [
                ...graphShortcuts(graph.flame, graph.search),
                [
                    "t",
                    "Go to the timeline: the arrows move a range, and with Shift resize it",
                    () => byId("time", HTMLElement).focus(),
                ],
                ["i", "Invert the flame graph", () => graph.invert()],
                ["e", "Next event", () => address.change({ event: nextEvent().name })],
                ["m", "Your own code, or all", () => byId("mine", HTMLElement).click()],
                [
                    "Escape",
                    "Undo the zoom, then the function, the search, the range and the filters",
                    () => this.stepBack(),
                ],
            ],
            () => this.update(),
        );
    }

    /** Undoes one narrowing at a time. */
    stepBack() {
        const filters = ["pid-tree", ...this.report.dimensions.map(({ selector }) => selector)];
        const steps = [["zoom"], ["function"], ["search"], ["from", "to", "window"], filters];
        const keys = steps.find((step) => step.some((key) => this.address.state[key])) ?? [];
        const cleared = Object.fromEntries(keys.map((key) => [key, ""]));
        this.address.change(keys[0] === "function" ? withoutFunction(this.address.state) : cleared);
    }

    async update() {
        const { state } = this.address;
        setBusy(true);
        const slice = await this.recording.slice(readSelection(this.report, state));
        if (state !== this.address.state) return;
        this.palette.readTheme();
        showHeader(slice, this.address);
        this.controls.show(slice);
        this.graph.show(slice);
        this.pane.show(slice);
        showSummary(slice, this.address, this.list.show(slice));
        this.timeline.show(slice);
        setBusy(false);
    }
}
