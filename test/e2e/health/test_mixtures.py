"""Made-up workloads: every share is within sampling error, or a warning names the cause."""

import pytest
from actor import perf_is_allowed
from mixtures import Mixture, classify, judge, make_mixture, record


@pytest.mark.parametrize(
    "seed", [3, *(pytest.param(seed, marks=pytest.mark.full) for seed in (0, 1, 2, 4, 5, 6, 7))]
)
def test_no_profile_is_silently_wrong(seed):
    mixture = make_mixture(seed)
    if any(":polling:" in actor for actor in mixture.actors) and not perf_is_allowed():
        pytest.skip("only perf_event can find out a loop that never sleeps")
    verdict = judge(record(mixture))
    # Beside other tests, any workload may have to wait for a CPU.
    assert classify(mixture._replace(is_contended=True), verdict) in ("right", "warned"), verdict


@pytest.mark.full
@pytest.mark.parametrize("event", ["cpu", "wall"])
def test_short_requests_among_long_ones_get_their_share(event):
    dump = record(Mixture(["thread:bursts:3000:50:4000:0"], False), events="cpu,wall")
    assert judge(dump, "--event", event, "--state", "running").wrong == {}
