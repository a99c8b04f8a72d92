"""What the wall, alloc and lock events cost, on and off."""

from harness import compile_program
from measure import Row, benchmark, wall_seconds
from profilers import compare, printed_number, with_agent, with_heaptrack
from programs import python_script
from slices import cpu_seconds, in_slices


def tight_loop(loop, figure, event):
    command = [compile_program("bench/tight_loops.c"), loop]
    times = compare(
        printed_number,
        rounds=9,
        bare=command,
        off=with_agent(command),
        on=with_agent(command, events=f"cpu,{event}"),
    )
    for switch, limit in ("off", 1.25), ("on", 1.6):
        name = f"{figure}, `{event}` {switch}"
        yield Row(name, "ns", times[switch], "no agent", times["bare"], at_most=limit)


@benchmark
def malloc_loop():
    yield from tight_loop("malloc", "malloc and free", "alloc")


@benchmark
def lock_loop():
    yield from tight_loop("lock", "Uncontended lock and unlock", "lock")


@benchmark
def allocating_program():
    env = {"PYTHONMALLOC": "malloc"}
    command = ["/usr/bin/python3", "-c", python_script(120)]
    cpu, alloc = with_agent(command), with_agent(command, events="cpu,alloc")
    figure = "python3 on malloc, with `alloc`"
    times = in_slices(cpu_seconds, 21, env, cpu=cpu, alloc=alloc)
    yield Row(figure, "s", times["alloc"], "`cpu` alone", times["cpu"], at_most=1.03)
    heaptrack = wall_seconds(with_heaptrack(command), env=env)
    yield Row(figure, "s", times["alloc"], "heaptrack", heaptrack)


@benchmark
def exact_allocations():
    for pattern, what in ("malloc", "each freed at once"), ("hoard", "all kept, then freed"):
        command = [compile_program("bench/tight_loops.c"), pattern, 1000000]
        exact = with_agent(command, events="alloc", alloc_interval=1)
        times = compare(wall_seconds, rounds=7, ours=exact, heaptrack=with_heaptrack(command))
        figure = f"A million small allocations in exact mode, {what}"
        yield Row(figure, "s", times["ours"], "heaptrack", times["heaptrack"], at_most=1)


@benchmark
def idle_threads():
    command = [compile_program("bench/idle_threads.c"), 1000, 0, 2000]
    shares = compare(lambda c: printed_number(c, 1), 3, wall=with_agent(command, events="wall"))
    yield Row("1,000 idle threads under `wall`", "% of a core", shares["wall"], at_most=2)
