"""The manual's links lead somewhere, its options exist, and no command hides from the tests."""

import re

import pytest

from harness import ROOT, run, sampler
from manual import PAGES, blocks, commands, is_command, is_mention, missing_lines, prose, text_of

USER_PAGES = [page for page in PAGES if re.match(r"README|docs/(guides/|reference/|limits)", page)]
# Those of node and Mono.
FOREIGN_OPTIONS = {
    "--interpreted-frames-native-stack",
    "--jitless",
    "--jitmap",
    "--logfile",
    "--perf-basic-prof",
}


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def links(page):
    """Each link's target, from the root of the checkout, and its anchor."""
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose(page)):
        target = (ROOT / page).parent / path if path else ROOT / page
        yield str(target.resolve().relative_to(ROOT)), anchor


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def test_every_link_leads_somewhere():
    broken = [
        (page, target, anchor)
        for page in PAGES
        for target, anchor in links(page)
        if not (ROOT / target).exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    assert set(PAGES) - {target for target, _ in links("README.md")} == {"README.md"}


def test_commands_stand_only_where_they_are_found():
    for page in PAGES:
        for _, language, text in blocks(page):
            if language not in (None, "console", "sh"):
                lines = [line.strip() for line in text.splitlines()]
                assert not [each for each in lines if is_command(each) or each[:2] == "$ "], page
        assert not re.search(r"^ *```|^ {4,}(\$|sampler) ", prose(page), re.M), page


def test_every_option_and_command_that_is_mentioned_exists():
    names = re.findall(r"^  (\w+)  ", sampler("help").stdout, re.M)
    known = {name: options_in(sampler("help", name).stdout) for name in names}
    push = options_in(run([ROOT / "scripts/sampler-push", "--help"]).stdout)
    everything = FOREIGN_OPTIONS.union(push, *known.values())
    everything |= {option.replace("--no-", "--") for option in known["record"]}
    for page in USER_PAGES:
        spans = [text for _, language, text in blocks(page) if language is None]
        assert options_in(" ".join(spans)) - everything == set(), page
        for mention in filter(is_mention, spans):
            assert options_in(mention) <= known[mention.split()[1]], page


def test_every_option_is_in_the_manual():
    """But for those that one line of --help explains in full."""
    self_explanatory = {"--batch", "--context", "--exe", "--help", "--interval", "--window"}
    names = re.findall(r"^  (\w+)  ", sampler("help").stdout, re.M)
    options = options_in("".join(sampler("help", name).stdout for name in names))
    mentioned = options_in("".join(map(text_of, USER_PAGES)))
    assert options - mentioned - self_explanatory == set()


def test_every_guide_shows_commands_with_their_output():
    guides = [page for page in PAGES if page.startswith("docs/guides/")]
    assert guides and all(any(each.shown for each in commands(page)) for page in guides)


SHOWN = "Self%  Self  Function\n80.0%  343 ms  find (inlined)  word_count.c:42  __strcmp_evex\n"


@pytest.mark.parametrize(
    "output, is_alike",
    [
        ("Self%  Self  Function\n61.5%  1.20 s  find  word_count.c:41  __strcmp_avx2", True),
        ("Self%  Self  Function\n80.0%  343 ms  search  word_count.c:42  __strcmp_evex", False),
        ("Self%  Self  Function\n80.0%  343 ms  find  server.c:42  __strcmp_evex", False),
        ("Function  Self%  Self\n80.0%  343 ms  find  word_count.c:42  __strcmp_evex", False),
        ("", False),
    ],
)
def test_output_may_differ_in_figures_but_not_in_words(output, is_alike):
    assert (missing_lines(SHOWN, output) == []) == is_alike
