"""Dumps that grow in one dimension, for the tests and benchmarks of how reading scales.

Each function writes into a new directory, and returns the name to give to `sampler`.
"""

import os
import random
from pathlib import Path

from dumpwriter import MODULE, MS, REALTIME_ORIGIN, SECOND, DumpWriter, Module, varint
from export_dumps import branching_stacks, many_stacks
from harness import sampler
from synthetic import begin, program

# Their encodings have one length, and that of the first is found nowhere else in a sample.
MODEL_TID, FIRST_TID = 0x3A5A5A, 0x200000


def _name_in(directory, name="sampler.data"):
    Path(directory).mkdir()
    return f"{directory}/{name}"


def _run_briefly(dump, **fields):
    _, process, app = begin(dump, **fields)
    process.sample(app.stack("leaf", "caller", "main"))
    process.end()


def files(directory, count):
    """One run, with a file for each process."""
    name, run_id = _name_in(directory, "p.%p"), DumpWriter().run_id
    for pid in range(1000, 1000 + count):
        dump = DumpWriter(run_id)
        _run_briefly(dump, pid=pid)
        dump.write(name.replace("%p", str(pid)))
    return name


def _sampler_of_same_stacks(count):
    """A function that gives a thread these stacks, much faster than encoding them again."""
    model = DumpWriter().process(pid=MODEL_TID)
    app, blocks = model.module("/nonexistent/app"), []
    for i, stack in enumerate(branching_stacks(random.Random(1), count)):
        model.sample(app.stack(*reversed(stack)))
        if i % 100 == 99 or i == count - 1:
            blocks.append(b"".join(model.block))
            model.flush()

    def sample(process, tid):
        process.thread(tid, "worker")
        for block in blocks:
            process.block = [block.replace(varint(MODEL_TID), varint(tid))]
            process.flush()
        process.time = model.time
        process.unreported_cpu += count * 4 * MS

    return sample


def processes(directory, count, stacks=1000):
    """Every process has the same stacks."""
    dump, sample = DumpWriter(), _sampler_of_same_stacks(stacks)
    for pid in range(FIRST_TID, FIRST_TID + count):
        process = dump.process(pid=pid)
        process.module("/nonexistent/app")
        sample(process, pid)
        process.end()
    return dump.write(_name_in(directory)).path


def threads(directory, count, stacks=1000):
    """Every thread of one process has the same stacks."""
    dump, sample = DumpWriter(), _sampler_of_same_stacks(stacks)
    process = dump.process(pid=FIRST_TID)
    process.module("/nonexistent/app")
    for tid in range(FIRST_TID, FIRST_TID + count):
        process.time = 0
        sample(process, tid)
    process.end()
    return dump.write(_name_in(directory)).path


def modules(directory, count):
    """One binary with debug info, loaded and sampled under many names."""
    name = _name_in(directory)
    dump, process, app = begin()
    for number in range(2, 2 + count):
        path = Path(directory, f"lib{number}.so").absolute()
        os.symlink(program(), path)
        bias = app.bias + (number << 32)
        process.add(MODULE, [number, 0, bias, bias, bias + (1 << 28)], [app.build_id, path])
        library = Module(number, bias, app.addresses)
        process.sample([*library.stack("leaf", "caller"), *app.callers("main")])
    process.end()
    return dump.write(name).path


def stacks(directory, count):
    name = _name_in(directory)
    many_stacks(name, count)
    return name


def runs(directory, count, addresses=300):
    """As `sampler record --append` leaves them: each run with packed names of its own."""
    name = _name_in(directory)
    dump, process, app = begin()
    for offset in range(addresses):
        process.sample(app.stack(app.addresses["leaf"] + offset, "caller", "main"))
    process.end()
    dump.write(name)
    sampler("pack", name)
    chunks = Path(name).read_bytes()[len(dump.header) :]
    headers = (DumpWriter(start=REALTIME_ORIGIN + 10 * i * SECOND).header for i in range(count))
    Path(name).write_bytes(b"".join(header + chunks for header in headers))
    return name
