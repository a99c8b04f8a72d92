"""Other users and containers, and each refusal with its cause and remedy."""

import contextlib
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from actor import MS, SLACK
from harness import (
    AGENT,
    IS_ROOT,
    NOBODY,
    SAMPLER,
    Dump,
    agent_environment,
    compile_program,
    readable_copy,
    run,
    sampler,
    start,
    wait_until,
)
from subjects import Subject, assert_detached, children_of, obedient, program, recording, report

as_root = pytest.mark.skipif(not IS_ROOT, reason="only root may cross to another user")


def require_namespaces():
    if run(["unshare", "--mount", "--pid", "--fork", "true"], status=None).returncode:
        pytest.skip("mount namespaces are not allowed here")


def assert_profiled(target, *options, **keywords):
    with recording(target.pid, *options, **keywords):
        target.tell("burn")
    assert_detached(target.pid)
    assert Dump().folded("--event", "cpu").weight("main", "burn") == pytest.approx(
        100 * MS, abs=SLACK
    )


@as_root
def test_root_records_another_user_and_the_dump_is_the_askers():
    os.mkdir("private", 0o700)
    with obedient(unprivileged=True) as target, contextlib.chdir("private"):
        target.tell("hide")
        assert_profiled(target, env={"SUDO_UID": 1234, "SUDO_GID": 1235})
        status = os.stat("sampler.data")
    assert (status.st_uid, status.st_gid) == (1234, 1235)


def test_a_user_records_their_own_process():
    with obedient(unprivileged=True) as target:
        readable = readable_copy(SAMPLER)
        shutil.copy(AGENT, readable.parent)
        target.record(unprivileged=True)
    assert os.stat("sampler.data").st_uid == (NOBODY if IS_ROOT else os.getuid())


def make_root(path):
    """Only the program and its libraries, behind an absolute link as distributions have them."""
    subject = program("obedient", f"-DCONTAINED={path}")
    for library in re.findall(r"/\S+", run(["ldd", subject]).stdout):
        real = Path(path, "store", Path(library).name)
        link = Path(path + library)
        for directory in real.parent, link.parent, Path(path, "proc"), Path(path, "old"):
            directory.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, real)
        link.symlink_to(Path("/store", real.name))
    shutil.copy(subject, Path(path, "store/server"))
    Path(path, "server").symlink_to("/store/server")


@contextlib.contextmanager
def container(root="root", mounts_proc=True):
    """Its files are on a filesystem that no other process sees."""
    require_namespaces()
    make_root(root)
    script = f"""mkdir -p mounted; mount -t tmpfs none mounted; cp -a {root}/. mounted; cd mounted
        {"mount -t proc proc proc" * mounts_proc}
        exec chroot . /server serve 2"""
    command = ["unshare", "--mount", "--pid", "--net", "--fork", "sh", "-ec", script]
    with start(command, stdin=subprocess.PIPE) as process:
        target = Subject(process)
        (target.pid,) = children_of(process.pid)
        yield target


@as_root
@pytest.mark.parametrize("mounts_proc", [True, False])
def test_a_container_needs_nothing_of_ours_and_may_be_gone_at_the_end(mounts_proc):
    with container(mounts_proc=mounts_proc) as target:
        files = sorted(os.listdir(f"/proc/{target.pid}/root"))
        assert_profiled(target)
        with recording(target.pid, "--events", "cpu,wall") as recorder:
            assert sorted(os.listdir(f"/proc/{target.pid}/root")) == files
            target.tell("threads")
            target.tell("exit", awaits=False)
            assert recorder.wait(20) == 0
    assert Dump().folded().weight("old_worker", "burn") == pytest.approx(200 * MS, abs=SLACK)
    assert "0% broken, 0% unnamed" in report() and ("Warning" in report()) != mounts_proc
    assert (Dump().folded("--event", "wall").weight("main", "serve") > 0) or not mounts_proc


@as_root
def test_two_containers_each_give_their_own_names():
    with container("first") as first, container("second") as second:
        with recording(f"{first.pid},{second.pid}"):
            first.tell("burn")
            second.tell("burn")
    assert Dump().folded().weight("main", "burn") == pytest.approx(200 * MS, abs=2 * SLACK)


@as_root
def test_sleepers_have_stacks_under_the_proc_of_another_pid_namespace():
    require_namespaces()
    with obedient(threads=2, prefix=["unshare", "--pid", "--fork"]) as target:
        (target.pid,) = children_of(target.pid)
        folded = target.record("--events", "wall", duration="200ms").folded()
    assert folded.share("old_worker") > 0.4 and folded.share("main") > 0.4


@pytest.mark.parametrize(
    "words, message",
    [
        (["-p", "nginx"], "expected process ids"),
        (["-p", ""], "'pidof NAME' finds them"),
        (["-p", "0"], "expected process ids"),
        (["-p", "4194304"], "cannot attach to 4194304: there is no such process"),
        (["-p", "1", "sleep", "5"], "--duration says how long"),
        (["--children", "true"], "--children needs -p PID"),
    ],
)
def test_a_mistake_is_named(words, message):
    assert message in sampler("record", *words, status=125).stderr


@as_root
def test_refusal_of_another_user():
    with obedient() as target:
        shutil.copy(AGENT, readable_copy(SAMPLER).parent)
        assert re.search("another user.*sudo", target.refusal(unprivileged=True))


