"""A terminal in tmux, with a shell that has job control."""

import contextlib
import re
from pathlib import Path

import pytest
from harness import SAMPLER, run, start, wait_until

PROMPT = "ready>"
PATIENCE = 60


class Terminal:
    """A tmux server of the test's own, with one shell."""

    def tmux(self, *words):
        return run(["tmux", "-u", "-S", "tmux.socket", "-f", "/dev/null", *words]).stdout

    def ask(self, variables):
        return self.tmux("display-message", "-p", variables).strip()

    def keys(self, *keys):
        self.tmux("send-keys", *keys)

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def wait_for(self, pattern, absent=None):
        def matches():
            self.last = self.screen()
            return re.search(pattern, self.last, re.M) and not (absent and absent in self.last)

        try:
            wait_until(matches, PATIENCE)
        except AssertionError:
            pytest.fail(f"no {pattern!r} on the screen:\n{self.last}")
        return self.last

    def state(self):
        """All that a full-screen program may leave changed."""
        modes = run(["stty", "-g", "-F", self.ask("#{pane_tty}")]).stdout
        return modes, self.ask("#{alternate_on} #{cursor_flag} #{wrap_flag}")

    def full_screen(self, arguments, env=""):
        """Starts `sampler`, and returns its pid once it has drawn."""
        self.keys(f"sh -c 'echo $$ >pid; {env} exec {SAMPLER} {arguments}'", "Enter")
        self.wait_for("^q quit")
        return int(Path("pid").read_text())

    def top(self, options=""):
        return self.full_screen(f"top -i 100ms {options}")

    def wait_for_shell(self):
        self.wait_for(rf"{PROMPT}\s*\Z")


@contextlib.contextmanager
def open_terminal():
    # Unlike bash, dash does not repair the terminal after a job, which would hide our faults.
    shell = f"PS1='{PROMPT}' exec dash -i"
    opened = Terminal()
    with start(["tmux", "-u", "-S", "tmux.socket", "-f", "/dev/null", "-D"]):
        wait_until(Path("tmux.socket").exists)
        opened.tmux("new-session", "-d", "-x", "80", "-y", "24", shell)
        opened.wait_for_shell()
        yield opened
        opened.tmux("kill-server")
