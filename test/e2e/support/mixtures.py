"""Usage: mixtures.py FIRST_SEED LAST_SEED [posix]

Makes up workloads that know their own profile, from a seed, and judges what Sampler says of each.
test/workloads/mixture.c explains the actors. With `posix`, perf_event is not used.
"""

import os
import random
import sys
import tempfile
from collections import Counter, namedtuple

from events import printed
from harness import WORKLOADS, compile_program, profile, share_tolerance

PACED = ["periodic", "timerfd", "relative", "polling"]
SPINNING = ["polling", "yielding", "pausing", "timeofday", "timespec", "unwrapped"]
ORDINARY = ["steady", "bursts", "sleepy", "kernel", "threads", "forks"]
ROUND_PERIODS = [500, 1000, 2000, 2500, 4000, 5000, 8000, 10000, 16000]
CAUSES = {
    "paced": "in step with the",
    "contended": "has to wait for a CPU",
    "unprofiled": "child processes",
}

Mixture = namedtuple("Mixture", "actors shares_one_cpu is_contended", defaults=[False])
Verdict = namedtuple("Verdict", "wrong warnings")


def make_actor(rng, kind, home, ms):
    longest = {"kernel": 15000, "threads": 1500, "forks": 4000}.get(kind, 5000)
    numbers = [rng.randint(longest // 10, longest) for _ in range(3)]
    if kind == "bursts":
        numbers = [rng.randint(40, 200), rng.randint(2000, 8000), 0]
    elif kind == "sleepy":
        numbers.append(rng.randint(500, 5000))
    elif kind in PACED:
        period = rng.choice(ROUND_PERIODS)
        numbers = [int(period * rng.uniform(0.08, 0.25)) for _ in range(3)]
        numbers += [period, rng.randrange(period)]
    return ":".join(map(str, [home, kind, ms, *numbers]))


def make_mixture(seed):
    rng = random.Random(seed)
    kinds = rng.choices(ORDINARY, k=rng.randint(1, 3))
    homes = rng.choices(["thread", "child"], [2, 1], k=len(kinds))
    if seed % 3 == 1:
        kinds = [rng.choice(PACED), *kinds[2:]]
    elif seed % 12 == 2:
        kinds, homes = kinds + ["steady"], homes + ["unprofiled"]
    actors = [make_actor(rng, kind, home, 1500 // len(kinds)) for kind, home in zip(kinds, homes)]
    shares_one_cpu = rng.random() < 0.3
    return Mixture(actors, shares_one_cpu, len(actors) > (1 if shares_one_cpu else os.cpu_count()))


def flaws_of(mixture):
    """What about the workload calls for a warning, if its profile is wrong."""
    words = {word for actor in mixture.actors for word in actor.split(":")}
    found = words & {*PACED, *SPINNING}, mixture.is_contended, "unprofiled" in words
    return [flaw for flaw, is_found in zip(CAUSES, found) if is_found]


def record(mixture, **settings):
    pin = ["taskset", "-c", min(os.sched_getaffinity(0))] * mixture.shares_one_cpu
    return profile([*pin, compile_program(WORKLOADS / "mixture.c"), *mixture.actors], **settings)


def judge(dump, *selectors):
    """The steps whose shares are beyond sampling error, as (shown, true), and the warnings."""
    info, folded, truth = dump.info(), dump.folded(*selectors), printed(dump)
    shown = {step: folded.weight(step) for step in truth}
    samples = max(sum(truth.values()) * info["requested_hz"] / 1e6, 1)
    wrong = {}
    for step, microseconds in truth.items():
        share = microseconds / sum(truth.values())
        seen = shown[step] / max(sum(shown.values()), 1)
        if abs(seen - share) > share_tolerance(share, samples):
            wrong[step] = (round(seen, 3), round(share, 3))
    return Verdict(wrong, info["warnings"])


def classify(mixture, verdict):
    """One of right, warned, and the two faults: "false alarm" and "silently wrong"."""
    causes = [CAUSES[flaw] for flaw in flaws_of(mixture)]
    if any(cause in warning for cause in causes for warning in verdict.warnings):
        return "warned"
    return "silently wrong" if verdict.wrong else "false alarm" if verdict.warnings else "right"


def main(first, last, timer=None):
    counts = Counter()
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        for seed in range(int(first), int(last) + 1):
            mixture = make_mixture(seed)
            verdict = judge(record(mixture, timer=timer))
            outcome = classify(mixture, verdict)
            counts[" ".join(flaws_of(mixture)) or "ordinary", outcome] += 1
            if outcome != "right":
                print(seed, outcome, *mixture, *verdict, flush=True)
    for (kind, outcome), count in sorted(counts.items()):
        print(f"{kind}: {count} {outcome}")
    return any(outcome not in ("right", "warned") for _, outcome in counts)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
