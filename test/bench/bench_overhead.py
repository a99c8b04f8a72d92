"""What the agent costs its host, beside gperftools and perf."""

import contextlib
import os
import statistics
from functools import partial
from pathlib import Path

from harness import PROGRAMS, ROOT, WORKLOADS, Dump, agent_environment, compile_program, run
from measure import Row, alternate, benchmark, wall_seconds
from profilers import (
    assignments,
    bare,
    compare,
    gperftools_variables,
    printed_number,
    with_agent,
    with_empty_handler,
    with_gperftools,
    with_perf,
)
from programs import python_script, redis_server, sqlite_script, write_compressible
from slices import cpu_seconds, first_number, in_slices

ROUNDS = 21


def real_programs():
    write_compressible("input", 3 << 20)
    return {
        "sqlite3": ["sqlite3", ":memory:", sqlite_script(400_000)],
        "python3": ["/usr/bin/python3", "-c", python_script(150)],
        "xz -T2": ["xz", "-T2", "--block-size=512KiB", "--stdout", os.path.abspath("input")],
    }


def unrecognized_python():
    """A copy without the symbol by which the agent knows Python, so only its C frames are read."""
    copy = Path("python3").resolve()
    original = Path("/usr/bin/python3").read_bytes()
    copy.write_bytes(original.replace(b"Py_GetVersion\0", b"Py_GetNothing\0"))
    copy.chmod(0o755)
    return copy


def under_each(command):
    return {
        "bare": bare(command),
        "ours": with_agent(command),
        "gperftools": with_gperftools(command),
    }


def slowdown_rows(figure, unit, readings, at_most):
    yield Row(figure, unit, readings["ours"], "no agent", readings["bare"], at_most=at_most)
    for peer in sorted(readings.keys() - {"ours", "bare"}):
        yield Row(figure, unit, readings["ours"], peer, readings[peer])


@benchmark
def pause():
    stolen = compile_program(WORKLOADS / "stolen.c")
    ours, floor = with_agent([stolen], frequency=4000), [stolen, "perf", 4000]
    figure = "Pause per sample, 64 frames"
    pauses = in_slices(lambda run: first_number(run) / 1000, 31, ours=ours, floor=floor)
    yield Row(figure, "µs", pauses["ours"], "an empty handler", pauses["floor"], at_most=1.05)

    # gperftools passes the tick only on its wall-clock timer, and cannot keep up with 4000 Hz.
    # perf ends when its child is stopped, so it cannot run in slices.
    pauses = compare(
        lambda command: printed_number(command) / 1000,
        rounds=7,
        ours=ours,
        gperftools=with_gperftools([stolen], hertz=2000, real_time=True),
        perf=with_perf([stolen], hertz=4000),
    )
    for peer in "gperftools", "perf":
        yield Row(figure, "µs", pauses["ours"], peer, pauses[peer])


@benchmark
def noise():
    """A slowdown nearer to 1 than this ratio cannot be told from none."""
    command = bare(real_programs()["sqlite3"])
    times = in_slices(cpu_seconds, ROUNDS, first=command, second=command)
    yield Row("Noise: sqlite3 with no agent", "s", times["first"], "the same", times["second"])


@benchmark
def slowdown():
    programs = real_programs()
    programs["python3 without its frames"] = [unrecognized_python(), *programs["python3"][1:]]
    programs["g++"] = ["g++", "-O2", "-g", "-c", PROGRAMS / "views/orders.cc"]
    for name, command in programs.items():
        floor = {"an empty handler": with_empty_handler(command)}
        times = in_slices(cpu_seconds, ROUNDS, **under_each(command), **floor)
        yield from slowdown_rows(f"{name} at the defaults", "s", times, at_most=1.01)


@benchmark
def build():
    command = ["sh", "-c", 'exec make -s -j2 -C "$0" BUILD="$PWD"', ROOT]
    times = in_slices(cpu_seconds, 2, bare=bare(command), ours=with_agent(command))
    yield from slowdown_rows("`make -j2` of Sampler", "s", times, at_most=1.02)


@benchmark
def short_commands():
    command = ["sh", "-c", "for i in $(seq 2000); do /bin/echo $i; done"]
    floor = {"an empty handler": with_empty_handler(command)}
    times = compare(wall_seconds, 7, bare=bare(command), ours=with_agent(command), **floor)
    yield from slowdown_rows("A shell loop of 2,000 short commands", "s", times, at_most=1.3)


@benchmark
def ping_pong():
    command = [compile_program("bench/ping_pong.c")]
    times = in_slices(first_number, ROUNDS, **under_each(command))
    yield from slowdown_rows("Pipe round trip", "µs", times, at_most=1.03)
    times = compare(printed_number, 7, ours=with_agent(command), perf=with_perf(command))
    yield Row("Pipe round trip", "µs", times["ours"], "perf", times["perf"])


@benchmark
def redis():
    def request_microseconds(port):
        client = f"redis-benchmark -h 127.0.0.1 -p {port} -c 1 -n 3000 -t get --csv"
        return 1e6 / float(run(client.split()).stdout.splitlines()[-1].split('"')[3])

    variables = {"bare": {}, "ours": agent_environment(), "gperftools": gperftools_variables()}
    with contextlib.ExitStack() as stack:
        ports = {name: stack.enter_context(redis_server(env))[1] for name, env in variables.items()}
        times = compare(request_microseconds, 75, **ports)
    yield from slowdown_rows("redis-server request, one client", "µs", times, at_most=1.03)


@benchmark
def start_up():
    loop = [compile_program("bench/spawn_loop.c"), 100]
    times = compare(
        printed_number,
        rounds=9,
        bare=loop,
        first=loop + assignments(agent_environment()),
        descendant=with_agent(loop),
        gperftools=loop + assignments(gperftools_variables()),
    )
    added = {name: [t - b for t, b in zip(times[name], times["bare"])] for name in times}
    for name in "first", "descendant":
        figure = f"Added to start and exit of a run's {name} process"
        yield Row(figure, "ms", added[name], at_most=1)
        yield Row(figure, "ms", added[name], "gperftools", added["gperftools"], at_most=0.04)


@benchmark
def thread_memory():
    program = compile_program("bench/idle_threads.c")
    for kind, count, work_ms, limit in ("never sampled", 500, 0, 16), ("sampled", 40, 30, 64 + 32):
        command = [program, count, work_ms, 0]
        sizes = compare(printed_number, rounds=3, bare=command, ours=with_agent(command))
        added = [ours - without for ours, without in zip(sizes["ours"], sizes["bare"])]
        yield Row(f"Resident memory added per thread, {kind}", "KiB", added, at_most=limit)


@benchmark
def dump_size():
    def ours(command):
        run(with_agent(command, frequency=999))
        return os.path.getsize("sampler.data") / Dump().info()["samples"]

    def perf(command):
        run(with_perf(command, hertz=999))
        samples = run(["perf", "script", "-F", "tid", "--hide-call-graph"]).stdout.split()
        return os.path.getsize("perf.data") / len(samples)

    for name, command in real_programs().items():
        sizes = alternate(3, warm_up=False, ours=partial(ours, command))
        figure = f"Dump per sample at 999 Hz, {name}"
        yield Row(figure, "bytes", sizes["ours"], at_most=32)
        yield Row(figure, "bytes", statistics.median(sizes["ours"]), "perf", perf(command))


@benchmark
def paused():
    command = real_programs()["sqlite3"]
    times = in_slices(cpu_seconds, ROUNDS, bare=bare(command), ours=with_agent(command, paused=1))
    yield from slowdown_rows("sqlite3, paused", "s", times, at_most=1.003)
