"""What the manual points at exists: pages, headings, files, commands and options."""

import functools
import re
from urllib.parse import unquote, urlsplit

import pytest
from harness import RELEASE, ROOT, vivace
from manual import PAGES, Page

PROJECT_PATH = re.compile(
    r"(bench|cmake|docs|examples|include|jvm|python|src|tests|tools)/[\w./*-]*"
)
COMMAND = re.compile(r"(?:^|[\s(/])vivace ([a-z]+)\b(.*?)(?=$|\s--\s|[|;&#)])", re.MULTILINE)
QUOTED = re.compile(r"\"[^\"$]*\"|'[^']*'")
OPTION = re.compile(r"(?<![\w-])--?[a-z][a-z-]*")

each_page = pytest.mark.parametrize("page", PAGES, ids=str)


def target_of(page, link):
    path = unquote(urlsplit(link).path)
    return (page.path.parent / path).resolve() if path else page.path


def broken_links(page):
    for link in page.links():
        target, parts = target_of(page, link), urlsplit(link)
        if parts.scheme:
            continue
        if not target.exists() or parts.fragment and parts.fragment not in Page(target).anchors():
            yield link


def missing_paths(page):
    paths = filter(PROJECT_PATH.fullmatch, page.code_spans())
    return [path for path in paths if not path.isupper() and not any(ROOT.glob(path))]


@functools.cache
def options_of(command):
    return {"--help", *OPTION.findall(vivace(command, "--help", build=RELEASE).stdout)}


def unknown_options(page):
    scripts = [block.text for block in page.blocks if block.language == "sh"]
    for script in scripts + page.code_spans():
        script = QUOTED.sub("TEXT", script.replace("\\\n", " "))
        for command, arguments in COMMAND.findall(script):
            yield from sorted(set(OPTION.findall(arguments)) - options_of(command))


@each_page
def test_links_resolve(page):
    assert list(broken_links(page)) == []


@each_page
def test_paths_exist(page):
    assert missing_paths(page) == []


@each_page
def test_commands_have_these_options(page):
    assert list(unknown_options(page)) == []


@each_page
def test_tables_end_before_the_text_after_them(page):
    assert page.swallowed_lines() == []


def test_the_readme_leads_to_every_page():
    reached, waiting = set(), [ROOT / "README.md"]
    while waiting:
        page = Page(waiting.pop())
        targets = {target_of(page, link) for link in page.links()} - reached
        reached |= targets
        waiting += [path for path in targets if path.suffix == ".md" and path.exists()]
    assert {path for path in ROOT.glob("docs/**/*") if path.is_file()} - reached == set()


def test_a_page_with_faults_is_caught(tmp_path):
    (tmp_path / "page.md").write_text(
        "# The `first` one!\n[a](#the-first-one) [b](#second) [c](gone.md)\n"
        "`src/base` `src/gone.c`\n\n| a |\n|---|\n| 1 |\nText\n"
        "```sh\nvivace record -o a \\\n  --gone -- ls --all\n```\n`vivace cut --from 1s --till 2s`"
    )
    page = Page(tmp_path / "page.md")
    assert list(broken_links(page)) == ["#second", "gone.md"]
    assert missing_paths(page) == ["src/gone.c"]
    assert page.swallowed_lines() == ["Text"]
    assert list(unknown_options(page)) == ["--gone", "--till"]
