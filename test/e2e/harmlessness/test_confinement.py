"""Hosts that restrict themselves or wait for io_uring: what is recorded, and what reports say."""

import functools
import re
import signal

import pytest

from harness import ROOT, Dump, agent_environment, compile_program, profile, run, sampler
from hosts import ALL_EVENTS, check_host

AGENT_SOURCES = ROOT / "agent"
HOST_LACKS_IO_URING = 77
EVERYTHING = {"events": ALL_EVENTS, "frequency": 2000, "alloc_interval": "4K"}


def table_of_calls():
    """Maps each call's name to the uses in all of its rows."""
    table = {}
    text = (AGENT_SOURCES / "seccomp/table.c").read_text()
    for name, rest in re.findall(
        r"^    (?:ANY|WITH)\((\w+),(.*?)\),(?: //.*?)?$", text, re.M | re.S
    ):
        table.setdefault(name, set()).update(re.findall(r"CALL_\w+|OWN_THREADS", rest))
    return table


@functools.lru_cache(maxsize=None)
def call_numbers():
    macros = run(["gcc", "-E", "-dM", "-include", "sys/syscall.h", "-x", "c", "/dev/null"]).stdout
    return dict(re.findall(r"#define __NR_(\w+) (\d+)", macros))


def filtered(action, names, *command):
    numbers = ",".join(call_numbers()[name] for name in names)
    return [compile_program("confined/filtered.c"), action, numbers, *command]


def report(dump):
    return " ".join(sampler("report", dump.path).stdout.split())


def ends(dump):
    return [process["end"] for process in dump.info()["process_list"]]


def test_table_holds_every_system_call_in_the_agents_sources():
    made = set()
    for path in AGENT_SOURCES.rglob("*.[chS]"):
        text = path.read_text()
        made.update(re.findall(r"\bsys(?:_unchecked)?\(\s*(\w+)\s*[,)]", text))
        if "arch" in path.relative_to(AGENT_SOURCES).parts:
            made.update(re.findall(r"\bSYS_(\w+)", text))
        else:
            made.update(re.findall(r"\b(?:arch|own)_syscall\(\s*SYS_(\w+)", text))
    assert {"rt_sigreturn", "perf_event_open", "clone", "arch_prctl"} <= made
    text = (AGENT_SOURCES / "seccomp/table.c").read_text()
    assert made - set(re.findall(r"^    ANY\((\w+),", text, re.M)) == set()


def test_manual_lists_the_calls_that_sampling_cannot_do_without():
    page = (ROOT / "docs/reference/side-effects.md").read_text()
    row = re.search(r"^\| (.*) \| Everything", page, re.M)
    vital = {name for name, uses in table_of_calls().items() if "CALL_VITAL" in uses}
    assert set(re.findall(r"`(\w+)`", row[1])) == vital


def test_report_names_the_call_for_which_the_agent_stepped_aside():
    dump = profile(filtered("trap", ["rt_sigpending"]), status=5)
    assert "seccomp filter forbids rt_sigpending, so the agent stepped aside" in report(dump)
    assert "killed" not in report(dump)
    assert dump.folded().weight("after") == 0
    assert ends(dump) == ["restricted"]
    assert dump.result.stderr == ""


@pytest.mark.full
@pytest.mark.parametrize(
    "name, reason",
    [
        ("seccomp_strict", "strict mode, so the agent stepped aside"),
        ("seccomp_all_threads", "so the agent stepped aside: nothing"),
        ("seccomp_one_thread", "in some threads, so the agent stepped aside there"),
        ("seccomp_one_thread", "programs that it executes are not profiled"),
        ("syscall_dispatch", "turned on Syscall User Dispatch"),
    ],
)
def test_report_says_why_time_is_missing(name, reason):
    dump = check_host(name)
    if "refused here" in dump.result.stdout:
        pytest.skip("the kernel refuses this mode")
    assert reason in report(dump)


@pytest.mark.full
@pytest.mark.parametrize("name", ["harmless_modes", "seccomp_library", "own_thread_pointer"])
def test_agent_that_adapts_has_nothing_to_report(name):
    dump = check_host(name)
    assert not re.search("seccomp filter|stepped aside|killed", report(dump))
    assert dump.folded().weight("main", "burn") > 0


# The program itself, or libc on its behalf, makes these after it has installed the filter.
OWN_CALLS = """brk clone clone3 exit exit_group futex madvise mmap mprotect munmap rseq rt_sigaction
    rt_sigprocmask set_robust_list wait4""".split()


@pytest.mark.full
def test_filter_that_allows_just_the_table_keeps_every_event():
    dump = profile(filtered("allow", {*table_of_calls(), *OWN_CALLS}), status=5, **EVERYTHING)
    assert "seccomp filter" not in report(dump)
    assert ends(dump) == ["exit", "exit"]
    for event in "cpu", "wall", "alloc":
        assert dump.folded("--event", event).weight("after") > 0


@pytest.mark.full
def test_agent_that_has_stepped_aside_makes_no_call():
    dump = profile(filtered("allow", OWN_CALLS), status=5, **EVERYTHING)
    assert ends(dump) == ["restricted"]


