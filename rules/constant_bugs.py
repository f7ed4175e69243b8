"""Constant bugs: one wrong scoring constant, such as a tile value, a premium or the bingo bonus.

There are too many to evaluate them all, so candidates are inferred from an incorrect score.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from string import ascii_uppercase

from rules.board import (
    BINGO_BONUS,
    LETTER_FACTORS,
    PREMIUM_NAMES,
    PREMIUMS,
    RACK_SIZE,
    SIZE,
    SQUARE_COUNT,
    TILE_VALUES,
    WORD_FACTORS,
    format_square,
)
from rules.bug import Bug
from rules.referee import Legal, NewTiles, ScoredWord

BLANK = "a blank"
_VALUES = range(-1, 13)
_BONUSES = range(101)
_OFFSETS = (-2, -1, 1, 2)
_FACTORS = range(5)
_Factors = tuple[int, int]  # (letter factor, word factor)


def infer_constant_bugs(expected: Legal, new_tiles: NewTiles, score: int) -> Iterator[type[Bug]]:
    """Yield the constant bugs that give `score` to the play correctly judged as `expected`."""
    error = score - expected.score
    if error in _OFFSETS:
        yield _make_score_offset_bug(error)
    if expected.bonus and BINGO_BONUS + error in _BONUSES:
        yield _make_bonus_bug(BINGO_BONUS + error)
    weights = Counter[str]()
    for word in expected.words:
        for square, tile in zip(word.squares, word.tiles, strict=True):
            factor = LETTER_FACTORS[PREMIUMS[square]] if square in new_tiles else 1
            weights[tile if tile.isupper() else BLANK] += factor * word.factor
    for tile, weight in weights.items():
        value = TILE_VALUES.get(tile, 0) + error // weight
        if error % weight == 0 and value in _VALUES:
            yield _make_tile_value_bug(tile, value)

    def matches_score(squares: set[int], factors: _Factors) -> bool:
        words = (_apply_factors(word, squares, factors) for word in expected.words)
        return sum(word.score for word in words) + expected.bonus == score

    for code in sorted({PREMIUMS[square] for square in new_tiles}):
        squares = {square for square in new_tiles if PREMIUMS[square] == code}
        yield from (
            _make_premium_factor_bug(code, candidate)
            for candidate in _list_wrong_factors(code)
            if matches_score(squares, candidate)
        )
    for canonical_square in sorted({CANONICAL_SQUARES[square] for square in new_tiles}):
        squares = {square for square in new_tiles if CANONICAL_SQUARES[square] == canonical_square}
        for code in PREMIUM_NAMES:
            if matches_score(squares, _get_factors(code)):
                yield _make_mirrored_premium_bug(canonical_square, code)


def iter_constant_bugs() -> Iterator[type[Bug]]:
    yield from map(_make_score_offset_bug, _OFFSETS)
    yield from map(_make_bonus_bug, _BONUSES)
    yield from (
        _make_tile_value_bug(tile, value) for tile in (*ascii_uppercase, BLANK) for value in _VALUES
    )
    yield from (
        _make_premium_factor_bug(code, factors)
        for code in PREMIUM_NAMES
        for factors in _list_wrong_factors(code)
    )
    yield from (
        _make_mirrored_premium_bug(canonical_square, code)
        for canonical_square in set(CANONICAL_SQUARES)
        for code in PREMIUM_NAMES
    )


@cache
def _make_score_offset_bug(points: int) -> type[Bug]:
    class Offset(Bug):
        name = f"every score {points:+}"
        description = f"scores every play {abs(points)} too {'high' if points > 0 else 'low'}"
        hint = "Make a legal play."

        def compute_bonus(self, new_tiles: NewTiles, words: tuple[ScoredWord, ...]) -> int:
            return super().compute_bonus(new_tiles, words) + points

    return Offset


@cache
def _make_bonus_bug(points: int) -> type[Bug]:
    class WrongBonus(Bug):
        name = f"bonus of {points}"
        description = f"gives {points} points for playing seven tiles, not {BINGO_BONUS}"
        hint = "Make a legal play of seven tiles."

        def compute_bonus(self, new_tiles: NewTiles, words: tuple[ScoredWord, ...]) -> int:
            return super().compute_bonus(new_tiles, words) + (points - BINGO_BONUS) * (
                len(new_tiles) == RACK_SIZE
            )

    return WrongBonus


@cache
def _make_tile_value_bug(target_tile: str, value: int) -> type[Bug]:
    label = target_tile if target_tile == BLANK else f"the tile {target_tile}"

    def is_target(tile: str) -> bool:
        return tile.islower() if target_tile == BLANK else tile == target_tile

    class WrongValue(Bug):
        name = f"{target_tile} at {value}"
        description = f"values {label} at {value}, not {TILE_VALUES.get(target_tile, 0)}"
        hint = f"Score a word with {label}."

        def get_new_tile_value(self, tile: str) -> int:
            return value if is_target(tile) else super().get_new_tile_value(tile)

        def get_old_tile_value(self, tile: str) -> int:
            return value if is_target(tile) else super().get_old_tile_value(tile)

    return WrongValue


@cache
def _make_premium_factor_bug(code: str, factors: _Factors) -> type[Bug]:
    changes_letter = factors[0] != LETTER_FACTORS[code]
    operand, factor = ("tile", factors[0]) if changes_letter else ("word", factors[1])

    class WrongFactor(Bug):
        name = f"{PREMIUM_NAMES[code]} as {factors}"
        description = f"multiplies a {operand} on a {PREMIUM_NAMES[code]} square by {factor}"
        hint = f"Put a tile on a {PREMIUM_NAMES[code]} square."

        def score_word(self, board_after: str, new_tiles: NewTiles, span: range) -> ScoredWord:
            squares = {square for square in new_tiles if PREMIUMS[square] == code}
            return _apply_factors(
                super().score_word(board_after, new_tiles, span), squares, factors
            )

    return WrongFactor


@cache
def _make_mirrored_premium_bug(canonical_square: int, code: str) -> type[Bug]:
    """Return a bug that uses the premium `code` for `canonical_square` and its mirror images.

    Programs often store one corner of the premium table and mirror it.
    """
    actual, expected = PREMIUM_NAMES[code], PREMIUM_NAMES[PREMIUMS[canonical_square]]

    class MirroredPremium(Bug):
        name = f"{actual} on the images of {format_square(canonical_square)}"
        description = (
            f"takes {format_square(canonical_square)} and its mirror images "
            f"for {actual} squares, not {expected}"
        )
        hint = f"Put a tile on {format_square(canonical_square)}."

        def get_premium(self, square: int, tile: str) -> str:
            return (
                code
                if CANONICAL_SQUARES[square] == canonical_square
                else super().get_premium(square, tile)
            )

    return MirroredPremium


def _apply_factors(word: ScoredWord, squares: set[int], factors: _Factors) -> ScoredWord:
    """Return `word` rescored with `factors` on `squares`, which must hold new tiles."""
    points, factor = list(word.points), word.factor
    for square in squares:
        if square in word.squares:
            index, (letter_factor, word_factor) = (
                word.squares.index(square),
                _get_factors(PREMIUMS[square]),
            )
            points[index] = points[index] // letter_factor * factors[0]
            factor = factor // word_factor * factors[1]
    return ScoredWord(word.tiles, word.squares, tuple(points), factor)


def _get_factors(code: str) -> _Factors:
    return LETTER_FACTORS[code], WORD_FACTORS[code]


def _list_wrong_factors(code: str) -> list[_Factors]:
    """Return the incorrect factor pairs to consider for the premium `code`."""
    letter_factor, word_factor = _get_factors(code)
    wrong_letter_factors = [
        (factor, 1) for factor in _FACTORS if factor != letter_factor and word_factor == 1
    ]
    return wrong_letter_factors + [
        (1, factor) for factor in _FACTORS if factor != word_factor and letter_factor == 1
    ]


def _compute_canonical_square(square: int) -> int:
    """Return the lowest index among the images of `square` under the board's symmetries."""
    row, column = sorted(min(line, SIZE - 1 - line) for line in divmod(square, SIZE))
    return row * SIZE + column


CANONICAL_SQUARES = [_compute_canonical_square(square) for square in range(SQUARE_COUNT)]
