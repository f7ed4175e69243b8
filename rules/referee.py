"""Decide whether a play is legal, and score it.

Each rule is a separate method, so that a typical bug is a subclass that overrides one of them.
"""

from collections.abc import Set
from enum import StrEnum
from typing import NamedTuple

from rules.board import (
    ACROSS,
    BINGO_BONUS,
    CENTRE,
    DOWN,
    EMPTY,
    EMPTY_BOARD,
    LETTER_FACTORS,
    NEIGHBOURS,
    PREMIUMS,
    RACK_SIZE,
    SIZE,
    SQUARE_COUNT,
    TILE_VALUES,
    WORD_FACTORS,
    Placement,
    Position,
    format_square,
    to_square_index,
)

Play = tuple[Placement, ...]
NewTiles = dict[int, str]  # the play's tiles by square index


class Rule(StrEnum):
    """The ways in which a play can be illegal."""

    NO_TILE = "no tile"
    TOO_MANY_TILES = "more than seven tiles"
    OFF_BOARD = "off the board"
    SAME_SQUARE = "two tiles on one square"
    OCCUPIED = "an occupied square"
    NOT_IN_LINE = "not in one line"
    GAP = "a gap"
    MISSES_CENTRE = "an opening that misses the centre"
    ONE_TILE_OPENING = "a one-tile opening"
    DETACHED = "touches no tile"
    UNKNOWN_WORD = "a word that is not listed"


class ScoredWord(NamedTuple):
    """A word formed by a play, with the components of its score."""

    tiles: str
    squares: range
    points: tuple[int, ...]  # per tile, including letter premiums
    factor: int  # the product of the word premiums

    @property
    def score(self) -> int:
        return sum(self.points) * self.factor


class Legal(NamedTuple):
    words: tuple[ScoredWord, ...]  # the main word first
    bonus: int

    @property
    def score(self) -> int:
        return sum([word.score for word in self.words]) + self.bonus

    @property
    def answer(self) -> str:
        return str(self.score)


class Illegal(NamedTuple):
    reason: str
    rule: Rule

    @property
    def answer(self) -> str:
        return "illegal"


Judgement = Legal | Illegal


