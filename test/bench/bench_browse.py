"""How soon `browse` answers a key, on a real profile of a million samples."""

import fcntl
import os
import pty
import select
import struct
import termios
import time

from harness import SAMPLER, Dump, compile_program, sampler, start
from measure import Row, alternate, benchmark

KEYS = {
    "Moving, and searching": ["j", "j", "\x1b[6~", "/", "s", "t", "d", "\r", "n"],
    "Opening each pane": ["2", "3", "4", "5", "6", "1"],
    "Switching `--mine`, the thread and the event": ["m", "t", "j", "\r", "e"],
}
LIMIT_MS = 100


def await_picture(terminal):
    """One ends with the line of keys, or with that of the search."""
    seen = b""
    while b"q quit" not in seen and b"_\x1b[m" not in seen[-8:] and b"found" not in seen:
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 1 << 16)


def slowest_answer(keys):
    terminal, device = pty.openpty()
    fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
    with start([SAMPLER, "browse"], {"TERM": "xterm"}, stdin=device, stdout=device):
        await_picture(terminal)
        times = []
        for key in keys:
            began = time.perf_counter()
            os.write(terminal, key.encode())
            await_picture(terminal)
            times.append(1000 * (time.perf_counter() - began))
    os.close(terminal)
    os.close(device)
    return max(times)


@benchmark
def browse():
    program = compile_program("views/orders.cc")
    loop = f"for i in $(seq 4); do {program} & {program}; wait; done"
    while not os.path.exists("sampler.data") or Dump().info()["samples"] < 1_000_000:
        sampler("record", "--append", "-F", 20000, "-e", "cpu,alloc", "--", "sh", "-c", loop)
    for figure, keys in KEYS.items():
        times = alternate(rounds=7, key=lambda: slowest_answer(keys), limit=lambda: LIMIT_MS)
        yield Row(
            f"`browse`, slowest key: {figure}",
            "ms",
            times["key"],
            "the limit",
            times["limit"],
            at_most=1,
        )
