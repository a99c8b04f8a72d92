"""`sampler record`, and the commands that control a run."""

import fcntl
import os
import pty
import resource
import shutil
import signal
import struct
import subprocess
import termios
import time
from pathlib import Path

import pytest
from actor import actor
from commands import command_records
from dumpwriter import HEADER_SIZE, MS, DumpWriter
from harness import AGENT, IS_ROOT, NOBODY, SAMPLER, Dump, compile_program, run
from harness import sampler, shared_directory, start, wait_until
from synthetic import program

WAIT_FOR_SIGNAL = "trap 'exit 9' TERM INT; echo ready; while :; do :; done"


def environment_of(*arguments, **options):
    lines = sampler("record", *arguments, "env", **options).stdout.splitlines()
    return dict(line.split("=", 1) for line in lines)


def test_flags_set_their_variables_and_outrank_the_environment():
    flags = ["-F1khz", "-e", "cpu,alloc", "--no-follow", "--depth=9", "-o", "out"]
    inherited = {"SAMPLER_DEPTH": "5", "SAMPLER_FLUSH": "1s", "SAMPLER_RUN": "stale"}
    variables = environment_of(*flags, env=inherited)

    assert (variables["SAMPLER_FOLLOW"], variables["SAMPLER_FLUSH"]) == ("0", "1s")
    assert variables["SAMPLER_RUN"] != "stale"
    info = Dump("out").info()
    assert (info["requested_hz"], info["events"], info["depth"]) == (1000, ["cpu", "alloc"], 9)


def test_other_preloads_are_kept_behind_the_agent():
    # A sanitized sampler would otherwise insist on its runtime coming first.
    env = {"LD_PRELOAD": "libm.so.6 libz.so.1", "ASAN_OPTIONS": "verify_asan_link_order=0"}
    agent, *others = environment_of(env=env)["LD_PRELOAD"].split(":")
    assert Path(agent).name == "libsampler.so" and others == ["libm.so.6", "libz.so.1"]


@pytest.mark.parametrize("prefix", ["usr", "with space"])
def test_the_agent_is_found_in_the_lib_directory_of_any_prefix(prefix):
    for directory, file in (("bin", SAMPLER), ("lib", AGENT)):
        os.makedirs(f"{prefix}/{directory}")
        shutil.copy(file, f"{prefix}/{directory}")
    os.symlink(f"{prefix}/bin/sampler", "link")

    assert run(["./link", "record", "true"]).stderr == ""
    assert Dump().info()["program"] == "true"
    os.remove(f"{prefix}/lib/libsampler.so")
    assert "cannot find libsampler.so" in run(["./link", "record", "true"], 125).stderr


@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 42", 42), ("kill $$", -15)])
def test_the_commands_status_or_signal_is_passed_on(script, status):
    assert sampler("record", "sh", "-c", script, status=status).stderr == ""


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        (["absent-command"], 127, "absent-command: No such file"),
        (["./notes"], 126, "Permission denied"),
        (["./my-script"], 127, "interpreter was not found"),
        (["my-script"], 127, "did you mean './my-script'?"),
        (["./dos-script"], 127, "ends in a carriage return"),
        (["folder"], 127, "folder: No such file"),
        ([], 125, "too few arguments"),
        (["-F", "0", "true"], 125, "expected 1 to 20000"),
        (["--freq", "9", "true"], 125, "did you mean '--frequency'?"),
        (["-o", "absent/out", "true"], 125, "cannot write absent/out"),
        (["-o", "notes", "true"], 125, "will not be overwritten"),
        (["-o", "link", "true"], 125, "symbolic link"),
    ],
)
def test_its_own_failures_have_their_own_statuses(arguments, status, words):
    Path("notes").write_text("precious")
    Path("my-script").write_text("#!/absent/interpreter\n")
    Path("my-script").chmod(0o755)
    Path("dos-script").write_bytes(b"#!/bin/sh\r\n")
    Path("dos-script").chmod(0o755)
    os.mkdir("folder")
    os.symlink("notes", "link")

    assert words in sampler("record", *arguments, status=status).stderr
    assert Path("notes").read_text() == "precious" and not Path("sampler.data").exists()


