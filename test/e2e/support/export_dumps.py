"""Dumps whose every figure is known, for the tests of the export formats."""

import os
import random
import time

from dumpwriter import MONOTONIC_ORIGIN, MS, DumpWriter, varint
from harness import compile_program, run, sampler, shared_directory

KIB = 1024
EVENTS = ["cpu", "wall", "alloc", "live", "lock"]

# In shop(): each event's self weight by function. The heaviest comes first.
SELF = {
    "cpu": {
        "render": 400 * MS,
        "collect": 200 * MS,
        "parse": 160 * MS,
        "walk": 120 * MS,
        "checksum": 120 * MS,
    },
    "wall": {"worker": 1000 * MS, "serve": 800 * MS},
    "alloc": {"parse": 640 * KIB, "render": 128 * KIB},
    "live": {"render": 128 * KIB, "parse": 64 * KIB},
    "lock": {"collect": 30 * MS},
}
TOTAL = {event: sum(weights.values()) for event, weights in SELF.items()}

ODD = b"</script><!--<script>\"q'&;\n\x1b[31m\xff\xef\xbf\xbf<img src=x onerror=alert(1)> 7"
# As it is shown, with the bytes that are not plain text spelled out.
ODD_SHOWN = (
    "</script><!--<script>\"q'&;\\x0a\\x1b[31m\\xff\\xef\\xbf\\xbf<img src=x onerror=alert(1)> 7"
)


def export(format_name, *arguments, **options):
    """What `sampler export` writes for sampler.data, as bytes."""
    return sampler("export", "--format", format_name, *arguments, text=False, **options).stdout


def shop(path="sampler.data"):
    """A run of 800 ms on the main thread and 200 ms on a worker, with every event.

    main:    0-160 parse, -280 checksum (inlined), -400 walk (recursive), mark, -800 render
    janitor: 800-1000 collect, in a second process
    """
    dump = DumpWriter()
    events = "cpu,wall,alloc,lock"
    binary = compile_program("export/shop.c")
    process = dump.process(100, "shop", events=events, command_line=b"shop\0--key=secret\0")
    app = process.module(binary)
    phases = [(["parse"], 40, "read"), (["in_checksum"], 30, "read"), (["walk"] * 3, 30, None)]
    for functions, count, tag in phases:
        for _ in range(count):
            process.sample(app.stack(*functions, "serve", "main"), tag=tag)
    process.mark("parsed", app.stack("serve", "main"), time=402 * MS)
    for i in range(100):
        process.sample(app.stack("render", "serve", "main"), tag="write", time=(404 + 4 * i) * MS)
    process.sample(app.stack("serve", "main"), 800 * MS, "wall", time=800 * MS)
    for i in range(1, 11):
        stack = app.stack("parse", "serve", "main")
        process.alloc(stack, KIB, 64 * KIB, i, class_name="Token", time=i * MS)
    for i in range(2, 11):
        process.free(i, time=500 * MS)
    stack = app.stack("render", "serve", "main")
    process.alloc(stack, 128 * KIB, allocation_id=11, class_name="Page", time=600 * MS)
    process.time = 800 * MS
    process.end()

    process = dump.process(200, "helper", events=events)
    app = process.module(binary)
    process.thread(201, "janitor")
    stack = app.stack("collect", "worker")
    process.sample(stack, 30 * MS, "lock", 201, 790 * MS, metadata=app.frame("stock_lock"))
    for i in range(50):
        process.sample(stack, tid=201, time=(804 + 4 * i) * MS, vm_tag="GC", state="system-call")
    process.sample(app.stack("worker"), 1000 * MS, "wall", 201, 1000 * MS, state="blocked")
    process.end()
    return dump.write(path)


def odd_names():
    """ODD follows a word in the name of a program, thread, function, file, tag, class and mark."""
    spelled = "".join(f"\\{byte:03o}" for byte in b"file" + ODD)
    binary = compile_program("export/shop.c", f'-DODD_FILE_NAME="{spelled}"')
    renamed = shared_directory() / "renamed"
    rename = os.fsdecode(b"render=function" + ODD)
    removals = ["--strip-debug", "--remove-section=.note.gnu.build-id"]
    run(["objcopy", *removals, "--redefine-sym", rename, binary, renamed])

    dump = DumpWriter()
    process = dump.process(name=b"program" + ODD, events="cpu,alloc")
    app, library = process.module(binary), process.module(renamed)
    process.thread(101, b"thread" + ODD)
    stack = [library.frame(app.addresses["render"]), *app.callers("in_odd_file", "main")]
    process.mark(b"mark" + ODD, stack, tid=101)
    for _ in range(3):
        process.sample(stack, tid=101, tag=b"tag" + ODD, vm_tag=b"vm" + ODD)
    process.sample(app.stack("main"))
    process.alloc(stack, KIB, class_name=b"class" + ODD)
    process.end()
    return dump.write()


def branching_stacks(generator, count, functions=2000):
    """Distinct stacks of 10 to 40 addresses, root first, that branch as a program's do."""
    stacks = [(0x1000,) * 10]
    known = set(stacks)
    while len(stacks) < count:
        base = generator.choice(stacks)
        kept = base[: min(37, max(9, len(base) - generator.randrange(5)))]
        added = generator.choices(range(functions), k=generator.randint(1, 3))
        stack = kept + tuple(0x1000 + 64 * function for function in added)
        if stack not in known:
            known.add(stack)
            stacks.append(stack)
    return stacks


def many_stacks(path, stack_count, sample_count=0, threads=1):
    """Samples each stack once, then at random until there are `sample_count` samples."""
    generator = random.Random(1)
    dump = DumpWriter(start=time.time_ns())
    process = dump.process(name="big")
    app = process.module("/nonexistent/big")
    encoded = []
    for i, stack in enumerate(branching_stacks(generator, stack_count)):
        process.flush()
        weight = 4 * MS + generator.randrange(20000)
        process.sample(app.stack(*reversed(stack)), weight, tid=100 + i % threads, time=0)
        # What follows the timestamp is used again: encoding a million samples takes a minute.
        encoded.append((process.block[-1][1 + len(varint(2 * MONOTONIC_ORIGIN)) :], weight))
    process.flush()
    for body, weight in generator.choices(encoded, k=max(0, sample_count - stack_count)):
        process.time += weight // threads
        step = weight // threads if process.block else MONOTONIC_ORIGIN + process.time
        process.block.append(b"\x7f" + varint(2 * step) + body)
        process.unreported_cpu += weight
        if len(process.block) == 200:
            process.flush()
    process.end()
    dump.write(path)
