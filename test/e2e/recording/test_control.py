"""Sampling is switched by the schedule, by `sampler pause` and `resume`, and by the program."""

import os
import time
from pathlib import Path

import pytest

from actor import MS, SLACK, actor, finish, go_on, paused_actor
from harness import IS_ROOT, NOBODY, Dump, agent_environment, profile, run, sampler, share_tolerance
from harness import wait_until

# In CPU time, which is all that a busy process gets to spend on a loaded machine.
REACTION_NS = 250e6
needs_root = pytest.mark.skipif(not IS_ROOT, reason="only root can be two users")


def cpu_ns(pid):
    return time.clock_gettime_ns(~pid << 3 | 2)


def let_compute(pid, milliseconds):
    goal = cpu_ns(pid) + milliseconds * 1e6
    wait_until(lambda: cpu_ns(pid) >= goal)


def weight_after(samples, timestamp):
    return sum(sample["weight"] for sample in samples if sample["timestamp"] > timestamp)


@pytest.mark.parametrize(
    "settings",
    [{}, {"frequency": 10000}, {"flush": "exit"}, {"flush": "1h"}, {"rotate": "100ms"}],
    ids=str,
)
def test_busy_process_reacts_within_250_ms(settings):
    with paused_actor("spin pause", paused=1, **settings) as process:
        let_compute(process.pid, 50)
        before_resume = time.monotonic_ns()
        sampler("resume")
        resumed_at = cpu_ns(process.pid)
        let_compute(process.pid, 350)
        sampled_at_least = cpu_ns(process.pid) - resumed_at - REACTION_NS
        sampler("pause")
        after_pause = time.monotonic_ns()
        let_compute(process.pid, 350)
        go_on(process)
        assert finish(process) == []

    samples = Dump().samples()
    assert min(sample["timestamp"] for sample in samples) > before_resume
    assert Dump().info()["sampled_cpu_ns"] >= sampled_at_least
    assert weight_after(samples, after_pause) <= REACTION_NS


def test_process_that_samples_once_a_second_reacts_as_fast():
    with paused_actor("spin", frequency=1, log="debug") as process:
        sampler("pause")
        let_compute(process.pid, 250)
        assert any(line.endswith(" paused") for line in finish(process))


def test_paused_time_is_not_missing():
    with paused_actor("first 300 pause second 300", paused=1) as process:
        assert "paused" in sampler("report").stdout and Dump().info()["paused"]
        sampler("resume")
        finish(process)

    info, folded = Dump().info(), Dump().folded()
    assert folded.weight("first") == 0 and folded.weight("second") > 100 * MS
    assert info["sampled_cpu_ns"] == pytest.approx(info["actual_cpu_ns"], rel=0.02)
    assert info["actual_cpu_ns"] + info["paused_cpu_ns"] == pytest.approx(600e6, rel=0.1)
    assert info["warnings"] == []


def test_pause_writes_what_was_sampled_and_then_nothing():
    with paused_actor("first 50 pause second 300 pause second 300 pause", flush="1h") as process:
        sampler("pause")
        go_on(process)
        assert Dump().folded().weight("first") == pytest.approx(50 * MS, abs=SLACK)
        size = os.path.getsize("sampler.data")
        go_on(process)
        assert os.path.getsize("sampler.data") == size


@pytest.mark.parametrize("output", ["sampler.data", "out.%p"])
@pytest.mark.parametrize("child", ["fork", "fork exec SELF", "fork close-fds exec SELF fork"])
@pytest.mark.parametrize("command", ["pause", "resume"])
def test_later_descendants_obey_too(command, child, output):
    script = f"pause {child} second 100"
    with paused_actor(script, paused=int(command == "resume"), output=output) as process:
        sampler(command, output)
        finish(process)
    expected = 100 * MS if command == "resume" else 0
    assert Dump(output).folded().weight("second") == pytest.approx(expected, abs=SLACK)


def test_every_process_and_thread_of_a_tree_is_switched():
    with paused_actor("twin twin spin crowd 2 50", paused=1) as process:
        assert [process.stdout.readline() for _ in range(3)] == ["paused\n"] * 3
        sampler("resume")
        wait_until(lambda: len({sample["pid"] for sample in Dump().samples()}) == 4)
        process.communicate("")
    assert Dump().folded().weight("in_crowd") == pytest.approx(4 * 2 * 50 * MS, rel=0.15)


@needs_root
@pytest.mark.parametrize("rest", ["", "exec SELF"])
def test_process_of_another_user_is_switched(rest):
    script = f"fork setuid {NOBODY} {rest} pause second 400"
    with paused_actor(script, paused=1, unprivileged=True) as process:
        sampler("resume")
        assert finish(process) == []
    assert Dump().folded().weight("second") >= 150 * MS


