"""scripts/arm64 passes a command's words, files, input, outputs and status."""

from pathlib import Path

import pytest
from arm64 import emulate

pytestmark = pytest.mark.arm64


def test_command_runs_as_if_it_were_here(monkeypatch):
    folder = Path("with space, comma").resolve()
    folder.mkdir()
    monkeypatch.chdir(folder)
    Path("given").write_text("a file\n")
    script = """
        uname -m; pwd; printf '[%s]' "$@"; cat given - >returned; ls /sys/class/net >/dev/stderr
        seq 100000 >/dev/stdout; sleep 1000 & exit 42
    """
    result = emulate("sh", "-c", script, "-", "two words", "", "'$x\n", input="input", status=42)
    numbers = "".join(f"{number}\n" for number in range(1, 100001))
    assert result.stdout == f"aarch64\n{folder}\n[two words][]['$x\n]{numbers}"
    assert result.stderr == "lo\n"
    assert Path("returned").read_text() == "a file\ninput"


@pytest.mark.full
@pytest.mark.parametrize("command, status", [(["missing"], 127), (["sh", "-c", "kill $$"], 143)])
def test_status_is_a_shells(command, status):
    emulate(*command, status=status)
