"""Reads what the commands say under --help."""

from __future__ import annotations

import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

# Such as "-o, --output FILE". The text after it may follow a single space if it is in lower case.
OPTION = r"(?:-(\w), )?--([\w-]+)(?: ([A-Z][^\s,]*))?"
OPTION_LINE = re.compile(rf" {{2,6}}(?P<term>{OPTION}(?:, {OPTION})*)(?: +(?P<text>.*))?")
COMMAND_LINE = re.compile(
    r"  (?P<term>[a-z][\w-]*(?: [a-z][\w-]*)?(?: [A-Z\[]\S*)*)  +(?P<text>.*)"
)


@dataclass
class Entry:
    """A row of a list of options or commands."""

    term: str
    text: str


@dataclass(frozen=True)
class Option:
    letter: str  # this or the name may be empty
    name: str
    value: str  # the word for it, if it takes one
    text: str

    @property
    def flags(self) -> list[str]:
        return [flag for flag in (f"-{self.letter}", f"--{self.name}") if flag.strip("-")]

    @property
    def choices(self) -> list[str]:
        """The values that its text lists, as in "text, json or csv"."""
        listed = re.sub(r" \(.*?\)|^.*: | for .*", "", self.text)
        words = re.split(r",? or |, ", listed)
        are_words = all(re.fullmatch(r"[a-z-]+", word) for word in words)
        return words if self.value and len(words) > 1 and are_words else []

    @property
    def takes_path(self) -> bool:
        return bool(re.match("FILE|FOLDER|PATH|TRACE|OUTPUT|POLICY|DIR", self.value))


@dataclass
class Command:
    name: str  # empty for vivace itself
    summary: str
    usage: list[str]
    # A paragraph is its lines, or its entries.
    paragraphs: list[list[str] | list[Entry]] = field(default_factory=list)

    def entries(self) -> list[Entry]:
        return [row for rows in self.paragraphs for row in rows if isinstance(row, Entry)]

    def subcommands(self) -> dict[str, str]:
        rows = [row for row in self.entries() if not row.term.startswith("-")]
        return {row.term.split()[0]: row.text for row in rows}

    def options(self) -> list[Option]:
        """Those in the lists, then those that only the usage lines show."""
        found = [
            Option(letter, name, value, row.text)
            for row in self.entries()
            for letter, name, value in re.findall(OPTION, row.term)
        ]
        for flag, value in re.findall(r"(?<![\w-])(--?\w[\w-]*)(?: (\w+))?", " ".join(self.usage)):
            if not any(flag in option.flags for option in found):
                letter, name = ("", flag[2:]) if flag.startswith("--") else (flag[1], "")
                found.append(Option(letter, name, "" if value == "vivace" else value, ""))
        found.append(Option("", "help", "", "describe the command"))
        return list({tuple(option.flags): option for option in reversed(found)}.values())[::-1]


def parse_paragraph(text: str) -> list[list[str] | list[Entry]]:
    """A list may come straight after the lines that introduce it."""
    lines: list[str] = []
    entries: list[Entry] = []
    for line in text.splitlines():
        if row := OPTION_LINE.fullmatch(line) or COMMAND_LINE.fullmatch(line):
            entries.append(Entry(row["term"], row["text"] or ""))
        elif entries:
            entries[-1].text = f"{entries[-1].text} {line.strip()}".strip()
        else:
            lines.append(line)
    return [part for part in (lines, entries) if part]


def parse(name: str, summary: str, help_text: str) -> Command:
    usage, *paragraphs = help_text.strip().split("\n\n")
    if not usage.startswith("usage: vivace"):
        raise SystemExit(f"the help of 'vivace {name}' must begin with its usage")
    forms = [" ".join(form.split()) for form in re.split(r"\n +(?=vivace)", usage[len("usage:") :])]
    return Command(name, summary, forms, [p for text in paragraphs for p in parse_paragraph(text)])


def read_commands(program: Path) -> list[Command]:
    """vivace itself comes first. A command whose program was not built is left out."""
    overview = subprocess.check_output([program, "--help"], text=True)
    commands = [parse("", "find out why an app is slow, and prove it", overview)]
    for row in commands[0].entries():
        done = subprocess.run([program, row.term, "--help"], capture_output=True, text=True)
        if done.returncode == 0:
            commands.append(parse(row.term, row.text, done.stdout))
    return commands
