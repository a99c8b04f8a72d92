"""Usage: soak.py MINUTES [HOST...]. Loops the hosts at 10,000 Hz; scripts/soak starts it."""

import itertools
import multiprocessing
import os
import random
import shutil
import sys
import tempfile
import time

from hosts import ALL_EVENTS, NAMES, NOT_WITH_WALL, check_host

ROUNDS = [("inline", "cpu"), ("thread", ALL_EVENTS), ("inline", ALL_EVENTS), ("thread", "cpu")]


def passes(name, events, writer):
    directory = tempfile.mkdtemp(prefix=f"sampler-soak-{name}-")
    os.chmod(directory, 0o777)
    os.chdir(directory)
    try:
        check_host(name, frequency=10000, events=events, writer=writer)
    except Exception as error:
        print(f"FAILED {name} with {events}, {writer}, kept in {directory}: {error!r}", flush=True)
        return False
    shutil.rmtree(directory)
    return True


def soak(names, deadline):
    """Returns whether each run passed. Rounds go through the events and the writers."""
    outcomes = []
    for writer, events in itertools.cycle(ROUNDS):
        for name in random.sample(names, len(names)):
            if time.monotonic() > deadline:
                return outcomes
            mode = ("cpu", "inline") if name in NOT_WITH_WALL else (events, writer)
            outcomes.append(passes(name, *mode))


def main(minutes, *names):
    unknown = set(names) - set(NAMES)
    if unknown:
        return f"soak: no such host: {', '.join(sorted(unknown))}"
    deadline = time.monotonic() + 60 * float(minutes)
    workers = int(os.environ.get("TEST_WORKERS", 2))
    with multiprocessing.Pool(workers) as pool:
        outcomes = sum(pool.starmap(soak, [(list(names) or NAMES, deadline)] * workers), [])
    print(f"{outcomes.count(True)} passed, {outcomes.count(False)} failed")
    return 0 if outcomes and all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
