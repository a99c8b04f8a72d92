"""The held event, the names of locks, and waits that never end."""

import contextlib
import math
import re
from pathlib import Path

import pytest

from events import leaves, printed, remarks, report, rows, scenario
from harness import (
    Dump,
    agent_environment,
    compile_program,
    compile_rust,
    profile,
    sampler,
    shared_directory,
    start,
    wait_until,
)

MS = 10**6


@pytest.fixture(scope="module")
def culprits():
    return scenario("holders.c", "culprits", events="lock", cwd=shared_directory())


def test_the_holders_have_the_same_waits(culprits):
    waits, holds = (leaves(culprits, "-e", event, "--by", "lock") for event in ("lock", "held"))
    assert set(waits) == {"accounts", "journal", "catalog", "standard"}
    # Only a handover of under 500 us is sampled, and there are 15.
    assert holds == pytest.approx(waits, abs=8 * MS)


def test_each_lock_has_its_longest_wait_and_its_heaviest_waiter_and_holder(culprits):
    for event in "lock", "held":
        locks = rows(culprits, "-e", event, "--by", "lock")
        found = {
            name: (row["heaviest_waiter"]["name"], row["heaviest_holder"]["name"])
            for name, row in locks.items()
        }
        assert found == {
            "accounts": ("queues", "slow_holder"),
            "catalog": ("writes", "reads_long"),
            "standard": ("wants_standard", "holds_standard"),
            "journal": ("signals", "awaits_change"),
        }
    waits = [sample for sample in culprits.samples() if sample["event"] == "lock"]
    assert locks["accounts"]["longest"] == max(
        wait["waited_ns"] for wait in waits if wait["lock"] == "accounts"
    )
    assert re.search(
        r"accounts +\S+ m?s +queues +slow_holder",
        sampler("report", "--by", "lock", culprits.path).stdout,
    )


def test_a_waiter_is_shown_with_the_holder_of_its_lock(culprits):
    waiter = next(
        sample["tid"]
        for sample in culprits.samples()
        if sample["event"] == "lock" and sample["lock"] == "accounts"
    )
    assert (
        rows(culprits, "--by", "lock", "--thread", waiter)["accounts"]["heaviest_holder"]["name"]
        == "slow_holder"
    )


@pytest.mark.parametrize(
    "event, columns", [("lock", "heaviest holder is"), ("held", "heaviest waiter are")]
)
def test_a_table_of_locks_says_which_columns_a_selector_leaves_whole(culprits, event, columns):
    for selectors, is_wider in ([], False), (["--lock=accounts"], False), (["--ignore=^x$"], True):
        options = "-e", event, "--by", "lock", *selectors
        text = " ".join(sampler("report", *options, culprits.path).stdout.split())
        assert (f"{columns} of all waits" in text) == is_wider
        assert report(culprits, *options)["other_side_is_wider"] == is_wider


def test_holds_in_a_part_of_the_time_are_said_to_count_at_their_release(culprits):
    assert "counts whole" in remarks(culprits, "-e", "held", "--from=1ms")[1]
    assert "counts whole" not in remarks(culprits, "-e", "held")[1]
    assert "counts whole" not in remarks(culprits, "-e", "lock", "--from=1ms")[1]


def test_a_lock_can_be_selected(culprits):
    assert set(leaves(culprits, "--lock", "catalog")) == {"writes"}
    assert set(leaves(culprits, "--lock", "*a*l*", "--by", "lock")) == {"catalog", "journal"}
    holders = leaves(culprits, "-e", "held", "--lock", "accounts")
    assert holders["slow_holder"] > holders["quick_holder"] and "reads_long" not in holders
    assert "lists the locks" in remarks(culprits, "--lock", "acounts")[0]
    dumped = sampler("dump", "--lock", "catalog", culprits.path).stdout.splitlines()
    assert len(dumped) == report(culprits, "--lock", "catalog")["samples"]
    assert (
        "--lock needs"
        in sampler("report", "-e", "cpu", "--lock", "a", culprits.path, status=1).stderr
    )


def test_every_export_takes_the_held_event(culprits):
    folded = culprits.folded("-e", "held", "--by", "lock")
    assert folded.weight() == pytest.approx(report(culprits, "-e", "held")["total"] / 1000, abs=1)
    assert folded.weight("[catalog]", "reads_long") > 0
    for name in "html", "svg", "pprof", "speedscope", "cpuprofile", "callgrind":
        assert sampler("export", "-e", "held", "-f", name, culprits.path, text=False).stdout


def test_a_holder_that_leaves_by_a_jump_to_the_unlock_is_still_named():
    locks = rows(scenario("holders.c", "tail_calls", events="lock"), "--by", "lock")
    holders = {name: row["heaviest_holder"]["name"] for name, row in locks.items()}
    assert holders == {"accounts": "leaves_by_jump", "journal": "uses_helper"}


def test_a_recursive_mutex_is_held_until_its_last_unlock():
    holders = leaves(scenario("holders.c", "recursive", events="lock"), "-e", "held")
    assert "outer_holder" in holders and "takes_again" not in holders


def test_wall_stacks_lead_through_the_wrappers():
    dump = scenario("holders.c", "culprits", events="wall,lock")
    assert dump.folded("--state", "blocked").share("[broken]") < 0.01


def test_short_holds_add_up_to_their_waits():
    dump = scenario("holders.c", "short_holds", events="lock")
    waits, holds = (report(dump, "-e", event) for event in ("lock", "held"))
    noise = 500_000 * math.sqrt(2 * max(waits["total"], holds["total"]) / 500_000)
    assert holds["total"] == pytest.approx(waits["total"], abs=4.5 * noise)
    assert leaves(dump, "-e", "held")["in_turn"] > 0.9 * holds["total"]


