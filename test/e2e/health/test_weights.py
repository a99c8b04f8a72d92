"""Shares are unbiased, against a simulated scheduler, and no weight depends on the selection."""

import json
import random

import pytest
from dumpwriter import KEEPS_BOOKS, MS, SECOND, US
from harness import sampler, share_tolerance
from scheduler import TICK, Simulation, call, compute, preempted, sleep
from synthetic import begin, finish, stacks

SAMPLES = 6000


def mixed_requests(rng):
    for _ in range(rng.randint(6, 18)):
        yield from (sleep(rng.uniform(100, 1500) * US), compute("leaf", 250 * US))
    yield from (sleep(rng.uniform(0, 4) * MS), compute("caller", 4 * MS))


def one_long_thread(simulation, rng):
    simulation.run_thread(s for _ in range(SAMPLES * 4 // 7) for s in mixed_requests(rng))


def many_short_threads(simulation, rng):
    for _ in range(SAMPLES * 4 // 7):
        simulation.run_thread(mixed_requests(rng))


def threads_of_one_and_a_half_ticks(simulation, rng):
    """Scaled thread by thread, the middle would get half as much again as it should."""
    for _ in range(SAMPLES * 2 // 3):
        steps = [compute(name, TICK / 2) for name in ("caller", "leaf", "caller")]
        simulation.run_thread([sleep(rng.uniform(0, TICK)), *steps])


def often_preempted(simulation, rng):
    def stretches():
        for _ in range(SAMPLES // 4):
            for _ in range(16):
                yield from (preempted(rng.expovariate(1 / MS)), compute("leaf", 500 * US))
            yield compute("caller", 8 * MS)

    simulation.run_thread(stretches())


def long_calls(simulation, rng):
    rounds = ((rng.uniform(1, 30) * MS, rng.uniform(1, 30) * MS) for _ in range(SAMPLES // 8))
    simulation.run_thread(s for a, b in rounds for s in (call("leaf", a), compute("caller", b)))


def long_calls_after_sleeps(simulation, rng):
    def stretches():
        for _ in range(SAMPLES // 4):
            yield from (sleep(rng.uniform(0, 8) * MS), call("leaf", rng.uniform(4, 12) * MS))
            yield from (sleep(rng.uniform(0, 8) * MS), compute("caller", 8 * MS))

    simulation.run_thread(stretches())


def share_of_leaf(amounts):
    return amounts["leaf"] / (amounts["leaf"] + amounts["caller"])


def simulate(scenario, is_released=False):
    simulation = Simulation(is_released)
    scenario(simulation, random.Random(1))
    return simulation, simulation.finish()


SCENARIOS = [one_long_thread, many_short_threads, threads_of_one_and_a_half_ticks]
SCENARIOS += [often_preempted, long_calls]


@pytest.mark.parametrize(
    "scenario, is_released",
    [
        *((scenario, is_released) for scenario in SCENARIOS for is_released in (False, True)),
        (long_calls_after_sleeps, False),
    ],
)
def test_shares_are_unbiased_and_the_total_is_the_clocks(scenario, is_released):
    simulation, dump = simulate(scenario, is_released)
    shown, truth = stacks(dump), share_of_leaf(simulation.truth)

    assert abs(share_of_leaf(shown) - truth) <= share_tolerance(truth, SAMPLES)
    assert sum(shown.values()) == pytest.approx(sum(simulation.truth.values()) / US, abs=1)
    assert dump.info()["warnings"] == []


@pytest.mark.parametrize("scenario", [one_long_thread, often_preempted])
def test_the_simulation_shows_the_bias_of_the_time_since_the_last_sample(scenario):
    simulation, _ = simulate(scenario)
    truth = share_of_leaf(simulation.truth)
    assert truth - share_of_leaf(simulation.gaps) > share_tolerance(truth, SAMPLES)


def self_times(*selectors):
    report = json.loads(sampler("report", "--json", *selectors).stdout)
    return {row["name"]: row["self"] for row in report["rows"]}


@pytest.mark.parametrize(
    "halves",
    [
        (["--to", "700ms"], ["--from", "700ms"]),
        (["--thread", "1001"], [f"--thread={tid}" for tid in range(1002, 1062)]),
    ],
)
def test_parts_add_up_to_the_whole(halves):
    simulation, rng = Simulation(), random.Random(2)
    simulation.run_thread(s for _ in range(30) for s in mixed_requests(rng))
    for _ in range(60):
        simulation.run_thread(mixed_requests(rng))
    simulation.finish()

    first, second = (self_times(*selectors) for selectors in halves)
    for name, whole in self_times().items():
        assert min(first[name], second[name]) > 0
        assert first[name] + second[name] == pytest.approx(whole, abs=200)


def test_dump_gives_each_sample_its_weight_in_the_profile():
    simulation, rng = Simulation(), random.Random(2)
    simulation.run_thread(s for _ in range(60) for s in mixed_requests(rng))
    written = [s for s in simulation.finish().samples() if s["frames"][0]["function"] == "leaf"]
    assert sum(s["profile_weight"] for s in written) == pytest.approx(self_times()["leaf"], abs=200)


def test_a_busy_phase_keeps_its_time_beside_one_that_ticks_rarely_find():
    dump, process, app = begin(flags=KEEPS_BOOKS)
    for function, gap in [("caller", TICK)] * 100 + [("leaf", 3 * TICK)] * 100:
        process.sample(app.stack(function), gap)
    assert stacks(finish(dump, process)) == {"caller": 400_000, "leaf": 1_200_000}


def test_a_long_gap_stays_with_its_sample_and_is_warned_of():
    dump, process, app = begin(flags=KEEPS_BOOKS)
    for function, gap in [("caller", 3 * MS)] * 100 + [("leaf", SECOND)]:
        process.sample(app.stack(function), gap)
    written = finish(dump, process)

    assert stacks(written) == {"caller": 300_000, "leaf": 1_000_000}
    assert "in step with the kernel's tick" in written.info()["warnings"][0]


def test_perf_samples_keep_their_weights_and_ticks_in_the_kernel_share_the_rest():
    dump, process, app = begin(flags=KEEPS_BOOKS, requested_hz=1000)
    for _ in range(40):
        process.sample(app.stack("main"), 1010 * US, measured=True)
        process.sample(app.stack("leaf"), 1 * MS, beside_perf=True)
        process.sample(app.stack("caller"), 9 * MS, beside_perf=True)
    assert stacks(finish(dump, process)) == {"main": 40_400, "leaf": 200_000, "caller": 200_000}
