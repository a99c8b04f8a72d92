// What html_data.c embeds in the page. Times are microseconds since the run began.

interface ReportData {
    title: string;
    /** Unix milliseconds. */
    started: number;
    from: number;
    to: number;
    statesOffCpu: string[];
    marks: Mark[];
    events: EventData[];
}

interface Mark {
    time: number;
    name: string;
    process: string;
    thread: string;
}

interface EventData {
    name: string;
    title: string;
    unit: "nanoseconds" | "bytes";
    /** Whether a sample stands for the stretch of time that ends at its timestamp. */
    spans: boolean;
    health: { summary: string[]; warnings: string[]; notes: string[] };
    modules: string[];
    files: string[];
    functions: [name: string, module: number, file: number, line: number][];
    frames: [func: number, file: number, line: number, inlined: number][];
    /** The keys of each context. */
    dimensions: { name: string; title: string }[];
    contexts: Context[];
    nodeCount: number;
    sampleCount: number;
    /** Base64 of a zlib stream of varints, in the order that decode.js reads them. */
    columns: string;
}

/** What is known of a sample besides its stack. An empty string is "none". */
interface Context {
    process: string;
    thread: string;
    state: string;
    [dimension: string]: string;
}

interface TimeRange {
    from: number;
    to: number;
}
