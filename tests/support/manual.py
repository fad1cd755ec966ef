"""The manual's pages, with their links and fenced blocks. tests/docs/README.md has the rules."""

import re
from collections import Counter
from dataclasses import dataclass

from harness import ROOT
from markdown_it import MarkdownIt


@dataclass
class Block:
    place: str
    language: str
    words: dict[str, str]  # those after the language; `run` has an empty value
    text: str

    def __str__(self):
        return self.place


class Page:
    def __init__(self, path):
        self.path = path
        self.tokens = MarkdownIt("commonmark").enable("table").parse(path.read_text())
        self.blocks = [self._block(token) for token in self.tokens if token.type == "fence"]

    def __str__(self):
        return str(self.path).removeprefix(f"{ROOT}/")

    def _block(self, fence):
        language, *words = fence.info.split() or [""]
        words = dict(word.partition("=")[::2] for word in words)
        return Block(f"{self}:{fence.map[0] + 1}", language, words, fence.content)

    def _inline(self, *types):
        children = (child for token in self.tokens for child in token.children or [])
        return [child for child in children if child.type in types]

    def links(self):
        links = self._inline("link_open", "image")
        return [link.attrGet("href") or link.attrGet("src") for link in links]

    def code_spans(self):
        return [span.content for span in self._inline("code_inline")]

    def swallowed_lines(self):
        """Text that follows a table with no blank line between is shown as its rows."""
        lines = self.path.read_text().splitlines()
        rows = (lines[token.map[0]] for token in self.tokens if token.type == "tr_open")
        return [row for row in rows if not row.lstrip().startswith("|")]

    def anchors(self):
        """Those that GitHub gives the headings."""
        seen = Counter()
        for opening, heading in zip(self.tokens, self.tokens[1:], strict=False):
            if opening.type == "heading_open":
                text = "".join(child.content for child in heading.children)
                anchor = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
                yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
                seen[anchor] += 1


PATTERNS = ["*.md", "docs/**/*.md", "examples/*/README.md"]
PAGES = [Page(path) for pattern in PATTERNS for path in sorted(ROOT.glob(pattern))]


def blocks_in(*languages):
    return [block for page in PAGES for block in page.blocks if block.language in languages]
