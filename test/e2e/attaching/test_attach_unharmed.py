"""Whatever a process is doing, attaching leaves it as it was. TEST_CYCLES=1000 is the long form."""

import contextlib
import os
import random
import signal
import time
from pathlib import Path

import pytest

from harness import BUILD, SAMPLER, run, start, wait_until
from hosts import ALL_EVENTS, NAMES, unprofiled_result
from subjects import (
    WATCHER,
    assert_detached,
    children_of,
    mappings,
    obedient,
    plugin,
    recording,
    redirected_calls,
    status_field,
    subject,
    thread_names,
)

CYCLES = int(os.environ.get("TEST_CYCLES", 4))
SETTINGS = [
    ["--events", ALL_EVENTS, "--alloc-interval", "4K"],
    [],
    ["--frequency", "5000", "--depth", "8", "--buffer", "1M"],
    ["--events", "wall,lock", "--overwrite"],
]
SUBJECTS = {
    "malloc": ("busy", "allocate", 1),
    "malloc-threads": ("busy", "allocate", 3),
    "dlopen": ("busy", "load", plugin),
    "dlopen-tight": ("busy", "reload", plugin),
    "dlopen-thread": ("busy", "load-in-thread", plugin),
    "vectors": ("busy", "compute"),
    "signals": ("busy", "signals"),
    "transfers": ("busy", "transfer"),
    "transfers-in-parts": ("busy", "transfer-in-parts"),
    "datagrams": ("busy", "datagrams"),
    "bare-fork": ("busy", "bare-fork"),
    "memcpy": ("busy", "copy"),
    "coroutine": ("busy", "coroutine"),
    "come-and-go": ("busy", "come-and-go"),
    "sleepers": ("sleepers", "sleep", "all"),
    "epoll_wait": ("sleepers", "sleep", "epoll_wait"),
    "nanosleep": ("sleepers", "sleep", "nanosleep"),
}
TIMED = "poll select ppoll sigtimedwait recv sem_wait".split()
SUBJECTS.update({call: ("sleepers", "sleep", call) for call in TIMED})
# Their descriptors, threads or mappings change by themselves.
RESTLESS = {"dlopen", "dlopen-tight", "dlopen-thread", "come-and-go"}
each_subject = pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[pytest.mark.full] * (n in TIMED)) for n in SUBJECTS]
)


def started(name):
    words = [word() if callable(word) else word for word in SUBJECTS[name]]
    # The loader's lazy binding would not fit on the coroutine's stack.
    return subject(*words, flags=("-Wl,-z,now",) * (name == "coroutine"))


@each_subject
def test_cycles(name):
    with started(name) as target:
        target.assert_going()
        before = name in RESTLESS or target.traces()
        for cycle in range(CYCLES):
            target.record("--no-pack", "--no-follow", *SETTINGS[cycle % len(SETTINGS)])
            target.assert_alive()
            assert_detached(target.pid)
            if cycle == 0:
                first_mappings = len(list(mappings(target.pid)))
        target.assert_going()
        if name not in RESTLESS:
            assert target.traces() == before
            assert len(list(mappings(target.pid))) <= first_mappings + 4


@pytest.mark.parametrize("call", ["pause", "read", "mutex_lock", "long_write"])
def test_an_endless_wait_goes_on(call):
    with subject("sleepers", "sleep", call) as target:
        for _ in range(2):
            dump = target.record("--events", ALL_EVENTS, duration="100ms")
            assert dump.folded("--event", "wall").share("sleep_for_ever") > 0.9
        target.assert_alive()


@pytest.mark.full
def test_a_child_that_is_forked_meanwhile_can_use_the_loader():
    with subject("busy", "fork") as target:
        target.record("--no-pack", "--no-follow")
        Path("loaded").touch()
        for _ in range(CYCLES):
            target.record("--no-pack", "--no-follow", "--events", ALL_EVENTS)
        time.sleep(5.5)  # until the alarm of a child that hangs
        target.assert_going()


def test_a_handler_that_calls_the_one_before_it_survives_the_next_recording():
    with subject("busy", "chain") as target:
        target.record("--no-pack", duration="50ms")
        Path("chain").touch()
        wait_until(lambda: not Path("chain").exists())
        target.record("--no-pack", duration="50ms")
        target.assert_going()


def test_a_busy_thread_may_move_to_a_tiny_stack_just_after_it_was_borrowed():
    with subject("busy", "late-coroutine") as target:
        target.record("--no-pack", duration="100ms")
        target.assert_going()


def test_a_busy_thread_that_stays_on_its_stack_gives_the_agents_back():
    with subject("busy", "no-signal-stack") as target:
        target.record("--no-pack", duration="500ms")
        target.assert_going()


def kill_at_a_random_moment(target, generator, with_loader):
    """Half of the moments fall while the loading process is at work."""
    command = [SAMPLER, "record", "-p", target.pid, "--no-follow", *generator.choice(SETTINGS)]
    with start(command) as recorder:
        loaders = []
        while generator.random() < 0.999 and not loaders and recorder.poll() is None:
            loaders = children_of(recorder.pid)
        time.sleep(generator.random() * generator.choice([0.004, 0.04]))
        for pid in [recorder.pid, *loaders * with_loader]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


