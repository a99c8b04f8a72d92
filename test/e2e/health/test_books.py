"""Health is checked against the kernel's accounts, and names the time that the dump lacks."""

import resource
import signal
from pathlib import Path

import pytest
from actor import SLACK, actor
from commands import command_chunk
from dumpwriter import CONTINUED, FIRST_OF_RUN, FORKED, KEEPS_BOOKS, LAUNCH, MS, SECOND, DumpWriter
from harness import Dump, compile_program, profile, sampler
from synthetic import begin

STATIC = 1


def busy(dump, ms, pid=100, flags=0, **fields):
    flags |= KEEPS_BOOKS | FIRST_OF_RUN * (pid == 100)
    _, process, app = begin(dump, pid=pid, flags=flags, time=pid * MS, **fields)
    for _ in range(ms // 4):
        process.sample(app.stack("leaf"))
    return process


def family(charged_ms, launch_pid=None, child_end="exit", **child_fields):
    """A parent of 400 ms that was charged for its children, one of which shows 400 ms."""
    dump = DumpWriter()
    parent = busy(dump, 400, name="make")
    child = busy(dump, 400, pid=101, **{"parent_pid": 100, **child_fields})
    child.end() if child_end else child.status()
    if launch_pid:
        parent.add(LAUNCH, [0, launch_pid, STATIC], ["/bin/static"])
    parent.end(children_clock_ns=charged_ms * MS)
    return dump


def test_books_that_balance_get_no_remark_and_a_childs_exit_is_unsampled():
    info = family(401).write().info()
    assert info["warnings"] == info["notes"] == []
    assert info["sampled_cpu_ns"] == info["actual_cpu_ns"] == 801 * MS
    assert info["exit_cpu_ns"] == info["unsampled_cpu_ns"] == MS


@pytest.mark.parametrize(
    "options, cause",
    [
        ({}, "a file of the run"),
        (dict(launch_pid=102), "/bin/static (statically linked)"),
        (dict(child_end=None), "never written"),
    ],
)
def test_time_of_children_that_no_record_shows_is_actual_and_explained(options, cause):
    info = family(1400, **options).write().info()
    (warning,) = [text for text in info["warnings"] if "in no record" in text]
    assert info["actual_cpu_ns"] == 1800 * MS
    assert "child processes of make (100)" in warning and cause in warning


def test_a_program_that_joined_the_run_after_all_is_not_called_unprofiled():
    info = family(400, launch_pid=101).write().info()
    assert info["warnings"] == info["notes"] == []


def test_the_child_of_an_unprofiled_child_does_not_count_twice():
    assert family(700, parent_pid=999).write().info()["unseen_cpu_ns"] == 300 * MS


def test_an_orphan_does_not_hide_unseen_time():
    assert family(700, parent_pid=1).write().info()["unseen_cpu_ns"] == 700 * MS


def test_equal_pids_in_two_namespaces_are_two_processes():
    dump = DumpWriter()
    parent = busy(dump, 400, pid_namespace=7)
    for namespace in 8, 9:
        fields = dict(pid=1, parent_pid=0, pid_namespace=namespace)
        busy(dump, 0, flags=FORKED, parent_image=parent.image_id, **fields).end("exec")
    for namespace in 8, 9:
        busy(dump, 400, pid=1, parent_pid=0, pid_namespace=namespace).end()
    parent.end(children_clock_ns=800 * MS)

    info = dump.write().info()
    assert (info["processes"], info["actual_cpu_ns"]) == (3, 1200 * MS)
    assert info["warnings"] == info["notes"] == []


def test_what_record_was_charged_counts_too():
    dump = family(400)
    dump.data()
    dump.chunks.append(command_chunk(SECOND, 2 * SECOND))
    info = dump.write().info()
    assert info["actual_cpu_ns"] == 2 * SECOND and "the command" in info["warnings"][0]


@pytest.mark.parametrize("flags, lost_ms", [(0, 600), (CONTINUED, 0)])
def test_a_gap_in_a_processs_own_clock_is_lost_records(flags, lost_ms):
    dump = DumpWriter()
    busy(dump, 400, flags=flags).end(cpu_clock_ns=SECOND)
    info = dump.write().info()
    assert (info["unrecorded_cpu_ns"], len(info["warnings"])) == (lost_ms * MS, bool(lost_ms))


def test_more_sampled_than_charged_is_a_warning_unless_a_crash_explains_it():
    dump = DumpWriter()
    process = busy(dump, 400)
    assert "(100.0%)" in dump.write().info()["summary"][0]
    process.end(active_cpu_ns=300 * MS)
    assert "more CPU time than the kernel charged" in dump.write().info()["warnings"][0]


def test_system_time_and_a_throttled_cgroup_are_pointed_out():
    dump = DumpWriter()
    process = busy(dump, 400)
    process.status(active_system_ns=300 * MS, cgroup=5, cgroup_periods=90)
    process.end(cgroup=5, cgroup_periods=100, cgroup_throttled_periods=8, peak_resident_kib=900)
    info = dump.write().info()
    assert info["summary"][-1] == "100 ms user + 300 ms system"
    assert "75.0% of the CPU time was system time" in info["notes"][0]
    assert "throttled in 8 of 10 periods" in info["notes"][1]


def children_cpu_ns():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * SECOND


@pytest.mark.parametrize(
    "child, cause",
    [("{static}", "statically linked"), ("env -u LD_PRELOAD {dynamic}", "without LD_PRELOAD")],
)
def test_an_unprofiled_child_is_counted_and_named(child, cause):
    programs = dict(static=compile_program("agent/actor.c", "-static"), dynamic=actor()[0])
    script = f"{child} first 300; {{dynamic}} second 100; true".format(**programs)
    before = children_cpu_ns()
    dump = profile(["sh", "-c", script])
    charged = children_cpu_ns() - before

    info = dump.info()
    assert info["actual_cpu_ns"] == pytest.approx(charged, abs=SLACK * 1000)
    assert info["unseen_cpu_ns"] == pytest.approx(300 * MS, abs=SLACK * 1000)
    assert cause in info["warnings"][0] and "actor" in info["warnings"][0]


def test_many_short_children_are_no_unseen_time_and_show_nothing_of_the_agent():
    dump = profile(["sh", "-c", "for i in $(seq 400); do /bin/true; done"])
    assert dump.info()["unseen_cpu_ns"] == 0
    agents_calls = {"on_exit", "__on_exit", "__register_atfork", "__internal_atexit"}
    assert not any(agents_calls & set(stack) for stack in dump.folded())


def test_a_file_that_is_gone_is_missed():
    dump = profile(actor("first 500"), rotate="100ms")
    files = sorted(Path().glob("sampler.data.0*"))
    for path in files[1:-1]:
        path.unlink()
    assert "a file of the run is gone" in " ".join(dump.info()["warnings"])


def test_after_a_crash_no_more_is_sampled_than_charged_and_the_signal_is_named():
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    sampler("record", *actor(f"crowd 2 160 first 90 raise {signal.SIGABRT:d}"), status=None)
    info = Dump().info()
    assert 410 * MS <= info["actual_cpu_ns"] and info["sampled_cpu_ns"] <= info["actual_cpu_ns"]
    assert any("by signal 6" in text for text in info["warnings"])
