"""A rotating run spreads over numbered files, and logrotate may do the same from outside."""

import os
import re
import shutil
import time
from collections import Counter
from pathlib import Path

import pytest

from actor import MS, SLACK, actor, finish, footprint, go_on, paused_actor
from harness import IS_ROOT, NOBODY, Dump, agent_environment, profile, run, sampler, wait_until

# The system's code has all its names only where its debug package is installed.
KNOWN_FRAME = r"[\w@]+|\[unsampled\]|(libc\.so\.6|ld-linux[-\w]+\.so\.2|\S*vdso\S*)\+0x\w+"
needs_root = pytest.mark.skipif(not IS_ROOT, reason="only root can be two users")
HEADER_SIZE = 80
# Makes a file in a period of its own, given a period of 100 ms.
NEXT_FILE = "sleep 100 mark next 1 flush "


def numbered(directory="."):
    return sorted(Path(directory).glob("sampler.data.[0-9]*"))


def identities(dump):
    return Counter((s["tid"], s["timestamp"], s["event"]) for s in dump.samples())


def assert_files_add_up(root="sampler.data"):
    """Each file opens alone, with nothing amiss, and no sample is in two."""
    merged = identities(Dump(root))
    assert set(merged.values()) == {1}
    # A numbered name stands for its siblings too.
    parts = [Dump(path) for path in numbered() if ".uid-" not in path.name]
    assert sum(map(identities, parts), Counter()) == merged
    for part in parts:
        info = part.info()
        assert (info["damaged_chunks"], info["unclean_processes"]) == (0, 0)
        assert info["program"] == "actor"
        frames = {frame for stack in part.folded() for frame in stack} if info["samples"] else ()
        assert [frame for frame in frames if not re.fullmatch(KNOWN_FRAME, frame)] == []


@pytest.mark.parametrize(
    "settings",
    [{}, *(pytest.param({"flush": when}, marks=pytest.mark.full) for when in ("exit", "1ms"))],
    ids=str,
)
def test_merged_files_equal_an_unrotated_run(settings):
    command = actor("first 100 twin exec SELF twin chatter 3 300 second 60")
    whole = profile(command, output="whole", **settings)
    rotated = profile(command, rotate="100ms", **settings)

    assert rotated.result.stderr == "" and len(numbered()) >= 3
    assert os.path.getsize("sampler.data") == HEADER_SIZE
    ours, theirs = rotated.info(), whole.info()
    for figure in "marks", "processes", "threads", "lost_samples", "unclean_processes":
        assert ours[figure] == theirs[figure], figure
    assert ours["marks"] == 4 * 3 * 300
    accounted = ours["sampled_cpu_ns"] + ours["overhead_cpu_ns"]
    assert accounted == pytest.approx(ours["actual_cpu_ns"], rel=0.1)
    for function, spent in ("first", 100 * MS), ("second", 4 * 60 * MS):
        assert rotated.folded().weight(function) == pytest.approx(spent, abs=2 * SLACK)
    assert_files_add_up()


def test_late_file_names_its_threads_marks_and_functions():
    profile(actor(f"name renamed mark next 1 first 20 {NEXT_FILE} second 150"), rotate="100ms")
    late = [Dump(path) for path in numbered()[1:]]
    assert sum(dump.folded().weight("main", "second") for dump in late) >= 150 * MS - SLACK
    assert "next" in [sample.get("mark") for dump in late for sample in dump.samples()]
    assert "renamed" in sampler("report", "--by", "thread", numbered()[-2], numbered()[-1]).stdout


def test_file_is_finished_only_after_its_period_or_its_run():
    with paused_actor("crowd 1 10 first 150 pause", rotate="1h") as process:
        assert not Dump("sampler.data.000001").info()["finished"]
        finish(process)
    assert Dump("sampler.data.000001").info()["finished"]


@pytest.mark.parametrize("keep", [1, 3, 18])
def test_keep_counts_files_even_across_idle_periods(keep):
    script = NEXT_FILE * (keep + 1) + "sleep 300 " + NEXT_FILE
    profile(actor(script), rotate="100ms", keep=keep, events="lock")
    assert len(numbered()) == keep and numbered()[0].name != "sampler.data.000001"


def test_only_this_runs_files_are_deleted():
    profile(actor(NEXT_FILE * 2), rotate="100ms")
    earlier = {path: path.read_bytes() for path in numbered()}
    with paused_actor("pause " + NEXT_FILE * 6, rotate="100ms", keep=2) as process:
        ours = numbered()[-1]
        number = int(ours.suffix[1:])
        bystanders = [Path(f"{ours}.gz"), Path("copy"), Path(f"{ours}.uid-7")]
        shutil.copy(ours, bystanders[0])
        shutil.copy(ours, bystanders[1])
        bystanders[2].write_text("notes")
        os.symlink("copy", f"{ours}.uid-8")
        earlier.update({path: path.read_bytes() for path in bystanders})
        finish(process)

    assert {path: path.read_bytes() for path in earlier} == earlier
    assert os.path.islink(f"{ours}.uid-8") and not ours.exists() and number > 2
    assert Dump("sampler.data.old").info()["marks"] == 2