@needs_root
@pytest.mark.parametrize("mode", [0o600, 0o644])
def test_only_who_may_write_the_dump_controls_the_run(mode):
    with paused_actor("pause first 200") as process:
        os.chmod("sampler.data", mode)
        assert "Permission denied" in sampler("pause", unprivileged=True, status=1).stderr
        finish(process)
    assert Dump().folded().weight("first") == pytest.approx(200 * MS, abs=SLACK)


def test_control_takes_no_signal_socket_or_thread():
    def traits(pid):
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
        status = dict(line.split(":\t") for line in lines)
        hosts_signals = ~(1 << 32)  # all but the one that glibc keeps for itself
        links = [os.readlink(path) for path in Path(f"/proc/{pid}/fd").iterdir()]
        sockets = [link for link in links if link.startswith("socket:")]
        return int(status["SigCgt"], 16) & hosts_signals, int(status["Threads"]), sockets

    # A thread that stays in one function is tried with perf_event, which has a guard for SIGIO.
    with paused_actor("pause first 150 pause", paused=1, timer="posix") as process:
        sampler("resume")
        go_on(process)
        assert traits(process.pid) == (0, 1, [])


def test_ended_run_cannot_be_controlled():
    profile(actor("first 10"))
    assert "ended" in sampler("resume", status=1).stderr


def test_delay_and_duration_count_from_the_start_of_the_run():
    with paused_actor("exec SELF spin", delay="1s", duration="1s") as process:
        start = Dump().info()["start_monotonic_ns"]
        wait_until(lambda: time.monotonic_ns() > start + 2e9)
        let_compute(process.pid, 200)
        finish(process)

    samples, info = Dump().samples(), Dump().info()
    assert samples[0]["timestamp"] >= start + 1e9
    assert weight_after(samples, start + 2e9) <= SLACK * 1000
    assert info["sampled_cpu_ns"] == pytest.approx(info["actual_cpu_ns"], rel=0.02)


def test_descendant_born_after_the_duration_is_not_sampled():
    dump = profile(actor("sleep 200 fork exec SELF second 100"), duration="100ms")
    assert dump.folded().weight("second") == 0


def test_each_resume_lasts_for_the_duration():
    with paused_actor("sleep 600 spin", paused=1, duration="500ms") as process:
        for _ in range(2):
            before = Dump().info()["samples"]
            sampler("resume")
            end = time.monotonic_ns() + 500e6
            wait_until(lambda: time.monotonic_ns() > end)
            let_compute(process.pid, 150)
            assert Dump().info()["paused"] and Dump().info()["samples"] > before
            assert weight_after(Dump().samples(), end) <= SLACK * 1000


def test_latest_of_the_program_and_the_command_wins():
    with paused_actor("stop first 100 pause second 400 pause start deep 2 100") as process:
        sampler("resume")
        go_on(process)
        sampler("pause")
        finish(process)
    folded = Dump().folded()
    assert folded.weight("second") >= 150 * MS
    assert folded.weight("first") == folded.weight("descend") == pytest.approx(100 * MS, abs=SLACK)


def test_brief_stretches_of_sampling_are_true_and_cheap():
    dump = profile(actor("blink 600"), paused=1)
    folded, info = dump.folded(), dump.info()
    tolerance = share_tolerance(0.5, info["samples"] / 2)
    assert folded.share("first") == pytest.approx(0.5, abs=tolerance)
    assert folded.share("second") == pytest.approx(0.5, abs=tolerance)
    assert info["sampled_cpu_ns"] == pytest.approx(info["actual_cpu_ns"], rel=0.05)
    flushes = dump.path.read_bytes().count(b"\xf5\x43\x4b\x9d")
    assert flushes <= 10 + info["duration_ns"] / 100e6


def test_every_event_pauses():
    script = "stop sleep 400 first 50 threads 3 5 mark unseen 5 start"
    dump = profile(actor(script), events="cpu,wall,alloc,lock", alloc_interval=1, paused=1)
    assert dump.info()["marks"] == 0
    assert dump.folded("--event", "wall").weight() < 200 * MS
    assert dump.folded("--event", "alloc").weight("threads") == 0


def test_wall_time_before_a_pause_is_kept():
    dump = profile(actor("sleep 300 stop sleep 50"), events="wall")
    assert dump.folded().weight() >= 300 * MS


def test_run_stays_paused_when_its_dump_is_started_over():
    with paused_actor("pause first 200 pause first 200 pause fork exec SELF second 100") as process:
        sampler("pause")
        go_on(process)
        os.rename("sampler.data", "moved")
        go_on(process)
        finish(process)
    assert Dump().info()["samples"] == 0


def test_record_has_flags_for_the_schedule():
    sampler("record", "--paused", "--", *actor("first 50 start second 100"))
    assert Dump().folded().weight("first") == 0 < Dump().folded().weight("second")


def test_paused_run_is_silent():
    assert run(actor("first 50"), env=agent_environment(paused=1)).stderr == ""
