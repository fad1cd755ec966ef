"""Completions for bash, zsh and fish. Without a command, the flags are those of `classic`."""

import re
from pathlib import Path
from shlex import quote

from tools.manual.help_text import Command, Option

HERE = Path(__file__).parent


def bash_cases(command: Command) -> list[str]:
    options = command.options()
    flags = [flag for option in options for flag in option.flags]
    cases = [
        f"{command.name},-) words={quote(' '.join(flags))} ;;",
        f"{command.name},) words={quote(' '.join(command.subcommands()))} ;;",
    ]
    for option in options:
        if option.choices:
            pattern = " | ".join(f"{command.name},{flag}" for flag in option.flags)
            cases.append(f"{pattern}) words={quote(' '.join(option.choices))} ;;")
    return cases


def bash(commands: list[Command]) -> str:
    cases = "\n    ".join(case for command in commands for case in bash_cases(command))
    return (HERE / "bash.in").read_text().replace("@CASES@", cases)


def zsh_escape(text: str) -> str:
    return re.sub(r"[][\\:]", r"\\\g<0>", text)


def zsh_specs(option: Option) -> list[str]:
    action = f"({' '.join(option.choices)})" if option.choices else " "
    value = f":{zsh_escape(option.value)}:{'_files' if option.takes_path else action}"
    text = f"[{zsh_escape(option.text)}]" if option.text else ""
    return [quote(f"*{flag}{text}{value if option.value else ''}") for flag in option.flags]


def zsh_described(command: Command) -> str:
    rows = command.subcommands().items()
    return " ".join(quote(f"{name}:{text}") for name, text in rows)


def zsh_case(command: Command) -> str:
    specs = "\n        ".join(spec for option in command.options() for spec in zsh_specs(option))
    return f"{command.name})\n      names=({zsh_described(command)})\n      options=({specs}) ;;"


def zsh(commands: list[Command]) -> str:
    overview, *rest = commands
    script = (HERE / "zsh.in").read_text().replace("@COMMANDS@", zsh_described(overview))
    return script.replace("@CASES@", "\n    ".join(map(zsh_case, rest)))


def fish_quote(text: str) -> str:
    return "'" + re.sub(r"['\\]", r"\\\g<0>", text) + "'"


def fish_option(option: Option) -> str:
    words = ["-s", option.letter] if option.letter else []
    words += ["-l", option.name] if option.name else []
    words += ["-r" if option.takes_path else "-x"] if option.value else []
    words += ["-a", fish_quote(" ".join(option.choices))] if option.choices else []
    return " ".join([*words, "-d", fish_quote(option.text)])


def fish_lines(command: Command) -> list[str]:
    before = fish_quote(f"__vivace_is_after {command.name}".strip())
    lines = [
        f"complete -c vivace -n {before} -f -a {name} -d {fish_quote(text)}"
        for name, text in command.subcommands().items()
    ]
    within = f"complete -c vivace -n '__vivace_is_in {command.name}'"
    return lines + [f"{within} {fish_option(each)}" for each in command.options() if command.name]


def fish(commands: list[Command]) -> str:
    lines = [line for command in commands for line in fish_lines(command)]
    return (HERE / "fish.in").read_text() + "\n".join(lines) + "\n"