class Referee:
    """Judges plays on boards that it assumes to be fair. `words` are in upper case."""

    def __init__(self, words: Set[str]) -> None:
        self.words = words

    def judge(self, position: Position) -> Judgement:
        board, play = position
        if violation := self.check_tile_count(play) or self.check_coordinates(play):
            return violation
        new_tiles = self.index_new_tiles(play)
        step = self.get_direction(new_tiles)
        board_after = self.apply_tiles(board, new_tiles)
        if violation := (
            self.check_distinct_squares(play, new_tiles)
            or self.check_vacant(board, new_tiles)
            or self.check_line(new_tiles, step)
            or self.check_gaps(board_after, new_tiles, step)
            or self.check_anchor(board, new_tiles)
        ):
            return violation
        spans = self.find_word_spans(board_after, new_tiles, step)
        if violation := self.check_words(board_after, spans):
            return violation
        words = self.score_words(board_after, new_tiles, spans)
        return Legal(words, self.compute_bonus(new_tiles, words))

    # Tile placement

    def index_new_tiles(self, play: Play) -> NewTiles:
        """Return the tiles of `play` by square index, in reading order."""
        return {to_square_index(row, column): tile for row, column, tile in sorted(play)}

    def get_direction(self, new_tiles: NewTiles) -> int:
        """Return ACROSS or DOWN. A single tile is ACROSS, so its DOWN word is a crossing word."""
        return ACROSS if not new_tiles or min(new_tiles) // SIZE == max(new_tiles) // SIZE else DOWN

    def apply_tiles(self, board: str, new_tiles: NewTiles) -> str:
        for square, tile in new_tiles.items():
            board = f"{board[:square]}{tile}{board[square + 1 :]}"
        return board

    def check_tile_count(self, play: Play) -> Illegal | None:
        if not play:
            return Illegal("the play has no tile", Rule.NO_TILE)
        if len(play) > RACK_SIZE:
            reason = f"the play has {len(play)} tiles, and a rack holds {RACK_SIZE}"
            return Illegal(reason, Rule.TOO_MANY_TILES)
        return None

    def check_coordinates(self, play: Play) -> Illegal | None:
        for row, column, _ in play:
            if not (1 <= row <= SIZE and 1 <= column <= SIZE):
                return Illegal(f"row {row}, column {column} is off the board", Rule.OFF_BOARD)
        return None

    def check_distinct_squares(self, play: Play, new_tiles: NewTiles) -> Illegal | None:
        if len(new_tiles) < len(play):
            squares = [to_square_index(row, column) for row, column, _ in play]
            duplicate = max(squares, key=squares.count)
            return Illegal(f"two tiles go on {format_square(duplicate)}", Rule.SAME_SQUARE)
        return None

    def check_vacant(self, board: str, new_tiles: NewTiles) -> Illegal | None:
        for square in new_tiles:
            if board[square] != EMPTY:
                reason = f"{format_square(square)} already holds {board[square]}"
                return Illegal(reason, Rule.OCCUPIED)
        return None

    def check_line(self, new_tiles: NewTiles, step: int) -> Illegal | None:
        if step == DOWN and len({square % SIZE for square in new_tiles}) > 1:
            return Illegal("the tiles are not in one row or column", Rule.NOT_IN_LINE)
        return None

    def check_gaps(self, board_after: str, new_tiles: NewTiles, step: int) -> Illegal | None:
        first = min(new_tiles)
        gap = board_after[first : max(new_tiles) : step].find(EMPTY)
        if gap >= 0:
            reason = f"{format_square(first + gap * step)} is left empty between the tiles"
            return Illegal(reason, Rule.GAP)
        return None

    def check_anchor(self, board: str, new_tiles: NewTiles) -> Illegal | None:
        if board == EMPTY_BOARD:
            return self.check_centre(new_tiles) or self.check_opening_length(new_tiles)
        return self.check_contact(board, new_tiles)

    def check_centre(self, new_tiles: NewTiles) -> Illegal | None:
        if CENTRE not in new_tiles:
            reason = f"the first play misses the centre, {format_square(CENTRE)}"
            return Illegal(reason, Rule.MISSES_CENTRE)
        return None

    def check_opening_length(self, new_tiles: NewTiles) -> Illegal | None:
        if len(new_tiles) == 1:
            return Illegal("the first play has only one tile", Rule.ONE_TILE_OPENING)
        return None

    def check_contact(self, board: str, new_tiles: NewTiles) -> Illegal | None:
        for square in new_tiles:
            for neighbour in self.get_neighbours(square):
                if board[neighbour] != EMPTY:
                    return None
        return Illegal("the play touches no tile on the board", Rule.DETACHED)

    def get_neighbours(self, square: int) -> tuple[int, ...]:
        return NEIGHBOURS[square]

    # Word formation

    def find_word_spans(self, board_after: str, new_tiles: NewTiles, step: int) -> list[range]:
        """Return the squares of each word of two or more letters that contains a new tile."""
        main = self.find_span(board_after, next(iter(new_tiles)), step)
        crossing = self.find_crossing_spans(board_after, new_tiles, ACROSS + DOWN - step)
        return [main, *crossing] if len(main) > 1 else crossing

    def find_crossing_spans(self, board_after: str, new_tiles: NewTiles, step: int) -> list[range]:
        return [
            span
            for square in new_tiles
            if len(span := self.find_span(board_after, square, step)) > 1
        ]

    def find_span(self, board_after: str, square: int, step: int) -> range:
        """Return the contiguous run of tiles through `square` in the direction `step`."""
        low, high = self.get_line_ends(square, step)
        first = last = square
        while first > low and board_after[first - step] != EMPTY:
            first -= step
        while last < high and board_after[last + step] != EMPTY:
            last += step
        return range(first, last + 1, step)

    def get_line_ends(self, square: int, step: int) -> tuple[int, int]:
        """Return the first and last square of the row or column through `square`."""
        column = square % SIZE
        if step == ACROSS:
            return square - column, square - column + SIZE - 1
        return column, SQUARE_COUNT - SIZE + column

    def check_words(self, board_after: str, spans: list[range]) -> Illegal | None:
        for span in spans:
            tiles = board_after[span.start : span.stop : span.step]
            if not self.is_word(tiles):
                return Illegal(f"{tiles.upper()} is not in the word list", Rule.UNKNOWN_WORD)
        return None

    def is_word(self, tiles: str) -> bool:
        return tiles.upper() in self.words

    # Scoring

    def score_words(
        self, board_after: str, new_tiles: NewTiles, spans: list[range]
    ) -> tuple[ScoredWord, ...]:
        return tuple([self.score_word(board_after, new_tiles, span) for span in spans])

    def score_word(self, board_after: str, new_tiles: NewTiles, span: range) -> ScoredWord:
        points = []
        factor = 1
        for square in span:
            tile = board_after[square]
            if square in new_tiles:
                premium = self.get_premium(square, tile)
                points.append(self.get_new_tile_value(tile) * LETTER_FACTORS[premium])
                if WORD_FACTORS[premium] > 1:
                    factor = self.combine_word_factors(factor, WORD_FACTORS[premium])
            else:
                points.append(self.get_old_tile_value(tile))
        return ScoredWord(
            board_after[span.start : span.stop : span.step], span, tuple(points), factor
        )

    def get_premium(self, square: int, tile: str) -> str:
        """Return the premium code that applies to a new `tile` on `square`."""
        return PREMIUMS[square]

    def combine_word_factors(self, factor: int, premium_factor: int) -> int:
        return factor * premium_factor

    def get_new_tile_value(self, tile: str) -> int:
        return TILE_VALUES[tile]

    def get_old_tile_value(self, tile: str) -> int:
        return TILE_VALUES[tile]

    def compute_bonus(self, new_tiles: NewTiles, words: tuple[ScoredWord, ...]) -> int:
        return BINGO_BONUS if len(new_tiles) == RACK_SIZE else 0
