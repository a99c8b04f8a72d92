// Starts the report. The build puts this file last, after everything that it uses.

import { openPage } from "../common/page.js";
import { App } from "./app.js";

await openPage((report) => new App(report).update());
