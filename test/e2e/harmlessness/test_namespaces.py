"""A pid, a tid or a clock reading identifies something only within its namespace."""

import subprocess
import time

import pytest
from actor import MS, SLACK, actor, finish
from harness import SAMPLER, Dump, agent_environment, profile, run, start, wait_until

DAY = 86400


def unshare(*options):
    command = ["unshare", "--user", "--map-root-user", "--fork", *options]
    if run([*command, "true"], status=None).returncode:
        pytest.skip("such namespaces are not allowed here")
    return command


def later_clock(seconds=DAY):
    return unshare("--time", f"--monotonic={seconds}")


@pytest.mark.parametrize("seconds", [DAY, -5])
def test_a_child_with_another_clock_keeps_its_place_in_the_run(seconds):
    began = time.monotonic_ns()
    dump = profile([*later_clock(seconds), *actor("first 100")], duration="1h")
    ended = time.monotonic_ns()

    assert dump.folded().weight("first") == pytest.approx(100 * MS, abs=SLACK)
    assert dump.info()["duration_ns"] <= ended - began
    assert all(began < sample["timestamp"] < ended for sample in dump.samples())


@pytest.mark.parametrize("shifted", ["program", "command"])
def test_resume_reaches_a_run_on_another_clock(shifted):
    settings = agent_environment(paused=1, duration="1h", events="cpu,wall")
    program = ["env", *(f"{name}={value}" for name, value in settings.items()), *actor("spin")]
    with start(later_clock() * (shifted == "program") + program, stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == "paused\n"
        run(later_clock(-5) * (shifted == "command") + [SAMPLER, "resume"])
        wait_until(lambda: Dump().info()["cpu_samples"], timeout=30)
        finish(process)
    assert 0 < Dump().folded("--event", "wall").weight() < 60_000 * MS


def test_sleepers_have_stacks_under_the_proc_of_another_pid_namespace():
    dump = profile([*unshare("--pid"), *actor("sleep 200")], events="wall")
    assert dump.folded("--pid", "1").weight("main") > 150 * MS


def test_two_first_processes_of_their_namespaces_stay_apart_and_the_books_balance():
    child = " ".join(map(str, [*unshare("--pid"), *actor("first 100")]))
    info = profile(["sh", "-c", f"{child} & {child}; wait"]).info()

    assert [p["name"] for p in info["process_list"] if p["pid"] == 1] == ["actor"] * 2
    assert info["unseen_cpu_ns"] < SLACK * 1000 and info["warnings"] == []
