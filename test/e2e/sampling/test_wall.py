"""The wall event."""

import signal

import pytest

from events import printed, report, rows, scenario
from harness import WORKLOADS, Dump, agent_environment, compile_program, profile, sampler
from harness import start, wait_until

WITH_FP, WITHOUT_FP = "-fno-omit-frame-pointer", "-fomit-frame-pointer"


def within_a_tenth(measure, attempts=4):
    """`measure()` returns what was recorded and the truth. On a busy machine the agent's thread may
    be kept from looking for tens of milliseconds; a fault would show in every attempt."""
    for _ in range(attempts):
        recorded, truth = measure()
        if recorded == pytest.approx(truth, rel=0.1):
            break
    assert recorded == pytest.approx(truth, rel=0.1)


def against_printed(dump, *outer):
    folded, truth = dump.folded("--event", "wall"), printed(dump)
    return {function: folded.weight(*outer, function) for function in truth}, truth


@pytest.mark.parametrize(
    "flag", [WITHOUT_FP, *(pytest.param(flag, marks=pytest.mark.full) for flag in (WITH_FP, "-O0"))]
)
def test_each_way_of_waiting_matches_the_truth(flag):
    """The host fails if a wait is interrupted."""
    program = compile_program(WORKLOADS / "wall_truth.c", flag)
    within_a_tenth(lambda: against_printed(profile([program], events="wall"), "main", "timed"))

    dump = Dump()
    assert [stack for stack in dump.folded() if "[broken]" in stack] == []
    for function in "in_sleep", "in_futex":
        assert report(dump, "--by", "state", "--focus", function)["rows"][0]["name"] == "blocked"
    states = set(rows(dump, "--by", "state", "--focus", "on_cpu"))
    assert "running" in states and "blocked" not in states


@pytest.mark.parametrize("flag", [WITHOUT_FP, WITH_FP])
def test_a_parent_that_waits_for_a_child_to_start_has_its_callers(flag):
    dump = profile([compile_program("events/slow_start.c", flag)], events="wall")
    folded = dump.folded("--event", "wall")
    assert folded.weight("[broken]") == 0
    assert folded.weight("main", "forks") and folded.weight("main", "spawns")


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("gcc", [WITH_FP]),
        ("gcc", [WITHOUT_FP]),
        pytest.param("gcc", ["-O1", WITH_FP, "-fstack-clash-protection"], marks=pytest.mark.full),
        pytest.param("clang", [WITH_FP], marks=pytest.mark.full),
    ],
)
def test_sleepers_stack_is_true_or_marked_broken(compiler, flags):
    dump = scenario("waits.c", "shapes", *flags, compiler=compiler, events="wall")
    ours = {"[broken]", "main", "shapes", "directly", "indirectly", "litter", "plain", "handler"}
    ours |= {"large_locals", "variable_locals", "jumped_to", "recursive"}
    seen = {" ".join(f for f in stack if f in ours) for stack in dump.folded() if "poll" in stack}
    direct = ["plain", "large_locals", "variable_locals", "jumped_to", "handler"]
    expected = {f"main shapes directly {leaf}" for leaf in direct}
    expected |= {f"main shapes indirectly {leaf}" for leaf in ("plain", "large_locals")}
    expected.add("main shapes directly recursive recursive recursive")
    # A frame of unknown size, reached by an indirect call, cannot be told from stale ones.
    assert expected <= seen
    assert seen - expected in (
        {"main shapes indirectly variable_locals"},
        {"[broken] variable_locals"},
    )


def test_thousand_idle_threads_are_all_seen_in_a_small_dump():
    dump = scenario("waits.c", "crowd", events="wall")
    threads = report(dump, "--by", "thread", "--focus", "^idle$")["rows"]
    assert len(threads) == 1000
    assert min(thread["self"] for thread in threads) >= 0.9 * 1000 * printed(dump)["nap"]
    assert dump.path.stat().st_size < 250 * 1000


def test_hang_shows_after_sigkill():
    def hung_for_a_while():
        result = sampler("export", "--format", "folded", status=None)
        lines = [line for line in result.stdout.splitlines() if "stuck_on_mutex" in line]
        return any(int(line.split()[-1]) > 300_000 for line in lines)

    command = [compile_program("events/waits.c", WITH_FP), "hang"]
    with start(command, agent_environment(events="wall")) as process:
        wait_until(hung_for_a_while)
        process.kill()
        assert process.wait() == -signal.SIGKILL
    dump = Dump()
    assert dump.folded().weight("main", "hang", "join_thread") > 100_000
    (thread,) = rows(dump, "--by", "thread", "--focus", "stuck_on_mutex")
    assert "victim" in thread


def test_fork_child_is_watched():
    within_a_tenth(lambda: against_printed(scenario("waits.c", "forks", WITH_FP, events="wall")))


def test_paused_time_is_left_out():
    def measure():
        dump = scenario("waits.c", "paused", WITH_FP, events="wall")
        return dump.folded().weight(), printed(dump)["nap"]

    within_a_tenth(measure)


def test_time_is_kept_when_proc_refuses_the_stack():
    dump = scenario("waits.c", "undumpable", WITH_FP, events="wall", unprivileged=True)
    assert dump.folded().weight("[unsampled]") >= 0.9 * printed(dump)["nap"]
    assert report(dump, "--by", "state")["rows"][0]["name"] == "blocked"
    assert "recorded without stacks" in " ".join(sampler("report").stdout.split())


@pytest.mark.parametrize("events, threads", [("cpu", 1), ("cpu,alloc,lock", 1), ("wall", 2)])
def test_only_wall_starts_a_thread(events, threads):
    dump = scenario("waits.c", "count_threads", WITH_FP, events=events)
    assert int(dump.result.stdout) == threads
