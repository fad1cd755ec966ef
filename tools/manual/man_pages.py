"""A man page for each command."""

from __future__ import annotations

import re

from tools.manual.help_text import Command, Entry

MANUAL = "The manual is README.md and the pages under docs/, in share/doc/vivace."
EXIT_STATUS = [
    Entry("0", "All is well."),
    Entry("1", "A finding: a regression, or a failed check."),
    Entry("2", "Bad usage, or input that cannot be read."),
    Entry("3", "No evidence either way."),
]


def escape(text: str) -> str:
    for character, name in (("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq")):
        text = text.replace(character, name)
    return rf"\&{text}" if text.startswith(".") else text


def term(text: str) -> str:
    """What is typed is bold, and what it stands for is in italics."""

    def style(word: re.Match[str]) -> str:
        return rf"\f{'I' if word[0].isupper() else 'B'}{escape(word[0])}\fR"

    return re.sub(r"[\w-]+", style, text)


def paragraph(rows: list[str] | list[Entry]) -> list[str]:
    entries = [row for row in rows if isinstance(row, Entry)]
    if entries:
        return [line for row in entries for line in (".TP", term(row.term), escape(row.text))]
    lines = [escape(row) for row in rows if isinstance(row, str)]
    is_laid_out = any("  " in line for line in lines)
    return [".PP", ".nf", *lines, ".fi"] if is_laid_out else [".PP", *lines]


def page_name(command: Command) -> str:
    return f"vivace-{command.name}".rstrip("-")


def page(command: Command, others: list[Command], version: str) -> str:
    name = page_name(command)
    lines = [f'.TH {escape(name.upper())} 1 "" "{version}" "Vivace manual"', ".nh", ".ad l"]
    lines += [".SH NAME", rf"{escape(name)} \- {escape(command.summary)}"]
    lines += [".SH SYNOPSIS", "\n.br\n".join(map(term, command.usage)), ".SH DESCRIPTION"]
    for rows in command.paragraphs:
        lines += paragraph(rows)
    if not command.name:
        lines += [".SH EXIT STATUS", *paragraph(EXIT_STATUS)]
    references = [rf"\fB{escape(page_name(other))}\fR(1)" for other in others]
    lines += [".SH SEE ALSO", ",\n".join(references), *paragraph([MANUAL])]
    return "\n".join(filter(None, lines)) + "\n"


def man_pages(commands: list[Command], version: str) -> dict[str, str]:
    overview, *rest = commands
    pages = {f"{page_name(command)}.1": page(command, [overview], version) for command in rest}
    return pages | {
        "vivace.1": page(overview, rest, version),
        "vivace-tp.1": ".so man1/vivace-classic.1\n",
    }
