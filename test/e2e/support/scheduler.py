"""A simulated kernel: it lays ticks over a thread's work, and records what the agent would."""

from collections import Counter, namedtuple

from dumpwriter import KEEPS_BOOKS, MS
from synthetic import begin, finish

TICK = 4 * MS
# `function` is None while the thread is off the CPU; a `call` holds signals back until its end.
Stretch = namedtuple("Stretch", "function length kind", defaults=[""])


def sleep(length):
    return Stretch(None, int(length), "sleep")


def preempted(length):
    return Stretch(None, int(length))


def compute(function, length):
    return Stretch(function, int(length))


def call(function, length):
    return Stretch(function, int(length), "call")


def poll_clock(function, length):
    return Stretch(function, int(length), "clock")


class Simulation:
    """Runs threads one after another. `is_released` writes the dump as release 1.0 did."""

    def __init__(self, is_released=False, time=0):
        self.is_released, self.now = is_released, time
        self.dump, self.process, self.app = begin(flags=0 if is_released else KEEPS_BOOKS)
        self.truth, self.gaps, self.tid = Counter(), Counter(), 1000

    def run_thread(self, stretches):
        self.tid, self.process.time = self.tid + 1, self.now
        self.process.thread(self.tid, "worker", self.app.frame("worker"))
        self.since_sample, self.is_first, self.has_slept = 0, True, False
        for stretch in stretches:
            self._run(stretch)
        self.process.uncovered(self.since_sample, self.app.frame("worker"))

    def _run(self, stretch):
        end = self.now + stretch.length
        ticks = range((self.now // TICK + 1) * TICK, end + 1, TICK)
        self.has_slept |= stretch.kind == "sleep"
        if stretch.function:
            self.truth[stretch.function] += stretch.length
            for time in [end] * bool(ticks) if stretch.kind == "call" else ticks:
                self.since_sample += time - self.now
                self.now = time
                self._sample(stretch, len(ticks) - 1 if stretch.kind == "call" else 0)
            self.since_sample += end - self.now
        self.now = end

    def _sample(self, stretch, further_ticks):
        fields = dict(tid=self.tid, time=self.now, first_in_thread=self.is_first)
        fields.update(state="system-call" if stretch.kind == "call" else "running")
        if not self.is_released:
            fields.update(metadata=further_ticks, after_sleep=self.has_slept)
            fields.update(reading_clock=stretch.kind == "clock")
        self.process.sample(self.app.stack(stretch.function), self.since_sample, **fields)
        self.gaps[stretch.function] += self.since_sample
        self.since_sample, self.is_first, self.has_slept = 0, False, False

    def finish(self):
        return finish(self.dump, self.process)
