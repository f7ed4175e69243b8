"""Detect a suite whose rows and columns are 0-based."""

from collections.abc import Iterable

from rules.board import Placement, Position
from rules.referee import Legal, Referee


def detect_zero_based_coordinates(
    referee: Referee, illegal_positions: Iterable[Position], legal_count: int
) -> str:
    """Return a warning if more of a suite's plays are legal when read as 0-based, else ""."""
    shifted_count = 0
    for board, play in illegal_positions:
        shifted_play = tuple(Placement(row + 1, column + 1, tile) for row, column, tile in play)
        shifted_count += isinstance(referee.judge(Position(board, shifted_play)), Legal)
    # A 1-based suite may well have one or two openings that miss the centre by one square.
    if shifted_count < 3 or shifted_count <= legal_count:
        return ""
    return (
        "Rows and columns seem to be counted from 0: "
        f"{shifted_count} illegal plays are legal if 1 is "
        "added to each number. Count from 1, so that the centre is row 8, column 8."
    )