def test_locks_on_the_heap_go_by_where_they_were_set_up():
    program = Path("holders")
    program.write_bytes(compile_program("events/holders.c").read_bytes())
    program.chmod(0o755)
    sampler("record", "-e", "lock", "--", "./holders", "on_heap")
    program.unlink()
    locks = rows(Dump(), "--by", "lock")
    assert [re.sub(r"\d+", "N", name) for name in sorted(locks)] == [
        "make_account (holders.c:N)",
        "quick_holder (holders.c:N)",
    ]
    assert "slow_holder" in leaves(Dump(), "-e", "held", "--lock", "make_account")


@pytest.mark.parametrize("optimization", ["-O0", "-O2"])
def test_guards_are_looked_past(optimization):
    dump = profile([compile_program("events/guards.cc", optimization)], events="lock")
    name, row = next(iter(rows(dump, "--by", "lock").items()))
    assert name.startswith("refill (guards.cc:")
    assert (row["heaviest_waiter"]["name"], row["heaviest_holder"]["name"]) == ("look_up", "refill")


def test_idle_workers_are_no_contention():
    dump = scenario("holders.c", "idle_workers", events="lock")
    assert report(dump)["total"] == report(dump, "-e", "held")["total"] == 0


@pytest.mark.parametrize("events, sign", [("lock", "went to sleep"), ("wall,lock", "were blocked")])
def test_waiting_that_it_cannot_see_is_told_of(events, sign):
    dump = scenario("holders.c", "semaphore_as_lock", events=events)
    warnings = remarks(dump, "-e", "lock")[0]
    assert sign in warnings and "cannot see" in warnings


@contextlib.contextmanager
def hanging(command, events="wall,lock", **variables):
    """Yields the dump while the program hangs. Afterwards, that has been killed."""
    with start(command, env={**agent_environment(events=events), **variables}):
        wait_until(
            lambda: Path("sampler.data").exists() and Path("sampler.data").stat().st_size > 100
        )
        yield Dump()


def killed_when(said, name, **options):
    with hanging([compile_program("events/holders.c"), name], **options) as dump:
        wait_until(lambda: said in remarks(dump)[0])
    return dump


@pytest.mark.parametrize(
    "size, events", [(1, "wall,lock"), (2, "lock"), (3, "wall,lock"), (40, "wall,lock")]
)
def test_a_deadlock_is_named_whatever_its_length(size, events):
    dump = killed_when("deadlock", "cycle", events=events, RING=size)
    lock, place = r"lock (\w+) of make_account \S+", r"wants_next \(holders.c:\d+\)"
    links = re.findall(rf"\((\d+)\) holds {lock} and wants {lock} in {place}", remarks(dump)[0])
    threads, held, wanted = zip(*links)
    assert len(set(threads)) == len(set(held)) == size
    assert wanted == held[1:] + held[:1]
    waits = report(dump, "-e", "lock")
    assert waits["samples"] >= size and "no lock samples" not in remarks(dump, "-e", "lock")[0]
    assert leaves(dump, "-e", "held")["wants_next"] > 0.5 * waits["total"]


def test_a_deadlock_may_pass_through_one_of_several_readers():
    warnings = remarks(killed_when("deadlock", "through_a_reader"))[0]
    assert re.search(r"reader \(\d+\) holds catalog and wants accounts in reader", warnings)
    assert re.search(r"holders \(\d+\) holds accounts and wants catalog in writes", warnings)


def test_a_cycle_with_a_deadline_is_no_deadlock():
    assert (
        "deadlock" not in remarks(killed_when("2 threads were still waiting", "with_deadline"))[0]
    )


def test_a_holder_that_never_lets_go_is_shown_where_it_stands():
    dump = killed_when("still waiting", "stuck_holder", events="lock")
    assert re.search(r"for journal in queues .* holder was sleeper", remarks(dump)[0])
    assert dump.folded("-e", "held").share("sleeps_on_it") == 1


def test_a_long_wait_that_ends_counts_once(culprits):
    assert "still waiting" not in " ".join(remarks(culprits))
    ended = sum(sample["weight"] for sample in culprits.samples() if sample["event"] == "lock")
    assert report(culprits)["total"] == ended


@pytest.mark.full
@pytest.mark.parametrize("flags", [["-g"], [], ["-Cstrip=symbols"]])
def test_rust_locks_are_seen_and_idle_workers_are_not(flags):
    dump = profile([compile_rust("events/locks.rs", *flags)], events="lock,wall")
    assert dump.folded("--state", "blocked").share("[broken]") < 0.01
    truth = {name: waited for name, waited in printed(dump).items() if waited}
    assert dump.folded("-e", "lock").weight() == pytest.approx(sum(truth.values()), rel=0.1)
    assert dump.folded("-e", "held").weight() == pytest.approx(sum(truth.values()), rel=0.1)
    if flags == ["-g"]:
        locks = rows(dump, "--by", "lock")
        shared = next(row for name, row in locks.items() if "SHARED" in name)
        assert shared["heaviest_waiter"]["name"].endswith("wants_mutex")
        assert shared["heaviest_holder"]["name"].endswith("holds_mutex")


@pytest.mark.full
def test_a_rust_program_that_hangs_on_a_lock_is_told_of():
    with hanging([compile_rust("events/locks.rs", "-g"), "hang"]) as dump:
        wait_until(lambda: "still waiting" in remarks(dump)[0])
    assert re.search(
        r"1 thread was still .*SHARED.* deadlock cannot be ruled out", remarks(dump)[0]
    )
