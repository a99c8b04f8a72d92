"""The agent stays on in real servers. TEST_MINUTES=10 makes the endurance test last that long."""

import contextlib
import os
import select
import signal
import socket
import time
import urllib.request
from pathlib import Path

import pytest

from actor import footprint
from harness import ROOT, SAMPLER, Dump, agent_environment, run, sampler, wait_until
from hosts import ALL_EVENTS
from programs import nginx, redis_server
from pyroscope import serving

pytestmark = pytest.mark.full


@contextlib.contextmanager
def redis_service(env):
    """Yields the Popen, and a function that makes it work for some milliseconds."""
    with redis_server(env) as (process, port):

        def work():
            with socket.create_connection(("127.0.0.1", port)) as client:
                client.sendall(b"INCR visits\r\nSET page text\r\n" * 2000 + b"QUIT\r\n")
                assert client.makefile("rb").read().count(b"+OK") == 2001

        yield process, work


@contextlib.contextmanager
def nginx_service(env):
    with nginx(env) as (process, url):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def work():
            with direct.open(urllib.request.Request(url, None, {"Accept-Encoding": "gzip"})) as got:
                assert got.headers["Content-Encoding"] == "gzip" and got.read()

        yield process, work


SERVICES = [(redis_service, "processCommand"), (nginx_service, "deflate")]
each_service = pytest.mark.parametrize("service, hot_function", SERVICES, ids=["redis", "nginx"])


def work_until(work, condition):
    def is_done():
        for _ in range(20):
            work()
        return condition()

    wait_until(is_done)


def family(process):
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    return [process.pid, *map(int, children)]


def kill_family(process):
    """Returns the pids when all have ended. A worker's writer thread may outlast its pipes."""
    pids = family(process)
    handles = [os.pidfd_open(pid) for pid in pids]
    os.killpg(process.pid, signal.SIGKILL)
    wait_until(lambda: len(select.select(handles, [], [], 0)[0]) == len(handles))
    for handle in handles:
        os.close(handle)
    return pids


def periods():
    return sorted({int(path.name.split(".")[2]) for path in Path().glob("sampler.data.0*")})


@pytest.mark.parametrize("writer", ["inline", "thread"])
@each_service
def test_start_paused_resume_watch_rotate_kill_report(service, hot_function, writer):
    with service(agent_environment(paused=1, rotate="1s", writer=writer)) as (process, work):
        for _ in range(50):
            work()
        assert Dump().info()["samples"] == 0

        sampler("resume")
        work_until(work, lambda: Dump().info()["samples"] > 300 and len(periods()) > 3)
        assert "running" in sampler("top", "--count", 1).stdout
        assert Dump().folded().share(hot_function) > 0.2

        pids = kill_family(process)
        assert process.communicate()[1] == ""

    info = Dump().info()
    assert (info["damaged_chunks"], info["lost_samples"]) == (0, 0)
    assert info["processes"] == info["unclean_processes"] == len(pids)
    assert info["paused_cpu_ns"] > 0
    assert info["sampled_cpu_ns"] == pytest.approx(info["actual_cpu_ns"], rel=0.1)
    report = " ".join(sampler("report", "--sort", "total").stdout.split())
    assert "did not exit cleanly" in report
    assert Dump().folded().share(hot_function) > 0.2
    alone = [Dump(f"sampler.data.{number:06}").info()["samples"] for number in periods()]
    assert sum(alone) == info["samples"]


def test_push_sends_each_sample_of_a_rotating_nginx_once():
    with nginx_service(agent_environment(rotate="500ms")) as (process, work):
        work_until(work, lambda: len(periods()) > 2)
        process.send_signal(signal.SIGQUIT)
        process.communicate()

    with serving() as server:
        path = f"{SAMPLER.parent}:{os.environ['PATH']}"
        for _ in range(2):
            run([ROOT / "scripts/sampler-push", "--url", server.url], env={"PATH": path})
    # What the workers' exits cost shows only in the whole run, which has their parent's start too.
    info = Dump().info()
    expected = info["sampled_cpu_ns"] - info["exit_cpu_ns"]
    assert sum(server.totals()) == pytest.approx(expected, rel=0.001)


@each_service
def test_pause_writes_the_flight_recorder(service, hot_function):
    with service(agent_environment(overwrite=1)) as (_, work):
        for _ in range(200):
            work()
        assert Dump().info()["samples"] == 0
        sampler("pause")
        work_until(work, lambda: Dump().info()["samples"] > 20)
        assert Dump().folded().weight(hot_function) > 0


@each_service
def test_memory_and_descriptors_stay_flat(service, hot_function):
    """Every event, a new file each second, and a pause every other second."""
    seconds = 60 * float(os.environ.get("TEST_MINUTES", 0.1))
    settings = {"events": ALL_EVENTS, "rotate": "1s", "keep": 3}
    with service(agent_environment(**settings)) as (process, work):

        def footprints_after(duration):
            deadline = time.monotonic() + duration
            while time.monotonic() < deadline:
                for command in "pause", "resume":
                    sampler(command)
                    for _ in range(10):
                        work()
                        time.sleep(0.1)
            time.sleep(0.2)
            return [footprint(pid) for pid in family(process)]

        readings = [footprints_after(seconds / 3) for _ in range(3)]
        print(*readings, sep="\n")
        # An idle master may own the first file, which its workers cannot delete.
        assert len(periods()) <= 4 < periods()[-1]
        assert Dump().info()["damaged_chunks"] == 0

    for early, late in zip(readings[0], readings[-1]):
        # A process may be caught with a rotated file open, and its directory.
        assert late["descriptors"] <= early["descriptors"] + 2
        assert late["timers"] == early["timers"]
        assert late["mappings"] <= early["mappings"] + 4
        assert late["resident_kb"] <= early["resident_kb"] + 512
