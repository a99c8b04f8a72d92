"""Compiles programs, runs them under the agent, and reads the result with `sampler`.

TEST_BUILD names the build directory. TEST_SAMPLER names another `sampler` than that build's, such
as one with sanitizers.
"""

import atexit
import contextlib
import functools
import json
import math
import os
import platform
import shutil
import signal
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = (ROOT / os.environ.get("TEST_BUILD", "build")).resolve()
AGENT = BUILD / "libsampler.so"
SAMPLER = (ROOT / os.environ.get("TEST_SAMPLER", BUILD / "sampler")).resolve()
PROGRAMS = ROOT / "test/programs"
WORKLOADS = ROOT / "test/workloads"

CPU = platform.machine()
HAS_LINK_REGISTER = CPU == "aarch64"
CPUS = {path.name for path in (ROOT / "agent/arch").iterdir() if path.is_dir()}
# An emulator takes longer over a signal than the period of the highest rate.
IS_EMULATED = "TEST_EMULATED" in os.environ
HIGH_RATE = 1000 if IS_EMULATED else 10000
NOBODY = 65534
IS_ROOT = os.geteuid() == 0
TIMEOUT = 120
# A sanitizer's report must not pass for an expected exit status.
SANITIZER_STATUS = 99


def own_files(folder, pattern):
    """The files that match, but for those in another CPU's folders."""
    return sorted(
        path
        for path in folder.glob(pattern)
        if not (CPUS - {CPU}) & set(path.relative_to(folder).parts)
    )


@functools.lru_cache(maxsize=None)
def _scratch():
    path = Path(tempfile.mkdtemp(prefix="sampler-programs-")).resolve()
    atexit.register(shutil.rmtree, path, ignore_errors=True)
    path.chmod(0o755)
    return path


def shared_directory():
    """A new directory that every user can read and that lasts until the tests end."""
    path = Path(tempfile.mkdtemp(dir=_scratch()))
    path.chmod(0o755)
    return path


@functools.lru_cache(maxsize=None)
def readable_copy(path):
    """A copy for the unprivileged user, who may be unable to enter the checkout."""
    copy = Path(shutil.copy(path, shared_directory()))
    copy.chmod(0o755)
    return copy


@functools.lru_cache(maxsize=None)
def compile_program(source, *flags, compiler=None, name=None):
    """Builds `source` (absolute, or under test/programs) with -O2 -g and `flags`.

    Equal calls share one binary, so copy it before changing it.
    """
    source = PROGRAMS / source
    output = shared_directory() / (name or source.stem)
    compiler = compiler or ("g++" if source.suffix == ".cc" else "gcc")
    includes = [f"-I{ROOT}/agent/include", f"-I{ROOT}/test/hosts"]
    options = ["-O2", "-g", "-pthread", "-D_GNU_SOURCE=", *includes]
    run([compiler, *options, source, *flags, "-o", output])
    output.chmod(0o755)
    return output


@functools.lru_cache(maxsize=None)
def compile_rust(source, *flags):
    """Builds `source`, absolute or under test/programs, with -O and `flags`."""
    output = shared_directory() / Path(source).stem
    toolchain = {name: os.environ.get(name) for name in ("HOME", "RUSTUP_HOME")}
    run(["rustc", "-O", *flags, "-o", output, PROGRAMS / source], env=toolchain)
    return output


def clean_environment(extra=None):
    """PATH, a fixed locale, HOME in the current directory, and `extra`; None removes a name."""
    environment = {
        "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin",
        "HOME": os.getcwd(),
        "LC_ALL": "C.UTF-8",
        "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}",
        "UBSAN_OPTIONS": f"halt_on_error=1:print_stacktrace=1:exitcode={SANITIZER_STATUS}",
        **(extra or {}),
    }
    return {name: str(value) for name, value in environment.items() if value is not None}


def agent_environment(unprivileged=False, **settings):
    """The variables that preload the agent; frequency=999 gives SAMPLER_FREQUENCY=999."""
    variables = {f"SAMPLER_{name.upper()}": value for name, value in settings.items()}
    return {"LD_PRELOAD": readable_copy(AGENT) if unprivileged else AGENT, **variables}


@contextlib.contextmanager
def start(command, env=None, unprivileged=False, **options):
    """Yields the Popen of `command`, with text pipes, and kills its process group afterwards."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    if options.get("text", True):
        options = {"text": True, "errors": "replace", **options}
    if unprivileged and IS_ROOT:
        options.update(user=NOBODY, group=NOBODY, extra_groups=[])
    with subprocess.Popen(
        [str(word) for word in command],
        env=clean_environment(env),
        start_new_session=True,
        **{**pipes, **options},
    ) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def run(command, status=0, input=None, timeout=TIMEOUT, **options):
    """Runs `command` to its end and asserts its status (-N for a signal, None for any).

    Returns a CompletedProcess. The other options are start()'s and Popen's.
    """
    if input is not None:
        options["stdin"] = subprocess.PIPE
    with start(command, **options) as process:
        stdout, stderr = process.communicate(input, timeout)
    described = f"{' '.join(process.args)} ended with {process.returncode}:\n{stderr}"
    assert process.returncode != SANITIZER_STATUS or status == SANITIZER_STATUS, described
    assert status is None or process.returncode == status, described
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def sampler(*arguments, **options):
    """Runs the `sampler` command; the options are run()'s."""
    program = readable_copy(SAMPLER) if options.get("unprivileged") else SAMPLER
    return run([program, *arguments], **options)


def profile(command, env=None, status=0, input=None, cwd=".", unprivileged=False, **settings):
    """Runs `command` under the agent with `settings` (see agent_environment); returns its Dump."""
    env = {**agent_environment(unprivileged, **settings), **(env or {})}
    result = run(command, status, input, env=env, cwd=cwd, unprivileged=unprivileged)
    return Dump(Path(cwd).resolve() / settings.get("output", "sampler.data"), result)


class Dump:
    """A dump as `sampler` reads it. `result` is the CompletedProcess that wrote it, if known."""

    def __init__(self, path="sampler.data", result=None):
        self.path = Path(path).absolute()
        self.result = result

    def info(self, *options):
        return json.loads(sampler("info", "--json", *options, self.path).stdout)

    def samples(self):
        return [json.loads(line) for line in sampler("dump", self.path).stdout.splitlines()]

    def folded(self, *selectors):
        return Folded.parse(sampler("export", "--format", "folded", *selectors, self.path).stdout)


class Folded(Counter):
    """Maps stacks, as tuples of frames from the root to the leaf, to their values."""

    @classmethod
    def parse(cls, text):
        folded = cls()
        for line in text.splitlines():
            stack, value = line.rsplit(" ", 1)
            folded[tuple(stack.split(";"))] += int(value)
        return folded

    def weight(self, *frames):
        """The summed value of the stacks that hold all of `frames`; of every stack if none."""
        return sum(value for stack, value in self.items() if all(f in stack for f in frames))

    def self_weight(self, frame):
        return sum(value for stack, value in self.items() if stack[-1] == frame)

    def share(self, *frames):
        return self.weight(*frames) / self.weight()


def share_tolerance(share, samples, sigmas=4.5):
    """How far a share measured from `samples` random samples may lie from the true `share`."""
    return sigmas * math.sqrt(share * (1 - share) / samples) + 1 / samples


def wait_until(condition, timeout=TIMEOUT):
    """Polls until `condition()` is true, and returns that value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {timeout} s"
        time.sleep(0.02)
    return value
