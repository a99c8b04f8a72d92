// What export/html/diff_page.c embeds: the keys of `sampler diff --json`, and some more.

interface DiffData {
    event: string;
    unit: Unit;
    old: ComparedDump;
    new: ComparedDump;
    alternating: boolean;
    total: Change;
    elapsed: Change;
    by: string;
    rows: ComparedRow[];

    /** As in "3 s of CPU time". */
    measure: string;
    byTitle: string;
    hasCallers: boolean;
    byTotal: boolean;
    hidesInlined: boolean;
    options: GivenOptions;
    functions: [name: string, module: string][];
    /** The amounts are totals, but a width is the node's own: that of its greater side. */
    nodes: PackedTable<"depth" | "func" | "width" | "old" | "new" | "noise">;
}

interface ComparedDump {
    file: string;
    program: string;
    total: number;
    unfiltered_total: number;
    samples: number;
    runs: number;
    health: Health;
}

interface Change {
    old: number;
    new: number;
    /** How far chance alone may set the two apart. */
    noise: number;
}

interface ComparedRow {
    name: string;
    module?: string;
    self: Change;
    total: Change;
}
