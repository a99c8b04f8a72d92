"""The recipes of docs/guides/production.md work as written, short of systemd and Docker."""

import os
import re
import shlex
import subprocess
from glob import glob

import pytest

from actor import MS, SLACK, actor, finish, go_on
from harness import AGENT, IS_ROOT, NOBODY, ROOT, Dump, readable_copy, run, sampler, start
from harness import wait_until

pytestmark = pytest.mark.full


def recipe(heading, directory):
    """The section's code, with the agent and the dump's directory where the test has them."""
    page = (ROOT / "docs/guides/production.md").read_text()
    code = re.search(rf"## {heading}\n.*?```\w*\n(.*?)```", page, re.S)[1]
    code = code.replace("/usr/local/lib/libsampler.so", str(readable_copy(AGENT)))
    return code.replace(f"={directory}/", f"={os.getcwd()}/").replace("\\\n", "")


def test_systemd_drop_in_profiles_the_service_and_none_of_its_other_commands():
    lines = recipe("systemd", "/var/lib/shop-profile").splitlines()[1:]
    settings = [line.split("=", 1) for line in lines]
    assert not any(key.endswith("Directory") for key, _ in settings)
    reset, command = [value.split() for key, value in settings if key == "ExecStart"]
    words = " ".join(value for key, value in settings if key == "Environment").split()
    env = dict(word.split("=") for word in words)
    assert reset == [] and env["SAMPLER_WRITER"] == "thread"

    service = command[: command.index("/usr/bin/shop")] + actor("first 100 pause")
    with start(service, env, stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == "paused\n"
        assert run(["true"], env=env).stderr == ""
        assert finish(process) == []
    assert sorted(glob("cpu*")) == ["cpu.data", "cpu.data.000001"]
    assert Dump("cpu.data").folded().weight("first") == pytest.approx(100 * MS, abs=SLACK)


@pytest.mark.skipif(not IS_ROOT, reason="only root can drop privileges")
def test_container_whose_entrypoint_drops_root_is_resumed_packed_and_read():
    isolated = ["unshare", "--pid", "--fork", "--mount-proc"]
    if run([*isolated, "true"], status=None).returncode != 0:
        pytest.skip("cannot make a pid namespace here")
    words = shlex.split(re.search("docker run .*", recipe("In a container", "/profile"))[0])
    env = dict(value.split("=") for flag, value in zip(words, words[1:]) if flag == "-e")
    program, _, *arguments = words[words.index("--entrypoint") + 1 : words.index("/entrypoint.sh")]
    as_nobody = f"--reuid {NOBODY} --regid {NOBODY} --clear-groups"
    entrypoint = ["sh", "-c", f'exec setpriv {as_nobody} "$@"', "sh"]
    assert env["SAMPLER_WRITER"] == "thread"

    command = [*isolated, program, *arguments, *entrypoint, *actor("pause second 400 pause")]
    with start(command, env, stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == "paused\n"
        assert run(["true"], env=env).stderr == ""
        sampler("resume", "cpu.data")
        go_on(process)
        wait_until(lambda: Dump("cpu.data").info()["samples"])
        sampler("pack", "cpu.data", "-o", "packed.data", env=env)
        assert finish(process) == []
    assert sorted(glob("cpu*")) == ["cpu.data", f"cpu.data.uid-{NOBODY}"]
    assert Dump("packed.data").folded().weight("second") > 0
