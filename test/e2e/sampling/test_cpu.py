"""The CPU profile is true: its shares, its total, its rate and its stacks."""

import re
import time
from pathlib import Path

import pytest

from actor import MS, SLACK, actor, perf_is_allowed
from harness import (
    Dump,
    IS_EMULATED,
    WORKLOADS,
    agent_environment,
    compile_program,
    profile,
    run,
    sampler,
    share_tolerance,
)
from programs import assert_complete, python_script, sqlite_script, write_compressible

CLOCK_MONOTONIC_COARSE = 6
TICK_HZ = round(1 / time.clock_getres(CLOCK_MONOTONIC_COARSE))


def require_perf(unprivileged=False):
    if not perf_is_allowed(unprivileged):
        pytest.skip("perf_event is not allowed here")


@pytest.mark.parametrize(
    "timer, unprivileged",
    [
        ("posix", False),
        pytest.param("perf", True, marks=pytest.mark.full),
        pytest.param("posix", True, marks=pytest.mark.full),
        pytest.param("perf", False, marks=pytest.mark.full),
    ],
)
def test_shares_match_what_the_program_measured(timer, unprivileged):
    if timer == "perf":
        require_perf(unprivileged)
    dump = profile(
        [compile_program(WORKLOADS / "cpu_truth.c")],
        unprivileged=unprivileged,
        timer=timer,
        frequency=999 if timer == "perf" else None,
    )
    truth = {name: int(us) for name, us in map(str.split, dump.result.stdout.splitlines())}
    folded = dump.folded()

    assert len(truth) == 5
    shares = {name: folded.share(name) for name in truth}
    expected = {name: us / sum(truth.values()) for name, us in truth.items()}
    tolerance = 0.04
    if IS_EMULATED:
        # There, starting the threads takes a fifth of the time, which is not measured.
        shares = {name: share / sum(shares.values()) for name, share in shares.items()}
        tolerance = share_tolerance(max(expected.values()), dump.info()["samples"])
    assert shares == pytest.approx(expected, abs=tolerance)


def test_sqlite_is_unwound_without_symbols():
    command = ["sqlite3", ":memory:", sqlite_script(400_000)]
    dump = profile(command)
    assert (dump.result.stdout, dump.result.stderr) == (run(command).stdout, "")
    assert assert_complete(dump).share("sqlite3_step", "sqlite3VdbeExec") > 0.9


def test_python_is_unwound():
    dump = profile(["/usr/bin/python3", "-c", python_script(400)])
    assert assert_complete(dump, "--all-frames").share("_PyEval_EvalFrameDefault") > 0.9


def test_time_of_xz_is_in_liblzma_on_its_workers():
    write_compressible("input", 3 << 20)
    dump = profile(["xz", "-T2", "--block-size=512KiB", "--keep", "input"])
    assert run(["xz", "-dc", "input.xz"]).stdout == Path("input").read_text()

    folded = assert_complete(dump)
    on_workers = [stack for stack in folded if "__libc_start_main" not in " ".join(stack)]
    in_liblzma = [stack for stack in on_workers if re.match("liblzma|lzma_", stack[-1])]
    assert sum(folded[stack] for stack in in_liblzma) > 0.85 * folded.weight()


def test_default_rate_is_the_tick():
    info = profile(actor("first 400")).info()
    assert info["requested_hz"] == TICK_HZ
    assert info["effective_hz"] == pytest.approx(TICK_HZ, rel=0.25)


def test_rate_below_the_tick_keeps_the_total():
    dump = profile(actor("first 600"), frequency=50)
    assert dump.info()["effective_hz"] == pytest.approx(50, rel=0.2)
    assert dump.folded().weight("first") == pytest.approx(600 * MS, abs=2 * SLACK)


def test_perf_reaches_the_requested_rate():
    require_perf()
    info = profile(actor("first 1000"), frequency=999).info()
    assert info["requested_hz"] == 999
    assert 950 <= info["effective_hz"] <= 1050


@pytest.mark.parametrize("timer", ["auto", "perf"])
def test_forbidden_perf_falls_back_and_reports_the_real_rate(timer):
    variables = [f"{k}={v}" for k, v in agent_environment(frequency=4000, timer=timer).items()]
    run(actor("forbid-perf exec env") + variables + actor("first 400"))

    info = Dump().info()
    assert info["requested_hz"] == 4000
    assert info["effective_hz"] == pytest.approx(TICK_HZ, rel=0.25)
    assert f"{info['effective_hz']} Hz" in sampler("report").stdout.replace(",", "")
    assert Dump().folded().weight("first") == pytest.approx(400 * MS, abs=SLACK)


@pytest.mark.parametrize("depth", [1, 16, None])
def test_deep_stack_keeps_its_innermost_frames(depth):
    # Long enough to outweigh the shallow samples of a slow start.
    dump = profile(actor("deep 400 600"), depth=depth)
    kept = depth or 255
    innermost = (["descend"] * 400 + ["first", "burn"])[-kept:]

    folded = dump.folded()
    assert folded[("[truncated]", *innermost)] > 0.7 * 600 * MS, folded.most_common(3)
    assert dump.info()["truncated_samples"] > 0.9 * dump.info()["samples"]
    assert folded.weight("[truncated]", "burn") == folded.weight("burn")
    samples = dump.samples()
    assert dump.info()["truncated_samples"] == sum(sample["truncated_trace"] for sample in samples)
    assert max(sample["frames_count"] for sample in samples) == kept


def test_stack_within_the_depth_is_whole():
    dump = profile(actor("deep 3000 150"), depth=4096)
    stack, _ = dump.folded().most_common(1)[0]
    assert (stack[0], stack.count("descend"), stack[-1]) == ("_start", 3000, "burn")
    assert dump.info()["truncated_samples"] == 0


def test_plt_stubs_and_the_vdso_are_unwound():
    program = compile_program("agent/clock_loop.c", "-Wl,-z,lazy")
    dump = profile([program], frequency=4000)
    folded = assert_complete(dump)
    assert folded.weight("main", "read_clocks") > 0.95 * folded.weight("main")
    assert folded.self_weight("read_clocks") < 0.5 * folded.weight("read_clocks")


@pytest.mark.parametrize("settings", [{"flush": "exit"}, {"flush": "1ms"}, {"buffer": "1"}])
def test_no_way_of_flushing_loses_samples(settings):
    dump = profile(actor("deep 100 100 crowd 4 100"), frequency=10000, **settings)
    assert dump.info()["lost_samples"] == 0
    assert dump.folded().weight("burn") == pytest.approx(500 * MS, abs=2 * SLACK)


def test_sleeping_takes_no_cpu_samples():
    assert profile(["sleep", "0.3"]).info()["sampled_cpu_ns"] < 50_000_000
