"""Work in step with the tick gets its true shares through perf_event, or else a warning."""

import random

import pytest
from actor import actor, perf_is_allowed
from dumpwriter import MS, US
from harness import Dump, compile_program, profile, share_tolerance
from mixtures import Mixture, judge, record
from scheduler import Simulation, compute, poll_clock, preempted, sleep

WARNING = "in step with the kernel's tick"
STEPS = "leaf", "caller", "other_leaf"


def loop(period, work, rounds, wait=sleep, jitter=20 * US):
    rng, now = random.Random(3), 0
    for turn in range(1, rounds):
        pause = max(int(turn * period + rng.uniform(0, jitter)) - now, 0)
        lengths = [int(work / 3 * rng.uniform(0.98, 1.02)) for _ in STEPS]
        now += pause + sum(lengths)
        yield wait(pause)
        yield from map(compute, STEPS, lengths)


def remarks_on(stretches, phase=0):
    simulation = Simulation(time=phase)
    simulation.run_thread(stretches)
    info = simulation.finish().info()
    return " ".join(info["warnings"]), " ".join(info["notes"])


@pytest.mark.parametrize(
    "period, work, phase",
    [
        (500 * US, 300 * US, 300 * US),
        (1 * MS, 600 * US, 800 * US),
        (1 * MS, 880 * US, 500 * US),
        (1 * MS, 600 * US, 100 * US),
        (2500 * US, 1 * MS, 300 * US),
        (3 * MS, 1 * MS, 700 * US),
        (8 * MS, 4 * MS, 700 * US),
        (10 * MS, 4 * MS, 700 * US),
        (1000 * MS / 60, 5 * MS, 300 * US),
        (100 * MS, 9 * MS, 700 * US),
    ],
)
def test_a_round_period_is_warned_of(period, work, phase):
    warnings, _ = remarks_on(loop(period, work, int(800 * MS / work)), phase)
    assert "periodic" in warnings.lower() and "in step with the" in warnings


@pytest.mark.parametrize("period", [997 * US, 1061 * US, 2345 * US, 7310 * US, 10370 * US])
def test_a_period_that_drifts_through_the_tick_is_not_and_needs_no_warning(period):
    assert remarks_on(loop(period, period * 0.6, int(3000 * MS / period)))[0] == ""
    shares = [Dump().folded().share(step) for step in STEPS]
    assert shares == pytest.approx([1 / 3] * 3, abs=share_tolerance(1 / 3, 450))


def test_taking_turns_on_a_cpu_is_not():
    turns = [preempted(4 * MS), compute("leaf", 4 * MS)] * 50
    assert remarks_on([sleep(4 * MS), *turns] * 10, phase=1)[0] == ""


def test_a_loop_that_spins_on_the_clock_is_warned_of_or_noted():
    def spin(length):
        return poll_clock("main", length)

    assert WARNING in remarks_on(loop(10 * MS, 4 * MS, 200, spin), 700 * US)[0]
    assert "reading the clock" in remarks_on(loop(MS, 600 * US, 900, spin), 100 * US)[1]


def is_right_or_warned_of(dump):
    verdict = judge(dump)
    return not verdict.wrong or any("in step with the" in text for text in verdict.warnings)


PACED = [
    pytest.param("periodic:600:200:200:200:1000:800", marks=pytest.mark.full),
    "periodic:600:200:200:200:1000:100",
    pytest.param("timerfd:600:300:300:300:2000:100", marks=pytest.mark.full),
    pytest.param("relative:600:1000:1000:1000:10000:700", marks=pytest.mark.full),
]


@pytest.mark.parametrize("paced", PACED)
def test_perf_gives_a_periodic_loop_its_true_shares_by_default(paced):
    if not perf_is_allowed():
        pytest.skip("perf_event is not allowed here")
    dump = record(Mixture([f"thread:{paced}"], False))
    assert judge(dump).wrong == {}
    assert "perf" in dump.info()["timers"]


@pytest.mark.parametrize("paced", PACED[1:])
def test_without_perf_it_is_right_or_warned_of(paced):
    assert is_right_or_warned_of(record(Mixture([f"thread:{paced}"], False), timer="posix"))


def full(*values):
    return [pytest.param(value, marks=pytest.mark.full) for value in values]


SPINNING = [
    "polling:600:200:200:200:1000:700",
    *full(
        "polling:600:200:200:200:1000:100",
        "polling:600:500:500:500:2500:300",
        "polling:900:2000:3000:3000:16000:500",
        "pausing:600:200:200:200:1000:700",
        "timeofday:600:400:400:400:2000:1300",
        "timespec:600:100:100:100:500:350",
    ),
]


@pytest.mark.parametrize("spinning", SPINNING)
def test_without_perf_a_loop_that_spins_is_right_or_warned_of(spinning):
    assert is_right_or_warned_of(record(Mixture([f"thread:{spinning}"], False), timer="posix"))


@pytest.mark.parametrize("spinning", SPINNING)
def test_perf_is_called_for_a_loop_that_spins(spinning):
    if not perf_is_allowed():
        pytest.skip("perf_event is not allowed here")
    dump = record(Mixture([f"thread:{spinning}"], False))
    assert "perf" in dump.info()["timers"] and is_right_or_warned_of(dump)


def clock_reader(manner):
    return [compile_program("agent/clock_reader.cc"), manner]


@pytest.mark.full
def test_a_loop_that_spins_in_cxx_is_warned_of():
    dump = profile(clock_reader("steady_clock"), timer="posix")
    assert WARNING in " ".join(dump.info()["warnings"])


@pytest.mark.full
def test_a_loop_that_spins_past_the_wrappers_is_found_out_by_perf():
    if not perf_is_allowed():
        pytest.skip("perf_event is not allowed here")
    assert judge(record(Mixture(["thread:unwrapped:2500:200:200:200:1000:700"], False))).wrong == {}


@pytest.mark.parametrize("manner", ["bursts", *full("tight", "deadline")])
def test_reading_the_clock_often_is_not_being_in_step(manner):
    dump = profile(clock_reader(manner), timer="posix")
    assert WARNING not in " ".join(dump.info()["warnings"])


@pytest.mark.full
def test_long_calls_keep_their_time_beside_a_thread_that_looks_for_unseen_ones():
    actors = ["thread:kernel:1500:20000:1000:150000", "thread:sleepy:100:30:30:30:500"]
    assert judge(record(Mixture(actors, False))).wrong == {}


def test_a_hot_loop_stays_on_the_tick():
    assert profile(actor("first 300")).info()["timers"] == "posix"
