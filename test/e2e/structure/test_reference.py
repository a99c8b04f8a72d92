"""docs/reference keeps up with the code."""

import re

from harness import ROOT, compile_program, run, sampler
from synthetic import begin, finish


def page(name):
    return (ROOT / f"docs/reference/{name}.md").read_text()


def unmentioned(names, text):
    assert names
    return [name for name in names if not re.search(rf"`{name}\b", text)]


def keys_of(value):
    if isinstance(value, dict):
        return set(value) | keys_of(list(value.values()))
    return set().union(*map(keys_of, value)) if isinstance(value, list) else set()


def test_the_settings_table_is_that_of_the_code():
    sources = sorted(ROOT.glob("agent/config/*.c"))
    printer = compile_program("reader/settings_table.c", f"-I{ROOT}/agent", *sources)
    table = run([printer]).stdout
    assert f"\n{table}\n" in page("recording"), f"the table should be:\n{table}"


def test_every_command_and_selector_is_mentioned():
    commands = re.findall(r"^  (\w+)  ", sampler("help").stdout, re.M)
    assert unmentioned(commands, page("reading")) == []
    options = re.findall(r"^ .{5}(--[\w-]+)", sampler("help", "dump").stdout, re.M)
    assert unmentioned(options, page("reading") + page("json")) == []


def test_every_json_key_is_mentioned():
    dump, process, app = begin()
    process.alloc(app.stack("leaf"), 8)
    process.mark("mark")
    process.sample(app.stack("leaf"), event="lock")
    written = finish(dump, process)
    assert unmentioned(keys_of([written.info(), written.samples()]), page("json")) == []
