"""Makes the man pages and completions, so that they cannot differ from the commands' own help.

usage: python3 -m tools.manual.generate PROGRAM FOLDER
"""

import shutil
import subprocess
import sys
from pathlib import Path

from tools.manual.completions import bash, fish, zsh
from tools.manual.help_text import read_commands
from tools.manual.man_pages import man_pages


def main(program: Path, folder: Path) -> None:
    commands = read_commands(program)
    version = subprocess.check_output([program, "--version"], text=True).strip()
    files = {"vivace": bash(commands), "_vivace": zsh(commands), "vivace.fish": fish(commands)}
    files |= {f"man1/{name}": text for name, text in man_pages(commands, version).items()}
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "man1").mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(text)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
