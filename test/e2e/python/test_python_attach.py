"""Python frames and events in an interpreter that was running already."""

import contextlib
import subprocess

from harness import Dump, start
from pythons import HELPERS, each_python, write_script
from subjects import Subject, recording, report

MIB = 1 << 20
SERVER = """
    import ctypes, os, sys, threading, time, warnings
    ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_ulong(-1), 0, 0, 0)  # PR_SET_PTRACER, for Yama
    kept = []

    def spin():
        until = time.thread_time() + 0.2
        while time.thread_time() < until:
            sum(range(2000))

    def idle():
        time.sleep(1000)

    def start_idler():
        threading.Thread(target=idle, name="idler", daemon=True).start()

    def keep():
        kept.append([(i, str(i)) for i in range(100_000)])

    def compete():
        rival = threading.Thread(target=spin)
        rival.start()
        spin()
        rival.join()

    def fork():
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            child = os.fork()
        if not child:
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0 and not caught, caught

    print("ready", flush=True)
    for line in sys.stdin:
        globals()[line.strip()]()
        print("ready", flush=True)
"""


@contextlib.contextmanager
def server(python):
    command = [python.path, *python.gil_options, write_script(SERVER)]
    with start(command, HELPERS, stdin=subprocess.PIPE) as process:
        yield Subject(process)


@each_python
def test_running_and_sleeping_threads_have_their_frames(python):
    with server(python) as target:
        target.tell("start_idler")
        for _ in range(2):
            with recording(target.pid, "--events", "cpu,wall,lock"):
                target.tell("compete")
            assert Dump().folded().share(python.frame("spin")) > 0.9
            idler = Dump().folded("--event", "wall", "--thread", "idler")
            assert idler.share(python.frame("idle")) > 0.9
            assert Dump().folded("--event", "lock").weight(python.frame("spin")) > 0


@each_python
def test_small_objects_are_seen_at_each_attach(python):
    with server(python) as target:
        for _ in range(2):
            target.tell("keep")
            with recording(target.pid, "--events", "alloc", "--alloc-interval", "16K"):
                target.tell("keep")
            assert (
                10 * MIB < Dump().folded("--event", "live").weight(python.frame("keep")) < 20 * MIB
            )
            assert "Warning" not in report("--event", "live")


@each_python
def test_a_fork_does_not_warn_of_our_thread(python):
    with server(python) as target, recording(target.pid, "--no-follow"):
        target.tell("fork")
    assert "attached again" not in report()
