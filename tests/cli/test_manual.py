import re
import shutil
from pathlib import Path

import typer

from graphtree.cli.commands import app

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = (DOCS / "command-line.md").read_text(encoding="utf-8")


def test_the_manual_shows_what_its_commands_print(command):
    shutil.copytree(DOCS / "examples", "docs/examples")
    printed, shown = "", 0
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", MANUAL, re.M | re.S):
        if language == "sh":
            printed = "".join("".join(command(line.removeprefix("graphtree "))[1:]) for line in block.splitlines())
        else:
            assert block in printed
            shown += 1
    assert shown


def test_the_manual_names_every_option():
    commands = typer.main.get_command(app).commands.values()
    options = {name for each in commands for parameter in each.params for name in parameter.opts if name[0] == "-"}
    assert options - set(re.findall(r"--[a-z-]+", MANUAL)) == set()
