"""One run makes one dump, and destroys no other file."""

import os
import shutil
import stat
import sys
from pathlib import Path

import pytest

from actor import MS, SLACK, actor, finish, paused_actor
from harness import IS_ROOT, NOBODY, Dump, agent_environment, profile, run, sampler, start


def files():
    return sorted(os.listdir())


def assert_spent(dump, first=0, second=0):
    folded = dump.folded()
    spent = (folded.weight("first"), folded.weight("second"))
    assert spent == pytest.approx((first * MS, second * MS), abs=SLACK)


def test_descendants_join_one_dump_wherever_they_go():
    os.mkdir("elsewhere")
    dump = profile(actor("first 100 cd elsewhere fork close-fds exec SELF fork second 100"))

    assert files() == ["elsewhere", "sampler.data"] and not os.listdir("elsewhere")
    assert dump.info()["processes"] == 3
    assert_spent(dump, first=100, second=100)


def test_fork_does_not_repeat_unflushed_samples():
    assert_spent(profile(actor("first 100 fork fork second 100"), flush="exit"), 100, 100)


def test_exec_flushes_and_counts_no_time_twice():
    dump = profile(actor("first 200 exec SELF second 100"), flush="exit")
    assert_spent(dump, first=200, second=100)
    info = dump.info()
    assert info["processes"] == 1
    assert 300e6 <= info["actual_cpu_ns"] < 400e6


def test_processes_have_their_names_and_command_lines():
    shutil.copy(actor()[0], "other-program")
    dump = profile(actor("first 50 fork exec ./other-program second 57"))

    description = sampler("info", dump.path).stdout
    assert "actor first 50 fork" in description and "./other-program second 57" in description
    by_process = sampler("report", "--by", "process", dump.path).stdout
    assert "actor" in by_process and "other-program" in by_process


def test_renamed_thread_shows_its_new_name():
    profile(actor("name renamed first 50"))
    assert "renamed" in sampler("report", "--by", "thread").stdout


def test_concurrent_descendants_do_not_damage_the_dump():
    command = " ".join(map(str, actor("first 30")))
    dump = profile(["sh", "-c", f"{command} & " * 16 + "wait"], frequency=10000, flush="1ms")
    info = dump.info()
    assert (info["processes"], info["damaged_chunks"], info["lost_samples"]) == (17, 0, 0)
    assert dump.folded().weight("first") == pytest.approx(16 * 30 * MS, rel=0.15)


def test_descendant_that_outlives_the_first_process_is_kept():
    command = " ".join(map(str, actor("second 150")))
    # The run's pipes close, and profile() returns, only once the orphan has ended.
    assert_spent(profile(["sh", "-c", f"{command} &"]), second=150)


def test_percent_p_gives_a_file_per_process():
    profile(actor("first 100 fork second 50 exec SELF second 50"), output="out.%p.data")

    dumps = [Dump(name) for name in files()]
    assert len(dumps) == 2
    for dump in dumps:
        (pid,) = {sample["pid"] for sample in dump.samples()}
        assert dump.path.name == f"out.{pid}.data"
    parent, child = sorted(dumps, key=lambda dump: dump.folded().weight("second"))
    assert_spent(parent, first=100)
    assert_spent(child, second=100)


@pytest.mark.parametrize("child", ["fork second 100", "fork exec SELF second 100"])
def test_follow_off_profiles_the_first_process_through_its_execs(child):
    dump = profile(actor(f"first 50 exec SELF first 50 {child}"), follow=0)
    assert files() == ["sampler.data"] and dump.info()["processes"] == 1
    assert_spent(dump, first=100)


def test_only_sampler_run_is_added_to_the_environment():
    env = agent_environment()
    seen = run(["env"], env=env).stdout.splitlines()
    given = run(["env"]).stdout.splitlines() + [f"LD_PRELOAD={env['LD_PRELOAD']}"]
    assert [line.split("=")[0] for line in set(seen) ^ set(given)] == ["SAMPLER_RUN"]


def test_dump_holds_nothing_of_the_environment():
    dump = profile(actor("first 50"), env={"PASSWORD": "correct-horse-battery"})
    assert b"correct-horse" not in dump.path.read_bytes()


@pytest.mark.parametrize("value", ["garbage", "1:2:3", "/" * 5000])
def test_foreign_sampler_run_starts_a_run_of_its_own(value):
    assert_spent(profile(actor("first 100"), env={"SAMPLER_RUN": value}), first=100)


def test_new_run_replaces_every_copy_of_an_older_sampler_run():
    script = """if True:
        import ctypes, sys
        def array(*words):
            return (ctypes.c_char_p * (len(words) + 1))(*(word.encode() for word in words))
        variables = array(sys.argv[1], "SAMPLER_RUN=stale", "SAMPLER_RUN=stale")
        ctypes.CDLL(None).execve(b"/usr/bin/env", array("env"), variables)
    """
    preload = f"LD_PRELOAD={agent_environment()['LD_PRELOAD']}"
    seen = run([sys.executable, "-c", script, preload]).stdout
    assert "SAMPLER_RUN=" in seen and "stale" not in seen and preload in seen


