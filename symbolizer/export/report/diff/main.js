// Starts the comparison. The build puts this file last, after everything that it uses.

import { Address } from "../common/address.js";
import { Tree, unpack } from "../common/columns.js";
import { commandBox, commandLine, pairOptions } from "../common/command.js";
import { byId } from "../common/dom.js";
import { graphShortcuts, listenToKeys, openPage, setBusy } from "../common/page.js";
import { SearchField } from "../common/search.js";
import { DiffGraph } from "./graph.js";
import { ChangeList } from "./list.js";
import { showComparison } from "./summary.js";

/**
 * @param {DiffData} diff
 * @param {string} leading
 */
function showCommand(diff, leading) {
    const options = pairOptions(diff.options);
    if (diff.by !== "function") options.push(["by", diff.by]);
    if (diff.hidesInlined) options.push(["no-inline", null]);
    if (leading === "total") options.push(["sort", leading]);
    byId("command", HTMLElement).replaceChildren(
        commandBox(commandLine("diff", options, [diff.old.file, diff.new.file])),
    );
}

/** @param {DiffData} diff */
async function compare(diff) {
    const nodes = await unpack(diff.nodes);
    const tree = new Tree(nodes.depth);
    tree.sumUp(nodes.width);
    const address = new Address(update);
    const graph = new DiffGraph({ diff, nodes, tree }, address);
    const list = new ChangeList(diff, address);
    const search = new SearchField("search", address, () => graph.flame.scroller.focus());
    function update() {
        const isMatch = search.sync();
        graph.show(isMatch);
        showCommand(diff, list.show(isMatch));
    }
    listenToKeys(
        [
            ...graphShortcuts(graph.flame, search),
            [
                "Escape",
                "Undo the zoom, then the search",
                () => address.change(address.state.zoom ? { zoom: "" } : { search: "" }),
            ],
        ],
        update,
    );
    showComparison(diff);
    update();
    setBusy(false);
}

await openPage(compare);
