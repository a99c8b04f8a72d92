"""What is recorded of a process that was running already, and where it goes."""

import os
from pathlib import Path

import pytest

from actor import MS, SLACK
from harness import SAMPLER, Dump, sampler, start, wait_until
from subjects import (
    WATCHER,
    assert_detached,
    await_timers,
    children_of,
    obedient,
    recording,
    report,
    subject,
    thread_names,
    timer_count,
)

MIB = 1 << 20


def ends():
    return [process["end"] for process in Dump().info()["process_list"]]


def test_old_and_new_threads_are_sampled_and_earlier_time_is_not():
    with obedient(threads=2) as target:
        target.tell("threads")
        with recording(target.pid):
            target.tell("threads")
    folded = Dump().folded()
    assert folded.weight("old_worker", "burn") == pytest.approx(200 * MS, abs=SLACK)
    assert folded.weight("new_worker", "burn") == pytest.approx(100 * MS, abs=SLACK)
    assert folded.weight() == pytest.approx(300 * MS, abs=SLACK)
    assert Dump().folded("--creation-stacks").weight("obey", "new_worker") > 0
    assert "Warning" not in report()
    assert ends() == ["detached"]


def test_sleepers_have_their_stacks_and_names():
    with subject("sleepers", "sleep", "all") as target:
        dump = target.record("--events", "wall", duration="300ms")
    for name in "pause", "read", "long_write", "mutex_lock":
        assert dump.folded("--thread", name).share("sleep_for_ever", f"in_{name}") > 0.95


def test_memory_counts_from_each_attach_and_says_so():
    with obedient() as target:
        target.tell("keep-before")
        for interval in "1G", "1":
            with recording(target.pid, "--events", "alloc", "--alloc-interval", interval):
                target.tell("keep-after")
    for event in "live", "peak":
        assert Dump().folded("--event", event).weight() == 3 * MIB
        text = report("--event", event)
        assert "only what was allocated since attaching" in text and "Warning" not in text


def test_waits_for_locks_are_seen_and_earlier_ones_are_said_to_be_missing():
    with obedient() as target:
        for _ in range(2):
            with recording(target.pid, "--events", "lock"):
                target.tell("contend")
            assert Dump().folded().weight("wait_for_mutex") > 20 * MS
            assert Dump().folded("--event", "held").share("contend") > 0.5
    assert "Waits that began before attaching are not seen" in report()


def test_the_end_of_the_process_ends_the_recording():
    with obedient() as target, recording(target.pid) as recorder:
        target.tell("burn")
        target.tell("exit", awaits=False)
        assert recorder.wait(20) == 0
    (process,) = Dump().info()["process_list"]
    assert (process["end"], process["exit_status"]) == ("exit", 7)
    assert Dump().folded().weight("burn") == pytest.approx(100 * MS, abs=SLACK)


def test_a_killed_process_is_said_to_be():
    with obedient() as target, recording(target.pid) as recorder:
        target.process.kill()
        assert recorder.wait(20) == 0
    assert "ended without a last record" in report()


@pytest.mark.parametrize("word", ["exec", "unshare"])
def test_the_agent_comes_back_and_tells_of_the_gap(word):
    with obedient() as target, recording(target.pid):
        target.tell("burn")
        target.tell(word)
        await_timers(target.pid)
        target.tell("burn")
    assert ends() == ["detached"]
    assert Dump().folded().weight("burn") == pytest.approx(200 * MS, abs=2 * SLACK)
    assert "had to be attached again 1 time" in report()


def test_the_agent_leaves_before_a_filter_and_says_why_it_stays_away():
    with obedient() as target, recording(target.pid) as recorder:
        target.tell("forbid-timers")
        assert "is no longer recorded" in recorder.stderr.readline()
        target.tell("burn")
        assert recorder.wait(20) == 0
    assert "seccomp filter" in report()


def test_new_children_are_followed():
    with obedient() as target, recording(target.pid):
        target.tell("fork")
        await_timers(children_of(target.pid)[0])
        target.tell("burn")
        target.tell("exit")
    assert ends() == ["detached", "exit"]
    assert Dump().folded().weight("burn") == pytest.approx(100 * MS, abs=SLACK)
    assert "Warning" not in report()


def test_children_that_were_missed_are_accounted_for():
    with obedient() as target, recording(target.pid, "--no-follow"):
        for word in "fork", "burn", "exit":
            target.tell(word)
    assert "is in no record" in report() and "not attached to" in report()


