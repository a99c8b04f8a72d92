"""`sampler record --append`, and how a dump of several runs is read."""

import contextlib
import glob
import os
import resource
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import pytest
from actor import MS, SLACK, actor, finish, paused_actor
from commands import command_records
from dumpwriter import DumpWriter
from harness import IS_ROOT, NOBODY, SAMPLER, Dump, compile_program, profile, readable_copy
from harness import AGENT, run, sampler, shared_directory, start
from views import rows_by_name, view_json


def append(command, *options, name="out", **run_options):
    return sampler("record", "--append", "-o", name, *options, "--", *command, **run_options)


def files():
    return glob.glob("*")


def run_totals(name="out"):
    return [run["total"] // 1000 for run in view_json("diff", name, name)["old"]["run_list"]]


def about(*milliseconds):
    return pytest.approx([ms * MS for ms in milliseconds], abs=SLACK)


def test_runs_gather_in_one_file_that_every_command_reads_merged():
    for script in ("first 60", "fork second 100", "first 30"):
        assert append(actor(script)).stderr == ""
    assert files() == ["out"] and stat.S_IMODE(os.stat("out").st_mode) == 0o600
    os.rename("out", "moved")
    sampler("pack", "moved", "-o", "packed")

    for name in ("moved", "packed"):
        assert run_totals(name) == about(60, 100, 30)
        assert len(command_records(name)) == 3
        dump, info = Dump(name), Dump(name).info()
        assert [dump.folded().weight(f) for f in ("first", "second")] == about(90, 100)
        assert (info["processes"], info["damaged_chunks"], info["warnings"]) == (4, 0, [])
        assert len(dump.samples()) == info["samples"] and info["runs"] == 3
        assert "3, merged" in sampler("info", name).stdout


def test_times_count_from_the_start_of_each_run():
    dumps = [DumpWriter(), DumpWriter()]
    for dump in dumps:
        process = dump.process()
        process.sample(process.module("/absent").stack(0x100))
        process.end()
    Path("joined").write_bytes(dumps[0].data() + dumps[1].data())
    for dump, name in zip(dumps, "ab"):
        dump.write(name)
    assert sampler("dump", "joined").stdout == sampler("dump", "a", "b").stdout
    assert view_json("report", "joined")["health"] == view_json("report", "a", "b")["health"]


@pytest.mark.parametrize("beginning", ["record", "preload", "empty"])
@pytest.mark.full
def test_it_goes_on_from_any_finished_dump_or_an_empty_file(beginning):
    if beginning == "record":
        sampler("record", "-o", "out", *actor("first 50"))
    elif beginning == "preload":
        profile(actor("first 50"), output="out")
    Path("out").touch()
    os.chmod("out", 0o640)
    before = Path("out").read_bytes()
    append(actor("first 20"))
    assert Path("out").read_bytes().startswith(before)
    assert run_totals() == (about(50, 20) if before else about(20))
    assert stat.S_IMODE(os.stat("out").st_mode) == (0o640 if before else 0o600)


@pytest.mark.full
def test_each_run_keeps_the_names_of_its_own_build():
    for name in ("spin", "whirl"):
        shutil.copy(compile_program("reader/spin.c", f"-Dspin={name}"), "app")
        append(["./app"])
    os.remove("app")
    assert Dump("out").folded().share("spin") == pytest.approx(0.5, abs=0.2)
    rows = rows_by_name("diff", "out", "out")
    assert rows["spin"]["total"]["old"] > 0 and rows["whirl"]["total"]["old"] > 0


@pytest.mark.full
def test_names_that_are_packed_later_serve_every_run():
    shutil.copy(actor()[0], "app")
    for script in ("first 40", "second 40"):
        append(["./app", *script.split()], "--no-pack")
    sampler("pack", "out")
    os.remove("app")
    rows = rows_by_name("diff", "out", "out")
    assert rows["first"]["total"]["old"] > 0 and rows["second"]["total"]["old"] > 0


@pytest.mark.full
def test_copies_that_went_their_own_ways_count_each_run_once():
    append(actor("first 50"))
    shutil.copy("out", "early")
    shutil.copy("out", "other")
    append(actor("first 20"))
    append(actor("second 30"), name="other")
    for names in (["out", "other", "early"], ["early", "other", "out"]):
        assert "runs in common" in sampler("info", *names).stderr
        info = view_json("info", *names)
        assert (info["runs"], info["processes"]) == (3, 3)


@pytest.mark.parametrize(
    "name, options, words",
    [
        ("out", ["--rotate=1s"], "--rotate"),
        ("out.%p", [], "%p"),
        ("notes", [], "not a Sampler dump"),
        ("root", [], "rotating run"),
        ("root.000001", [], "rotating run"),
        ("newer", [], "is newer than"),
        ("link", [], "symbolic link"),
        ("absent/out", [], "cannot write"),
    ],
)
def test_what_cannot_work_is_refused_before_the_command_runs(name, options, words):
    Path("notes").write_text("precious")
    DumpWriter(flags=1).write("root")
    DumpWriter(sequence=1).write("root.000001")
    DumpWriter(version=2).write("newer")
    os.symlink("root", "link")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert words in append(["touch", "ran"], *options, name=name, status=125).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_dump_that_is_being_written_is_refused():
    with paused_actor("pause", output="out") as process:
        assert "still writing" in append(["true"], status=125).stderr
        finish(process)


def test_a_command_that_fails_is_appended_and_one_that_never_ran_is_not():
    append(actor("_exit 4"), status=4)
    append(["absent-command"], status=127)
    static = compile_program("reader/launcher.c", "-static")
    assert "no profile was written to out" in append([static, "wait"], status=125).stderr
    assert files() == ["out"]
    assert [command.wait_status for command in command_records("out")] == [4 << 8]


@pytest.mark.full
def test_earlier_runs_survive_a_killed_append():
    append(actor("first 30"))
    before = Path("out").read_bytes()
    command = [SAMPLER, "record", "--append", "-o", "out", *actor("first 30 pause")]
    with start(command, stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == "paused\n"
        os.killpg(process.pid, signal.SIGKILL)
    assert Path("out").read_bytes() == before
    append(actor("first 30"))
    assert run_totals() == about(30, 30)


@pytest.mark.full
def test_a_run_that_does_not_fit_leaves_the_dump_as_it_was_and_is_kept_apart():
    for _ in range(3):
        append(actor("first 20"))
    before = Path("out").read_bytes()

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 100,) * 2)

    stderr = append(actor("first 20"), status=125, preexec_fn=limit).stderr
    (kept,) = set(files()) - {"out"}
    assert f"the new run is in {kept}" in stderr and run_totals(kept) == about(20)
    assert Path("out").read_bytes() == before


