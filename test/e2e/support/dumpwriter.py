"""Writes dumps with known content. It follows docs/format.md, and shares no code with the agent.

    dump = DumpWriter()
    process = dump.process(pid=100, name="app")
    app = process.module(compile_program("reader/names.c"))
    process.sample(app.stack("leaf", "caller", "main"), weight=4 * MS)
    process.end()
    folded = dump.write("sampler.data").folded()

Stacks are leaf first. Times are nanoseconds since the run began; each sample moves its process's
clock on by its weight, unless it is given a time.
"""

import functools
import itertools
import re
import struct
import zlib
from collections import namedtuple
from pathlib import Path

from harness import Dump, run

US, MS, SECOND = 10**3, 10**6, 10**9
MONOTONIC_ORIGIN = 5000 * SECOND
REALTIME_ORIGIN = 1_700_000_000 * SECOND
HEADER_SIZE, CHUNK_HEADER_SIZE = 80, 24

EVENTS = ["cpu", "wall", "alloc", "lock", "mark", "free"]
STATES = ["running", "system-call", "blocked", "jit", "external", "kernel", "runnable", "stopped"]
FLAGS = """update_stats leaf_frame_is_known truncated_trace broken_trace exit_frame allocation
    has_external_callback ignore first_in_thread processed missing_frame_inserted measured
    beside_perf after_sleep reading_clock gathered""".split()
STATUS_FIELDS = """cpu_clock_ns active_cpu_ns paused_cpu_ns paused timer_sources threads_started
    unsampled_cpu_ns overhead_cpu_ns lost_samples lost_cpu_ns lost_frees overwritten_samples
    overwritten_cpu_ns writer_thread disk_wait_ns longest_access_ns postponed_flushes
    active_system_ns thread_start_ns in_step_cpu_ns handler_ns system_clock_ns
    children_clock_ns children_system_ns parent_pid peak_resident_kib cgroup cgroup_periods
    cgroup_throttled_periods resident_kib anonymous_kib highest_resident_kib""".split()
SAMPLES, PROCESS, MODULE, THREAD, NAME, STATUS, UNCOVERED, WARNING, END, LAUNCH = range(1, 11)
RETURN, EXACT, CALLBACK, MARKER = range(4)
FORKED, CONTINUED, OVERWRITES, STARTED_PAUSED, KEEPS_BOOKS, FIRST_OF_RUN = 1, 2, 4, 8, 16, 32
MAIN, VDSO, AGENT = 1, 2, 4

Frame = namedtuple("Frame", "kind module address")
NO_FRAME = Frame(RETURN, 0, 0)
ASYNC, TRUNCATED, BROKEN = (Frame(MARKER, 0, marker) for marker in (1, 2, 3))

_ids = itertools.count(1)


def varint(value):
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(encoded + bytes([value]))


def varints(*values):
    return b"".join(map(varint, values))


def string(value):
    data = value if isinstance(value, bytes) else str(value).encode()
    return varint(len(data)) + data


def record(kind, numbers=(), strings=()):
    return varint(kind) + string(varints(len(numbers), *numbers) + b"".join(map(string, strings)))


def frames(stack):
    return b"".join(varints(f.module << 3 | f.kind << 1, f.address) for f in stack)


def checksummed(data):
    return data + struct.pack("<I", zlib.crc32(data))


def chunk(image_id, payload):
    fields = struct.pack("<IQI", len(payload), image_id, zlib.crc32(payload))
    return checksummed(b"\xf5CK\x9d" + fields) + payload


@functools.lru_cache(maxsize=None)
def _describe(path, _modified):
    symbols = re.findall(r"^(\w+) \w (.+)$", run(["nm", path], None).stdout, re.M)
    found = re.search(r"Build ID: (\w+)", run(["readelf", "-n", path], None).stdout)
    return {name: int(at, 16) for at, name in symbols}, bytes.fromhex(found[1] if found else "")