def test_a_static_program_is_explained_even_behind_a_script():
    static = compile_program("reader/names.c", "-static")
    Path("my-script").write_text(f"#!{static}\n")
    Path("my-script").chmod(0o755)
    for command in (static, "./my-script"):
        stderr = sampler("record", command).stderr
        assert f"{static} is statically linked" in stderr and "no profile was written" in stderr


def launcher():
    return compile_program("reader/launcher.c", "-static")


@pytest.mark.parametrize("output", ["sampler.data", "each.%p"])
def test_a_program_that_only_looks_static_gets_no_warning(output):
    """As with a packed one, its own process goes on to load the agent."""
    assert sampler("record", "-o", output, launcher(), "exec", *actor("first 30")).stderr == ""
    assert Dump(output).info()["samples"] > 0


def test_a_static_program_whose_children_are_profiled_is_explained():
    stderr = sampler("record", launcher(), "spawn", *actor("first 60")).stderr
    assert "statically linked" in stderr and "no profile" not in stderr and ".old" not in stderr
    assert len(command_records("sampler.data")) == 1
    stderr = sampler("record", launcher(), "spawn-twice", *actor("first 60")).stderr
    assert "an earlier one is in sampler.data.old" in stderr


def test_a_static_program_is_explained_while_it_still_runs():
    with start([SAMPLER, "record", launcher(), "wait"], stdin=subprocess.PIPE) as process:
        assert "statically linked" in process.stderr.readline()
        assert process.communicate("")[1].count("statically linked") == 0


def test_an_earlier_dump_is_not_taken_for_this_runs():
    sampler("record", "true")
    before = Path("sampler.data").read_bytes()
    assert "no profile was written" in sampler("record", launcher(), "wait").stderr
    assert Path("sampler.data").read_bytes() == before


def test_a_dump_that_another_run_has_moved_aside_is_found():
    command = ["env", "-u", "LD_PRELOAD", "mv", "sampler.data", "sampler.data.old"]
    assert sampler("record", *command).stderr == ""
    assert len(command_records("sampler.data.old")) == 1


def test_a_script_in_path_without_its_interpreter_is_not_said_to_be_elsewhere():
    Path("my-script").write_text("#!/absent/interpreter\n")
    Path("my-script").chmod(0o755)
    result = sampler("record", "my-script", env={"PATH": os.getcwd()}, status=127)
    assert "interpreter was not found" in result.stderr


def test_spaces_around_the_output_are_dropped_as_the_agent_drops_them():
    assert sampler("record", "-o", " out ", "true").stderr == ""
    assert len(command_records("out")) == 1


def test_a_dump_that_lost_its_header_is_still_a_dump():
    sampler("record", "true")
    Path("sampler.data").write_bytes(Path("sampler.data").read_bytes()[HEADER_SIZE:])
    assert sampler("record", "true").stderr == ""


@pytest.mark.parametrize(
    "ending, status, wait_status", [("_exit 7", 7, 7 << 8), ("raise 9", -9, 9)]
)
def test_the_kernels_account_of_the_command_is_added(ending, status, wait_status):
    """The time is that of a child which the agent does not follow."""
    script = f"{' '.join(map(str, actor('first 60 sleep 50')))}; exec {actor()[0]} {ending}"
    began = time.monotonic_ns()
    sampler("record", "--no-pack", "--no-follow", "sh", "-c", script, status=status)
    (command,) = command_records("sampler.data")
    assert command.wait_status == wait_status
    assert 110 * MS <= command.elapsed_ns <= command.timestamp - began
    assert 60 * MS <= command.user_ns + command.system_ns <= command.elapsed_ns - 40 * MS


@pytest.mark.parametrize("output", ["out", "out.%p"])
@pytest.mark.parametrize("rotation", [[], ["--rotate=100ms"]])
def test_the_account_is_only_in_the_file_that_stands_for_the_first_process(output, rotation):
    script = f"echo $$; {' '.join(map(str, actor('first 20 sleep 110 first 20')))}; exit"
    pid = sampler("record", "-o", output, *rotation, "sh", "-c", script).stdout.strip()
    holders = [name for name in os.listdir() for _ in command_records(name)]
    assert holders == [output.replace("%p", pid)]


