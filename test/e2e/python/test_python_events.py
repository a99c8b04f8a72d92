"""Every event has Python's frames, its small objects count, and its lock and threads have names."""

import json
import math
import re
import signal

import pytest

from harness import Dump, agent_environment, sampler, start, wait_until
from pythons import HELPERS, each_python, in_app, write_script

INTERVAL = 64 * 1024
MIB = 1 << 20


def approx_bytes(true):
    return pytest.approx(true, abs=4.5 * math.sqrt(true * INTERVAL))


@each_python
def test_blocked_threads_have_their_frames_and_their_names(python):
    name = "a name of more than fifteen bytes: größe 😀"
    dump = python.profile(
        f"""
        import concurrent.futures, enum, threading, time, burn
        done = threading.Event()
        def waiter():
            done.wait()
        def renamed():
            threading.current_thread().name = "later"
            burn.burn(0.1)
        def sleeper():
            time.sleep(0.2)
        class Crowded(threading.Thread):
            def __init__(self):
                vars(self).update((f"field{{n}}", n) for n in range(100))
                super().__init__(name="crowded", target=waiter)
        for thread in threading.Thread(target=waiter, name="{name}"), Crowded():
            thread.start()
        threading.Thread(target=renamed, name="earlier").start()
        concurrent.futures.ThreadPoolExecutor(1, "the pool of sleepers").submit(sleeper).result()
        sleeper()
        done.set()
        """,
        events="wall",
    )
    threads = {
        re.fullmatch(r"\[(.*) \(\d+\)\]", stack[0])[1]: in_app(stack)
        for stack, _ in reversed(dump.folded("--by", "thread").most_common())
        if in_app(stack) and stack[1] != "<module> (app.py)"
    }
    assert threads == {
        name: ("waiter",),
        "crowded": ("waiter",),
        "later": ("renamed",),
        "the pool of sleepers_0": ("sleeper",),
    }
    blocked = dump.folded("--state", "blocked")
    assert blocked.weight("<module> (app.py)", "sleeper (app.py)") > 100_000
    assert dump.info()["dropped_frames"] < 3


ALLOCATING = """
    import os, sys
    COUNT = 200_000
    def small(slots):
        for n in range(COUNT): slots[n] = b"x" * (n % 2 + 100)
    def large():
        return [b"x" * size for size in range(2000, 6000)]
    def passing():
        slots = [None] * COUNT
        for n in range(COUNT): slots[n] = b"x" * (n % 2 + 300)
    def growing():
        for _ in range(20_000):
            grown = bytearray()
            for _ in range(4): grown += b"x" * 200
    kept = [None] * COUNT
    small(kept)
    more = large()
    passing()
    growing()
    print(sys.getsizeof(b""), flush=True)
    os._exit(0)
    """


@each_python
@pytest.mark.parametrize("allocator", ["", "default", "malloc"])
def test_each_object_counts_once_whatever_its_size(python, allocator):
    if allocator == "malloc" and python.gil_options:
        allocator = "mimalloc"
    env = {"PYTHONMALLOC": allocator}
    dump = python.profile(ALLOCATING, env=env, events="alloc", alloc_interval=INTERVAL)
    header = int(dump.result.stdout)
    live, peak, allocated = (dump.folded("--event", e) for e in ("live", "peak", "alloc"))
    assert live.weight("small (app.py)") == approx_bytes(200_000 * (100.5 + header))
    assert live.weight("large (app.py)") == approx_bytes(4000 * (4000 + header))
    assert peak.weight("passing (app.py)") == approx_bytes(200_000 * (308.5 + header))
    assert allocated.weight("growing (app.py)") > 20 * MIB
    assert live.weight("passing (app.py)") + live.weight("growing (app.py)") < 8 * INTERVAL
    assert live.self_weight("small (app.py)") == live.weight("small (app.py)")
    assert dump.folded("--event", "mapped").weight() < MIB


