"""Runs every command of the manual, page by page, and holds its output to what the page shows."""

import os
import re
from pathlib import Path

import pytest

from harness import ROOT, wait_until
from manual import PAGES, commands, missing_lines, text_of
from manual_shell import open_shell
from pyroscope import serving
from subjects import may_trace_any_process
from views import rows_by_name, view_json

STAND_INS = Path(__file__).with_name("stand_ins.sh")

# What a page takes for granted.
PREPARATIONS = {
    "README.md": "make -s word_count",
    "docs/reference/exports.md": "make -s word_count && sampler record -- ./word_count",
}

# Sections whose block another test takes from the page, and runs as a whole.
SECTIONS_RUN_ELSEWHERE = {"A performance gate in CI": "test/e2e/terminal/test_gate.py"}

# Commands that take minutes or change the machine: the file that runs each, and its words for that.
RUN_ELSEWHERE = {
    r"scripts/test\b.*|TEST_\w+=\S+ scripts/test .*": (".ci/run", "scripts/test --full"),
    r"scripts/lint\b.*": (".ci/run", "scripts/lint"),
    r"scripts/check-races": (".ci/run", "scripts/check-races"),
    r"scripts/check-pythons\b.*": (".ci/run", "scripts/check-pythons"),
    r"scripts/check-newer\b.*": (".ci/run", "scripts/check-newer"),
    r"scripts/check-arm64\b.*": (".ci/run", "scripts/check-arm64"),
    r"scripts/check-install": (".ci/run", "scripts/check-install"),
    r"scripts/package( \[?arm64\]?)?": (".ci/run", "scripts/package arm64"),
    r"scripts/arm64 (true|COMMAND.*)": ("scripts/check-arm64", "scripts/arm64 env"),
    r"make CC=aarch64-linux-gnu-gcc": ("scripts/check-arm64", "build_arm64 all"),
    r"make fuzz .*": (".ci/run", "build fuzz FUZZ_SECONDS="),
    r"(sudo )?make install\b.*": ("scripts/check-install", "build install PREFIX="),
    r"python3 \S+/mixtures.py .*": ("test/e2e/health/test_mixtures.py", "make_mixture(seed)"),
    r"make uninstall": ("test/e2e/deployment/test_install.py", 'make("uninstall"'),
}
# These are CI itself, or too long for it. Only their usage is checked.
NOT_RUN = r"(\.ci/run|scripts/(bench|soak|check-fresh))\b.*"


def is_typed(command):
    patterns = [NOT_RUN, *RUN_ELSEWHERE]
    is_listed = any(re.fullmatch(pattern, command.text) for pattern in patterns)
    return not is_listed and command.heading not in SECTIONS_RUN_ELSEWHERE


def typed_commands(page):
    return list(filter(is_typed, commands(page)))


def localized(command, earlier_output, server):
    """The command with this test's paths and addresses, and with the selectors of its own stall."""
    checkout = Path.cwd().parents[1]
    text = command.text.replace("/usr/local/lib/", f"{checkout}/build/")
    text = re.sub(r"(?<=[ =:])(/srv)?/profile\b", f"{checkout}/profile", text)
    text = text.replace("https://pyroscope.example.com", server.url)
    assert "://" not in text.replace(server.url, ""), f"no stand-in for the address in: {text}"
    stall = r"-e wall --thread \d+ --from .*"
    return re.sub(stall, lambda _: re.search(stall, earlier_output)[0], text)


def check(shell, text, shown):
    """Runs one command and returns its output. Like a reader, it gives a job the time it needs."""
    if re.match(r"sampler (browse|top)\b", text):
        assert shell.type_on_terminal(text) == 0 and not shown, text
        return ""
    status, path = shell.type(text)

    def has_settled():
        nonlocal status, path
        output = path.read_text()
        if not missing_lines(shown, output):
            return True
        if "The run is still going" in output:
            status, path = shell.type(text)
            return False
        return not text.endswith("&")

    wait_until(has_settled)
    output = path.read_text()
    assert status == 0, f"{text} ended with {status}:\n{output}"
    assert missing_lines(shown, output) == [], f"{text} printed:\n{output}"
    return output


def the_slow_line_is_found_and_the_fix_is_proved(outputs, server):
    listing = outputs["sampler annotate find_entry before.data"]
    shares = re.findall(r"^ *([\d.]+)%  .*", listing, re.M)
    assert re.search(rf"{max(shares, key=float)}% .* if \(strcmp", listing), listing
    assert view_json("diff", "before.data", "after.data")["total"]["change"] < 0
    change = rows_by_name("diff", "before.data", "after.data")["find_entry"]["total"]
    assert change["significant"] and change["change"] < 0


def the_container_is_profiled_and_the_push_arrives(outputs, server):
    assert "look_up" in outputs["sampler report /srv/profile/packed.data"]
    assert [upload[:2] for upload in server.uploads] == [("shop", {"env": "prod"})]


def the_demo_shows_its_report(outputs, server):
    assert "find_entry" in outputs["scripts/demo"]


# What a page promises beyond the output that it shows.
CONCLUSIONS = {
    "README.md": the_demo_shows_its_report,
    "docs/guides/slow.md": the_slow_line_is_found_and_the_fix_is_proved,
    "docs/guides/production.md": the_container_is_profiled_and_the_push_arrives,
}


@pytest.mark.full
@pytest.mark.parametrize("page", [page for page in PAGES if typed_commands(page)])
def test_commands_do_what_the_page_shows(page):
    if any(" -p " in each.text for each in commands(page)) and not may_trace_any_process():
        pytest.skip("Yama lets only an ancestor attach")
    outputs, output = {}, ""
    with open_shell({"CHECKOUT": ROOT}) as shell, serving() as server:
        check(shell, f"source '{STAND_INS}' && {PREPARATIONS.get(page, 'true')}", "")
        for command in typed_commands(page):
            output = check(shell, localized(command, output, server), command.shown)
            outputs[command.text] = output
        if page in CONCLUSIONS:
            CONCLUSIONS[page](outputs, server)


def test_what_is_not_typed_here_is_run_elsewhere():
    everything = [command for page in PAGES for command in commands(page)]
    for heading, runner in SECTIONS_RUN_ELSEWHERE.items():
        assert heading in {command.heading for command in everything}
        assert heading in text_of(runner)
    for pattern, (runner, words) in RUN_ELSEWHERE.items():
        assert any(re.fullmatch(pattern, command.text) for command in everything), pattern
        assert words in text_of(runner)


def test_the_scripts_take_the_options_that_the_manual_gives_them():
    texts = [command.text for page in PAGES for command in commands(page)]
    uses = re.findall(r"(scripts/[\w-]+|\.ci/run)(.*)", "\n".join(texts))
    assert uses
    for script, arguments in uses:
        assert os.access(ROOT / script, os.X_OK), script
        usage = re.match(r"(#.*\n)+", text_of(script))[0]
        if script != "scripts/arm64":
            assert set(re.findall(r"--[a-z]+", arguments)) <= set(re.findall(r"--[a-z]+", usage))
