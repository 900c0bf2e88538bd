import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from graphtree.cli import run

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with a copy of the shipped tables."""
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def command(folder, capsys):
    """Runs a command line, which must succeed unless another status is given."""

    def call(line, status=0):
        capsys.readouterr()
        result = Result(run(shlex.split(line)), *capsys.readouterr())
        assert "Unexpected" not in result.err
        assert result.status == status, result.err
        return result

    return call


@pytest.fixture
def refusal(command):
    """The one message of a command that must fail."""

    def call(line, status=1):
        result = command(line, status)
        errors = [each for each in result.err.splitlines() if each.startswith("Error: ")]
        assert result.out == ""
        assert len(errors) == 1
        return errors[0]

    return call
