"""Reads pprof files with Go's pprof."""

import functools
import re
from collections import namedtuple

from harness import run, shared_directory

Profile = namedtuple("Profile", "header types samples")
Sample = namedtuple("Sample", "values depth labels")


@functools.lru_cache(maxsize=None)
def _program():
    # A newer Go builds its tools on first use, in a cache under HOME.
    return run(["go", "tool", "-n", "pprof"], env={"HOME": shared_directory()}).stdout.strip()


def pprof(*arguments, **options):
    return run([_program(), *arguments], env={"TZ": "UTC"}, **options).stdout


def read_raw(path):
    """The header's fields, the sample types and the samples; None if pprof rejects the file."""
    text = pprof("-raw", path, status=None)
    if "\nSamples:\n" not in text:
        return None
    head, rest = text.split("\nSamples:\n")
    types, _, body = rest.split("\nLocations\n")[0].partition("\n")
    samples = [
        Sample(
            [int(value) for value in values.split()],
            len(locations.split()),
            dict(re.findall(r"(\w+):\[(.*?)\](?= \w+:\[|\s*$)", labels, re.M)),
        )
        for values, locations, labels in re.findall(
            r"^([ \d]+):([ \d]*)$((?:\n +[a-z].*)*)", body, re.M
        )
    ]
    header = dict(line.split(": ", 1) for line in head.splitlines())
    return Profile(header, types.replace("[dflt]", "").split(), samples)
