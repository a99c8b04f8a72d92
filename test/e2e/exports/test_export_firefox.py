"""`export --format firefox`, read as JSON and by the Firefox Profiler's own command."""

import contextlib
import json
import subprocess
import tempfile
from collections import Counter

import pytest
from browser import conda_program, installed
from dumpwriter import MS
from export_dumps import EVENTS, SELF, export, shop
from harness import TIMEOUT, profile, run, sampler, wait_until
from views import view_json


def leaves(thread):
    """Each sample's time, weight, function, file and line."""
    frames, functions, strings = thread["frameTable"], thread["funcTable"], thread["stringArray"]
    samples = thread["samples"]
    for time, weight, stack in zip(samples["time"], samples["weight"], samples["stack"]):
        frame = thread["stackTable"]["frame"][stack]
        name, file = (functions[key][frames["func"][frame]] for key in ("name", "fileName"))
        yield time, weight, strings[name], strings[file], frames["line"][frame]


def test_threads_have_their_times_lines_and_marks():
    shop()
    document = export("firefox")
    assert document.startswith(b'{"meta"')
    main, janitor = json.loads(document)["threads"]
    assert [(t["name"], t["pid"], t["tid"], t["isMainThread"]) for t in (main, janitor)] == [
        ("shop", "100", 100, True),
        ("janitor", "200", 201, False),
    ]
    time, weight, name, file, line = list(leaves(main))[40]
    assert (time, weight, name, line) == (164, 4, "checksum", 6) and file.endswith("shop.c")
    assert [main["stringArray"][name] for name in main["markers"]["name"]] == ["parsed"]
    assert main["markers"]["startTime"] == [402]
    for table in (value for value in main.values() if isinstance(value, dict)):
        assert {len(column) for column in table.values() if isinstance(column, list)} == {
            table["length"]
        }


def test_a_long_wait_is_spread_over_its_time():
    shop()
    threads = json.loads(export("firefox", "--event=wall"))["threads"]
    samples = list(leaves(threads[1]))
    assert sum(weight for time, weight, *_ in samples if 300 < time <= 500) == 200
    assert samples == sorted(samples)


@pytest.fixture(scope="module")
def opened():
    """Opens a file in the Firefox Profiler, and gives a function that asks it something."""
    program = installed("scripts/npm/install") / "node_modules/.bin/profiler-cli"
    command = [conda_program("node", "nodejs=24"), program]

    @contextlib.contextmanager
    def load(path):
        # The path of its socket must be short.
        with tempfile.TemporaryDirectory(dir="/tmp") as sessions:
            env = {"PROFILER_CLI_NO_SYMBOLICATE": "1", "PROFILER_CLI_SESSION_DIR": sessions}
            # It leaves a server behind, which must not count as this command's.
            subprocess.run(
                [*command, "load", path], env=env, stdout=subprocess.DEVNULL, timeout=TIMEOUT
            )
            try:
                # On a busy machine, loading goes on after it has reported a timeout.
                wait_until(lambda: run([*command, "status"], None, env=env).returncode == 0)
                yield lambda *words: json.loads(run([*command, *words, "--json"], env=env).stdout)
            finally:
                run([*command, "stop", "--all"], env=env)

    return load


def self_weights(ask):
    weights = Counter()
    for thread in range(ask("profile", "info")["threadCount"]):
        for function in ask("thread", "functions", "--thread", f"t-{thread}", "--limit", "0")[
            "functions"
        ]:
            weights[function["name"]] += function["selfSamples"]
    return +weights


@pytest.mark.full
@pytest.mark.parametrize("event", EVENTS)
def test_the_firefox_profiler_has_our_figures(opened, event):
    sampler("export", "-o", "out.firefox.json", "--event", event, shop().path)
    unit = 1 if event in ("alloc", "live") else MS
    with opened("out.firefox.json") as ask:
        assert self_weights(ask) == {name: weight / unit for name, weight in SELF[event].items()}
        if event == "cpu":
            marks = ask("thread", "markers", "--thread", "t-0")["byType"]
            assert [(mark["markerName"], mark["count"]) for mark in marks] == [("parsed", 1)]


@pytest.mark.full
def test_it_agrees_on_a_real_program_that_execs(opened):
    loop = "i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done"
    profile(["sh", "-c", f"{loop}; exec xz -1 -c </usr/bin/python3 >/dev/null"])
    sampler("export", "-o", "out.firefox.json")
    ours = {row["name"]: row["self"] / MS for row in view_json("report")["rows"] if row["self"]}
    with opened("out.firefox.json") as ask:
        assert ask("profile", "info")["threadCount"] == 1
        assert self_weights(ask) == pytest.approx(ours, abs=0.01)
