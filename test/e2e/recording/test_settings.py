"""The agent reads its settings as people type them, and says little."""

import os
import pty

import pytest

from actor import actor
from harness import Dump, agent_environment, profile, run, sampler


@pytest.mark.parametrize(
    "text, hertz",
    [("99", 99), (" 200 ", 200), ("1khz", 1000), ("2 kHz", 2000), ("150Hz", 150), ("1.5k", 1500)],
)
def test_frequency_spellings(text, hertz):
    dump = profile(actor("first 10"), frequency=text, timer=" Posix ")
    assert dump.info()["requested_hz"] == hertz


@pytest.mark.parametrize(
    "settings",
    [
        {"buffer": "4M", "flush": "1.5s", "follow": "yes", "log": "WARN"},
        {"buffer": "4MiB", "flush": "EXIT", "follow": "On", "events": " CPU "},
        {"buffer": "128 kb", "flush": "250 ms", "follow": "TRUE", "timer": "Auto"},
        {name: "" for name in "output events frequency timer depth buffer flush log".split()},
    ],
)
def test_accepted_spellings_are_silent(settings):
    result = run(actor("first 50"), env=agent_environment(**settings))
    assert (result.stdout, result.stderr) == ("", "")
    assert Dump().folded().weight("first") > 0


@pytest.mark.parametrize(
    "name, text, accepted",
    [
        ("frequency", "fast", "1 to 20000"),
        ("frequency", "0", "1 to 20000"),
        ("frequency", "-5", "1 to 20000"),
        ("frequency", "99999999999999999999999", "1 to 20000"),
        ("frequency", "9\n9" * 3000, "1 to 20000"),
        ("depth", "4097", "1 to 4096"),
        ("timer", "itimer", "posix"),
        ("events", "cpu,heap", "alloc"),
        ("buffer", "lots", "64K"),
        ("flush", "soon", "100ms"),
        ("writer", "process", "inline or thread"),
        ("follow", "maybe", "yes"),
        ("log", "loud", "debug"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_value_gets_one_line_and_the_default(name, text, accepted):
    dump = profile(actor("fork exec SELF first 50"), **{name: text})

    (warning,) = dump.result.stderr.splitlines()
    assert f"SAMPLER_{name.upper()}" in warning and accepted in warning
    assert dump.folded().weight("main", "first") > 0


@pytest.mark.parametrize(
    "typed, meant",
    [
        ("SAMPLER_FREQ", "SAMPLER_FREQUENCY"),
        ("SAMPLER_OUPTUT", "SAMPLER_OUTPUT"),
        ("SAMPLER_EVENT", "SAMPLER_EVENTS"),
        ("sampler_depth", "SAMPLER_DEPTH"),
    ],
)
def test_near_name_gets_one_line(typed, meant):
    (warning,) = profile(actor("fork exec SELF"), env={typed: "1"}).result.stderr.splitlines()
    assert typed in warning and meant in warning


def test_unrelated_name_is_none_of_our_business():
    assert profile(actor(), env={"SAMPLER_TEXTURE_UNITS": "4"}).result.stderr == ""


def test_log_off_keeps_the_warning_for_the_report():
    assert profile(actor("first 50"), depth="deep", log="off").result.stderr == ""
    report = sampler("report")
    assert "SAMPLER_DEPTH" in report.stdout + report.stderr


def test_log_debug_talks_on_stderr_only():
    result = profile(actor("first 20"), log="debug").result
    assert result.stdout == "" and "sampler.data" in result.stderr


def test_output_may_hold_spaces_and_other_odd_characters():
    name = "my profile: 100%, é.data"
    dump = profile(actor("fork exec SELF first 50"), output=name)
    assert os.listdir() == [name] and dump.folded().weight("first") > 0


@pytest.mark.parametrize("log, lines", [(None, 1), ("off", 0)])
def test_terminal_gets_one_closing_line_from_the_first_process(log, lines):
    screen, terminal = pty.openpty()
    run(actor("first 150 fork exec SELF first 20"), env=agent_environment(log=log), stderr=terminal)
    os.write(terminal, b"end\n")
    with open(screen, closefd=True) as reader:
        shown = list(iter(reader.readline, "end\n"))
    os.close(terminal)

    assert len(shown) == lines and all("sampler.data" in line for line in shown)
