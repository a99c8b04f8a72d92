"""With SAMPLER_WRITER=thread, the dump is as whole and as easy to control as without."""

import os
import shutil
from pathlib import Path

import pytest

from actor import MS, SLACK, actor, finish, footprint, go_on, paused_actor
from harness import IS_ROOT, NOBODY, Dump, profile, sampler, wait_until

full = pytest.mark.full


def thread_names(pid):
    try:
        return sorted(path.read_text().strip() for path in Path(f"/proc/{pid}/task").glob("*/comm"))
    except OSError:
        return None


def assert_spent(dump, first, second):
    folded = dump.folded("--event", "cpu")
    spent = (folded.weight("first"), folded.weight("second"))
    assert spent == pytest.approx((first * MS, second * MS), abs=SLACK)


@pytest.mark.parametrize("events, name", [("cpu", "sampler-writer"), ("wall", "sampler-wall")])
def test_one_helper_stays_and_the_host_holds_no_descriptor_of_the_dump(events, name):
    with paused_actor("fork pause", writer="thread", events=events) as process:
        child = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().strip()
        for pid in process.pid, child:
            wait_until(lambda: thread_names(pid) == ["actor", name])
            links = [os.readlink(path) for path in Path(f"/proc/{pid}/fd").iterdir()]
            assert not any("sampler.data" in link for link in links)
        wait_until(lambda: Dump().info()["processes"] == 2)
        assert finish(process) == []


def test_record_has_the_flag():
    sampler("record", "--writer", "thread", "--", *actor("first 50 fork exec SELF second 50"))
    assert_spent(Dump(), 50, 50)
    assert Dump().info()["warnings"] == []


@full
@pytest.mark.skipif(not IS_ROOT, reason="only root can drop privileges")
@pytest.mark.parametrize(
    "steps",
    [
        "fork setuid {}",
        "setuid {} fork",
        "close-fds setuid {}",
        "close-fds fork setuid {}",
        "close-fds linger fork setuid {}",
    ],
)
def test_process_that_drops_root_keeps_its_way_to_the_dump(steps):
    os.mkdir("private", 0o700)
    script = f"first 50 {steps.format(NOBODY)} second 150"
    dump = profile(actor(script), writer="thread", output="private/out")
    assert dump.result.stderr == "" and os.listdir("private") == ["out"]
    assert_spent(dump, 50, 150)


@full
def test_commands_reach_a_process_and_its_later_forks():
    with paused_actor("first 50 pause fork second 400", writer="thread", paused=1) as process:
        sampler("resume")
        finish(process)
    assert Dump().folded().weight("first") == 0 and Dump().folded().weight("second") >= 150 * MS


@full
def test_pause_writes_a_flight_recorder_of_many_batches():
    with paused_actor("mark m 200000 spin", writer="thread", overwrite=1) as process:
        assert Dump().info()["marks"] == 0
        sampler("pause")
        wait_until(lambda: Dump().info()["marks"] == 200000)
        assert finish(process) == []


@full
@pytest.mark.parametrize("lose", [os.remove, lambda path: shutil.move(path, "moved")])
def test_dump_that_is_taken_away_starts_again(lose):
    with paused_actor("pause second 300", writer="thread") as process:
        lose("sampler.data")
        assert len(finish(process)) == (lose is os.remove)
    assert_spent(Dump(), 0, 300)


@full
def test_flushes_and_ended_threads_leave_nothing_behind():
    script = "crowd 20 5 first 50 pause threads 100 3 first 200 crowd 20 5 pause"
    with paused_actor(script, writer="thread", flush="1ms") as process:
        before = footprint(process.pid)
        go_on(process)
        after = footprint(process.pid)
        finish(process)
    assert after["descriptors"] == before["descriptors"]
    assert after["mappings"] <= before["mappings"] + 8
    assert after["resident_kb"] <= before["resident_kb"] + 512
    assert Dump().info()["lost_samples"] == 0
