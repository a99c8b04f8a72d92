"""Programs that we did not write give the same output under the agent, and a sensible profile."""

import re
import signal
import urllib.request
from pathlib import Path

import pytest

from actor import MS, SLACK, actor
from harness import (
    AGENT,
    PROGRAMS,
    ROOT,
    TIMEOUT,
    Dump,
    agent_environment,
    compile_program,
    compile_rust,
    profile,
    run,
    sampler,
    shared_directory,
    wait_until,
)
from hosts import ALL_EVENTS
from programs import nginx, redis_server, write_compressible

pytestmark = pytest.mark.full
REAL = PROGRAMS / "real"


@pytest.fixture(
    params=[{}, {"frequency": 4000, "events": ALL_EVENTS}], ids=["default", "all_events"]
)
def settings(request):
    return request.param


def without_warning(stderr, warning):
    return re.sub(f"(?m)^sampler: {warning}.*\n", "", stderr) if warning else stderr


def profile_unchanged(command, settings, env=None, warning=None):
    expected = run(command, env=env)
    dump = profile(command, env=env, **settings)
    assert dump.result.stdout == expected.stdout
    assert without_warning(dump.result.stderr, warning) == expected.stderr
    return dump


def sensible(dump, broken=0.02):
    """The time adds up and few stacks are broken. Returns the cpu profile."""
    info = dump.info()
    assert info["damaged_chunks"] == info["lost_samples"] == 0
    # Wall-clock sampling has a thread of its own, whose time is in no profile.
    helper_ns = info["overhead_cpu_ns"] if "wall" in info["events"] else 0
    assert info["sampled_cpu_ns"] + helper_ns == pytest.approx(info["actual_cpu_ns"], rel=0.1)
    assert info["broken_samples"] <= broken * info["samples"] + 1, info
    return dump.folded("--event", "cpu")


def share_of(folded, pattern):
    stacks = [stack for stack in folded if any(re.search(pattern, frame) for frame in stack)]
    return sum(folded[stack] for stack in stacks) / folded.weight()


def programs_in(dump):
    return sampler("report", "--event", "cpu", "--by", "process", dump.path).stdout


def test_parallel_build_of_this_project(workdir):
    def build(directory):
        return ["make", "-s", "-j2", "-C", ROOT, f"BUILD={workdir}/{directory}", "CFLAGS=-O1"]

    run(build("plain"), timeout=600)
    result = run(build("profiled"), env=agent_environment(), timeout=600)

    assert (result.stdout, result.stderr) == ("", "")
    for name in "sampler", "libsampler.so":
        assert Path("profiled", name).read_bytes() == Path("plain", name).read_bytes()
    assert Dump().info()["processes"] > 300 and "cc1" in programs_in(Dump())
    assert share_of(sensible(Dump()), "toplev::main") > 0.5


def test_bash_pipelines(settings):
    script = """
        seq 600000 | sort -R --random-source=/bin/bash | gzip -9 | zcat | sort -n | md5sum
        yes | head -n 1; echo "${PIPESTATUS[@]}"
        exec 3>three 255>high 1000>higher; echo a >&3; echo b >&1000; cat three high higher
        for i in {1..50}; do total=$((total + $(echo $i))); done; echo $total
        trap 'echo trapped' USR1; kill -USR1 $$; diff <(echo x) <(echo x) && wait
    """
    dump = profile_unchanged(["bash", "-c", script], settings)
    sensible(dump)
    assert "sort" in programs_in(dump) and "gzip" in programs_in(dump)


def test_git(settings):
    write_compressible("text", 4 << 20)
    script = """
        rm -rf repository clone; git init -q -b main repository; cd repository
        for i in 1 2 3 4; do
            split -n 20 ../text; sed -i "s/a$i/b/" x*; git add .; git commit -qm $i
        done
        git repack -adfq --threads=2; git clone -q --no-local . ../clone; git fsck
        git log --format=%H
    """
    env = {
        f"GIT_{role}_{field}": value
        for role in ("AUTHOR", "COMMITTER")
        for field, value in {"NAME": "test", "EMAIL": "test@localhost", "DATE": "@0 +0000"}.items()
    }
    dump = profile_unchanged(["sh", "-ec", script], settings, env)
    assert share_of(sensible(dump), "^(deflate|inflate)$") > 0.2


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_python_with_threads_and_multiprocessing(settings, method):
    dump = profile_unchanged(["/usr/bin/python3", REAL / "workers.py", method], settings)
    assert dump.info()["processes"] >= 3
    assert share_of(dump.folded("--event", "cpu"), "^deflate$") > 0.2


@pytest.fixture
def perf_maps():
    """Runtimes write their perf maps to /tmp, and leave them there."""
    yield
    for pid in {sample["pid"] for sample in Dump().samples()}:
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)


def test_node(settings, perf_maps):
    expected = run(["node", REAL / "work.js"])
    dump = profile(["node", "--perf-basic-prof", REAL / "work.js"], **settings)
    assert (dump.result.stdout, dump.result.stderr) == (expected.stdout, "")
    assert share_of(sensible(dump, broken=0.05), r"hotLoop|work\.js") > 0.5


