"""Writes small inputs for each fuzzer into a folder of its own, to start it off."""

import sys
from pathlib import Path

from dumpwriter import ASYNC, CALLBACK, CONTINUED, FORKED, MS, NO_FRAME, RETURN, DumpWriter
from harness import compile_program, run, sampler


def every_event(dump, program):
    process = dump.process(events="cpu,wall,alloc,lock", cpu_clock_ns=MS)
    app = process.module(program)
    stack = app.stack("leaf", "caller", "main")
    process.thread(101, "pool", app.frame("worker"), app.callers("main"))
    process.sample(stack, tag="request", vm_tag="gc", truncated_trace=True)
    process.sample(stack, tid=101, first_in_thread=True)
    process.sample([stack[0], app.frame("callback", CALLBACK), ASYNC, *app.callers("enqueue")])
    process.sample(stack, 9 * MS, "wall", state="blocked")
    process.sample(stack, event="lock", metadata=app.frame("global_lock"))
    process.alloc(stack, 100, allocation_id=1, metadata=7)
    process.alloc(stack, 8, allocation_id=2, class_name="cons")
    process.free(1)
    process.mark("start", stack)
    process.uncovered(MS, app.frame("worker"))
    process.warning("something")
    process.end(unsampled_cpu_ns=MS, lost_samples=1, lost_frees=1)


def process_tree(dump, program):
    dump.process(flags=CONTINUED).status()
    dump.process(pid=101, flags=FORKED).end("exec")
    process = dump.process(pid=101, time=MS, cpu_clock_ns=MS)
    app = process.module(program)
    caller = app.frame("caller", RETURN)
    evidence = [caller, NO_FRAME, app.frame("main"), NO_FRAME]
    process.sample(app.stack("leaf"), tos=caller, evidence=evidence, leaf_frame_is_known=False)
    process.end("_exit")


def seed_reader(directory):
    program = compile_program("reader/names.c")
    for fill in (every_event, process_tree):
        dump = DumpWriter()
        fill(dump, program)
        path = dump.write(directory / fill.__name__).path
        Path(f"{path}-unsealed").write_bytes(dump.header[:-8] + b"\1" + dump.data()[73:])
        sampler("pack", path, "-o", f"{path}-packed")


def seed_perf_map(directory):
    names = ["JS:*run /app/a.js:3:9", "py::work:/app/a.py", "void a.B.c(int[])", "Lp/Q;::r", "stub"]
    lines = [f"{0x1000 + 0x30 * i:x} 40 {name}" for i, name in enumerate(names)]
    (directory / "names").write_text("\n".join([*lines, "0x1000 0x10 again\r", ""]))


def seed_line_table(directory):
    for flags in ["-gdwarf-2"], ["-gdwarf-4"], ["-gdwarf-5"], ["-gdwarf-5", "-gdwarf64"]:
        program = compile_program("reader/names.c", *flags, compiler="clang")
        run(
            [
                "objcopy",
                f"--dump-section=.debug_line={directory / ''.join(flags)}",
                program,
                "/dev/null",
            ]
        )


def seed_python_lines(directory):
    (directory / "own").write_bytes(every_event.__code__.co_linetable)


def main(corpus):
    for seed in seed_reader, seed_perf_map, seed_line_table, seed_python_lines:
        directory = corpus / seed.__name__.removeprefix("seed_")
        directory.mkdir(parents=True, exist_ok=True)
        seed(directory)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
