"""Real programs, attached to while they are under load."""

import os
import re

import pytest

from harness import Dump, run, sampler, start, wait_until
from hosts import ALL_EVENTS
from programs import assert_complete, nginx, redis_server
from subjects import assert_detached, children_of, may_trace_any_process, recording, report

pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(not may_trace_any_process(), reason="Yama lets only an ancestor attach"),
]


def test_redis():
    with redis_server({}) as (server, port):
        load = ["redis-benchmark", "-p", port, "-n", 200_000, "-r", 10_000, "-P", 4, "-t", "set"]
        for _ in range(2):
            with recording(server.pid, "--events", ALL_EVENTS, "--alloc-interval", "16K"):
                run(load)
            assert_detached(server.pid)
            assert Dump().folded().share("aeMain") > 0.9
            assert Dump().folded("--event", "alloc").share("zmalloc") > 0.1
        assert run(["redis-cli", "-p", port, "ping"]).stdout == "PONG\n"


def test_nginx_workers():
    with nginx({}) as (master, url):
        workers = wait_until(lambda: len(found := children_of(master.pid)) == 2 and found)
        with recording(master.pid, "--children"):
            load = run(["wrk", "-d", "2", "-c", "8", "-H", "Accept-Encoding: gzip", url])
        assert "errors" not in load.stdout and "Non-2xx" not in load.stdout
        assert children_of(master.pid) == workers
    assert assert_complete(Dump()).share("deflate") > 0.5
    assert len(Dump().info()["process_list"]) == 3


def test_node_with_a_map_from_before_attaching():
    script = """function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
        setInterval(() => fib(30), 1);
        setTimeout(() => console.log("ready"), 1500);"""
    with start(["node", "--perf-basic-prof", "-e", script]) as node:
        node.stdout.readline()
        sampler("record", "-p", node.pid, "--duration", "500ms")
        assert node.poll() is None
    os.unlink(f"/tmp/perf-{node.pid}.map")
    assert re.search(r"\bfib\b", report()) and "Warning" not in report()