@pytest.mark.parametrize("name", ["malloc-threads", "vectors", "sleepers", "epoll_wait", "dlopen"])
def test_sampler_may_be_killed_at_any_moment(name):
    generator = random.Random(name)
    with started(name) as target:
        for cycle in range(max(CYCLES // 2, 2)):
            # The loader's own death in the moment of a stop can end this wait with EINTR.
            kill_at_a_random_moment(target, generator, cycle % 2 and name != "epoll_wait")
            target.assert_going()
        target.record()
        wait_until(lambda: WATCHER not in thread_names(target.pid), timeout=10)
        assert_detached(target.pid)
        target.assert_going()


def test_sampling_ends_by_itself_in_an_idle_process():
    with obedient(threads=2) as target:
        before = target.traces()
        with recording(target.pid, "--events", ALL_EVENTS) as recorder:
            assert len(redirected_calls(target.pid)) >= 2
            recorder.kill()
            wait_until(lambda: WATCHER not in thread_names(target.pid), timeout=10)
            recorder.wait()
            recorder.returncode = 0
        assert target.traces() == before
        target.tell("threads")


def test_libraries_that_were_loaded_meanwhile_are_put_right_too():
    with obedient() as target:
        with recording(target.pid, "--events", ALL_EVENTS):
            target.tell("libstdc++.so.6")
            target.tell("burn")
            assert any("libstdc++" in path for path in redirected_calls(target.pid))
        assert redirected_calls(target.pid) == set()


def test_a_fork_child_is_left_with_nothing_of_ours():
    with obedient() as target, recording(target.pid, "--no-follow", "--events", ALL_EVENTS):
        target.tell("fork")
        (child,) = children_of(target.pid)
        assert redirected_calls(child) == set()
        assert_detached(child)
        target.tell("exit")


def test_a_stopped_process_stays_stopped():
    with subject("busy", "compute") as target:
        os.kill(target.pid, signal.SIGSTOP)
        wait_until(lambda: status_field(target.pid, "State").startswith("T"))
        assert f"it is stopped, and has been left so; 'kill -CONT {target.pid}'" in target.refusal()
        assert status_field(target.pid, "State").startswith("T")


@pytest.mark.full
def test_a_process_that_is_stopped_meanwhile_is_left_when_it_goes_on():
    with subject("busy", "compute") as target:
        with recording(target.pid) as recorder:
            os.kill(target.pid, signal.SIGSTOP)
            wait_until(lambda: status_field(target.pid, "State").startswith("T"))
            recorder.send_signal(signal.SIGINT)
            assert "did not answer" in recorder.stderr.readline()
            recorder.wait()
        assert status_field(target.pid, "State").startswith("T")
        os.kill(target.pid, signal.SIGCONT)
        wait_until(lambda: WATCHER not in thread_names(target.pid), timeout=10)
        assert_detached(target.pid)
        target.assert_going()


def test_a_stopped_sampler_holds_nothing_up():
    with obedient() as target, recording(target.pid, "--events", "alloc") as recorder:
        recorder.send_signal(signal.SIGSTOP)
        target.tell("unshare")
        target.tell("exit", awaits=False)
        assert target.process.wait(20) == 7
        recorder.send_signal(signal.SIGCONT)
        recorder.wait(20)


@pytest.mark.full
@pytest.mark.parametrize(
    "words, reason",
    [
        (("busy", "handler"), "in a signal handler"),
        (("busy", "full-stack"), "end of their stacks"),
        (("sleepers", "sleep", "long_writev"), "cut short"),
    ],
)
def test_without_a_safe_point_nothing_is_changed(words, reason):
    with subject(*words) as target:
        before = list(mappings(target.pid))
        message = target.refusal()
        assert "no safe point" in message and reason in message
        assert list(mappings(target.pid)) == before


# docs/reference/attach.md gives these as its limits.
NOT_ATTACHED = {
    "stays_single_threaded": "the agent has a thread",
    "stack_pointer_as_data": "its thread has no stack for a signal",
    "asm_altstack_late": "a handler that is running already may have left no room for one",
    "signal_wakes_main": "a signal may go to another thread while one is borrowed",
    "seccomp_all_threads": "a filter may come while the agent is being loaded",
    "lowest_fd_threads": "dlopen() takes a descriptor for a moment",
    "spawn_from_threads": "likewise",
}


@pytest.mark.full
@pytest.mark.parametrize("name", sorted(set(NAMES) - set(NOT_ATTACHED)))
def test_host(name):
    expected = unprofiled_result(name)
    with start([BUILD / "test/hosts" / name], env={"TMPDIR": Path.cwd()}) as host:
        options = ["--events", ALL_EVENTS, "--no-pack"]
        run([SAMPLER, "record", "-p", host.pid, *options], status=None)
        stdout, stderr = host.communicate(timeout=60)
    assert (host.returncode, stdout, stderr) == (expected.returncode, expected.stdout, "")
