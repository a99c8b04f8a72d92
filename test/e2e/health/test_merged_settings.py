"""The health of merged dumps speaks of the settings of all, in whichever order they come."""

import json

import pytest
from dumpwriter import KEEPS_BOOKS, MS, OVERWRITES, SECOND
from harness import sampler
from synthetic import begin, finish

in_both_orders = pytest.mark.parametrize("order", [["a", "b"], ["b", "a"]], ids="".join)


def health(order, *options):
    return json.loads(sampler("report", "--json", *options, *order).stdout)["health"]


def write_allocations(path, **fields):
    dump, process, app = begin(**{"events": "alloc", **fields})
    if "alloc" in fields.get("events", "alloc"):
        process.alloc(app.stack("leaf"), 64)
    finish(dump, process, path)


def write_ticks(path, taken_hz, status=None, **fields):
    dump, process, app = begin(flags=KEEPS_BOOKS, **fields)
    for _ in range(200):
        process.sample(app.stack("leaf"), SECOND // taken_hz, measured=True)
    finish(dump, process, path, **(status or {}))


@in_both_orders
def test_every_allocation_is_not_claimed_if_one_dump_was_sampled(order):
    write_allocations("a", alloc_interval=1)
    write_allocations("b", alloc_interval=512 << 10)
    assert "every allocation recorded" in health(["a"])["summary"]
    assert health(order)["summary"][0] == "one sample per 1 B to 512 KiB"
    assert json.loads(sampler("info", "--json", *order).stdout)["alloc_interval"] == 512 << 10


@in_both_orders
def test_a_dump_without_the_event_is_named_and_its_settings_do_not_count(order):
    write_allocations("a", alloc_interval=1)
    write_allocations("b", events="cpu", name="other", pid=7)
    found = health(order, "--event", "alloc")
    assert found["summary"][0] == "every allocation recorded"
    assert found["warnings"] == [
        "other (7) ran without the alloc event, which only the others recorded."
    ]


@in_both_orders
def test_cpu_time_of_a_dump_without_that_event_is_not_blamed_on_threads(order):
    write_ticks("a", 250)
    dump, process, _ = begin(events="alloc", name="other", pid=7)
    finish(dump, process, "b", active_cpu_ns=SECOND)
    assert health(order)["warnings"] == [
        "other (7) ran without the cpu event, which only the others recorded."
    ]


@in_both_orders
def test_each_rate_is_held_against_the_one_that_its_own_dump_asked_for(order):
    write_ticks("a", 50, requested_hz=50)
    write_ticks("b", 250, requested_hz=250)
    found = health(order)
    assert not [text for text in found["warnings"] + found["notes"] if "asked for" in text]
    assert "50 to 250 Hz asked" in sampler("info", *order).stdout


@in_both_orders
def test_perf_in_one_dump_does_not_hide_that_another_lacked_it(order):
    write_ticks("a", 1000, {"timer_sources": 3}, requested_hz=1000)
    write_ticks("b", 250, requested_hz=1000)
    (warning,) = health(order)["warnings"]
    assert warning.startswith("The rate was 250 Hz in some processes, not the 1000 Hz asked for")
    assert "perf_event, which was not used" in warning


@in_both_orders
def test_what_a_killed_process_lost_goes_by_its_own_settings(order):
    write_ticks("a", 250)
    dump, process, app = begin(flags=OVERWRITES, pid=7)
    process.sample(app.stack("leaf"), 4 * MS)
    process.status()
    dump.write("b")
    (warning,) = health(order)["warnings"]
    assert warning.endswith("what the flight recorder held is missing.")