@pytest.mark.parametrize("flags", [[], ["--children"]])
def test_existing_children_are_taken_or_named(flags):
    with obedient() as target:
        for word in "fork", "burn":
            target.tell(word)
        with recording(target.pid, *flags):
            if flags:
                await_timers(children_of(target.pid)[0])
            target.tell("burn")
    assert len(ends()) == 1 + len(flags)
    assert Dump().folded().weight() == pytest.approx(100 * MS * len(flags), abs=SLACK)
    assert ("--children takes it too" in report()) == (not flags)


@pytest.mark.parametrize("spelling", ["-p A,B", "-p A -p B", "-p A B", "--pid A_B", "-p A,B,A"])
def test_several_processes_however_they_are_typed(spelling):
    with obedient() as first, obedient() as second:
        words = spelling.replace("A", str(first.pid)).replace("B", str(second.pid)).split()
        sampler("record", *(word.replace("_", "\n") for word in words), "--duration", "10ms")
        pids = {process["pid"] for process in Dump().info()["process_list"]}
        assert pids == {first.pid, second.pid}


def test_a_thread_stands_for_its_process():
    with obedient(threads=2) as target:
        tid = max(set(map(int, os.listdir(f"/proc/{target.pid}/task"))) - {target.pid})
        sampler("record", "-p", tid, "--duration", "10ms")
        assert Dump().info()["process_list"][0]["pid"] == target.pid


def test_each_attach_has_its_own_settings_and_output():
    with subject("busy", "compute") as target:
        target.record("-o", "a.%p", "--depth", "1", "--frequency", "100", duration="100ms")
        target.record("--overwrite", duration="100ms")
        target.record("--append", "--flush", "exit", duration="100ms")
        assert max(map(len, Dump(f"a.{target.pid}").folded())) <= 2
    assert Dump().info()["runs"] == 2
    assert Dump().folded().share("main", "mix") > 0.9
    assert Path("sampler.data").stat().st_mode & 0o777 == 0o600


def test_an_earlier_dump_is_kept_and_one_in_use_is_refused():
    with obedient() as first, obedient() as second:
        first.record()
        earlier = Path("sampler.data").read_bytes()
        with recording(first.pid):
            result = sampler("record", "-p", second.pid, status=125)
            assert "another run is writing sampler.data" in result.stderr
            assert "The run is still going" in report()
    assert Path("sampler.data.old").read_bytes() == earlier


def test_rotation_keeps_the_newest_files():
    with subject("busy", "compute") as target:
        dump = target.record("--rotate", "100ms", "--keep", "2", duration="450ms")
    files = sorted(Path().glob("sampler.data.0*"))
    assert len(files) == 2 and int(files[0].suffix[1:]) > 2
    assert dump.folded().share("mix") > 0.9
    assert Dump(files[0]).info()["process_list"][0]["pid"] == target.pid


def test_pause_and_resume_reach_the_process():
    """Each takes a moment, so the process works until the dump shows it."""

    def recorded():
        return Dump().folded().weight("burn")

    def gain_from_work():
        before = recorded()
        for _ in range(3):
            target.tell("burn")
        return recorded() - before

    with obedient() as target, recording(target.pid, "--paused"):
        assert gain_from_work() == 0
        sampler("resume")
        wait_until(gain_from_work)
        sampler("pause")
        wait_until(lambda: not gain_from_work())
        until_paused = recorded()
        target.tell("burn")
    assert recorded() == pytest.approx(until_paused, abs=SLACK)


def test_a_dump_that_is_deleted_ends_the_recording_with_an_error():
    with obedient() as target:
        with start([SAMPLER, "record", "-p", target.pid]) as recorder:
            await_timers(target.pid)
            os.unlink("sampler.data")
            assert recorder.wait(20) == 125 and "was deleted" in recorder.stderr.read()
        assert_detached(target.pid)


def test_names_come_from_a_program_that_was_replaced():
    with subject("busy", "compute", flags=("-DREPLACED",)) as target:
        program = Path(os.readlink(f"/proc/{target.pid}/exe"))
        program.unlink()
        program.write_text("an upgrade")
        dump = target.record(duration="100ms")
    assert dump.folded().share("main", "mix") > 0.9


def test_top_attaches_and_leaves_nothing_behind():
    os.mkdir("temporary")
    with subject("busy", "compute") as target:
        options = ["-p", target.pid, "--interval", "300ms"]
        shown = sampler("top", *options, "--count", "2", env={"TMPDIR": "temporary"}).stdout
        assert shown.count(" mix ") == 2
        assert_detached(target.pid)
        with start([SAMPLER, "top", *options], env={"TMPDIR": "temporary"}) as top:
            wait_until(lambda: timer_count(target.pid))
            top.kill()
        wait_until(lambda: WATCHER not in thread_names(target.pid) and not os.listdir("temporary"))
    assert sorted(os.listdir()) == ["progress", "temporary"]
