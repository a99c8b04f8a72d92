"""A slow disk holds the host up for a few percent of the time, or with a writer thread not at all.

The tests count accesses and see who makes them; test/programs/agent/slow_disk.c is the disk.
"""

import contextlib
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from actor import MS, SLACK, actor, finish, go_on
from dumpwriter import SECOND
from harness import BUILD, Dump, agent_environment, compile_program, run, sampler, start, wait_until
from hosts import ALL_EVENTS
from synthetic import begin
from synthetic import finish as finish_dump

OUTPUT = "disk/out"
WRITE_SHARE, POLL_SHARE, BURST_S = 1 / 32, 1 / 64, 0.1
full = pytest.mark.full


def on_slow_disk(command, write_ms=0, other_ms=0, **settings):
    os.makedirs("disk", exist_ok=True)
    variables = [f"{k}={v}" for k, v in agent_environment(output=OUTPUT, **settings).items()]
    return [compile_program("agent/slow_disk.c"), write_ms, other_ms, "env", *variables, *command]


@contextlib.contextmanager
def paused_on_slow_disk(command, **options):
    """Yields the program at its first pause. The accesses until then are forgotten."""
    with start(on_slow_disk(command, **options), stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == "paused\n"
        os.truncate("accesses", 0)
        yield process


def accesses():
    """Pairs of the kind and the thread's name."""
    return [tuple(line.split()) for line in Path("accesses").read_text().splitlines()]


def remarks_on_disk(info, kind):
    return [remark for remark in info[kind] if "dump's disk" in remark]


def assert_all_is_accounted_for(info):
    accounted = info["sampled_cpu_ns"] + info["lost_cpu_ns"] + info["overhead_cpu_ns"]
    assert accounted == pytest.approx(info["actual_cpu_ns"], rel=0.05)
    assert info["damaged_chunks"] == 0


@pytest.mark.parametrize(
    "work, settings",
    [
        pytest.param("threads 30 10 first 300", {}, id="flushes and thread exits"),
        pytest.param("mark m 9999 first 600", {"buffer": "16K"}, id="full rings", marks=full),
        pytest.param("first 600", {"rotate": "100ms", "keep": 99}, id="rotation", marks=full),
        pytest.param("first 600", {"events": ALL_EVENTS}, id="all events", marks=full),
    ],
)
def test_slow_writes_stay_within_the_budget_and_lose_nothing(work, settings):
    began = time.monotonic()
    with paused_on_slow_disk(actor(f"pause {work} pause"), write_ms=100, **settings) as process:
        go_on(process)
        allowed_s = BURST_S + WRITE_SHARE * (time.monotonic() - began)
        # The last flush may overdraw the budget, and write a new file's header too.
        assert accesses().count(("write", "actor")) <= allowed_s / 0.1 + 2
        assert finish(process) == []

    info, folded = Dump(OUTPUT).info(), Dump(OUTPUT).folded("--event", "cpu")
    assert (info["lost_samples"], info["marks"]) == (0, 9999 if "mark" in work else 0)
    assert folded.weight("burn") == pytest.approx(600 * MS, rel=0.1)
    (note,) = remarks_on_disk(info, "notes")
    assert "less often" in note and "SAMPLER_WRITER=thread" in note


@full
def test_slow_reads_of_the_control_word_stay_within_their_budget():
    began = time.monotonic()
    with paused_on_slow_disk(actor("pause first 1200 pause"), other_ms=40, paused=1) as process:
        go_on(process)
        allowed_s = BURST_S + POLL_SHARE * (time.monotonic() - began)
        assert len(accesses()) <= allowed_s / 0.04 + 3


@full
def test_slow_writes_do_not_delay_the_commands():
    with paused_on_slow_disk(actor("pause first 300 pause second 200"), write_ms=300) as process:
        sampler("pause", OUTPUT)
        go_on(process)
        finish(process)
    assert Dump(OUTPUT).folded().weight("second") == 0


def test_what_finds_no_room_is_dropped_and_counted():
    run(on_slow_disk(actor("mark m 400000 first 50"), write_ms=150, buffer="16K"))
    info = Dump(OUTPUT).info()
    assert 0 < 400000 - info["marks"] <= info["lost_samples"]
    assert_all_is_accounted_for(info)
    (warning,) = remarks_on_disk(info, "warnings")
    assert "dropped" in warning


@pytest.mark.parametrize(
    "settings",
    [
        {"rotate": "100ms", "keep": 2},
        pytest.param({}, marks=full),
        pytest.param({"events": ALL_EVENTS, "alloc_interval": 1}, marks=full),
        pytest.param({"overwrite": 1}, marks=full),
    ],
    ids=str,
)
def test_only_the_writer_touches_the_disk(settings):
    script = "pause threads 3 20 first 120 flush fork close-fds crowd 2 20 stop start second 120"
    with paused_on_slow_disk(actor(script), writer="thread", **settings) as process:
        assert finish(process) == []
    assert {name for _, name in accesses()} in ({"sampler-writer"}, {"sampler-wall"})
    assert Dump(OUTPUT).info()["unclean_processes"] == 0


@pytest.mark.parametrize("events", ["cpu", pytest.param(ALL_EVENTS, marks=full)])
def test_host_runs_on_while_the_disk_hangs_and_nothing_is_lost(events):
    work = f"first 150 threads 20 5 mark m 20000 flush stop start setuid {os.geteuid()}"
    script = f"pause {work} fork crowd 2 20 sleep 300 second 150 pause"
    with paused_on_slow_disk(actor(script), writer="thread", events=events) as process:
        Path("stall").touch()
        go_on(process)
        assert accesses()
        os.remove("stall")
        wait_until(lambda: Dump(OUTPUT).info()["processes"] == 2 and Dump(OUTPUT).info()["marks"])
        assert finish(process) == []

    info, folded = Dump(OUTPUT).info(), Dump(OUTPUT).folded("--event", "cpu")
    assert (info["marks"], info["lost_samples"], info["unclean_processes"]) == (20000, 0, 0)
    assert folded.weight("first") == pytest.approx(150 * MS, abs=SLACK)
    assert folded.weight("second") == pytest.approx(150 * MS, abs=SLACK)
    if "wall" in events:
        assert Dump(OUTPUT).folded("--event", "wall").weight("usleep") >= 250 * MS


@pytest.mark.parametrize(
    "end, status",
    [("", 0), pytest.param("_exit 3", 3, marks=full), pytest.param("exec /absent", 1, marks=full)],
)
def test_end_gives_up_on_a_disk_that_hangs_and_says_so(end, status):
    script = f"first 120 flush pause second 120 {end}"
    with paused_on_slow_disk(actor(script), writer="thread") as process:
        wait_until(lambda: Dump(OUTPUT).info()["samples"])
        Path("stall").touch()
        _, stderr = process.communicate("\n", 60)
    assert process.returncode == status and stderr.count("does not answer") == 1
    assert any("did not answer" in note for note in Dump(OUTPUT).info()["notes"])


@full
def test_unshare_and_exec_go_on_while_the_disk_hangs():
    script = """if True:
        import ctypes, os, time
        input("paused\\n")
        while time.process_time() < 0.4: pass
        print(ctypes.CDLL(None).unshare(0x200), flush=True)  # CLONE_FS
        os.execve("/bin/echo", ["echo", "replaced"], {})
    """
    with paused_on_slow_disk([sys.executable, "-c", script], writer="thread") as process:
        Path("stall").touch()
        assert process.communicate("\n", 60)[0] == "0\nreplaced\n"


@full
def test_namespaces_that_need_a_single_thread_are_entered_between_slow_writes():
    host = [BUILD / "test/hosts/unshare_namespaces"]
    result = run(on_slow_disk(host, write_ms=100, writer="thread", flush="1ms"))
    assert (result.stdout, result.stderr) == (run(host).stdout, "")


@pytest.mark.parametrize(
    "status, kind, fact, remedy",
    [
        (dict(disk_wait_ns=SECOND), "notes", "up for 1.00 s", "SAMPLER_WRITER=thread"),
        (dict(disk_wait_ns=SECOND, lost_samples=9), "warnings", "dropped", "SAMPLER_WRITER=thread"),
        (dict(writer_thread=1, disk_wait_ns=SECOND), "notes", "was starting", "faster disk"),
        (dict(writer_thread=1, lost_samples=9), "warnings", "dropped", "SAMPLER_BUFFER"),
        (dict(writer_thread=1), "notes", "up to 1.00 s", "kept from the program"),
    ],
)
def test_report_says_what_the_disk_did(status, kind, fact, remedy):
    dump, process, app = begin()
    process.sample(app.stack("leaf"))
    info = finish_dump(dump, process, longest_access_ns=SECOND, **status).info()
    (remark,) = remarks_on_disk(info, kind)
    assert fact in remark and remedy in remark
    assert ("SAMPLER_WRITER" in remark) == ("writer_thread" not in status)
