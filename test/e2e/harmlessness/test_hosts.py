"""The programs of test/hosts behave as they do without the agent, and are profiled."""

import re

import pytest

from harness import HIGH_RATE, ROOT, own_files
from hosts import ALL_EVENTS, NAMES, NOT_WITH_WALL, check_host

# These meet the writer thread in a mode of their own, and the others together with all events.
HARD_ON_THE_WRITER = sorted(
    {path.stem for kind in ("processes", "limits") for path in ROOT.glob(f"test/hosts/{kind}/*.c*")}
    - NOT_WITH_WALL
)
WITH_THREADS = sorted(
    path.stem
    for path in own_files(ROOT, "test/hosts/*/*.c*")
    if path.stem in NAMES and re.search("start_thread|pthread_create|thrd_create", path.read_text())
)
SIGNAL_RETURNS = {"__restore_rt", "__kernel_rt_sigreturn"}
MODES = [
    pytest.param({}, id="default", marks=pytest.mark.full),
    pytest.param({"frequency": HIGH_RATE}, id=f"{HIGH_RATE}hz"),
    pytest.param(
        {"frequency": HIGH_RATE, "events": ALL_EVENTS, "alloc_interval": "4K"},
        id="all_events",
        marks=pytest.mark.full,
    ),
]


@pytest.mark.parametrize("settings", MODES)
@pytest.mark.parametrize("name", NAMES)
def test_host(name, settings):
    if "events" in settings and name in NOT_WITH_WALL:
        settings = {**settings, "events": "cpu,alloc,lock"}
    elif "events" in settings and name not in HARD_ON_THE_WRITER:
        settings = {**settings, "writer": "thread"}
    check_host(name, **settings)


@pytest.mark.full
@pytest.mark.parametrize("name", HARD_ON_THE_WRITER)
def test_host_with_the_writer_thread(name):
    check_host(name, writer="thread", flush="10ms")


# Without wall, the helper thread starts only with the host's first thread.
@pytest.mark.full
@pytest.mark.parametrize("name", WITH_THREADS)
def test_host_with_locks_alone(name):
    check_host(name, events="cpu,lock")


def test_file_size_limit_is_reported_once():
    (warning,) = check_host("small_fsize", frequency=HIGH_RATE).result.stderr.splitlines()
    assert "sampler.data" in warning


def test_plugins_at_one_address_keep_their_own_names_and_callers():
    folded = check_host("dlopen_address_reuse").folded()
    for function in "small_frame", "large_frame":
        assert folded.weight("main", "plugin_work", function, "burn") > 0.3 * folded.weight("burn")
    assert folded.weight("main", "burn") == folded.weight("burn")


@pytest.mark.parametrize(
    "name, frames",
    [
        ("burn_in_handler", ["main"]),
        ("altstack_work", ["main", "work"]),
        ("onstack_without_altstack", ["main", "work"]),
        ("fork_child_burns", ["main"]),
    ],
)
def test_stacks_lead_back_to_main(name, frames):
    folded = check_host(name).folded()
    assert folded.weight("burn", *frames) >= 0.9 * folded.weight("burn"), folded.most_common(5)


def test_generated_code_without_a_frame_pointer_keeps_its_callers():
    folded = check_host("jit_code").folded()
    assert folded.weight("main", "[jit]", "burn") == folded.weight("burn")


@pytest.mark.parametrize("name", ["own_sigprof", "onstack_sigprof"])
def test_hosts_own_cpu_timer_does_not_draw_the_samples_to_its_handler(name):
    folded = check_host(name).folded()
    burning = [stack for stack in folded if "burn" in stack]
    below_signal = sum(folded[stack] for stack in burning if SIGNAL_RETURNS & set(stack))
    assert below_signal < 0.1 * folded.weight("burn"), folded.most_common(5)