def test_a_limit_on_file_size_does_not_change_the_status():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (HEADER_SIZE, HEADER_SIZE))

    result = sampler("record", "sh", "-c", "exit 7", status=7, preexec_fn=limit)
    assert "lacks the command's status" in result.stderr


@pytest.mark.parametrize("offset, value, words", [(4, 1, "32-bit"), (18, 2, "architecture")])
def test_a_program_for_another_machine_is_explained(offset, value, words):
    binary = bytearray(program().read_bytes()[:64])
    binary[offset] = value
    Path("foreign").write_bytes(binary)
    assert words in sampler("record", "./foreign", status=126).stderr


@pytest.mark.skipif(not IS_ROOT, reason="only root can give a file away")
def test_a_setuid_program_is_explained():
    shutil.copy(program(), "privileged")
    os.chown("privileged", NOBODY, NOBODY)
    os.chmod("privileged", 0o4755)
    stderr = sampler("record", "./privileged").stderr
    assert ("is setuid" in stderr) == (not Path("sampler.data").exists())


def test_death_by_sigsys_points_to_seccomp():
    result = sampler("record", "sh", "-c", "ulimit -c 0; kill -SYS $$", status=-signal.SIGSYS)
    assert "seccomp filter" in result.stderr


def test_a_signal_sent_to_record_reaches_the_command():
    with start([SAMPLER, "record", "sh", "-c", WAIT_FOR_SIGNAL]) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 9


def test_ctrl_c_ends_the_command_and_the_dump_is_still_packed():
    keyboard, terminal = pty.openpty()
    shell = shutil.copy("/bin/sh", "sh")
    command = [SAMPLER, "record", f"./{shell}", "-c", "while :; do :; done"]

    def take_terminal():
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with start(command, stdin=terminal, preexec_fn=take_terminal) as process:
        wait_until(lambda: sampler("info", status=None).returncode == 0)
        wait_until(lambda: Dump().info()["samples"] > 10)
        os.write(keyboard, b"\x03")
        assert process.wait() == -signal.SIGINT
    os.close(keyboard)
    os.close(terminal)
    os.remove(shell)
    assert Dump().info()["module_list"][0]["packed"]


@pytest.mark.parametrize("output", ["sampler.data", "each.%p"])
@pytest.mark.parametrize("packs", [True, False])
def test_the_dump_outlives_the_binary_unless_packing_is_off(output, packs):
    shutil.copy(compile_program("reader/spin.c"), "app")
    sampler("record", "-o", output, *["--no-pack"] * (not packs), "./app")
    os.remove("app")
    assert (Dump(output).folded().share("spin") > 0.5) == packs


def test_sampler_can_profile_itself():
    sampler("record", SAMPLER, "--version", env={"ASAN_OPTIONS": "verify_asan_link_order=0"})
    assert Dump().info()["program"] == "sampler"


def control_word(path):
    return struct.unpack("<Q", Path(path).read_bytes()[72:80])[0]


def test_pause_and_resume_reach_every_file_of_a_live_run():
    for name in ("dump", "dump.uid-33"):
        DumpWriter(run_id=77).write(name)
    assert "the run has ended" in sampler("pause", "dump", status=1).stderr

    with open("dump") as held:
        fcntl.lockf(held, fcntl.LOCK_SH, 1)
        sampler("pause", "dump")
        info = Dump("dump").info()
        assert (info["running"], info["paused"], info["finished"]) == (True, True, False)
        sampler("resume", "dump")
        assert not Dump("dump").info()["paused"]
    assert control_word("dump") == control_word("dump.uid-33") != 0


def test_a_directory_that_cannot_be_written_is_named_as_the_cause():
    directory = shared_directory()
    shutil.copy(AGENT, directory)
    command = [shutil.copy(SAMPLER, directory), "record", "-o", "closed/out", "true"]
    (directory / "closed").mkdir(mode=0o555)
    result = run(command, status=125, unprivileged=True, cwd=directory)
    assert "cannot write closed/out: Permission denied" in result.stderr
