"""What the tests of the wall, alloc and lock events share."""

import json

from harness import compile_program, profile, sampler


def scenario(source, name, *flags, compiler=None, **settings):
    """Profiles one scenario of a program in test/programs/events."""
    program = compile_program(f"events/{source}", *flags, compiler=compiler)
    return profile([program, name], **settings)


def printed(dump):
    """The host's "name number" lines."""
    return {name: int(value) for name, value in map(str.split, dump.result.stdout.splitlines())}


def report(dump, *options):
    return json.loads(sampler("report", "--json", *options, dump.path).stdout)


def remarks(dump, *options):
    """The warnings and then the notes of a report, as two texts."""
    health = report(dump, *options)["health"]
    return " ".join(health["warnings"]), " ".join(health["notes"])


def leaves(dump, *selectors):
    """The self weight of each function that has any."""
    return {name: row["self"] for name, row in rows(dump, *selectors).items() if row["self"]}


def rows(dump, *options):
    return {row["name"]: row for row in report(dump, *options)["rows"]}
