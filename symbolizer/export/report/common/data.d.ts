// What both pages have embedded in them. Texts are as a terminal shows them.

type Unit = "nanoseconds" | "bytes";

/** As export/html/column.c writes it. */
interface PackedColumn {
    count: number;
    /** Whether each number is the zigzag difference from the one before. */
    differences: boolean;
    /** Base64 of a zlib stream of varints. */
    packed: string;
}

type PackedTable<Name extends string> = Record<Name, PackedColumn>;

interface Health {
    summary: string[];
    warnings: string[];
    notes: string[];
}

/** The options that `sampler` was given: for each its name, and its value or null. */
type GivenOptions = (string | null)[];

/** What the reader has chosen, as the address has it. */
type State = Record<string, string | undefined>;

/** A box of a flame graph. */
interface FlameBox {
    /** Tells it from its siblings, in every graph of the page. */
    id: number;
    name: string;
    /** Sets its width. */
    weight: number;
    depth: number;
    inlined: boolean;
    parent: this | null;
    /** Widest first. */
    children: this[];
}
