"""Programs that cannot load the agent run as they do without it, and the dump names them."""

import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
from harness import (
    AGENT,
    IS_ROOT,
    ROOT,
    agent_environment,
    compile_program,
    profile,
    readable_copy,
    run,
    start,
)
from launches import read_launches

full = pytest.mark.full
EXECS = """execl execle execlp execv execve execvp execvpe fexecve execveat execveat_path
    syscall_execve syscall_execveat""".split()
SPAWNS = "posix_spawn posix_spawnp spawn_chdir spawn_fchdir spawn_open_fchdir".split()
FORKS = "fork vfork raw_fork clone_vm".split()
SOME_WAYS = ["fork+execvp", "vfork+execve", "posix_spawn"]
RAN, FAILED = 7, 126
PER_PROGRAM, MAX_PROGRAMS = 4, 256
LOADER = "/lib64/ld-linux-x86-64.so.2"
MUSL_LOADER = "/lib/ld-musl-x86_64.so.1"


def child(*flags, compiler="gcc"):
    return compile_program("children/show_preload.c", *flags, compiler=compiler)


def musl():
    return child(compiler="musl-gcc")


def static():
    return child("-static")


def launcher():
    return compile_program("children/launcher.c")


def script(name, text):
    Path(name).write_text(text)
    Path(name).chmod(0o755)
    return Path(name).resolve()


def launch(program, *ways, expected=RAN, **options):
    """Asserts that every way ends as expected and in silence, and returns the children's pids."""
    result = profile([launcher(), program, *ways], **options).result
    rows = [line.split() for line in result.stdout.splitlines()]
    assert result.stderr == "" and rows
    assert [row for row in rows if int(row[2]) != expected] == []
    return [int(pid) for _, pid, _ in rows]


def noted():
    return [(each.obstacle, Path(each.path)) for each in read_launches()]


@pytest.mark.parametrize("way", [*SPAWNS, *(f"{f}+{e}" for f, e in zip(FORKS * 3, EXECS))])
def test_a_foreign_child_runs_and_is_named_with_its_pid(way):
    (pid,) = launch(musl(), way)
    assert noted() == [("foreign", musl())] and read_launches()[0].pid == pid


@pytest.mark.parametrize("way", EXECS)
def test_a_process_with_threads_becomes_a_foreign_program(way):
    with start([launcher(), musl(), "thread", way], env=agent_environment()) as process:
        assert process.communicate() == ("", "") and process.returncode == RAN
    assert read_launches() == [(process.pid, "foreign", str(musl()))]


@pytest.mark.parametrize("way", ["system", "popen"])
def test_the_shell_names_its_own_child(way):
    launch(musl(), way)
    assert noted() == [("foreign", musl())]


def test_children_that_join_the_run_are_not_noted():
    Path("renamed").symlink_to(LOADER)
    with_renamed_loader = child("-Wl,--dynamic-linker=./renamed")
    for program in child(), with_renamed_loader, script("job", f"#!/bin/sh\n{child()}"):
        launch(program, *SOME_WAYS, "system", env={"REPORT": "seen"})
        assert noted() == [] and Path("seen").read_text() == str(AGENT)
        os.remove("seen")


@pytest.mark.parametrize("flag", ["-static", "-static-pie"])
def test_a_static_child_keeps_the_agent_for_its_own_children(flag):
    pids = launch(child(flag), *SOME_WAYS, env={"REPORT": "seen"})
    assert read_launches() == [(pid, "static", str(child(flag))) for pid in pids]
    assert Path("seen").read_text() == str(AGENT)


def test_a_program_without_libc_counts_as_static():
    program = compile_program("children/bare.c", "-nostdlib", "-pie")
    launch(program, "posix_spawn")
    assert noted() == [("static", program)]


@full
def test_a_32_bit_child_hears_nothing_from_its_loader():
    program = compile_program("children/bare.c", "-m32", "-nostdlib", "-pie")
    if run(["sh", "-c", program], status=None).returncode == FAILED:
        pytest.skip("this kernel runs no 32-bit programs")
    assert "ELFCLASS64" in run([program], RAN, env={"LD_PRELOAD": AGENT}).stderr
    launch(program, *SOME_WAYS)
    assert noted() == [("foreign", program)] * 3


def test_a_loader_is_known_by_its_contents():
    shutil.copy(MUSL_LOADER, "ld-linux-x86-64.so.2")
    disguised = child("-Wl,--dynamic-linker=./ld-linux-x86-64.so.2", compiler="musl-gcc")
    command = f"{disguised}; echo $?; {MUSL_LOADER} {musl()}; echo $?; {LOADER} {child()}; echo $?"
    result = profile(["sh", "-c", command]).result
    assert (result.stdout.split(), result.stderr) == ([str(RAN)] * 3, "")
    assert noted() == [("foreign", disguised), ("foreign", Path(MUSL_LOADER))]


