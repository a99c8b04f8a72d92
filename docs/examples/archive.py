"""Makes up a log, drops its repeated lines, and compresses the rest."""

import zlib


def make_log():
    lines = []
    for number in range(150000):
        lines.append(f"order {number * 7919 % 1000003} was shipped")
    return lines


def drop_repeats(lines):
    kept = []
    for line in lines:
        if line not in kept[-300:]:
            kept.append(line)
    return kept


def compress(lines):
    return zlib.compress("\n".join(lines).encode(), level=9)


log = drop_repeats(make_log())
print(f"Packed {len(log)} lines into {len(compress(log))} bytes")