def test_rerun_keeps_the_earlier_dump():
    profile(actor("first 200"))
    dump = profile(actor("second 200"))

    assert files() == ["sampler.data", "sampler.data.old"] and dump.result.stderr == ""
    assert_spent(dump, second=200)
    assert_spent(Dump("sampler.data.old"), first=200)


def test_brief_commands_do_not_displace_the_earlier_dump():
    profile(actor("first 300"))
    for _ in range(3):
        profile(["true"])

    assert_spent(Dump("sampler.data.old"), first=300)
    report = sampler("report", status=None)
    assert "sampler.data.old" in report.stdout + report.stderr


def test_agent_is_idle_inside_sampler():
    before = profile(actor("first 100")).path.read_bytes()
    assert "burn" in sampler("report", env=agent_environment()).stdout
    assert files() == ["sampler.data"] and Path("sampler.data").read_bytes() == before


def test_second_run_steps_aside_for_one_that_is_still_writing():
    with paused_actor("first 100 pause first 100") as earlier:
        (notice,) = profile(actor("second 100")).result.stderr.splitlines()
        assert finish(earlier) == []

    _, aside = files()
    assert aside.startswith("sampler.data.pid-") and aside in notice
    assert_spent(Dump("sampler.data"), first=200)
    assert_spent(Dump(aside), second=100)


def test_runs_that_start_together_each_keep_a_dump():
    script = " ".join(map(str, actor("first 60 pause")))
    preload = f"LD_PRELOAD={agent_environment()['LD_PRELOAD']}"
    os.mkfifo("gate")
    gate = os.open("gate", os.O_RDWR)
    with start(["sh", "-c", f"{preload} {script} <gate & " * 6 + "wait"]) as shell:
        assert [shell.stdout.readline() for _ in range(6)] == ["paused\n"] * 6
        os.write(gate, b"\n" * 6)
        shell.communicate()
    os.close(gate)

    dumps = [Dump(name) for name in files() if name != "gate"]
    assert [dump.info()["processes"] for dump in dumps] == [1] * 6
    for dump in dumps:
        assert_spent(dump, first=60)


@pytest.mark.parametrize("target_exists", [True, False])
@pytest.mark.parametrize("link", ["sampler.data", "sampler.data.old"])
def test_planted_symlink_is_not_followed(link, target_exists):
    if target_exists:
        profile(actor("first 100"), output="target")
    before = Path("target").read_bytes() if target_exists else None
    os.symlink("target", link)

    profile(actor("second 100"))
    profile(actor("second 100"))
    assert (Path("target").read_bytes() if os.path.exists("target") else None) == before


def test_symlink_planted_during_the_run_is_not_followed():
    Path("target").write_text("precious")
    with paused_actor("first 50 pause close-fds first 150 fork exec SELF second 50") as process:
        os.remove("sampler.data")
        os.symlink("target", "sampler.data")
        finish(process)
    assert Path("target").read_text() == "precious"


@pytest.mark.parametrize("name", ["sampler.data", "sampler.data.old"])
def test_file_that_is_not_a_dump_is_never_overwritten(name):
    Path(name).write_text("a thesis")
    for _ in range(3):
        profile(actor("first 100"))
    assert b"a thesis" in [Path(other).read_bytes() for other in files()]


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_output_that_is_no_regular_file_is_left_alone_with_a_warning(make):
    make("sampler.data")
    before = os.stat("sampler.data")
    (warning,) = profile(actor("first 50")).result.stderr.splitlines()
    assert "sampler.data" in warning
    assert os.path.samestat(before, os.stat("sampler.data"))


def test_dump_is_private_whatever_the_umask():
    run(actor("first 20"), env=agent_environment(), umask=0)
    assert stat.S_IMODE(os.stat("sampler.data").st_mode) == 0o600


@pytest.mark.skipif(not IS_ROOT, reason="only root can drop privileges")
def test_descendant_of_another_user_writes_a_sibling_that_is_merged():
    env = agent_environment(unprivileged=True)
    run(actor(f"first 100 fork setuid {NOBODY} exec SELF second 100"), env=env)

    assert files() == ["sampler.data", f"sampler.data.uid-{NOBODY}"]
    assert [stat.S_IMODE(os.stat(name).st_mode) for name in files()] == [0o600, 0o600]
    assert_spent(Dump(), first=100, second=100)

    assert_spent(profile(actor("first 50")), first=50)
    assert_spent(Dump("sampler.data.old"), first=100, second=100)