class Module:
    def __init__(self, number, bias, addresses, build_id=b""):
        self.number, self.bias, self.addresses, self.build_id = number, bias, addresses, build_id

    def frame(self, where, kind=EXACT):
        """The frame at a symbol or an ELF address."""
        address = where if isinstance(where, int) else self.addresses[where]
        return Frame(kind, self.number, address + (kind == RETURN))

    def callers(self, *functions):
        return [self.frame(function, RETURN) for function in functions]

    def stack(self, leaf, *callers):
        return [self.frame(leaf), *self.callers(*callers)]


class Process:
    """One process image."""

    def __init__(self, dump, pid, name, time=0, events="cpu", **fields):
        self.dump, self.pid, self.name, self.time = dump, pid, name, time
        self.image_id = next(_ids)
        self.records, self.block, self.block_time = [], [], 0
        self.names, self.tids, self.module_count = {}, set(), 0
        self.cpu_clock, self.unreported_cpu = fields.get("cpu_clock_ns", 0), 0
        mask = sum(1 << EVENTS.index(event) for event in events.split(","))
        numbers = dict(pid=pid, parent_pid=1, uid=0, flags=0, timestamp=MONOTONIC_ORIGIN + time)
        numbers.update(realtime_ns=dump.start + time, cpu_clock_ns=0, events=mask, requested_hz=250)
        numbers.update(tick_hz=250, depth=255, alloc_interval=512 << 10, machine=62)
        numbers.update(pid_namespace=0, parent_image=0, system_clock_ns=0, children_clock_ns=0)
        self.parent_pid = fields.get("parent_pid", 1)
        strings = dict(executable="/bin/app", name=name, command_line=b"app\0", host_name="host")
        assert set(fields) <= {*numbers, *strings}
        self.add(PROCESS, *([fields.get(*item) for item in d.items()] for d in (numbers, strings)))

    def add(self, kind, numbers=(), strings=()):
        self._close_block()
        self.records.append(record(kind, numbers, strings))

    def _close_block(self):
        if self.block:
            self.records.append(varint(SAMPLES) + string(b"".join(self.block)))
        self.block, self.block_time = [], 0

    def module(self, path, flags=None):
        """Loads a binary; one that does not exist has no symbols. The first is the main one."""
        self.module_count += 1
        number, bias = self.module_count, 0x550000000000 + (self.module_count << 32)
        size, modified, addresses, build_id = 0, 0, {}, b""
        if Path(path).is_file():
            size, modified = Path(path).stat().st_size, Path(path).stat().st_mtime_ns
            addresses, build_id = _describe(path, modified)
        flags = MAIN * (number == 1) if flags is None else flags
        numbers = [number, flags, bias, bias, bias + (1 << 28), size, modified]
        self.add(MODULE, numbers, [build_id, path])
        return Module(number, bias, addresses, build_id)

    def thread(self, tid, name, routine=NO_FRAME, created_by=()):
        self.tids.add(tid)
        numbers = [tid, MONOTONIC_ORIGIN + self.time, routine.module, routine.address]
        self.add(THREAD, numbers, [name, frames(created_by)])

    def name_id(self, text):
        if text is not None and text not in self.names:
            self.names[text] = len(self.names) + 1
            self.add(NAME, [self.names[text]], [text])
        return self.names.get(text, 0)

    def sample(self, stack, weight=4 * MS, event="cpu", tid=None, time=None, **fields):
        """`fields`: state, tag, vm_tag, tos, evidence (four frames), metadata, allocation_id,
        allocation_size, and any of FLAGS."""
        tid = tid or self.pid
        if tid not in self.tids:
            self.thread(tid, self.name)
        tags = varints(*(self.name_id(fields.pop(key, None)) for key in ("vm_tag", "tag")))
        step = weight if event in ("cpu", "wall", "lock") else US
        self.time = self.time + step if time is None else time
        self.unreported_cpu += weight * (event == "cpu")
        kind = EVENTS.index(event) | STATES.index(fields.pop("state", "running")) << 4
        words = frames([fields.pop("tos", NO_FRAME), *fields.pop("evidence", [NO_FRAME] * 4)])
        metadata = fields.pop("metadata", NO_FRAME if event == "lock" else 0)
        metadata = frames([metadata]) if event == "lock" else varint(metadata)
        metadata += varints(fields.pop("allocation_id", 0), fields.pop("allocation_size", 0))
        flags = {"update_stats": event != "mark", "leaf_frame_is_known": True, **fields}
        bits = sum(1 << FLAGS.index(name) for name, is_set in flags.items() if is_set)
        change = MONOTONIC_ORIGIN + self.time - self.block_time
        self.block_time += change
        head = b"\x7f" + varint(2 * change if change >= 0 else -2 * change - 1) + bytes([kind])
        counts = varints(len(stack), len(stack)) if stack else varint(0)
        middle = varints(bits, tid) + tags + varint(weight) + words + metadata
        self.block.append(head + middle + counts + frames(stack))
        if len(self.block) == 200:
            self.flush()

    def alloc(self, stack, size, weight=None, allocation_id=0, class_name=None, **fields):
        """A malloc sample has its size class as `metadata`; a custom one has a `class_name`."""
        if class_name:
            fields["metadata"] = 256 + self.name_id(class_name)
        fields.update(allocation=True, allocation_id=allocation_id, allocation_size=size)
        self.sample(stack, weight or size, "alloc", exit_frame=True, **fields)

    def free(self, allocation_id, **fields):
        self.sample([], 0, "free", allocation_id=allocation_id, **fields)

    def mark(self, name, stack=(), **fields):
        self.sample(stack, 0, "mark", metadata=self.name_id(name), **fields)

    def uncovered(self, cpu_ns, routine=NO_FRAME):
        self.unreported_cpu += cpu_ns
        self.add(UNCOVERED, [MONOTONIC_ORIGIN + self.time, routine.module, routine.address, cpu_ns])

    def warning(self, text):
        self.add(WARNING, [], [text])

    def status(self, **fields):
        """Ends a flush. By default the kernel has charged what was sampled."""
        assert set(fields) <= set(STATUS_FIELDS)
        active = fields.setdefault("active_cpu_ns", self.unreported_cpu)
        self.cpu_clock, self.unreported_cpu = self.cpu_clock + active, 0
        fields = {"cpu_clock_ns": self.cpu_clock, "timer_sources": 1, **fields}
        fields.setdefault("parent_pid", self.parent_pid)
        self.add(STATUS, [MONOTONIC_ORIGIN + self.time, *(fields.get(f, 0) for f in STATUS_FIELDS)])
        self.flush()

    def end(self, how="exit", exit_status=0, **status):
        """`how` is exit, _exit or exec."""
        self.status(**status)
        kind = ["exit", "_exit", "exec"].index(how) + 1
        self.add(END, [MONOTONIC_ORIGIN + self.time, kind, exit_status])
        self.flush()

    def flush(self):
        """Ends the chunk."""
        self._close_block()
        if self.records:
            self.dump.chunks.append(chunk(self.image_id, b"".join(self.records)))
        self.records = []


class DumpWriter:
    def __init__(self, run_id=None, start=REALTIME_ORIGIN, flags=0, sequence=0, version=1):
        self.run_id, self.start = run_id or next(_ids), start
        self.chunks, self.processes = [], []
        times = [start, MONOTONIC_ORIGIN, start + sequence * SECOND if sequence else 0]
        fields = [version, flags, self.run_id, next(_ids), *times, 100, sequence, 0]
        self.header = checksummed(b"\x89SMPLR\r\n" + struct.pack("<II5Q3I", *fields)) + bytes(8)

    def process(self, pid=100, name="app", **fields):
        """`fields`: time, events, and those of the process record."""
        self.processes.append(Process(self, pid, name, **fields))
        return self.processes[-1]

    def data(self):
        for process in self.processes:
            process.flush()
        return self.header + b"".join(self.chunks)

    def write(self, path="sampler.data"):
        """Returns the file as a harness.Dump."""
        Path(path).write_bytes(self.data())
        return Dump(path)
