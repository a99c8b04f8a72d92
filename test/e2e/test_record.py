"""`sampler record`, and the commands that control a run."""

import fcntl
import os
import pty
import shutil
import signal
import struct
import termios
from pathlib import Path

import pytest
from dumpwriter import DumpWriter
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
