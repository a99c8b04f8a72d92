"""The selectors that every view and export shares."""

import json

import pytest
from dumpwriter import MS, SECOND
from harness import sampler, shared_directory
from synthetic import begin, finish, stacks


@pytest.fixture(scope="module")
def dump():
    """Weights are powers of two, so a total tells which samples are in it."""
    writer, process, app = begin(events="cpu,wall")
    process.thread(101, "pool-1")
    process.thread(102, "pool-2")
    process.sample(app.stack("leaf", "main"), 1 * MS, time=1 * SECOND, tag="get /")
    process.sample(app.stack("leaf", "worker"), 2 * MS, tid=101, time=2 * SECOND, tag="put")
    process.sample(app.stack("caller", "worker"), 4 * MS, tid=102, time=3 * SECOND, vm_tag="gc")
    process.sample(app.stack("leaf"), 10 * SECOND, "wall", time=10 * SECOND, state="blocked")
    _, child, app = begin(writer, pid=200, name="child")
    child.sample(app.stack("other_leaf"), 8 * MS, time=4 * SECOND, state="jit", broken_trace=True)
    child.end()
    return finish(writer, process, shared_directory() / "dump")


@pytest.mark.parametrize("by", ["function", "state", "tag", "thread"])
@pytest.mark.parametrize("name, milliseconds", [("app", 1), ("pool", 6)])
def test_a_renamed_thread_is_selected_whole_by_its_last_name(by, name, milliseconds):
    writer, process, app = begin()
    process.thread(100, "app")
    process.thread(101, "app")
    process.sample(app.stack("leaf", "worker"), 2 * MS, tid=101)
    process.sample(app.stack("leaf", "main"), 1 * MS)
    process.sample(app.stack("leaf", "worker"), 4 * MS, tid=101)
    now, process.time = process.time, 0
    process.thread(101, "pool")
    process.time = now
    finish(writer, process)
    report = json.loads(sampler("report", "--json", "--thread", name, "--by", by).stdout)
    assert report["total"] == milliseconds * MS


@pytest.mark.parametrize(
    "selectors, milliseconds",
    [
        ([], 15),
        (["--pid", "200"], 8),
        (["--pid=100,200"], 15),
        (["--thread", "101"], 2),
        (["--thread", "pool-*"], 6),
        (["--thread", "pool-* (102)", "--thread", "app (101)"], 4),
        (["--thread", "child", "--thread", "app"], 9),
        (["--tag", "get /"], 1),
        (["--tag", "*"], 3),
        (["--tag", "[none]"], 12),
        (["--vm-tag", "gc"], 4),
        (["--state", "jit"], 8),
        (["--to", "2"], 3),
        (["--from", "2s"], 12),
        (["--from", "1500ms", "--to", "3.5s"], 6),
        (["--from", "2023-11-14T22:13:23Z"], 8),
        (["--focus", "leaf"], 11),
        (["--focus", "^(main|caller)$"], 5),
        (["--ignore", "worker", "--ignore", "broken"], 1),
        (["--focus", "worker", "--ignore", "leaf"], 4),
        (["--pid", "100", "--thread", "pool-?", "--tag", "put"], 2),
    ],
)
def test_selectors_choose_their_samples(dump, selectors, milliseconds):
    assert dump.folded(*selectors).weight() == milliseconds * 1000


def test_dump_takes_the_same_selectors(dump):
    assert len(dump.samples()) == 5
    lines = sampler(
        "dump", "--event", "cpu", "--focus", "worker", "--from", "2.5", dump.path
    ).stdout
    assert lines.count("\n") == 1 and '"weight":4000000' in lines


def test_a_long_wait_is_cut_to_the_time_asked_for(dump):
    assert stacks(dump, "--event", "wall", "--from", "2", "--to", "5") == {"leaf": 3_000_000}


@pytest.mark.parametrize(
    "selectors, words",
    [
        (["--thread", "pool-3"], "did you mean 'pool-1'?"),
        (["--tag", "pot"], "did you mean 'put'?"),
        (["--pid", "7"], "no process 7"),
        (["--focus", "absent"], "No samples match"),
        (["--from", "1h"], "No samples lie in that time"),
    ],
)
def test_a_selector_that_matches_nothing_says_so(dump, selectors, words):
    result = sampler("export", "--format", "folded", *selectors, dump.path)
    assert result.stdout == "" and words in result.stderr


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["--event", "wal"], "did you mean 'wall'?"),
        (["--pid", "1,"], "expected process ids"),
        (["--from", "soon"], "expected a time"),
        (["--from", "2", "--to", "1"], "earlier than --to"),
        (["--focus", "("], "bad value '(' for --focus"),
        (["--debug-dir", "absent"], "No such file"),
        (["--thraed", "1"], "did you mean '--thread'?"),
        (["-tag", "x"], "did you mean '--tag'?"),
        (["--full-names=1"], "takes no value"),
        (["--tag"], "needs a value"),
    ],
)
def test_wrong_usage_is_explained(arguments, words):
    assert words in sampler("report", *arguments, status=2).stderr


def test_an_event_that_was_not_recorded_says_how_to_record_it(dump):
    assert "-e alloc" in sampler("report", "--event", "live", dump.path, status=1).stderr


def test_a_mistyped_command_gets_the_nearest():
    assert "did you mean 'report'?" in sampler("reprot", status=2).stderr
