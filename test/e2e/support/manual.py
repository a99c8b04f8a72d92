"""Takes the commands out of the manual's pages, and compares their output with what is shown.

In a `console` block, a command follows "$ " and its output follows it, with "..." for lines that
are left out. An `sh` block holds only commands. In the text, a command stands between backticks.
"""

import re
from collections import namedtuple

from harness import ROOT

EXAMPLES = ROOT / "docs/examples"
PAGES = [str(path.relative_to(ROOT)) for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]]
PAGES.sort()
FENCE = re.compile(r"^```(\w*)\n(.*?)^```\n", re.M | re.S)
VARIABLES = r"(?:[A-Z_0-9]+=\S* )*"
PROGRAMS = r"(?:sampler|sampler-push|sudo|make|cc|docker|pkg-config|python3) |scripts/[\w-]+( |$)"
# A row with a smaller share may be missing by chance. One with this share is missing from 50
# samples once in 70,000 runs.
STABLE_PERCENT = 20

Block = namedtuple("Block", "heading language text")
Command = namedtuple("Command", "heading text shown")


def text_of(page):
    return (ROOT / page).read_text()


def prose(page):
    return FENCE.sub("", text_of(page))


def blocks(page):
    """The page's fenced blocks and, with the language None, what stands between backticks."""
    heading = None
    pattern = rf"{FENCE.pattern}|^#+ ([^\n]*)|`([^`]+)`"
    for match in re.finditer(pattern, text_of(page), re.M | re.S):
        language, text, title, span = match.groups()
        if title:
            heading = title
        else:
            yield Block(heading, language, " ".join(span.split()) if span else text)


def is_command(text):
    return bool(re.match(rf"{VARIABLES}(?:{PROGRAMS}|\.ci/|\./)", text))


def is_mention(text):
    """Names a command, such as `sampler top` or `sampler record -p`, and is not one to type."""
    return bool(re.fullmatch(r"sampler (\w+|record( -[\w-]+)+)", text))


def commands(page):
    for heading, language, text in blocks(page):
        if language == "console":
            assert text.startswith("$ "), f"{page}: output without a command:\n{text}"
            for part in re.split(r"^\$ ", text, flags=re.M)[1:]:
                command, shown = re.split(r"(?<!\\)\n", part, maxsplit=1)
                yield Command(heading, command, shown)
        elif language == "sh":
            for command in re.split(r"(?<!\\)\n", text.strip()):
                yield Command(heading, re.sub(r" +# .*", "", command), "")
        elif language is None and is_command(text) and not is_mention(text):
            yield Command(heading, text, "")


def unwrapped(output):
    """The lines of the output. A remark is broken after its clauses, whose order may vary."""

    def clauses(match):
        return re.sub("[:;] ", "\n", " ".join(match[0].split()))

    remark = r"^(?:Health|Note|Warning):.*(?:\n {4,}\S.*)*"
    return re.sub(remark, clauses, output, flags=re.M).splitlines()


def words(line):
    """The words that are the same on every machine and in every run."""
    unstable = [
        r"(?<=unnamed),.*",  # the parts of the health line that come and go
        r"\b\d[\d.,]* ?(?:ns|us|ms|s|min|B|KiB|MiB|GiB)\b",
        r"/\S*/",
        r"\w+\.\.",  # cut to fit the window
        r"\(inlined\)",
        r"\b_\w+",  # libc's own functions
        r"\blib\w+\.so\S*",
    ]
    line = re.sub("|".join(unstable), " ", line)
    return [
        word
        for word in re.findall(r"\b[A-Za-z][\w-]*(?:\.[A-Za-z]+)?", line)
        if not re.search(r"\.[chS]$", word) or any(EXAMPLES.rglob(word))
    ]


def may_be_missing(line):
    share = re.match(r" *<?([\d.]+)%", line)
    is_folded = re.search(r"\d+ more\b", line)
    return bool(share and float(share[1]) < STABLE_PERCENT or is_folded)


def missing_lines(shown, output):
    """The shown lines for which no line of the output has their stable words, in their order."""

    def holds(line, wanted):
        rest = iter(line)
        return all(word in rest for word in wanted)

    lines = [[], *map(words, unwrapped(output))]
    return [
        line
        for line in unwrapped(shown)
        if not may_be_missing(line) and not any(holds(each, words(line)) for each in lines)
    ]
