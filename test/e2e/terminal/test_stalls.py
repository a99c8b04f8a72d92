"""`sampler report --stalls`."""

import re
import shlex

import pytest
from dumpwriter import KEEPS_BOOKS, MS, REALTIME_ORIGIN, DumpWriter
from harness import compile_program, profile, sampler
from timed_dumps import Thread
from views import on_terminal, view_json, width


@pytest.fixture
def worker():
    dump = DumpWriter()
    process = dump.process(events="wall", flags=KEEPS_BOOKS)
    app = process.module(compile_program("views/waits.c", "-fno-builtin"))
    Thread(process, app, 102, "idler").sleep("pthread_cond_wait", 5000)
    thread = Thread(process, app, 101, "worker")

    def stalls(*options, ends=True):
        if not thread.is_written:
            process.time = thread.time
            process.end() if ends else process.status()
            thread.is_written = dump.write()
        return view_json("report", "--stalls", *options)["stalls"]

    thread.stalls, thread.is_written = stalls, False
    return thread


def summary(stalls):
    return [(stall["length_ns"] // MS, stall["function"]) for stall in stalls]


def one_slow_request(worker):
    worker.run("rebuild", 200)  # start-up
    worker.serve(150)
    began = worker.time
    worker.sleep("epoll_wait", 20, "runnable")
    worker.run("rebuild handle", 50)
    worker.sleep("read rebuild handle", 80)
    worker.serve(150)
    return began


def test_a_slow_request_has_its_time_its_states_and_its_function(worker):
    began = one_slow_request(worker)
    (stall,) = worker.stalls()
    assert (stall["start_ns"], stall["length_ns"]) == (began, 300 * MS)
    assert stall["start_realtime_ns"] == REALTIME_ORIGIN + began
    assert (stall["thread"], stall["tid"], stall["usual_wait"]) == ("worker", 101, "epoll_wait")
    assert stall["path"][:2] == ["handle", "rebuild"] and stall["function_total"] == 280 * MS
    states = {state: ns // MS for state, ns in stall["states"].items() if ns}
    assert states == {"running": 200, "blocked": 80, "runnable": 20}


@pytest.mark.parametrize("zone", ["UTC", "IST-5:30"])
def test_the_printed_selectors_give_the_stalls_profile(worker, zone):
    one_slow_request(worker)
    worker.stalls()
    text = on_terminal("report", "--stalls", env={"TZ": zone, "NO_COLOR": "1"})
    assert re.search(r":22\.608  300 ms +67% +27% +7%  worker \(101\)\n", text), text
    assert max(map(width, text.splitlines())) <= 80
    selectors = shlex.split(re.search(r"-e wall --thread.*", text)[0])
    assert view_json("report", *selectors)["total"] == 300 * MS


def test_selectors_choose_stalls_and_leave_them_whole(worker):
    began = one_slow_request(worker)
    worker.run("query handle", 10)
    worker.serve(10)
    assert summary(worker.stalls()) == [(300, "rebuild"), (40, "query")]
    assert summary(worker.stalls("--focus", "query")) == [(40, "query")]
    assert summary(worker.stalls("--state", "runnable")) == [(300, "rebuild")]
    assert summary(worker.stalls("--from", f"{began + 100 * MS}ns", "--to", "+5ms")) == [
        (300, "rebuild")
    ]
    assert worker.stalls("--thread", "idler") == []


def test_more_of_the_usual_work_is_a_stall(worker):
    worker.serve(150)
    worker.run("look_up handle", 75)
    worker.serve(150)
    assert summary(worker.stalls()) == [(300, "look_up")]


@pytest.mark.parametrize("wait", ["epoll_wait", "read", "pthread_cond_wait"])
def test_many_long_waits_within_a_request_are_not_the_usual_one(worker, wait):
    worker.serve(10, wait)
    for _ in range(50):
        worker.sleep("read query handle", 16)
        worker.run("query handle", 1)
    worker.serve(10, wait)
    assert summary(worker.stalls()) == [(1000, "query")]
    assert worker.stalls("--idle", "query") == []


def test_requests_between_unseen_sleeps_are_no_stall(worker):
    worker.serve(1)
    worker.run("look_up handle", 200, after_sleep=True)
    worker.run("rebuild handle", 1, after_sleep=True)
    worker.run("rebuild handle", 24)
    worker.run("look_up handle", 200, after_sleep=True)
    worker.serve(1)
    assert summary(worker.stalls())[0] == (100, "rebuild")


def test_a_thread_that_hangs_to_the_end(worker):
    worker.serve(10)
    worker.sleep("read query handle", 9000)
    (stall,) = worker.stalls(ends=False)
    assert (stall["length_ns"], stall["end"]) == (9000 * MS, "unfinished")


def test_it_says_what_it_cannot_see(worker):
    worker.serve(10)
    assert worker.stalls() == []
    assert "for 16.0 ms or more" in sampler("report", "--stalls").stdout
    assert (
        "--stalls needs --event wall" in sampler("report", "--stalls", "-e", "cpu", status=2).stderr
    )
    profile(["true"])
    assert "sampler record -e wall" in sampler("report", "--stalls", status=1).stderr


@pytest.mark.parametrize("mode", ["poll compute 2000", "queue sleep 2000", "poll compute 0"])
def test_a_real_server(mode):
    dump = profile([compile_program("views/server.c"), *mode.split()], events="wall")
    began, length = map(int, dump.result.stdout.split())
    stalls = view_json("report", "--stalls")["stalls"]
    assert "idler" not in [stall["thread"] for stall in stalls]
    # A busy machine makes true stalls of its own.
    first = next(
        s
        for s in stalls
        if s["states"]["runnable"] < s["length_ns"] / 2 or "rebuild_index" in s["path"]
    )
    assert first["thread"] == "worker" and "rebuild_index" in first["path"], stalls[:3]
    assert (
        first["start_realtime_ns"]
        < began + length / 2
        < first["start_realtime_ns"] + first["length_ns"]
    )


def test_a_stray_sample_does_not_move_the_blame_inward(worker):
    worker.serve(150)
    worker.run("rebuild handle", 1)
    worker.serve(1)
    worker.run("query rebuild handle", 70)
    worker.run("rebuild handle", 5)
    worker.serve(150)
    assert summary(worker.stalls()) == [(300, "rebuild")]
