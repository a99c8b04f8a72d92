"""Dumps in which the order in time matters: a server's threads, and a build."""

from pathlib import Path

from dumpwriter import MS, SECOND, DumpWriter
from harness import compile_program
from views import TICK

FLAGS = (
    "-quiet -I include -imultiarch x86_64-linux-gnu -D_GNU_SOURCE -O2 -Wall -fexceptions".split()
)


def write_build(compiles=(("src/lexer.cc", 0, 3), ("src/parser.cc", 0, 8), ("src/main.cc", 3, 5))):
    """make runs g++ and cc1plus for each (file, start, end), 30 tiny commands, and then ld."""
    dump, pids = DumpWriter(), iter(range(100, 10000))

    def add(parent, words, start, end, leaf, state="running"):
        start, end, name = int(start * SECOND), int(end * SECOND), Path(words[0]).name
        fields = {
            "parent_pid": parent,
            "command_line": "".join(f"{w}\0" for w in words),
            "events": "cpu,wall",
        }
        process = dump.process(next(pids), name, time=start, **fields)
        stack = process.module(compile_program("views/waits.c", "-fno-builtin")).stack(leaf, "main")
        process.sample(stack, end - start, "wall", time=end, state=state)
        process.sample(stack, end - start if state == "running" else MS, time=end)
        process.time = end
        process.end()
        return process.pid

    make = add(1, ["make", "-j2"], 0, 10, "pselect", "blocked")
    for number, (file, start, end) in enumerate(compiles):
        driver = add(make, ["g++", *FLAGS, "-c", file], start + 0.01, end, "wait4", "blocked")
        words = ["/usr/lib/gcc/cc1plus", *FLAGS, file, "-o", f"/tmp/ccA{number:05}.s"]
        add(driver, words, start + 0.02, end - 0.01, "rebuild")
    for i in range(30):
        add(make, ["sed", str(i)], 5.1 + i / 100, 5.105 + i / 100, "look_up")
    add(make, ["ld", *FLAGS, "-o", "app", "lexer.o", "parser.o"], 8.01, 9.99, "query")
    # A child's records can come first.
    dump.chunks.reverse()
    return dump.write()


class Thread:
    """Writes wall samples one after another. Stacks are leaf first, under `loop` and `main`."""

    def __init__(self, process, app, tid, name):
        self.process, self.app, self.tid, self.time = process, app, tid, 0
        process.thread(tid, name)

    def add(self, labels, ns, **fields):
        self.time += ns
        stack = self.app.stack(*labels.split(), "loop", "main")
        self.process.sample(stack, ns, "wall", self.tid, self.time, **fields)

    def sleep(self, labels, ms, state="blocked"):
        self.add(labels, ms * MS, state=state)

    def run(self, labels, ticks, **fields):
        for _ in range(ticks):
            self.add(labels, TICK, gathered=True, **fields)

    def serve(self, count, wait="epoll_wait"):
        for _ in range(count):
            self.sleep(wait, 8)
            self.run("look_up handle", 1)
        self.sleep(wait, 8)