def test_scripts_are_followed_to_their_interpreter():
    inner = script("inner", f"#! \t{musl()} option\n")
    launch(script("outer", f"#!{inner}"), *SOME_WAYS, "vfork+fexecve")
    assert noted() == [("foreign", musl())] * 4
    launch(script("by_env", f"#!/usr/bin/env {musl()}\n"), "posix_spawn")
    assert noted() == [("foreign", musl())]


def test_the_search_passes_over_what_the_kernel_would_refuse():
    name = musl().name
    for directory in "fifo", "plain", "orphan", "good":
        os.mkdir(directory)
    os.mkfifo(f"fifo/{name}", 0o755)
    shutil.copyfile(child(), f"plain/{name}")
    script(f"orphan/{name}", "#!/nonexistent\n")
    shutil.copy(musl(), "good")
    launch(child(), "set:PATH=fifo:plain:orphan:./good/", "vfork+execvp", "posix_spawnp")
    assert noted() == [("foreign", Path("good", name).resolve())] * 2
    launch(child(), "set:PATH=/nonexistent:", "chdir:good", "vfork+execlp")
    assert noted() == [("foreign", Path("good", name).resolve())]


@pytest.mark.parametrize(
    "given, left",
    [("{agent}", None), ("{a}:{agent} {b}", "{a} {b}"), (" {agent}::{a}:{agent}", "{a}")],
)
def test_other_preloaded_libraries_stay(given, left):
    library = compile_program("children/bare.c", "-shared", "-nostdlib")
    names = {"agent": AGENT, "a": library, "b": readable_copy(library)}
    for way in SOME_WAYS:
        launch(musl(), way, env={"LD_PRELOAD": given.format(**names), "REPORT": way})
        seen = Path(way).read_text() if Path(way).exists() else None
        assert seen == (left and left.format(**names))


def test_the_parent_keeps_the_agent_for_its_later_children():
    profile(["sh", "-c", f"{musl()}; REPORT=seen {child()}"], status=RAN)
    assert Path("seen").read_text() == str(AGENT)


@pytest.mark.parametrize(
    "step, obstacle",
    [
        ("unset:LD_PRELOAD", "no-preload"),
        ("set:LD_PRELOAD=", "no-preload"),
        ("clearenv", "no-preload"),
        ("unset:SAMPLER_RUN", "other-run"),
        ("set:SAMPLER_OUTPUT=other.data", "other-run"),
    ],
)
def test_a_child_that_is_cut_off_from_the_run_is_named(step, obstacle):
    ways = ["fork+execv", "vfork+execve", "posix_spawn", "system", "popen"]
    pids = launch(child(), step, *ways, log="off")
    paths = [str(child())] * 3 + ["/bin/sh"] * 2
    assert read_launches() == [(pid, obstacle, path) for pid, path in zip(pids, paths)]


@pytest.mark.parametrize("way", [*SOME_WAYS, "system", "popen"])
def test_a_child_that_cannot_find_the_agent_hears_nothing_of_it(way):
    shutil.copy(AGENT, ".")
    launch(child(), "chdir:/", way, env={"LD_PRELOAD": f"./{AGENT.name}"})
    assert [obstacle for obstacle, _ in noted()] == ["no-preload"]


def test_an_agent_on_the_library_path_goes_with_that_path():
    env = {"LD_PRELOAD": AGENT.name, "LD_LIBRARY_PATH": f"/nonexistent:{AGENT.parent}/"}
    _, pid = launch(child(), "posix_spawn", "set:LD_LIBRARY_PATH=/opt", "posix_spawn", env=env)
    assert read_launches() == [(pid, "no-preload", str(child()))]


@full
def test_a_root_whose_shell_is_foreign_and_that_has_no_proc():
    if run(["unshare", "-r", "true"], status=None).returncode:
        pytest.skip("user namespaces are refused")
    for source, place in (musl(), "/bin/sh"), (MUSL_LOADER, MUSL_LOADER), (AGENT, AGENT):
        os.makedirs(Path(f"root{place}").parent, exist_ok=True)
        shutil.copy(source, f"root{place}")
    ways = ["chroot:root", "vfork+fexecve", "popen", "system"]
    result = profile(["unshare", "-r", launcher(), "/bin/sh", *ways]).result
    assert result.stderr == "" and result.stdout.split()[2::3] == [str(RAN)] * 3