@pytest.mark.full
def test_appends_at_the_same_time_all_arrive():
    command = [SAMPLER, "record", "--append", "--no-pack", "-o", "out", *actor("pause")]
    with contextlib.ExitStack() as stack:
        processes = [stack.enter_context(start(command, stdin=subprocess.PIPE)) for _ in range(8)]
        assert [process.stdout.readline() for process in processes] == ["paused\n"] * 8
        for process in processes:
            process.stdin.write("\n")
            process.stdin.flush()
        assert [process.wait() for process in processes] == [0] * 8
    assert files() == ["out"] and len(command_records("out")) == 8


def test_processes_that_outlive_the_command_keep_their_file():
    os.mkfifo("hold")
    command = [SAMPLER, "record", "--append", "-o", "out", "sh", "-c", "read line <hold & exit"]
    with start(command) as process:
        assert process.wait() == 0
        (kept,) = set(files()) - {"out", "hold"}
        assert f"they go on writing {kept}" in process.stderr.readline()
    assert len(command_records("out")) == 1


@pytest.mark.skipif(not IS_ROOT, reason="only root can change its user")
@pytest.mark.full
def test_the_side_files_of_other_users_are_taken_in():
    directory = shared_directory()
    directory.chmod(0o1777)
    os.chdir(directory)
    tools = readable_copy(AGENT).parent
    script = actor(f"first 30 setuid {NOBODY} close-fds exec SELF second 50")
    command = [shutil.copy(SAMPLER, tools), "record", "-o", "out"]
    run([*command, *script])
    side_file = Path(f"out.uid-{NOBODY}")
    content = side_file.read_bytes()

    assert run([*command, "--append", *script]).stderr == ""
    assert files() == ["out"] and run_totals() == about(80, 80)
    side_file.write_bytes(content)  # as if it could not be deleted
    assert run_totals() == about(80, 80)
