"""`sampler diff` on several runs a side, and the gate of --fail-above."""

import itertools
import os
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from actor import actor, finish, paused_actor
from commands import command_chunk
from dumpwriter import CONTINUED, MS, REALTIME_ORIGIN, SECOND, STARTED_PAUSED, DumpWriter
from harness import AGENT, ROOT, SAMPLER, compile_program, profile, run, sampler
from views import TICK, cells, rows_by_name, shop, view_json

PARSE, WALK = "parse_hot main_first", "walk_own main_second"
STEADY = [100, 101, 99, 100, 102, 98, 100, 101, 99, 100]


def make_run(stacks, start=0, command={}, end={}, child=None, **process_fields):
    """`stacks` is a number of samples in parse, or maps stacks to theirs. `command` and `end` hold
    the arguments of those records, or are None for none. `child` is a name and its `end`."""
    stacks = stacks if isinstance(stacks, dict) else {PARSE: stacks}
    dump = DumpWriter(start=REALTIME_ORIGIN + start * SECOND)
    process = dump.process(name="shop", **process_fields)
    module = process.module(shop())
    for labels, count in stacks.items():
        for _ in range(count):
            process.sample(module.stack(*labels.split()), TICK)
    endings = [(process, end)] + ([(dump.process(101, child[0]), child[1])] if child else [])
    for ended, how in endings:
        ended.status() if how is None else ended.end(**how)
    if command is None:
        return dump.data()
    return dump.data() + command_chunk(
        **{"elapsed_ns": process.time, "cpu_ns": process.time, **command}
    )


def write_sides(old, new, alternating=True):
    """A run is the `stacks` of make_run(), or those and a dict of its other arguments."""
    for side, (name, runs) in enumerate({"old": old, "new": new}.items()):
        starts = itertools.count(side, 2) if alternating else itertools.count(side * len(old))
        runs = (run if isinstance(run, tuple) else (run, {}) for run in runs)
        Path(name).write_bytes(b"".join(make_run(s, next(starts), **more) for s, more in runs))


def gate(*options, limit=5, status=0):
    """The JSON, with what the same command prints on stderr."""
    arguments = ["diff", "old", "new", "--fail-above", limit, *options]
    verdict = view_json(*arguments, status=status)
    assert verdict["exceeded"] == (status == 3)
    assert (verdict["verdict"] == "unmeasured") == (status == 1) == bool(verdict["reasons"])
    return {**verdict, "stderr": sampler(*arguments, status=status).stderr}


def scaled(factor, runs=STEADY):
    return [round(factor * count) for count in runs]


def test_figures_are_those_of_a_typical_run_however_many_there_are():
    write_sides([100] * 4 + [300], [100] * 10)
    result = gate()
    assert result["total"] == dict(old=400 * MS, new=400 * MS, change=0, noise=0, significant=False)
    assert (result["old"]["runs"], result["old"]["total"]) == (5, 700 * TICK)
    assert [run["set_aside"] for run in result["old"]["run_list"]] == [False] * 4 + [True]
    assert (result["verdict"], result["stderr"]) == ("passed", "")
    text = sampler("diff", "old", "new").stdout
    assert "Old, 5 runs: " in text and "old 400 ms to 1.20 s, new 400 ms to 400 ms" in text


@pytest.mark.parametrize("limit, status, verdict", [(5, 3, "exceeded"), (40, 0, "passed")])
def test_growth_must_exceed_the_limit(limit, status, verdict):
    write_sides(STEADY, scaled(1.3))
    result = gate(limit=limit, status=status)
    assert result["verdict"] == verdict and result["total"]["significant"]
    assert ("above the limit of 5% and the noise of" in result["stderr"]) == (status == 3)


@pytest.mark.parametrize("new, words", [([140, 90, 115], "grew by"), ([120, 80, 100], "hide")])
def test_it_passes_and_asks_for_more_runs_when_the_noise_is_too_large_to_decide(new, words):
    write_sides([80, 120, 100], new)
    result = gate()
    assert result["verdict"] == "undecided" and not result["total"]["significant"]
    assert words in result["stderr"] and result["runs_needed"] > 3
    assert f"more runs are needed to decide: about {result['runs_needed']} a" in result["stderr"]


@pytest.mark.full
def test_slow_runs_neither_trip_the_gate_nor_hide_growth():
    write_sides(STEADY, [200, 300] + STEADY[2:])
    assert gate()["verdict"] == "passed"
    write_sides([200, 300] + STEADY[2:], scaled(1.3))
    gate(status=3)