@as_root
@pytest.mark.parametrize(
    "scope, remedy", [(0, "asked not to be traced"), (1, "ptrace_scope=0"), (3, "next boot")]
)
def test_refusal_by_yama(scope, remedy):
    """The process that hides stands in for the kernel's refusal, and a file for its setting."""
    require_namespaces()
    shutil.copy(AGENT, readable_copy(SAMPLER).parent)
    with obedient(unprivileged=True) as target:
        target.tell("hide")
        script = f"""mount -t tmpfs none /proc/sys/kernel; mkdir /proc/sys/kernel/yama
            echo {scope} > /proc/sys/kernel/yama/ptrace_scope
            exec setpriv --reuid {NOBODY} --regid {NOBODY} --clear-groups \\
                {readable_copy(SAMPLER)} record -p {target.pid}"""
        message = run(["unshare", "--mount", "sh", "-ec", script], status=125).stderr
    assert remedy in message and (f"Yama's scope is {scope}" in message) == (scope > 0)


def test_refusal_of_a_traced_process():
    with obedient(prefix=["strace", "-o", "/dev/null"]) as target:
        tracer, (target.pid,) = target.pid, children_of(target.pid)
        assert f"strace ({tracer}) is tracing it" in target.refusal()


def test_refusal_of_a_second_sampler():
    with obedient() as target, recording(target.pid, "-o", "first.data"):
        assert "another sampler is recording it" in target.refusal()


def test_refusal_by_a_filter_that_would_kill():
    with obedient() as target:
        target.tell("forbid-timers")
        message = target.refusal()
        assert "seccomp filter" in message
        assert "forbids timer_settime" in message or "--ignore-seccomp" in message
        target.tell("burn")


def test_a_filter_that_allows_the_agent_is_read_or_taken_on_trust():
    with obedient() as target:
        target.tell("forbid-perf")
        is_readable = IS_ROOT and "Seccomp:\t0" in Path("/proc/self/status").read_text()
        assert_profiled(target, "--frequency", "2000", *["--ignore-seccomp"] * (not is_readable))


@as_root
def test_a_filter_that_cannot_be_read_needs_the_users_word():
    shutil.copy(AGENT, readable_copy(SAMPLER).parent)
    with obedient(unprivileged=True) as target:
        target.tell("forbid-perf")
        assert "add --ignore-seccomp" in target.refusal(unprivileged=True)
        target.record("--ignore-seccomp", "--frequency", "2000", unprivileged=True)


@pytest.mark.parametrize(
    "compiler, flags, cause",
    [
        ("gcc", ["-static"], "statically linked"),
        ("gcc", ["-static-pie"], "statically linked"),
        ("musl-gcc", [], "uses musl"),
    ],
)
def test_refusal_of_a_program_without_glibcs_loader(compiler, flags, cause):
    with start([compile_program("attach/bare.c", *flags, compiler=compiler)]) as process:
        assert re.search(f"{cause}.*perf can", Subject(process).refusal())


def test_refusal_of_an_old_glibc():
    """A copy of this one, from which the name of a function that 2.35 brought is missing."""
    for library in re.findall(r"/\S+", run(["ldd", program("obedient")]).stdout):
        content = Path(library).read_bytes().replace(b"_dl_find_object\0", b"_dl_find_objecT\0")
        Path(Path(library).name).write_bytes(content)
    (loader,) = Path.cwd().glob("ld-*")
    loader.chmod(0o755)
    flags = (f"-Wl,--dynamic-linker={loader},-rpath={Path.cwd()}",)
    with obedient(flags=flags) as target:
        assert "glibc is too old; the agent needs 2.35" in target.refusal()


def test_refusal_for_lack_of_thread_local_storage():
    with obedient() as target:
        taker = compile_program("attach/room_taker.c", "-shared", "-fPIC", "-DSIZE=1500")
        target.tell(taker)
        before = target.traces()
        assert "glibc.rtld.optional_static_tls" in target.refusal()
        assert target.traces() == before
        target.tell("burn")
    with obedient(env={"GLIBC_TUNABLES": "glibc.rtld.optional_static_tls=16384"}) as target:
        target.tell(taker)
        assert_profiled(target)


def test_refusal_of_a_process_with_a_preloaded_agent():
    with obedient(env=agent_environment(output="its.data")) as target:
        assert f"which writes {Path.cwd()}/its.data; 'sampler top'" in target.refusal()


def test_refusal_of_an_agent_of_another_version():
    version = sampler("--version").stdout.split()[1].encode()
    other = b"0" + version[1:]
    Path("libsampler.so").write_bytes(AGENT.read_bytes().replace(version + b"\0", other + b"\0"))
    with obedient(
        env={"LD_PRELOAD": Path.cwd() / "libsampler.so", "SAMPLER_OUTPUT": "x"}
    ) as target:
        assert f"another version of Sampler ({other.decode()})" in target.refusal()


def test_one_refusal_does_not_end_the_recording_of_the_others():
    with obedient() as target, start([compile_program("attach/bare.c", "-static")]) as static:
        wait_until(static.stdout.readline)
        result = sampler("record", "-p", f"{static.pid},{target.pid}", "--duration", "10ms")
    assert f"bare ({static.pid}) is not recorded: it is statically linked" in result.stderr
    assert "is not recorded: it is statically linked" in report()
