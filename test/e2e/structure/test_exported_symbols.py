"""What the agent adds to its host's namespace: its wrappers, its API, and no library."""

import re

from harness import AGENT, run

OWN = {
    "sampler_get_api",
    "sampler_attach",
    "sampler_attach_point",
    "__asan_default_options",
    "__gmon_start__",
}
WRAPPERS = {
    "threads": """pthread_create thrd_create timer_create mq_notify getaddrinfo_a lio_listio
        lio_listio64 aio_fsync aio_fsync64 aio_read aio_read64 aio_write aio_write64 aio_error
        aio_error64 aio_return aio_return64""",
    "processes": """fork _Fork clone daemon forkpty _exit _Exit execl execle execlp execv execve
        execveat execvp execvpe fexecve posix_spawn posix_spawnp GLIBC_2.15 system popen""",
    "privileges and limits": """chroot setns unshare seteuid setresuid setreuid setuid prlimit
        prlimit64 setrlimit setrlimit64 setegid setresgid setregid setgid setgroups initgroups
        prctl""",
    "signals": """sigaction sigaltstack signal sigset bsd_signal sysv_signal __sysv_signal
        __sigaction __longjmp_chk syscall""",
    "waits": "sigsuspend __xpg_sigpause ppoll __ppoll_chk pselect epoll_pwait epoll_pwait2",
    "pacing": """clock_nanosleep nanosleep usleep pause poll select epoll_wait sigwait sigwaitinfo
        pthread_cond_clockwait sem_clockwait sem_timedwait timerfd_create read""",
    "clocks": "clock_gettime gettimeofday timespec_get",
    "loader": "dlclose",
}


def exports(library):
    lines = run(["nm", "--dynamic", "--defined-only", library]).stdout.splitlines()
    return {line.split()[-1].split("@")[0] for line in lines}


def test_agent_exports_exactly_its_wrappers_and_its_api():
    assert exports(AGENT) == OWN | set(" ".join(WRAPPERS.values()).split())


def test_every_wrapper_wraps_something_of_libc():
    libc = run(["gcc", "-print-file-name=libc.so.6"]).stdout.strip()
    assert exports(AGENT) - OWN - exports(libc) == set()


def test_agent_links_only_libc_and_binds_at_load():
    dynamic = run(["readelf", "--dynamic", AGENT]).stdout
    needed = re.findall(r"NEEDED.*\[(.*)\]", dynamic)
    assert [name for name in needed if not name.startswith("ld-linux")] == ["libc.so.6"]
    assert "BIND_NOW" in dynamic and "TEXTREL" not in dynamic


def test_loader_of_glibc_2_17_accepts_the_agent():
    """A loader that lacks a version would end the host before the agent could step aside."""
    needed = re.findall(r"Name: (GLIBC_\S+)", run(["readelf", "--version-info", AGENT]).stdout)
    assert "GLIBC_2.2.5" in needed
    assert [name for name in needed if not re.match(r"GLIBC_2\.(\d|1[0-7])\b", name)] == []


def test_agent_does_not_make_the_stack_executable():
    assert re.search(r"GNU_STACK.* RW  ", run(["readelf", "-lW", AGENT]).stdout)