@pytest.mark.full
def test_drift_cancels_if_the_sides_took_turns_and_is_warned_of_if_not():
    drifting = range(100, 200, 10)
    write_sides(drifting, scaled(1.1, drifting))
    assert gate(status=3)["alternating"]
    assert "take turns" not in sampler("diff", "old", "new").stdout
    write_sides(drifting, scaled(1.1, drifting), alternating=False)
    assert not gate()["alternating"]
    assert "did not take turns" in sampler("diff", "old", "new").stdout


def test_one_run_is_held_against_the_spread_of_the_other_side():
    write_sides([90, 110, 100, 95, 105], [112])
    assert gate()["verdict"] == "undecided"
    write_sides([90, 110, 100, 95, 105], [200])
    gate(status=3)


def test_single_runs_trip_on_the_limit_alone_and_are_never_significant():
    write_sides([100], [300])
    for options in ([], ["--focus", "parse"], ["--elapsed"]):
        result = gate(*options, status=3)
        assert not result["total"]["significant"] and not result["elapsed"]["significant"]
        assert "more runs are needed" in result["stderr"]


def test_rows_and_the_flame_graph_take_their_noise_from_the_runs():
    """Sampling alone would call the change in parse real, and that in walk noise."""
    old = [{PARSE: count, WALK: 20} for count in (300, 700, 500, 400)]
    write_sides(old, [{PARSE: count, WALK: 26} for count in (900, 400, 700, 600)])
    rows = rows_by_name("diff", "old", "new")
    assert rows["walk"]["self"]["significant"] and not rows["parse"]["self"]["significant"]
    text = sampler("diff", "old", "new", "--flamegraph", "d.svg").stdout
    assert cells(text, "walk")[:4] == ["80.0 ms", "104 ms", "+24.0 ms", "+30.0%"]
    assert cells(text, "parse")[:4] == ["1.90 s", "2.60 s", "+700 ms", "~noise"]
    graph = "\n".join(ElementTree.parse("d.svg").getroot().itertext())
    assert "walk: 80.0 ms to 104 ms (+24.0 ms)" in graph
    assert "parse: 1.90 s to 2.60 s (+700 ms, within noise)" in graph


def test_it_gates_on_elapsed_time():
    write_sides([100] * 3, [(100, {"command": {"elapsed_ns": 600 * MS}})] * 3)
    gate()
    result = gate("--elapsed", status=3)
    assert (result["gated"], result["elapsed"]["change"]) == ("elapsed", 200 * MS)
    assert "elapsed time grew from 400 ms to 600 ms" in result["stderr"]
    assert "Elapsed time per run: 400 ms" in sampler("diff", "old", "new", "--elapsed").stdout
    sampler("diff", "old", "new", "--elapsed", "--fail-above", "5", "--focus", "x", status=2)


def test_the_agents_times_are_not_held_against_those_of_record():
    write_sides([(100, {"command": None})], [(100, {"command": {"elapsed_ns": 600 * MS}})])
    assert gate("--elapsed")["elapsed"]["change"] == 0


FLAWS = {
    "signal 11": {"command": {"wait_status": 11}},
    "failed with status 2": {"command": {"wait_status": 2 << 8}},
    "failed with status 3": {"command": None, "end": {"exit_status": 3}},
    "did not exit cleanly": {"command": None, "end": None},
    "was paused": {"end": {"paused_cpu_ns": 10 * MS}},
    "paused for some or all": {"flags": STARTED_PAUSED},
    "a program that was not profiled": {"end": {"how": "exec"}},
    "lacks its beginning": {"flags": CONTINUED},
    "overwrote": {"end": {"overwritten_samples": 5}},
    "lost too many": {"end": {"lost_samples": 5}},
    "has no samples for 1.60 s of its 2.00 s": {"command": {"cpu_ns": 2 * SECOND}},
    "helper did not exit cleanly": {"child": ("helper", None)},
    "helper failed with status 1": {"child": ("helper", {"exit_status": 1})},
}


@pytest.mark.parametrize("words", FLAWS)
def test_one_flawed_run_on_either_side_fails_the_gate_with_the_reason(words):
    flawed = (100, FLAWS[words])
    write_sides([100] * 3, [100, flawed, 100])
    result = gate(status=1)
    assert words in result["stderr"] and "run 2 of new" in result["stderr"]
    sampler("diff", "old", "new")
    write_sides([flawed], [100])
    assert words in gate(status=1)["stderr"]


@pytest.mark.parametrize("names", [("server", "server"), ("server.old", "server.new")])
def test_a_child_that_is_killed_on_both_sides_is_part_of_the_benchmark(names):
    write_sides(*([100, (100, {"child": (name, None)})] for name in names))
    gate()


