"""What the calls of sampler.h cost, and the unwinder behind them."""

from harness import compile_program
from measure import Row, benchmark
from profilers import compare, printed_number, with_agent

DEPTH = 64


def call(name):
    return [compile_program("bench/api_calls.c", "-falign-loops=64"), name]


@benchmark
def api_calls():
    times = compare(
        printed_number,
        rounds=7,
        branch=call("branch"),
        alone=call("mark"),
        tag=with_agent(call("set_tag")),
        scope=with_agent(call("external_scope")),
        capture=with_agent(call("async_capture")),
    )
    figure = "An API call without the agent"
    yield Row(figure, "ns", times["alone"], "a branch", times["branch"], at_most=1.5)
    yield Row("`sampler_set_tag`", "ns", times["tag"], at_most=20)
    yield Row("`sampler_external_enter` and `_leave`", "ns", times["scope"])
    yield Row(f"`sampler_async_capture` and `_release`, {DEPTH} frames", "ns", times["capture"])


@benchmark
def warm_unwind():
    times = compare(
        printed_number,
        rounds=7,
        ours=with_agent(call("get_sample")),
        glibc=call("glibc"),
        libunwind=call("libunwind"),
    )
    figure = f"`sampler_get_sample`, {DEPTH} frames"
    yield Row(figure, "ns", times["ours"], "`backtrace`", times["glibc"], at_most=0.1)
    ours, theirs = ([time / DEPTH for time in times[name]] for name in ("ours", "libunwind"))
    yield Row("Warm unwind", "ns a frame", ours, at_most=6)
    yield Row("Warm unwind", "ns a frame", ours, "`unw_backtrace`", theirs, at_most=1)
