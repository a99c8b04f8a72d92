"""A shell in a copy of the examples, into which the manual's commands are typed one by one."""

import contextlib
import os
import pty
import select
import shutil
import subprocess
from pathlib import Path

from harness import AGENT, ROOT, SAMPLER, start, wait_until
from manual import EXAMPLES


class Shell:
    def __init__(self, process, directory):
        self.process, self.directory, self.count = process, directory, 0

    def send(self, command):
        """Returns a function that gives the command's status, or None while it runs."""
        self.count += 1
        path = self.directory / f"status.{self.count}"
        self.process.stdin.write(f"{command}; echo $? >{path}\n")
        self.process.stdin.flush()

        def status():
            assert self.process.poll() is None, f"the shell ended at: {command}"
            text = path.read_text() if path.exists() else ""
            return text.strip() if text.endswith("\n") else None

        return status

    def type(self, command):
        """Returns the status, and the file to which the command and its jobs write."""
        output = self.directory / f"output.{self.count}"
        status = self.send(f"{{ {command}\n}} </dev/null >{output} 2>&1")
        return int(wait_until(status)), output

    def type_on_terminal(self, command):
        """For a full-screen command: presses q once it has drawn, and returns its status."""
        ours, theirs = pty.openpty()
        with open(ours, "r+b", buffering=0) as terminal, open(theirs, "rb"):
            screen = bytearray()

            def has_ended():
                while select.select([terminal], [], [], 0)[0]:
                    screen.extend(terminal.read(65536))
                return status()

            status = self.send(f"TERM=xterm {command} <>{os.ttyname(theirs)} >&0 2>&0")
            wait_until(lambda: has_ended() or b"quit" in screen)
            assert not status(), f"{command} ended by itself:\n{screen.decode(errors='replace')}"
            terminal.write(b"q")
            return int(wait_until(has_ended))


@contextlib.contextmanager
def open_shell(env=None):
    """Lays out the parts of a checkout that the pages use, and moves into its docs/examples."""
    checkout = Path.cwd()
    shutil.copytree(ROOT / "agent/include", "agent/include")
    shutil.copytree(EXAMPLES, "docs/examples", ignore=left_by_a_reader)
    os.mkdir("build")
    for program in SAMPLER, AGENT, ROOT / "scripts/sampler-push":
        shutil.copy(program, "build")
    os.chdir("docs/examples")
    # The system's compiler and Python come before any that the user has installed.
    env = {"PATH": f"{checkout}/build:/usr/bin:{os.environ['PATH']}", **(env or {})}
    with start(["bash"], env, stdin=subprocess.PIPE) as process:
        yield Shell(process, checkout)


def left_by_a_reader(directory, names):
    def is_source(path):
        return (
            path.is_dir() or path.suffix in (".c", ".h", ".py", ".toy") or path.name == "Makefile"
        )

    return [name for name in names if not is_source(Path(directory, name))]
