"""The reader keeps only what a request needs: its answers must not show that."""

import json
import random
from collections import Counter

import pytest
from dumpwriter import KEEPS_BOOKS, MS, DumpWriter
from harness import sampler
from synthetic import begin

FUNCTIONS = ["leaf", "caller", "main"]


def make_stacks(app, count):
    """Distinct stacks of three functions, told apart by their callers."""
    digits = [[number // 3**place % 3 for place in range(7)] for number in range(count)]
    return [app.stack(*(FUNCTIONS[digit] for digit in stack)) for stack in digits]


def write_crowd(path, processes, threads, stacks):
    """Every thread is seen in every stack, after gaps that make its CPU samples share a pool."""
    rng, dump = random.Random(1), DumpWriter()
    for pid in range(1000, 1000 * (processes + 1), 1000):
        _, process, app = begin(dump, pid=pid, flags=KEEPS_BOOKS)
        every_stack = make_stacks(app, stacks)
        for tid in range(pid, pid + threads):
            process.thread(tid, "worker", app.frame("caller"))
            for stack in every_stack:
                weight = rng.choice([MS, 4 * MS, (6 + tid % 3) * MS])
                process.sample(stack, weight, tid=tid, tag=f"request {tid}")
        process.uncovered(MS, app.frame("caller"))
        process.end()
    return dump.write(path)


def self_weights(*options):
    rows = json.loads(sampler("report", "--json", "--limit", "0", *options).stdout)["rows"]
    return {row["name"]: row["self"] for row in rows if row["self"]}


def summed(samples, key):
    sums = Counter()
    for sample in samples:
        sums[key(sample)] += sample["profile_weight"]
    return sums


def assert_equal_but_for_rounding(found, wanted, rows):
    """Each row that is summed may be rounded either way by a nanosecond."""
    assert found.keys() == wanted.keys()
    assert all(abs(found[name] - wanted[name]) <= rows for name in wanted)


# The larger has so many rows of single threads that it is read a second time.
@pytest.mark.parametrize("threads", [4, pytest.param(400, marks=pytest.mark.full)])
def test_sums_are_those_of_the_single_samples(threads):
    samples = write_crowd("d", 2, threads, 81).samples()
    rows = len(samples)

    def leaf(sample):
        return sample["frames"][0]["function"]

    whole = self_weights("d")
    assert sum(whole.values()) == sum(sample["profile_weight"] for sample in samples)
    assert_equal_but_for_rounding(whole, summed(samples, leaf), rows)
    for options, is_selected in [
        (["--pid", "2000"], lambda sample: sample["pid"] == 2000),
        (["--thread", "1001"], lambda sample: sample["tid"] == 1001),
        (["--tag", "request 1002"], lambda sample: sample["tid"] == 1002),
    ]:
        wanted = summed(filter(is_selected, samples), leaf)
        assert_equal_but_for_rounding(self_weights(*options, "d"), wanted, rows)
    by_process = summed(samples, lambda sample: f"app ({sample['pid']})")
    assert_equal_but_for_rounding(self_weights("--by", "process", "d"), by_process, rows)
    by_tag = summed(samples, lambda sample: sample["user_tag"])
    assert_equal_but_for_rounding(self_weights("--by", "tag", "d"), by_tag, rows)


def test_a_view_without_stacks_has_the_health_of_one_with_them():
    dump, process, app = begin()
    process.sample(app.stack("leaf", "main"), truncated_trace=True)
    process.sample([process.module("/gone/libgone.so").frame(0x1000), *app.callers("main")])
    process.end()
    dump.write()
    by_function, by_thread = (
        json.loads(sampler("report", "--json", "--by", kind).stdout)["health"]
        for kind in ("function", "thread")
    )
    assert by_thread == by_function
    assert {"50.0% truncated", "50.0% unnamed"} <= set(by_thread["summary"])


def test_the_default_event_is_the_first_although_its_samples_come_last():
    dump, early, app = begin(events="alloc")
    early.alloc(app.stack("caller"), 64)
    early.end()
    _, late, app = begin(dump, pid=200, events="wall")
    late.sample(app.stack("leaf"), 3 * MS, "wall", state="blocked")
    late.end()
    dump.write()
    assert self_weights() == {"leaf": 3 * MS}


def test_frames_of_a_later_family_are_not_taken_for_markers():
    dump, process, app = begin()
    unknown = [app.frame("leaf")._replace(kind=3, module=9, address=number) for number in (1, 2, 3)]
    process.sample([app.frame("leaf"), *unknown, *app.callers("main")])
    process.end()
    assert set(dump.write().folded()) == {("main", "leaf")}
