from itertools import islice

import pytest
from typer.testing import CliRunner

from rules.games import generate_positions
from tournament.cli.app import app
from tournament.kinds.scrabble.kind import Scrabble


@pytest.fixture(scope="session")
def kind():
    return Scrabble()


@pytest.fixture(scope="session")
def positions(kind):
    return list(islice(generate_positions(kind.referee, 7), 2500))


@pytest.fixture
def run_command(tmp_path, monkeypatch):
    """Return a function that runs the CLI in an empty directory. UsageError propagates."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(
        app, [*map(str, arguments)], catch_exceptions=False
    )
