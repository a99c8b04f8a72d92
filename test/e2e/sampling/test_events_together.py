"""One run with every event, read by every view and export."""

import json
import re
from pathlib import Path

import pytest

from events import printed, report
from harness import WORKLOADS, compile_program, profile, sampler, shared_directory
from pprof_reader import read_raw

UNITS = {"cpu": "nanoseconds", "wall": "nanoseconds", "lock": "nanoseconds"}
UNITS |= {"alloc": "bytes", "live": "bytes"}
AMOUNTS = {"nanoseconds": r"\d (ms|s)\b", "bytes": r"\d (B|KiB|MiB)\b"}
BUSIEST = {"cpu": "on_cpu", "wall": "in_sleep", "lock": "in_mutex"}
BUSIEST |= {"alloc": "in_stdio", "live": "main"}
each_event = pytest.mark.parametrize("event", UNITS)


@pytest.fixture(scope="module")
def dump():
    settings = {"events": "cpu,wall,alloc,lock", "alloc_interval": 1, "follow": 0}
    return profile(
        [compile_program(WORKLOADS / "wall_truth.c")], cwd=shared_directory(), **settings
    )


def export(dump, kind, event):
    sampler("export", "--format", kind, "--event", event, "-o", "out", dump.path)
    return Path("out")


def test_lock_wait_matches_the_truth(dump):
    waited = dump.folded("--event", "lock").weight("main", "in_mutex")
    assert waited == pytest.approx(printed(dump)["in_mutex"], rel=0.1)
    assert [row["name"] for row in report(dump, "--by", "lock")["rows"]] == ["mutex"]


def test_wall_and_cpu_time_both_add_up(dump):
    wall = dump.folded("--event", "wall", "--thread", dump.samples()[0]["pid"]).weight()
    assert wall == pytest.approx(sum(printed(dump).values()), rel=0.1)
    assert dump.folded("--event", "cpu").weight("on_cpu") <= 1.1 * printed(dump)["on_cpu"]


@each_event
def test_views_use_the_events_unit(dump, event):
    assert report(dump, "--event", event)["unit"] == UNITS[event]
    function = BUSIEST[event]
    views = [["report"], ["report", "--tree"], ["report", "--callers", function]]
    views += [["report", "--by", "thread"], ["annotate", function], ["diff", dump.path]]
    other_unit = next(pattern for unit, pattern in AMOUNTS.items() if unit != UNITS[event])
    for view in views:
        text = sampler(*view, dump.path, "--event", event).stdout
        lines = [line for line in text.splitlines() if re.search(r"\d%", line)]
        table = "\n".join(line for line in lines if not re.match(r"Health|Warning|Note", line))
        assert re.search(AMOUNTS[UNITS[event]], text), text
        assert not re.search(other_unit, table), text


@each_event
def test_exports_carry_the_total_in_the_events_unit(dump, event):
    total = report(dump, "--event", event)["total"]
    is_bytes = UNITS[event] == "bytes"
    coarse = total if is_bytes else total / 1000
    assert total > 0
    assert dump.folded("--event", event).weight() == pytest.approx(coarse, rel=1e-3)

    profiles = json.loads(export(dump, "speedscope", event).read_text())["profiles"]
    scale = {"bytes": 1, "nanoseconds": 1, "microseconds": 1000}[profiles[0]["unit"]]
    assert (profiles[0]["unit"] == "bytes") == is_bytes
    assert scale * sum(sum(p["weights"]) for p in profiles) == pytest.approx(total, rel=1e-3)

    callgrind = export(dump, "callgrind", event).read_text()
    assert bool(re.search(r"^events?:.*[Bb]ytes", callgrind, re.M)) == is_bytes
    assert re.search(AMOUNTS[UNITS[event]], export(dump, "svg", event).read_text())


@pytest.mark.full
@each_event
def test_pprof_reads_the_total_and_its_unit(dump, event):
    read = read_raw(export(dump, "pprof", event))
    (column,) = (i for i, kind in enumerate(read.types) if kind.endswith("/" + UNITS[event]))
    total = sum(sample.values[column] for sample in read.samples)
    assert total == pytest.approx(report(dump, "--event", event)["total"], rel=1e-3)