def test_unprofiled_work_that_grows_fails_the_gate():
    write_sides(
        [(100, {"command": {"cpu_ns": 500 * MS}})], [(100, {"command": {"cpu_ns": 500 * MS}})]
    )
    gate()
    write_sides([100], [(100, {"command": {"cpu_ns": 500 * MS}})])
    assert "in no sample grew from 0 ns to 100 ms" in gate(status=1)["stderr"]
    gate("--focus", "parse")


@pytest.mark.full
def test_a_dump_that_is_cut_fails_the_gate():
    write_sides([100] * 2, [100, 300])
    data = Path("new").read_bytes()
    second = data.rindex(b"\x89SMPLR")
    in_chunks = [second + 40, len(data) - 200, len(data) - 1]
    between_chunks = [found.start() for found in re.finditer(b"\xf5CK\x9d", data)]
    for size in in_chunks + [at for at in between_chunks[:-1] if at > second]:
        Path("new").write_bytes(data[:size])
        assert re.search("cut|no process", gate(status=1)["stderr"]), size


def test_selectors_must_match_in_the_new_runs():
    write_sides([{PARSE: 100, WALK: 10}] * 2, [100] * 2)
    for selector in (["--focus", "absent"], ["--thread", "absent"], ["--from", "1h"]):
        assert "match no samples in old or new" in gate(*selector, status=1)["stderr"]
    assert "though they do in old" in gate("--focus", "walk", status=1)["stderr"]


def test_no_samples_measure_nothing_but_no_waiting_for_locks_is_a_result():
    idle = (0, {"events": "cpu,alloc,lock"})
    write_sides([idle], [idle])
    assert "new has no cpu samples" in gate(status=1)["stderr"]
    assert "new has no alloc samples" in gate("-e", "alloc", status=1)["stderr"]
    gate("-e", "lock")


def test_a_run_without_the_event_is_named():
    write_sides([100] * 2, [100, (0, {"events": "alloc"})])
    assert "run 2 of new did not record the cpu" in sampler("diff", "old", "new", status=1).stderr


@pytest.mark.parametrize("recorder", ["record", pytest.param("preload", marks=pytest.mark.full)])
def test_real_runs_that_measured_nothing(recorder):
    def record(name, script, *flags, status=0):
        if recorder == "record":
            options = [f"--{flag}" for flag in flags]
            sampler("record", "-o", name, *options, *actor(script), status=status)
        else:
            profile(actor(script), status=status, output=name, **dict.fromkeys(flags, 1))

    record("old", "first 50")
    record("new", "first 50")
    gate(limit=100)
    record("new", "first 50 sleep 50")
    assert gate("--elapsed", limit=1e6)["elapsed"]["new"] >= 100 * MS
    record("new", "first 20 raise 9", status=-9)
    assert "crashed" in gate(status=1)["stderr"]
    record("new", "first 20 _exit 1", status=1)
    assert "failed with status 1" in gate("--elapsed", status=1)["stderr"]
    record("new", "first 20", "paused")
    assert "paused" in gate(status=1)["stderr"]
    record("new", "first 20 stop first 20 start")
    assert "paused" in gate(status=1)["stderr"]


def test_a_run_that_still_goes_on_fails_the_gate():
    write_sides([100], [100])
    with paused_actor("first 20 flush pause", output="new") as process:
        assert "still being written" in gate(status=1)["stderr"]
        finish(process)


@pytest.mark.full
@pytest.mark.parametrize("milliseconds, status", [(100, 0), (130, 3)])
def test_the_recipe_for_ci(milliseconds, status):
    """The benchmark runs for a given CPU time, so the machine's speed plays no part."""
    text = (ROOT / "docs/guides/production.md").read_text()
    recipe = re.search(r"## A performance gate in CI.*?```sh\n(.*?)```", text, re.S)[1]
    os.makedirs("job/bin")
    for tool in (SAMPLER, AGENT):
        shutil.copy(tool, "job/bin")
    os.mkdir("job/repository")
    os.chdir("job/repository")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    run([*git, "init"])
    Path("Makefile").write_text("benchmark: benchmark.sh\n\tinstall $< $@\n")
    program = compile_program("agent/actor.c")
    for tag, work in (("base", 100), ("head", milliseconds)):
        Path("benchmark.sh").write_text(f"#!/bin/sh\n# {tag}\nexec {program} first {work}\n")
        for command in (["add", "."], ["commit", "-m", tag], ["tag", tag]):
            run([*git, *command])
    path = f"{Path('../bin').resolve()}:{os.environ['PATH']}"
    result = run(["sh", "-c", recipe], status, env={"PATH": path, "BASE": "base"})
    assert "Old, 10 runs" in result.stdout and "take turns" not in result.stdout