@pytest.mark.parametrize(
    "plant", [lambda path: path.write_text("notes"), lambda p: p.symlink_to("x")]
)
def test_name_that_is_taken_is_left_alone_and_costs_no_sample(plant):
    with paused_actor("pause " + NEXT_FILE * 3, rotate="100ms") as process:
        taken = [Path(f"sampler.data.{number:06}") for number in range(2, 300)]
        for path in taken:
            if not path.exists():
                plant(path)
        assert finish(process) == []
    assert Dump().info()["marks"] == 3 and not os.path.exists("x")


def test_pause_does_not_rotate_the_evidence_away():
    with paused_actor("first 50 stop first 150 pause first 400 pause", rotate="100ms") as process:
        before = numbered()
        go_on(process)
        assert numbered() == before


def test_idle_process_holds_no_rotated_file():
    with paused_actor("pause " + NEXT_FILE * 4 + "pause", rotate="100ms", keep=1) as process:
        before = footprint(process.pid)
        go_on(process)
        after = footprint(process.pid)
        held = [os.readlink(path) for path in Path(f"/proc/{process.pid}/fd").iterdir()]
    assert not any("sampler.data.0" in path for path in held)
    assert (after["descriptors"], after["mappings"]) == (before["descriptors"], before["mappings"])


def test_file_per_process_rotates_too():
    dump = profile(actor("twin " + NEXT_FILE * 3), output="out.%p", rotate="100ms")
    assert dump.info()["marks"] == 6 and len(os.listdir()) >= 2 * (1 + 4)


@needs_root
@pytest.mark.parametrize("rest", ["", "exec SELF"])
def test_users_share_a_directory_that_all_can_write(rest):
    script = f"mark root 1 fork setuid {NOBODY} {rest} chatter 2 300"
    result = run(actor(script), env=agent_environment(unprivileged=True, rotate="100ms"))
    assert result.stderr == "" and Dump().info()["marks"] == 601
    assert {path.stat().st_mode & 0o777 for path in numbered()} == {0o600}
    assert_files_add_up()


@needs_root
def test_user_who_cannot_write_the_directory_loses_nothing():
    os.mkdir("roots", 0o755)
    command = actor(f"fork setuid {NOBODY} twin chatter 2 300")
    dump = profile(command, output="roots/sampler.data", rotate="100ms")
    (warning,) = dump.result.stderr.splitlines()
    assert "cannot rotate" in warning and "Permission denied" in warning
    assert (dump.info()["marks"], dump.info()["processes"]) == (1200, 3)


@needs_root
def test_root_deletes_what_its_workers_cannot():
    os.chmod(".", 0o1777)
    profile(actor(f"fork setuid {NOBODY} " + NEXT_FILE * 4), rotate="100ms", keep=2)
    assert len({path.name.split(".")[2] for path in numbered()}) == 2


def move(path):
    os.rename(path, f"{path}.1")


def move_and_create(path):
    move(path)
    Path(path).touch(0o600)


def copy_and_truncate(path):
    shutil.copy(path, f"{path}.1")
    os.truncate(path, 0)


def logrotate(*directives):
    def rotate(path):
        lines = ["rotate 1", "su root root" if IS_ROOT else "", *directives]
        Path("rules").write_text(f"{os.path.abspath(path)} {{\n" + "\n".join(lines) + "\n}\n")
        os.chmod("rules", 0o644)
        run(["logrotate", "--force", "--state", "state", "rules"])

    return pytest.param(rotate, id="logrotate-" + directives[0], marks=pytest.mark.full)


@pytest.mark.parametrize("host", ["", "crowd 1 0", "close-fds crowd 1 0"])
@pytest.mark.parametrize(
    "rotate",
    [move, move_and_create, copy_and_truncate, logrotate("create"), logrotate("copytruncate")],
)
def test_dump_that_was_moved_or_emptied_is_followed_by_one_that_opens(rotate, host):
    script = f"{host} mark a 5 flush pause mark b 7 second 60 fork exec SELF mark c 9"
    with paused_actor(script) as process:
        inode = os.stat("sampler.data").st_ino
        rotate("sampler.data")
        was_emptied = os.stat("sampler.data.1").st_ino != inode
        assert len(finish(process)) == was_emptied

    assert (Dump("sampler.data.1").info()["marks"], Dump().info()["marks"]) == (5, 16)
    assert Dump().folded().weight("main", "second") >= 60 * MS - SLACK
    assert "c" in [sample.get("mark") for sample in Dump().samples()]


def test_moving_the_dump_under_a_busy_tree_loses_nothing():
    with paused_actor("pause twin twin chatter 2 400", flush="1ms") as process:
        process.stdin.write("\n")
        process.stdin.flush()
        for number in range(8):
            wait_until(lambda: os.path.exists("sampler.data") or process.poll() is not None)
            time.sleep(0.04)
            if os.path.exists("sampler.data"):
                os.rename("sampler.data", f"moved-{number}")
        assert process.communicate()[1] == ""
    parts = [Dump(name) for name in os.listdir()]
    assert sum(part.info()["marks"] for part in parts) == 4 * 2 * 400


def test_dump_that_was_emptied_just_before_a_write_starts_again():
    with paused_actor("mark a 5 flush pause mark b 7") as process:
        path = Path("sampler.data")
        path.write_bytes(path.read_bytes()[HEADER_SIZE:])
        assert len(finish(process)) == 1
    assert os.listdir() == ["sampler.data"] and Dump().info()["marks"] == 7


def test_tree_warns_once_of_a_deleted_dump():
    with paused_actor("pause twin twin first 30", flush="10s") as process:
        os.remove("sampler.data")
        assert len(finish(process)) == 1
