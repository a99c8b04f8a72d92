"""Debian's own builds of codecs, ciphers and runtimes have whole stacks, and no wrong caller."""

import pytest
from harness import Dump, sampler
from shipped import SHIPPED, WITH_ASSEMBLY, single_step

pytestmark = pytest.mark.full


@pytest.mark.parametrize(
    "name", ["x264", "dav1d", "OpenSSL AES-GCM", "GMP", "NumPy", "PHP", "Mono"]
)
def test_nearly_all_stacks_are_whole(name):
    sampler("record", "--", *SHIPPED[name]())
    info = Dump().info()
    assert info["broken_samples"] + info["doubtful_samples"] <= 0.05 * info["samples"], info


@pytest.mark.parametrize("name", WITH_ASSEMBLY[:3])
def test_no_caller_is_wrong(name):
    # A timer picks where bursts begin, so a run may see little assembly. Every run counts.
    command, right = SHIPPED[name](), 0
    for _ in range(10):
        counts, wrong = single_step(command, 200000, begin_untabled=True)
        assert [count["wrong"] for count in counts.values()] == [0, 0], wrong
        right += counts["untabled"]["right"]
        if right > 1000:
            break
    assert right > 1000
