"""Decide whether a case is fair: its board is reachable in a game, and its play fits a rack."""

import re
from collections import Counter
from collections.abc import Set
from functools import lru_cache
from typing import NamedTuple

from rules.board import (
    CENTRE,
    EMPTY,
    EMPTY_BOARD,
    RACK_SIZE,
    SIZE,
    TILE_COUNTS,
    Position,
    check_blank_count,
    format_square,
    split_rows,
)
from rules.game_search import DisconnectedTile, StepLimitExceeded, UnreachableWords, find_game
from rules.referee import Play

# A step limit instead of a timeout, so that the result is the same on every machine.
MAX_SEARCH_STEPS = 150_000
_WORD = re.compile("[A-Z][A-Z]+")
_MAX_LISTED_WORDS = 6


class Fair(NamedTuple):
    game: tuple[Play, ...]  # legal plays that build the board, in order


class Unfair(NamedTuple):
    reason: str


class Undecided(NamedTuple):
    """The game search exceeded its step limit. The case passed all other checks."""

    reason: str = "undecided: the search for a game that builds this board ran out of steps"


Fairness = Fair | Unfair | Undecided


class FairnessAuditor:
    """Proves cases fair or unfair under one word list."""

    def __init__(self, words: Set[str], max_steps: int = MAX_SEARCH_STEPS) -> None:
        self._words = words
        self._max_steps = max_steps
        # Cached because suites often test several plays on one board.
        self._audit_board_cached = lru_cache(maxsize=1024)(self.audit_board)

    def audit_position(self, position: Position) -> Fairness:
        reason = check_tile_counts(position)
        return Unfair(reason) if reason else self._audit_board_cached(position.board)

    def audit_board(self, board: str) -> Fairness:
        """Decide whether legal plays can build `board`, assuming an unlimited supply of tiles."""
        if board == EMPTY_BOARD:
            return Fair(())
        if reason := self._check_layout(board):
            return Unfair(reason)
        try:
            result = find_game(board, self._words, self._max_steps)
        except StepLimitExceeded:
            return Undecided()
        if isinstance(result, DisconnectedTile):
            row, column, tile = result.placement
            return Unfair(f"the {tile} at row {row}, column {column} is not joined to the centre")
        if isinstance(result, UnreachableWords):
            return Unfair(
                "no sequence of legal plays builds this board: "
                f"{_describe_unreachable_words(result)}"
            )
        return Fair(result)

    def _check_layout(self, board: str) -> str | None:
        """Return an error message unless `board` covers the centre and has only valid words."""
        if board[CENTRE] == EMPTY:
            return f"the board has tiles, but none on the centre, {format_square(CENTRE)}"
        lines = split_rows(board) + [board[column::SIZE] for column in range(SIZE)]
        words = _WORD.findall(EMPTY.join(lines).upper())
        for word in words:
            if word not in self._words:
                return f"{word} is on the board, but not in the word list"
        return None if words else "the board has no word, and the first play makes one"


def check_tile_counts(position: Position) -> str | None:
    """Return an error message if `position` exceeds the tile set or the rack size, else None."""
    if reason := check_blank_count(position):
        return reason
    for tile, count in Counter(position.get_all_tiles()).items():
        if count > TILE_COUNTS.get(tile, count):
            return f"it needs {count} {tile} tiles and the set has {TILE_COUNTS[tile]}"
    if len(position.play) > RACK_SIZE:
        return f"the play has {len(position.play)} tiles, and a rack holds {RACK_SIZE}"
    return None


def _describe_unreachable_words(unreachable: UnreachableWords) -> str:
    start = f"row {unreachable.start.row}, column {unreachable.start.column}"
    if len(unreachable.words) == 1:
        return (
            f"{unreachable.words[0]} is too long for one play, "
            f"and can't be built up from a shorter word that covers {start}"
        )
    word_list = ", ".join(unreachable.words[:_MAX_LISTED_WORDS])
    if len(unreachable.words) > _MAX_LISTED_WORDS:
        word_list += f" and {len(unreachable.words) - _MAX_LISTED_WORDS} more"
    return f"{word_list} can't be played in any order, starting from {start}"
