"""Puts a command under each profiler. Every function returns the command to run instead."""

from functools import partial

from harness import agent_environment, compile_program, run
from measure import alternate

DEFAULT_HZ = 250


def assignments(variables):
    return [f"{name}={value}" for name, value in variables.items() if value is not None]


def bare(command):
    return ["env", *command]


def with_agent(command, **settings):
    return ["env", *assignments(agent_environment(**settings)), *command]


def with_empty_handler(command):
    library = compile_program("bench/empty_handler.c", "-shared", "-fPIC")
    return ["env", f"LD_PRELOAD={library}", *command]


def gperftools_variables(hertz=DEFAULT_HZ, real_time=False):
    return {
        "LD_PRELOAD": "libprofiler.so.0",
        "CPUPROFILE": "gperftools.prof",
        "CPUPROFILE_FREQUENCY": hertz,
        "CPUPROFILE_REALTIME": 1 if real_time else None,
    }


def with_gperftools(command, **options):
    return ["env", *assignments(gperftools_variables(**options)), *command]


def with_perf(command, hertz=DEFAULT_HZ):
    record = "perf record -q --no-buildid-cache -e task-clock --call-graph dwarf -o perf.data"
    return [*record.split(), "-F", hertz, "--", *command]


def with_heaptrack(command):
    return ["heaptrack", "-o", "heaptrack", *command]


def printed_number(command, index=0, **options):
    """Runs `command`; returns a word of the first line of its output that starts with a number."""
    lines = run(command, **options).stdout.splitlines()
    return float(next(line for line in lines if line[:1].isdigit()).split()[index])


def compare(measure, rounds, **commands):
    """Alternates measure(command) over the named commands."""
    return alternate(rounds, **{name: partial(measure, c) for name, c in commands.items()})
