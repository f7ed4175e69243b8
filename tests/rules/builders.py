"""Build boards, plays and positions for tests."""

from pathlib import Path

from rules.board import EMPTY_BOARD, Placement, Position
from rules.grammar import ParsedCase, read_cases

ROOT = Path(__file__).parents[2]
ROBBY = (ROOT / "suites" / "robby.in").read_text()


def play_across(row, column, tiles):
    """Return a horizontal play from (`row`, `column`). A '.' in `tiles` skips a square."""
    return tuple(
        Placement(row, index, tile) for index, tile in enumerate(tiles, column) if tile != "."
    )


def play_down(row, column, tiles):
    return tuple(
        Placement(index, column, tile) for index, tile in enumerate(tiles, row) if tile != "."
    )


def build_board(*plays):
    return Position(EMPTY_BOARD, sum(plays, ())).apply_play()


def parse_positions(text):
    """Return the position of each case in `text`, or None for a malformed case."""
    return [case.position if isinstance(case, ParsedCase) else None for case in read_cases(text)]