def test_jvm(settings, perf_maps):
    run(["javac", "-d", ".", REAL / "Work.java"])
    expected = run(["java", "Work"])
    flags = "-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"
    dump = profile(["java", *flags.split(), "Work"], **settings)
    assert (dump.result.stdout, dump.result.stderr) == (expected.stdout, "")
    assert share_of(sensible(dump, broken=0.1), r"Work\.(hotLoop|work)") > 0.5


@pytest.fixture(scope="module")
def rust_program():
    return compile_rust(REAL / "work.rs", "-g")


def test_rust(settings, rust_program):
    folded = sensible(profile_unchanged([rust_program], settings))
    assert share_of(folded, "^work::hot_loop$") > 0.9


def test_rust_reports_its_stack_overflow(settings, rust_program):
    dump = profile([rust_program, "overflow"], status=-signal.SIGABRT, **settings)
    assert "has overflowed its stack" in dump.result.stderr


@pytest.fixture(scope="module")
def go_program():
    directory = shared_directory()
    env = {"CGO_ENABLED": 1, "HOME": directory, "GOPROXY": "off", "GOTOOLCHAIN": "local"}
    run(["go", "build", "-o", directory / "work", REAL / "work.go"], env=env, timeout=600)
    return directory / "work"


def test_go_with_cgo(settings, go_program):
    # Go's blocked threads have neither unwind tables nor a known frame pointer, and how many wall
    # samples they give depends on the machine's load. So the limit is on CPU time.
    dump = profile_unchanged([go_program], settings)
    folded = sensible(dump, broken=1)
    assert dump.info()["processes"] == 2, "its child did not join the run"
    assert folded.share("[broken]") <= 0.1
    assert folded.share("main.work", "main.hotGo") > 0.1
    assert folded.share("hot_c") > 0.1


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_address_sanitizer_build(settings, compiler):
    program = compile_program("agent/actor.c", "-w", "-fsanitize=address", compiler=compiler)
    command = [program, *"first 200 crowd 2 100 fork second 100".split()]
    # clang links its allocator into the program, where the alloc event cannot see it.
    warning = "the program defines its own malloc" if compiler == "clang" and settings else None
    folded = sensible(profile_unchanged(command, settings, {"ASAN_OPTIONS": None}, warning))
    assert folded.weight("burn") == pytest.approx(500 * MS, abs=3 * SLACK)


def test_program_under_gdb(settings):
    variables = " ".join(f"{k}={v}" for k, v in agent_environment(**settings).items())
    steps = [f"set exec-wrapper env {variables}", "break second", "run", "backtrace", "continue"]
    gdb = ["gdb", "-nx", "-batch", *(word for step in steps for word in ("-ex", step)), "--args"]
    output = run(gdb + actor("first 200 second 100")).stdout

    assert re.search(r"#0 +second .*\n#1 .* main ", output) and "exited normally" in output
    assert "received signal" not in output
    assert Dump().folded("--event", "cpu").weight("main", "burn") > 200 * MS


@pytest.mark.parametrize("preload", ["libjemalloc.so.2 {}", "{} libjemalloc.so.2"])
def test_jemalloc_before_and_after_the_agent(settings, preload):
    command = ["/usr/bin/python3", REAL / "workers.py", "fork"]
    env = {"PYTHONMALLOC": "malloc", "MALLOC_CONF": "background_thread:true"}
    dump = profile(command, env={**env, "LD_PRELOAD": preload.format(AGENT)}, **settings)

    assert dump.result.stdout == run(command).stdout
    assert "libjemalloc" in sampler("report", "--event", "cpu", "--by", "module").stdout


def test_redis_server_under_load(settings):
    with redis_server(agent_environment(**settings)) as (process, port):
        address = ["-h", "127.0.0.1", "-p", port]
        run(["redis-benchmark", *address, "-c", 4, "-P", 16, "-n", 200_000, "-t", "incr,lpush"])
        assert run(["redis-cli", *address, "llen", "mylist"]).stdout == "200000\n"
        assert "started" in run(["redis-cli", *address, "bgsave"]).stdout
        wait_until(lambda: "bgsave_in_progress:0" in run(["redis-cli", *address, "info"]).stdout)
        process.terminate()
        assert process.communicate(timeout=TIMEOUT)[1] == "" and process.returncode == 0

    assert Path("dump.rdb").exists() and Dump().info()["processes"] >= 2
    assert sensible(Dump()).share("aeMain") > 0.7


def test_nginx_with_workers_under_load(settings):
    with nginx(agent_environment(**settings)) as (process, url):
        load = run(["wrk", "-t1", "-c4", "-d2s", "-H", "Accept-Encoding: gzip", url]).stdout
        process.send_signal(signal.SIGHUP)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert direct.open(url).read() == Path("page.txt").read_bytes()
        process.send_signal(signal.SIGQUIT)
        _, stderr = process.communicate(timeout=TIMEOUT)

    # Workers that dropped their privileges may not read their own /proc files.
    assert without_warning(stderr, settings and "cannot read where threads are blocked") == ""
    assert process.returncode == 0
    assert "Non-2xx" not in load and not re.search(r"(connect|read|write) [1-9]", load)
    assert Dump().info()["processes"] >= 3
    assert sensible(Dump()).share("ngx_process_events_and_timers", "deflate") > 0.5
