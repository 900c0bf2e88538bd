"""The options of `graphtree edit` as one dict, by their names in Python: to change on a screen, and to save."""

import os
import shlex
import subprocess
from dataclasses import fields
from functools import cache
from typing import Any, TypeVar

import typer

Options = dict[str, Any]
Group = TypeVar("Group")


def group_of(kind: type[Group], options: Options) -> Group:
    """One of the groups of cli/options.py, from those of the options that it has."""
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    return kind(**{name: options[name] for name in names if name in options})


@cache
def _command() -> Any:
    from graphtree.cli.commands import app

    return typer.main.get_command(app).commands["edit"]  # type: ignore[attr-defined]


@cache
def parameters() -> dict[str, Any]:
    """What Typer knows of each option."""
    return {each.name: each for each in _command().params}


def flag_of(name: str) -> str:
    return str(parameters()[name].opts[0])


def command_line(data: str, options: Options) -> str:
    """The command that has these options, quoted for this system's shell."""
    words = ["graphtree", "edit", data, *_words(options)]
    if os.name == "nt":
        return subprocess.list2cmdline(words)
    # Letters of any alphabet need no quotes.
    return " ".join(word if word.replace(".", "").isalnum() else shlex.quote(word) for word in words)


def options_in(text: str) -> Options:
    """The options in part of a command line. Empty if it is not one."""
    try:
        given, usual = (_command().make_context("edit", ["DATA", *words]).params for words in (shlex.split(text), []))
    except (ValueError, typer.TyperException, typer.Exit):
        return {}
    return {name: value for name, value in given.items() if value != usual[name]}


def are_options(options: Options) -> bool:
    """Whether what a file holds is what a command line could have given."""
    return options_in(shlex.join(_words(options))) == options


def _words(options: Options) -> list[str]:
    words = []
    for name, parameter in parameters().items():
        if isinstance(value := options.get(name), bool):
            words += parameter.opts[:1] if value else parameter.secondary_opts[:1]
        elif value is not None:
            words += [
                word for each in (value if isinstance(value, list) else [value]) for word in (flag_of(name), str(each))
            ]
    return words
