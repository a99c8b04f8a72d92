"""A synthesised run of one small program, for tests of the reader and the profile model."""

from dumpwriter import DumpWriter
from harness import compile_program


def program():
    return compile_program("reader/names.c")


def begin(dump=None, **fields):
    """Returns a DumpWriter, a new process in it, and that process's program."""
    dump = dump or DumpWriter()
    process = dump.process(**fields)
    return dump, process, process.module(program())


def finish(dump, process, path="sampler.data", **status):
    process.end(**status)
    return dump.write(path)


def stacks(dump, *selectors):
    """The folded stacks as a dict from "root;caller;leaf" to the value."""
    return {";".join(stack): value for stack, value in dump.folded(*selectors).items()}
