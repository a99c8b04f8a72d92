"""Made-up workloads: every share is within sampling error, or a warning names the cause."""

import pytest
from mixtures import Mixture, classify, judge, make_mixture, record


@pytest.mark.parametrize(
    "seed", [3, *(pytest.param(seed, marks=pytest.mark.full) for seed in (0, 1, 2, 4, 5, 6, 7, 22))]
)
def test_no_profile_is_silently_wrong(seed):
    mixture = make_mixture(seed)
    verdict = judge(record(mixture))
    # Beside other tests, any workload may have to wait for a CPU.
    assert classify(mixture._replace(is_contended=True), verdict) in ("right", "warned"), verdict


@pytest.mark.full
@pytest.mark.parametrize("event", ["cpu", "wall"])
def test_short_requests_among_long_ones_get_their_share(event):
    dump = record(Mixture(["thread:bursts:3000:50:4000:0"], False), events="cpu,wall")
    assert judge(dump, "--event", event, "--state", "running").wrong == {}
