"""States mean what they say, and a thread's wall time has one place in time."""

import os

import pytest
from dumpwriter import KEEPS_BOOKS, MS
from events import printed, report, rows, scenario
from harness import compile_program, profile
from synthetic import begin, finish, stacks


def states(dump, *selectors):
    found = rows(dump, "--by", "state", *selectors)
    return {
        name: row["self"] / sum(r["self"] for r in found.values()) for name, row in found.items()
    }


def test_page_faults_are_kernel_time_and_copying_is_not():
    dump = scenario("states.c", "faults")
    info = dump.info()
    assert states(dump, "--focus", "^touch$")["kernel"] > 0.5
    assert states(dump, "--focus", "^copy$")["running"] > 0.9
    assert info["user_cpu_ns"] + info["system_cpu_ns"] == info["actual_cpu_ns"]
    in_kernel = report(dump, "--state", "kernel", "--state", "system-call")["total"]
    assert in_kernel == pytest.approx(info["system_cpu_ns"], abs=0.15 * info["actual_cpu_ns"])


def test_waiting_for_a_cpu_is_runnable():
    pin = ["taskset", "-c", min(os.sched_getaffinity(0))]
    dump = profile([*pin, compile_program("events/states.c"), "rivals"], events="wall")
    shown = rows(dump, "--by", "state", "--focus", "compete")
    assert shown["running"]["self"] == pytest.approx(4 * 150 * MS, rel=0.25)
    assert shown["runnable"]["self"] > 2 * shown["running"]["self"]


def test_a_stop_is_not_running_time():
    dump = scenario("states.c", "stop", events="wall")
    stopped = report(dump, "--state", "stopped")["total"] / 1000
    assert 0.5 * printed(dump)["stopped"] < stopped < 1.25 * printed(dump)["stopped"]


@pytest.mark.full
def test_no_window_holds_more_of_a_thread_than_its_length_and_windows_add_up():
    dump = scenario("states.c", "requests", events="wall")
    whole, edges = dump.folded(), range(0, dump.info()["duration_ns"] // MS + 17, 17)
    windows = [dump.folded(f"--from={a}ms", f"--to={b}ms") for a, b in zip(edges, edges[1:])]

    assert max(window.weight() for window in windows[1:]) <= 17_001
    windows.append(dump.folded(f"--from={edges[-1]}ms"))
    for function in "burn", "usleep":
        parts = sum(window.weight(function) for window in windows)
        assert parts == pytest.approx(whole.weight(function), abs=2 * len(windows) + len(whole))


@pytest.mark.parametrize("flags", [0, KEEPS_BOOKS], ids=["released", "present"])
def test_running_time_is_laid_back_around_the_sleep_before_its_tick(flags):
    dump, process, app = begin(events="wall", flags=flags)
    process.sample(app.stack("leaf"), 30 * MS, "wall", time=100 * MS, gathered=bool(flags))
    process.sample(app.stack("caller"), 50 * MS, "wall", time=95 * MS, state="blocked")
    written = finish(dump, process)

    assert stacks(written, "--from", "45ms", "--to", "96ms") == {"caller": 50_000, "leaf": 1000}
    assert stacks(written, "--to", "45ms") == {"leaf": 25_000}
    assert report(written, "--to", "1s")["samples"] == report(written)["samples"] == 2


def test_ticks_share_running_time_by_count_and_keep_their_own_waiting():
    dump, process, app = begin(events="wall", flags=KEEPS_BOOKS)
    for _ in range(32):
        process.sample(app.stack("leaf"), 0, "wall", gathered=True)
        process.sample(app.stack("main"), 3 * MS, "wall", gathered=True, state="runnable")
        process.sample(app.stack("caller"), 8 * MS, "wall", gathered=True)
    assert stacks(finish(dump, process)) == {"leaf": 128_000, "caller": 128_000, "main": 96_000}