@pytest.mark.full
def test_sampling_goes_on_with_the_vital_calls_alone():
    vital = [name for name, uses in table_of_calls().items() if "CALL_VITAL" in uses]
    dump = profile(filtered("allow", {*vital, *OWN_CALLS}), status=5, **EVERYTHING)
    assert dump.folded("--event", "cpu").weight("main", "after") > 0
    assert ends(dump)[0] == "exit"
    for loss in "new threads and forks", "cannot open files", "blocked time":
        assert loss in report(dump)


@pytest.mark.full
@pytest.mark.parametrize("action", ["kill", "refuse"])
def test_host_survives_the_loss_of_each_group_of_calls(action):
    groups = {}
    for name, uses in table_of_calls().items():
        if name not in OWN_CALLS:
            groups.setdefault(frozenset(uses), []).append(name)
    for uses, names in [*groups.items(), ((), ["clone", "clone3"])]:
        dump = profile(filtered(action, names), status=5, **EVERYTHING)
        was_sampled = dump.folded("--event", "cpu").weight("main", "after") > 0
        assert was_sampled == ("CALL_VITAL" not in uses), names


@pytest.mark.full
@pytest.mark.parametrize(
    "name, is_profiled", [("perf_event_open", True), ("timer_create", False), ("uname", False)]
)
def test_filter_is_heeded_after_exec(name, is_profiled):
    inner = filtered("kill", ["ptrace"])
    dump = profile(filtered("kill", [name], "/usr/bin/env", *inner), status=5, frequency=2000)
    assert (dump.folded().weight("after") > 0) == is_profiled
    assert ("programs that it executes are not profiled" in report(dump)) != is_profiled


@pytest.mark.full
@pytest.mark.parametrize("name", ["perf_event_open", "ptrace"])
def test_perf_is_tried_out_under_a_filter_that_is_older_than_the_agent(name):
    variables = [f"{key}={value}" for key, value in agent_environment(frequency=2000).items()]
    inner = filtered("kill", ["acct"])
    run(filtered("kill", [name], "/usr/bin/env", *variables, *inner), status=5)
    assert Dump().folded().weight("after") > 0
    lacks_perf = "cannot use perf_event" in report(Dump())
    is_refused_anyway = "cannot use perf_event" in report(profile(inner, status=5, frequency=2000))
    assert lacks_perf == (name == "perf_event_open" or is_refused_anyway)


@pytest.mark.full
def test_filter_still_kills_the_host_for_its_own_call():
    profile(filtered("kill", ["wait4"]), status=-signal.SIGSYS)


@pytest.mark.full
@pytest.mark.parametrize("settings", [{}, EVERYTHING], ids=["default", "everything"])
@pytest.mark.parametrize(
    "mode", ["narrow_dispatch", "filter_in_vfork", "busy_threads", "pointer_in_thread", "own_stack"]
)
def test_sampling_goes_on(mode, settings):
    dump = profile([compile_program("confined/modes.c"), mode], **settings)
    assert dump.folded("--event", "cpu").weight("after", "spin_without_calls") > 0
    assert not re.search("stepped aside|Dispatch", report(dump))
    assert ends(dump)[0] == "exit"


def wait_for_rings(command):
    """Returns how many waits ended early, and the Dump."""
    dump = profile(command, status=None)
    if dump.result.returncode == HOST_LACKS_IO_URING:
        pytest.skip("the kernel refuses io_uring, or is older than 5.17")
    assert dump.result.returncode == 0, dump.result.stderr
    return int(dump.result.stdout), dump


def rings(way, library="-luring"):
    return [compile_program("confined/rings.c", library), way]


@pytest.mark.full
@pytest.mark.parametrize(
    "way, function", [("library", "io_uring_submit_and_wait"), ("syscall", "syscall")]
)
def test_time_in_a_ring_wait_goes_to_the_call(way, function):
    early, dump = wait_for_rings(rings(way))
    assert (early, dump.result.stderr) == (0, "")
    folded = dump.folded()
    assert folded.weight("main", f"by_{way}", function) > 0.7 * 200_000, folded.most_common(5)


@pytest.mark.full
@pytest.mark.parametrize("through_plugin", [False, True])
def test_liburing_is_covered_when_it_is_loaded_later(through_plugin):
    plugin = [compile_program("confined/rings.c", "-shared", "-fPIC", "-luring")] * through_plugin
    early, dump = wait_for_rings([compile_program("confined/loads_rings.c"), *plugin])
    library = run(["gcc", "-print-file-name=liburing.so"]).stdout.strip()
    if through_plugin or "__gmon_start__" in run(["nm", "--dynamic", library]).stdout:
        assert (early, dump.result.stderr) == (0, "")
    else:
        assert "io_uring_enter in its own assembly" in dump.result.stderr


@pytest.mark.full
@pytest.mark.parametrize("way", ["one", "submitted", "alarms"])
def test_wait_in_assembly_for_one_completion_ends_as_it_would_have(way):
    early, dump = wait_for_rings(rings(way))
    assert (early, dump.result.stderr) == (0, "")


@pytest.mark.full
@pytest.mark.parametrize("way, library", [("assembly", "-luring"), ("library", "-l:liburing.a")])
def test_wait_that_cannot_be_resumed_is_warned_of(way, library):
    _, dump = wait_for_rings(rings(way, library))
    (warning,) = dump.result.stderr.splitlines()
    assert "io_uring_enter in its own assembly" in warning
    assert "io_uring_enter in its own assembly" in report(dump)
