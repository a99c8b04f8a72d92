"""However the host ends and whatever happens to its dump, the host is unharmed and we say so."""

import os
import signal
from pathlib import Path

import pytest

from actor import MS, SLACK, actor, finish, footprint, go_on, paused_actor
from harness import IS_ROOT, NOBODY, Dump, agent_environment, profile, run, sampler

UNCLEAN = "did not exit cleanly"


@pytest.mark.parametrize("fatal", ["SIGABRT", "SIGSEGV", "SIGKILL", "SIGTERM"])
def test_death_costs_only_the_last_flush_interval(fatal):
    signo = int(getattr(signal, fatal))
    dump = profile(actor(f"first 350 raise {signo}"), status=-signo)

    assert dump.folded().weight("first") >= 250 * MS - SLACK
    assert dump.info()["damaged_chunks"] == 0
    assert UNCLEAN in sampler("info").stdout


def test_shorter_flush_interval_loses_less():
    dump = profile(actor("first 90 raise 9"), status=-9, flush="10ms")
    assert dump.folded().weight("first") >= 80 * MS - SLACK


def test_killed_host_keeps_the_samples_of_ended_and_idle_threads():
    dump = profile(actor("threads 3 50 first 150 raise 9"), status=-9)
    assert dump.folded().weight("in_thread") == pytest.approx(150 * MS, abs=SLACK)


def test_underscore_exit_loses_nothing():
    dump = profile(actor("first 150 _exit 3"), status=3, flush="exit")
    assert dump.folded().weight("first") == pytest.approx(150 * MS, abs=SLACK)
    assert UNCLEAN in sampler("info").stdout


def test_clean_exit_is_not_called_unclean():
    profile(actor("first 20 fork exec SELF second 20"))
    assert UNCLEAN not in sampler("info").stdout


def test_old_kernel_gets_one_warning_and_no_dump():
    preload = f"LD_PRELOAD={agent_environment()['LD_PRELOAD']}"
    script = "echo ran; /bin/echo child"
    result = run(["setarch", "--uname-2.6", "env", preload, "sh", "-c", script])
    (warning,) = result.stderr.splitlines()
    assert "needs glibc 2.35 and Linux 5.10" in warning and "Linux 2.6" in warning
    assert result.stdout == "ran\nchild\n" and os.listdir() == []


def test_missing_directory_gets_one_warning():
    result = profile(actor("first 50 fork exec SELF first 150"), output="absent/out").result
    (warning,) = result.stderr.splitlines()
    assert "absent/out" in warning and "No such file or directory" in warning


def test_unwritable_directory_gets_one_warning():
    os.mkdir("locked", 0o555)
    result = profile(actor("fork exec SELF first 150"), cwd="locked", unprivileged=True).result
    (warning,) = result.stderr.splitlines()
    assert "sampler.data" in warning and "Permission denied" in warning


@pytest.mark.parametrize("name", ["x" * 300, "y/" * 3000])
def test_overlong_output_gets_one_warning(name):
    assert len(profile(actor("first 20"), output=name).result.stderr.splitlines()) == 1


@pytest.mark.parametrize("free_kilobytes", [0, 4])
def test_full_disk_gets_one_warning(free_kilobytes):
    in_namespace = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    mount = "mount -t tmpfs -o size=64k none disk"
    os.mkdir("disk")
    if run([*in_namespace, mount], status=None).returncode != 0:
        pytest.skip("cannot mount a small file system here")
    variables = agent_environment(output="disk/out", flush="1ms")
    host = [f"{k}={v}" for k, v in variables.items()] + actor("first 600")
    fill = f"head -c {64 - free_kilobytes}K /dev/zero >disk/filler"

    result = run([*in_namespace, f'{mount}; {fill}; env "$@"; cp disk/* .', "sh", *host])

    (warning,) = result.stderr.splitlines()
    assert "disk/out" in warning and "No space left on device" in warning
    if free_kilobytes:
        assert Dump("out").folded().weight("first") > 0


@pytest.mark.parametrize(
    "damage", [os.remove, lambda path: os.truncate(path, 0)], ids=["deleted", "truncated"]
)
def test_dump_lost_under_the_host_starts_again_with_one_warning(damage):
    with paused_actor("first 150 pause second 400") as process:
        damage("sampler.data")
        (warning,) = finish(process)

    assert "sampler.data" in warning
    assert Dump().folded().weight("main", "second", "burn") >= 400 * MS - SLACK


def test_dump_cut_short_under_the_host_still_opens():
    with paused_actor("first 250 pause second 300") as process:
        os.truncate("sampler.data", os.path.getsize("sampler.data") - 5)
        assert len(finish(process)) <= 1
    assert Dump().folded().weight("second") >= 300 * MS - SLACK


def test_directory_removed_under_the_host_gets_one_warning():
    os.mkdir("place")
    with paused_actor("first 50 pause second 400", output="place/out") as process:
        os.remove("place/out")
        os.rmdir("place")
        (warning,) = finish(process)
    assert "place/out" in warning


def test_file_put_in_the_place_of_the_dump_is_not_written_to():
    with paused_actor("first 50 pause close-fds second 250") as process:
        os.remove("sampler.data")
        Path("sampler.data").write_text("the host's own")
        finish(process)
    assert Path("sampler.data").read_text() == "the host's own"


@pytest.mark.skipif(not IS_ROOT, reason="only root can drop privileges")
@pytest.mark.parametrize("prefix", ["", "setpriv --bounding-set -dac_override,-dac_read_search"])
def test_dump_is_not_replaced_while_its_run_goes_on_as_another_user(prefix):
    variables = [f"{name}={value}" for name, value in agent_environment().items()]
    script = f"setuid {NOBODY} exec SELF first 50 pause second 50"
    with paused_actor(script, unprivileged=True) as service:
        (notice,) = run([*prefix.split(), "env", *variables, "true"]).stderr.splitlines()
        assert "another run is using it" in notice
        assert finish(service) == []
    assert Dump().folded().weight("burn") == pytest.approx(100 * MS, abs=SLACK)


@pytest.mark.skipif(not IS_ROOT, reason="only root can drop privileges")
def test_run_that_soon_went_on_as_another_user_is_not_taken_for_a_brief_one():
    profile(actor("first 60"))
    run(actor(f"setuid {NOBODY} exec SELF second 60"), env=agent_environment(unprivileged=True))
    assert profile(["true"]).result.stderr == ""
    assert Dump("sampler.data.old").folded().weight("second") > 0


def test_warning_to_a_closed_pipe_does_not_kill_the_host():
    reader, writer = os.pipe()
    os.close(reader)
    run(actor("first 20"), env=agent_environment(output="absent/out"), stderr=writer)
    os.close(writer)


@pytest.mark.parametrize("frequency", [None, 10000])
def test_threads_that_ended_leave_nothing_behind(frequency):
    script = "crowd 20 5 pause threads 1000 0 crowd 300 1 crowd 20 10 pause"
    with paused_actor(script, frequency=frequency) as process:
        before = footprint(process.pid)
        go_on(process)
        after = footprint(process.pid)
        finish(process)

    assert (after["timers"], after["descriptors"]) == (before["timers"], before["descriptors"])
    assert after["mappings"] <= before["mappings"] + 64
    assert after["resident_kb"] <= before["resident_kb"] + 1024


def test_memory_does_not_grow_with_samples():
    with paused_actor("deep 200 300 pause deep 200 700 pause", frequency=10000) as process:
        before = footprint(process.pid)
        go_on(process)
        after = footprint(process.pid)
        finish(process)
    assert after["resident_kb"] <= before["resident_kb"] + 128
