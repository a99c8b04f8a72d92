// The row that chooses samples, and how their stacks are shown.

import { byId, dispatchKey, showSwitch, showText } from "../../common/dom.js";
import { formatDuration, parseTime } from "../../common/format.js";
import { exportedRange, rangeState } from "../model/selection.js";
import { FilterMenus } from "./filters.js";

/** @import { Address } from "../../common/address.js" */
/** @import { Recording } from "../model/recording.js" */
/** @import { Slice } from "../model/slice.js" */

/** @type {[key: string, title: string][]} */
const FRAME_CHOICES = [
    ["python-only", "Python"],
    ["mixed", "Python + native"],
    ["all-frames", "All frames"],
];

/**
 * @param {string} id
 * @param {boolean} isOffered
 * @param {boolean} isChecked
 */
function showCheckbox(id, isOffered, isChecked) {
    const box = byId(id, HTMLInputElement);
    box.checked = isChecked;
    box.disabled = !isOffered;
    if (box.parentElement) box.parentElement.hidden = !isOffered;
}

/** The two fields in which a range is typed. */
class RangeFields {
    /**
     * @param {ReportData} report
     * @param {Address} address
     */
    constructor(report, address) {
        this.report = report;
        this.address = address;
        this.bounds = exportedRange(report);
        this.fields = ["from", "to"].map((id) => byId(id, HTMLInputElement));
        this.fields[0].placeholder = "start";
        this.fields[1].placeholder = "end";
        for (const field of this.fields) {
            field.disabled = !this.bounds;
            field.addEventListener("change", () => this.take());
            field.addEventListener("keydown", (event) => {
                dispatchKey(event, {
                    Escape: () => {
                        address.change({}, true);
                        field.value = field.defaultValue;
                        field.blur();
                    },
                });
            });
        }
    }

    /** Returns what is wrong, or "". */
    check(/** @type {TimeRange} */ { from, to }) {
        const { begin, end } = this.report;
        const bad = this.fields.find((_, i) => Number.isNaN([from, to][i]));
        if (bad)
            return `"${bad.value}" is not a time. Type seconds since the run began, such as 1.5, or add a unit, as in 300 ms.`;
        if (from >= to) return "The range must end after it begins.";
        if (from >= end || to <= begin)
            return `This page covers only ${formatDuration(begin)} to ${formatDuration(end)}.`;
        return "";
    }

    take() {
        const [from, to] = this.fields.map(({ value }, i) =>
            value.trim() ? parseTime(value) : [0, Infinity][i],
        );
        const problem = this.check({ from, to });
        if (problem) return showText("range-error", problem);
        // The export's own range may cut it, which the fields must then show.
        for (const field of this.fields) field.defaultValue = field.value;
        this.address.change(rangeState({ from, to }));
    }

    /** @param {TimeRange} range */
    show(range) {
        const { from, to } = rangeState(range);
        [from, to].forEach((text, i) => {
            const field = this.fields[i];
            const shown = text?.replace("s", " s") ?? "";
            // What is being typed in the other field stays.
            if (shown !== field.defaultValue || field !== document.activeElement)
                field.value = field.defaultValue = shown;
        });
        showText(
            "range-error",
            this.bounds
                ? ""
                : "This page merges runs that were cut by date, so it has no range to choose.",
        );
    }
}

export class Controls {
    /**
     * @param {Recording} recording
     * @param {Address} address
     */
    constructor({ report }, address) {
        this.address = address;
        this.range = new RangeFields(report, address);
        this.menus = new FilterMenus(report.dimensions, address);
        const [mine, waits] = ["mine", "no-child-waits"].map((id) => byId(id, HTMLInputElement));
        mine.addEventListener("change", () =>
            address.change({ mine: mine.checked ? "on" : "off" }),
        );
        waits.addEventListener("change", () =>
            address.change({ "no-child-waits": waits.checked ? "1" : "" }),
        );
        byId("family", HTMLElement).addEventListener("click", () =>
            address.change({ "pid-tree": "" }),
        );
    }

    /** @param {Slice} slice */
    show(slice) {
        const { recording, selection, stacks } = slice;
        const variants = recording.report.datasets[slice.event.dataset]?.variants ?? [];
        this.range.show(selection.range);
        this.menus.show(slice);
        const root = recording.report.processes.findIndex(
            ({ pid }) => String(pid) === selection.filters["pid-tree"],
        );
        showText("family", root < 0 ? "" : `${recording.titleOf(root)} and descendants`);
        showCheckbox(
            "mine",
            variants.some(({ mine }) => mine),
            selection.mine,
        );
        showCheckbox(
            "no-child-waits",
            selection.omitsChildWaits || stacks.rows.childWait.includes(1),
            selection.omitsChildWaits,
        );
        const hasChoice = variants.some(({ frameChoice }) => frameChoice !== selection.frameChoice);
        showSwitch(
            "frames",
            hasChoice ? FRAME_CHOICES : [],
            selection.frameChoice || "mixed",
            (frames) => this.address.change({ frames }),
        );
    }
}