@pytest.mark.parametrize("name", [readable_copy, lambda agent: agent.name], ids=["path", "bare"])
def test_a_setuid_child_is_named_and_its_loader_is_silent(name):
    program = Path(shutil.which("mount"))
    env = {"LD_PRELOAD": name(AGENT), "LD_LIBRARY_PATH": readable_copy(AGENT).parent}
    if "NoNewPrivs:\t1" in Path("/proc/self/status").read_text():
        pytest.skip("the kernel grants this process no privileges")
    result = profile(["sh", "-c", f"{program} --version"], env=env, unprivileged=True).result
    assert result.stderr == "" and noted() == [("privileged", program)]
    profile(["setpriv", "--no-new-privs", program, "--version"], env=env, unprivileged=True)
    assert noted() == []


@full
@pytest.mark.skipif(not IS_ROOT, reason="only root may give a file capabilities")
def test_a_child_with_file_capabilities_is_named():
    program = Path(shutil.copy(child(), ".")).resolve()
    run(["setcap", "cap_net_raw+ep", program])
    launch(program, "posix_spawn", unprivileged=True)
    assert noted() == [("privileged", program)]


def test_an_exec_that_failed_is_not_noted():
    program = Path(shutil.copy(static(), ".")).resolve()
    launch(program, "busy", "vfork+execv", "clone_vm+execvp", "posix_spawn", expected=FAILED)
    assert noted() == []
    program.chmod(0o644)
    orphan = child("-Wl,--dynamic-linker=/nonexistent", compiler="musl-gcc")
    for broken in program, orphan, Path.cwd() / "missing", script("text", "no program"):
        launch(broken, "unset:LD_PRELOAD", "execv", "fork+execv", "posix_spawn", expected=FAILED)
        assert noted() == []


def test_failures_do_not_use_up_a_programs_notes():
    shutil.copy(static(), "tool")
    tries = "./tool; " * 2 * PER_PROGRAM
    profile(["sh", "-c", f"exec 3>>tool; {tries} exec 3>&-; ./tool; true"])
    assert noted() == [("static", Path("tool").resolve())]


def test_a_spawn_is_on_disk_before_its_parent_is_killed():
    launch(static(), "posix_spawn", "kill", status=-signal.SIGKILL)
    assert noted() == [("static", static())]


def test_a_fork_child_does_not_repeat_its_parents_notes():
    launch(static(), "vfork+execv", "fork+execv")
    assert len({each.pid for each in read_launches()}) == len(read_launches()) == 2


def test_a_loop_of_children_leaves_a_few_notes_for_each_program():
    launch(static(), *["vfork+execv", "posix_spawn"] * 100)
    assert noted() == [("static", static())] * PER_PROGRAM


@full
def test_thousands_of_different_programs_do_not_bloat_the_dump():
    for i in range(2000):
        os.symlink(static(), f"tool{i}")
    profile(["sh", "-c", "for tool in ./tool*; do $tool; done; true"])
    assert len(set(noted())) == len(noted()) == MAX_PROGRAMS


def test_a_long_path_keeps_its_end():
    directory = Path("d" * 200, "e" * 200)
    directory.mkdir(parents=True)
    launch(Path(shutil.copy(static(), directory / "tool")).resolve(), "posix_spawn")
    (each,) = read_launches()
    assert each.path.startswith("...d") and each.path.endswith("e" * 200 + "/tool")


def test_children_that_are_not_followed_are_spared_but_not_noted():
    launch(musl(), *SOME_WAYS, "system", follow=0)
    assert noted() == []


def test_an_idle_agent_spares_them_too():
    result = profile([launcher(), musl(), *SOME_WAYS], output="/nonexistent/dump").result
    assert result.stdout.split()[2::3] == [str(RAN)] * 3


def test_an_old_program_still_gets_the_old_posix_spawn():
    profile([compile_program("children/old_spawn.c"), script("job", "exit 7")], status=RAN)


@full
@pytest.mark.parametrize(
    "command",
    [
        ["make", "-s", "-f", "/dev/null", "--eval", "all: ; -{}"],
        ["bash", "-c", "{}; true"],
        ["find", str(ROOT), "-maxdepth", "0", "-exec", "{}", ";"],
        [sys.executable, "-c", "import subprocess; subprocess.run('{}')"],
        ["node", "-e", "child_process.spawnSync('{}', {{stdio: 'inherit'}})"],
    ],
    ids=lambda command: Path(command[0]).name,
)
def test_real_programs_start_a_foreign_child(command):
    command = [word.format(musl()) for word in command]
    assert profile(command).result.stderr == run(command).stderr
    assert noted() == [("foreign", musl())]