@each_python
@pytest.mark.parametrize("wait", ["asyncio.run(asyncio.sleep(0.2))", "time.sleep(0.2)"])
def test_wall_time_says_when_it_cannot_show_suspended_tasks(python, wait):
    notes = python.profile(f"import asyncio, time; {wait}", events="wall").info()["notes"]
    assert any("suspended task" in note for note in notes) == wait.startswith("asyncio")


@each_python
def test_small_objects_are_seen_in_development_mode(python):
    dump = python.profile(ALLOCATING, "-Xdev", events="alloc", alloc_interval=INTERVAL)
    live = dump.folded("--event", "live")
    assert live.weight("small (app.py)") == approx_bytes(
        200_000 * (100.5 + int(dump.result.stdout))
    )
    assert live.weight("passing (app.py)") < 8 * INTERVAL


@each_python
def test_tracemalloc_works_beside_the_agent(python):
    dump = python.profile(
        """
        import os, tracemalloc
        def fill():
            return [b"x" * (n % 2 + 100) for n in range(100_000)]
        tracemalloc.start()
        first = fill()
        print(tracemalloc.get_traced_memory()[0], flush=True)
        tracemalloc.stop()
        second = fill()
        os._exit(0)
        """,
        events="alloc",
        alloc_interval=INTERVAL,
    )
    traced = int(dump.result.stdout)
    assert dump.folded("--event", "live").weight("fill (app.py)") == approx_bytes(2 * traced)


@each_python
def test_waiting_for_the_gil_is_a_lock_with_holders(python):
    dump = python.profile(
        """
        import ctypes, threading, time
        def hog():
            while waiter.is_alive():
                ctypes.PyDLL(None).usleep(30_000)
        def wake_often():
            began = time.monotonic()
            for _ in range(10):
                time.sleep(0.001)
            print(time.monotonic() - began)
        waiter = threading.Thread(target=wake_often)
        waiter.start()
        hog()
        """,
        *python.gil_options,
        events="lock",
    )
    elapsed_us = float(dump.result.stdout) * 1e6
    waits = dump.folded("--lock", "GIL")
    assert 0.5 * elapsed_us < waits.weight("wake_often (app.py)")
    held = dump.folded("--event", "held", "--lock", "GIL")
    assert held.weight("hog (app.py)") > 0.5 * waits.weight("wake_often (app.py)")
    report = json.loads(sampler("report", "--by", "lock", "--json").stdout)
    assert [row["name"] for row in report["rows"]] == ["GIL"]
    assert "gil" not in json.dumps(report["rows"][0]["heaviest_waiter"])
    notes = " ".join(dump.info()["notes"])
    assert "threading.Lock" in notes and "where it let go" in notes


@each_python
def test_the_mutexes_inside_the_gil_are_no_locks_of_their_own(python):
    python.profile(
        """
        import os, threading
        def hand_over():
            for _ in range(20_000):
                os.stat(".")
        for _ in range(6):
            threading.Thread(target=hand_over).start()
        """,
        *python.gil_options,
        events="lock",
    )
    rows = json.loads(sampler("report", "--by", "lock", "--json").stdout)["rows"]
    assert [row["name"] for row in rows] == ["GIL"]


@each_python
def test_a_hang_with_the_gil_held_names_the_holder(python):
    script = write_script(
        """
        import ctypes, threading, time
        def hang():
            time.sleep(0.1)
            ctypes.PyDLL(None).pause()
        def starve():
            while True: time.sleep(0.01)
        threading.Thread(target=hang, name="hanging").start()
        starve()
        """
    )

    def is_warned_of():
        return "still waiting for a lock" in sampler("report", status=None).stdout

    env = {**HELPERS, **agent_environment(events="lock")}
    with start([python.path, *python.gil_options, script], env) as process:
        wait_until(is_warned_of)
        process.send_signal(signal.SIGKILL)
        process.wait()
    assert Dump().folded("--lock", "GIL").share("starve (app.py)") > 0.5
    assert Dump().folded("--event", "held").share("hang (app.py)") > 0.5
    (warning,) = [warning for warning in Dump().info()["warnings"] if "GIL" in warning]
    assert "starve (app.py:6)" in warning and "hanging" in warning
