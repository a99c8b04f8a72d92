// Starts the report. The build puts this file last, after everything that it uses.

import { App } from "./app.js";
import { byId } from "./dom.js";

try {
    /** @type {ReportData} */
    const report = JSON.parse(byId("data", HTMLScriptElement).text);
    await new App(report).setEvent(report.events[0]);
    performance.mark("ready");
} catch (error) {
    document.body.textContent = `This report is damaged, or needs a newer browser: ${error}`;
    throw error;
}
