// The top of the comparison: the two sides, their health, and how the total changed.

import { optionsText, pairOptions, selectorsAmong } from "../common/command.js";
import { byId, element, figure, showText } from "../common/dom.js";
import { formatAmount, formatCount, formatShare } from "../common/format.js";
import { healthLine, showTitle } from "../common/page.js";
import { formatChange, formatRelative, hasSpread, isReal, sizeOf } from "./change.js";

/** @param {DiffData} diff */
function showPart({ old, new: now, options, unit, measure }) {
    const selectors = selectorsAmong(pairOptions(options));
    /** @param {ComparedDump} dump */
    const share = (dump) =>
        `${formatShare(dump.total, dump.unfiltered_total)} of ${formatAmount(dump.unfiltered_total, unit)}`;
    const isWhole = old.total === old.unfiltered_total && now.total === now.unfiltered_total;
    const shares = isWhole
        ? ""
        : ` Of the ${measure}, that is ${share(old)} in the old and ${share(now)} in the new.`;
    const title = element("strong", "", "This page compares parts of two recordings: ");
    showText(
        "part",
        ...(selectors.length
            ? [title, element("code", "", optionsText(selectors)), `.${shares}`]
            : []),
    );
}

/** @param {DiffData} diff */
export function showComparison(diff) {
    const { old, new: now, total, unit } = diff;
    /** @param {ComparedDump} dump */
    const describe = ({ file, runs, samples }) =>
        `${file} (${runs > 1 ? `${runs} runs, ` : ""}${formatCount(samples, "sample")})`;
    showTitle(old.program === now.program ? now.program : `${old.program} → ${now.program}`, [
        `${describe(old)} → ${describe(now)}`,
    ]);
    byId("health", HTMLElement).replaceChildren(
        healthLine(old.health, "Old: ", false),
        healthLine(now.health, "New: ", false),
    );
    showPart(diff);
    const withSpread = `, ${isReal(total) ? "beyond" : "within"} the noise of ±${formatAmount(total.noise, unit)}`;
    showText(
        "summary",
        `Total ${diff.measure}${hasSpread(diff) ? " per run" : ""}: `,
        figure("total old", total.old, formatAmount(total.old, unit)),
        " → ",
        figure("total new", total.new, formatAmount(total.new, unit)),
        `, ${formatChange(total, unit)} (${formatRelative(total)})`,
        hasSpread(diff)
            ? withSpread
            : sizeOf(total) && !isReal(total)
              ? ", within sampling noise"
              : "",
    );
    const outOfTurn =
        "The old and new runs did not take turns, so a change in the machine's speed can pass for one in the program.";
    showText("caution", hasSpread(diff) && !diff.alternating ? outOfTurn : "");
    showText(
        "about-noise",
        hasSpread(diff)
            ? "The noise is how far the spread between runs may set the two sides apart."
            : "The noise is how far sampling alone may set the two sides apart. Single runs cannot show how much runs vary; 'sampler record --append' adds more.",
    );
}
