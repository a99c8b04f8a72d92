"""Reading does no more than its input asks for. Nothing here is timed: see test/bench for that."""

import resource
import shutil
from pathlib import Path

import pytest
import scaled_dumps
from dumpwriter import DumpWriter
from harness import SAMPLER, Dump, run, sampler
from synthetic import begin, finish, program
from tracing import STRACE, bytes_read, openings, system_calls

FEW, MANY = 60, 600


def calls_of(*arguments):
    run([*STRACE, SAMPLER, *arguments])
    return system_calls()


def listings(calls):
    return openings(calls, "O_DIRECTORY")


@pytest.mark.parametrize("command", ["report", "info", "pack"])
def test_a_directory_is_not_listed_again_for_each_file_of_a_pattern(command):
    few, many = (calls_of(command, scaled_dumps.files(str(n), n)) for n in (FEW, MANY))
    assert 0 < listings(many) == listings(few)
    assert 0 < openings(many, "/p.1050") == openings(few, "/p.1050")


def test_a_directory_is_not_listed_again_for_each_file_that_is_named():
    scaled_dumps.files("run", FEW)
    assert listings(calls_of("report", *Path("run").iterdir())) == 1


def test_each_name_finds_its_own_siblings_among_those_of_others():
    run_id = DumpWriter().run_id
    names = ["a", "a.000001", "a.000001.uid-7", "a.uid-7", "a.b", "a.b.000002", "a.1", "d/a.000003"]
    Path("d").mkdir()
    for name in names:
        finish(*begin(DumpWriter(run_id))[:2], name)

    def found(name, *others):
        listed = Dump(name).info(*others)["file_list"]
        return [str(Path(file["path"]).absolute().relative_to(Path.cwd())) for file in listed]

    assert found("a") == names[:4]
    assert found("a.000001") == names[1:3]
    assert found("a.b", Path("a.000001").absolute()) == names[1:3] + names[4:6]


@pytest.mark.parametrize("command", ["report", "pack", "diff"])
def test_more_files_and_modules_than_descriptors(command):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24))

    for make in (scaled_dumps.files, scaled_dumps.modules):
        names = [make(make.__name__, 100)] * (2 if command == "diff" else 1)
        shutil.copytree(make.__name__, "saved", symlinks=True)
        expected = sampler(command, *names)
        shutil.rmtree(make.__name__)
        Path("saved").rename(make.__name__)
        limited = sampler(command, *names, preexec_fn=limit)
        assert (limited.stdout, limited.stderr) == (expected.stdout, expected.stderr)


def test_a_comparison_does_not_read_all_packed_names_again_for_each_run():
    name = scaled_dumps.runs("appended", 50)
    calls = calls_of("diff", name, name)
    # Each side is read once as a whole, and once run by run.
    assert 4 <= bytes_read(calls, Path(name).name) / Path(name).stat().st_size < 4.5


def test_a_comparison_opens_a_binary_once_for_all_runs_of_a_side():
    with open("runs", "wb") as runs:
        for _ in range(5):
            dump, process, app = begin()
            process.sample(app.stack("leaf", "main"))
            runs.write(finish(dump, process).path.read_bytes())
    assert openings(calls_of("diff", "runs", "runs"), str(program())) == 2
