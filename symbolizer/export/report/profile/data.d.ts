// What export/html/profile_page.c embeds. Times are nanoseconds since their own run began, and null
// is never. A column of names or paths has indexes into `texts`.

interface ReportData {
    title: string;
    /** Unix milliseconds. */
    started: number;
    /** What the page covers. */
    begin: number;
    end: number;
    /** Whether the export's selectors left samples out. */
    isPart: boolean;
    files: string[];
    options: GivenOptions;
    processCount: number;
    threadCount: number;
    states: { name: string; isOffCpu: boolean }[];
    events: EventData[];
    datasets: Record<string, DatasetData | undefined>;
    /** `start` counts from the earliest run's; `from` and `to` are the export's. */
    runs: { start: number; begin: number; end: number; from: number; to: number | null }[];
    images: ImageInfo[];
    resident: PackedTable<"image" | "time" | "size">;
    /** A parent comes before its children, or is -1. */
    processes: { pid: number; parent: number }[];
    /** In the order of reading. */
    processTree: ProcessData[];
    marks: Moment[];
    stalls: Stall[];
    sources: { path: string; doubt: string | null; lines: [number, string][] }[] | null;
    dimensions: Dimension[];
    /** By a function's id. */
    functionNames: number[];
    texts: string[];
}

interface EventData {
    name: string;
    dataset: string;
    unit: Unit;
    title: string;
    /** As in "3 s of CPU time". */
    measure: string;
    /** Whether a sample stands for the stretch of time that ends at its timestamp. */
    spans: boolean;
    isSnapshot: boolean;
    /** Whether everything was recorded, and nothing sampled. */
    isExact: boolean;
    total: number;
    /** Under none of the export's selectors but its time. */
    unfilteredTotal: number;
    health: Health;
}

interface DatasetData {
    /**
     * `extent` is an allocation's size or a whole wait's length, and `counts` is 0 for what is no
     * sample of its own. Memory is held from `delay` after its time, for `life` - 1; 0 is for good.
     */
    samples: PackedTable<"time" | "weight" | "row" | "extent" | "counts" | "delay" | "life">;
    /** Of a lock's holders, `pool` is twice the lock's number, plus 1 for time between holders. */
    rows: PackedTable<"context" | "image" | "pool">;
    /** For each dimension that the event has, a value. Context 0 stands for none. */
    contexts: PackedTable<string>;
    variants: VariantData[];
}

/** One way to show the stacks. */
interface VariantData {
    mine: boolean;
    /** The flag that asks for it, if any. */
    frameChoice: string;
    modules: [name: string, namesFrom: string, path: string][];
    /** An `id` is the same in every variant and event. */
    functions: PackedTable<"id" | "name" | "module" | "file" | "line" | "flags" | "creator">;
    frames: PackedTable<"func" | "file" | "line" | "inlined">;
    nodes: PackedTable<"depth" | "frame">;
    /** Node 0 is for a row that the export's selectors leave out. */
    rows: PackedTable<"node" | "childWait">;
    /** Of waits for locks: each row's lock, and the function that it counts for. */
    waits: PackedTable<"lock" | "culprit">;
}

/** A process between two execs. */
interface ImageInfo {
    run: number;
    process: number;
    /** As its selector takes it; null if the export's selectors leave the image out. */
    program: string | null;
    /** It has its memory until then, and again from the moment at which that counts as a leak. */
    end: number;
    leaksFrom: number | null;
}

interface ProcessData {
    process: number;
    depth: number;
    title: string;
    command: string;
    start: number;
    end: number;
    cpu: number;
    familyCpu: number;
    onChain: boolean;
    outcome: string;
}

interface Moment {
    time: number;
    image: number;
    thread: string;
    /** As its selector takes it. */
    key: string;
    text: string;
}

interface Stall extends Moment {
    length: number;
    standsOut: boolean;
    cameBack: boolean;
    usualWait: string;
}

/** Of whole samples: a row of profile/dimensions.c. */
interface Dimension {
    name: string;
    title: string;
    selector: string;
    selectsByStem: boolean;
    isDetail: boolean;
    namesCulprits: boolean;
    columns: string[];
    values: [name: string, key: string, ...columns: string[]][];
}

/** Selects the times t with from < t <= to, and 0 too if from is 0. */
interface TimeRange {
    from: number;
    to: number;
}

/** Keys by the name of their selector. */
type Filters = Record<string, string | undefined>;
