"""The lock event."""

import math
import re

import pytest

from events import printed, report, rows, scenario
from harness import shared_directory


@pytest.fixture(scope="module")
def kinds():
    """The host itself checks what each call returns, and that errno stays."""
    return scenario("locks.c", "kinds", events="lock", cwd=shared_directory())


def test_each_wait_is_under_its_stack(kinds):
    folded, truth = kinds.folded(), printed(kinds)
    assert len(truth) == 10
    for function, microseconds in truth.items():
        assert folded.weight("main", function) == pytest.approx(microseconds, rel=0.1), function


def test_locks_are_named_by_their_symbols(kinds):
    locks, truth = rows(kinds, "--by", "lock"), printed(kinds)
    (on_heap,) = (name for name in locks if re.match(r"hold_mutex \(locks.c:\d+\)", name))
    waiters = {
        "plain_mutex": ["for_plain", "timing_out"],
        "checking_mutex": ["for_checking"],
        "recursive_mutex": ["for_recursive"],
        "robust_mutex": ["for_robust"],
        "inheriting_mutex": ["for_inheriting"],
        "registry+0x28": ["for_member"],
        "table_lock": ["for_reading", "for_writing"],
        on_heap: ["for_heap"],
    }
    expected = {lock: 1000 * sum(map(truth.get, names)) for lock, names in waiters.items()}
    assert {name: row["self"] for name, row in locks.items()} == pytest.approx(expected, rel=0.1)


def test_uncontended_locks_record_nothing():
    assert report(scenario("locks.c", "uncontended", events="lock"))["samples"] == 0


def test_short_waits_are_estimated():
    dump = scenario("locks.c", "short_waits", events="lock")
    waits = report(dump)
    assert 100 < waits["samples"] < 3000
    tolerance = 4.5 / math.sqrt(waits["samples"])
    assert waits["total"] / 1000 == pytest.approx(printed(dump)["briefly"], rel=tolerance)
