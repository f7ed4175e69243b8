"""The features of a position on which a checker's bug may depend."""

from collections.abc import Iterator

from rules.board import (
    ACROSS,
    EMPTY_BOARD,
    PREMIUM_NAMES,
    PREMIUMS,
    RACK_SIZE,
    SIZE,
    SQUARE_COUNT,
    Position,
    format_square,
    to_square_index,
)
from rules.referee import Illegal, Judgement, Legal, Rule

LEGAL_PLAY = "a legal play"
_SQUARE_TRAITS = [f"a legal play on {format_square(square)}" for square in range(SQUARE_COUNT)]
_PREMIUM_TRAITS = {code: f"a legal play on a {name} square" for code, name in PREMIUM_NAMES.items()}
_EDGES = {
    "row 1": slice(SIZE),
    f"row {SIZE}": slice(SQUARE_COUNT - SIZE, None),
    "column 1": slice(0, None, SIZE),
    f"column {SIZE}": slice(SIZE - 1, None, SIZE),
}
_EDGE_SQUARES = {name: set(range(SQUARE_COUNT)[edge_slice]) for name, edge_slice in _EDGES.items()}
_EMPTY_LINE = EMPTY_BOARD[:SIZE]


def format_rule_trait(rule: Rule) -> str:
    """Return the trait of a play that breaks `rule`."""
    return f"a play that is illegal ({rule})"


def extract_traits(position: Position, judgement: Judgement) -> set[str]:
    """Return the traits of `position`, each a phrase that completes "a case with ..."."""
    position_traits = set(_iter_position_traits(position))
    if isinstance(judgement, Illegal):
        return position_traits | {"an illegal play", format_rule_trait(judgement.rule)}
    return position_traits.union(_iter_legal_play_traits(position, judgement))


def _iter_position_traits(position: Position) -> Iterator[str]:
    board, play = position
    yield "an empty board" if board == EMPTY_BOARD else "tiles already on the board"
    if board != board.upper():
        yield "a blank on the board"
    for name, edge_slice in _EDGES.items():
        if board[edge_slice] != _EMPTY_LINE:
            yield f"a tile already in {name}"
    yield "a play of one tile" if len(play) == 1 else f"a play of {len(play)} tiles"
    for minimum in range(2, min(len(play), RACK_SIZE) + 1):
        yield f"a play of {minimum} tiles or more"
    if len(play) < RACK_SIZE:
        yield f"a play of fewer than {RACK_SIZE} tiles"
    if list(play) != sorted(play):
        yield "placements that are not in reading order"
    for row, column, tile in play:
        yield f"a tile played in row {row}"
        yield f"a tile played in column {column}"
        if tile.islower():
            yield "a blank in the play"
        if row in (1, SIZE) or column in (1, SIZE):
            yield "a tile played at the edge of the board"
        if row >= 10 or column >= 10:
            yield "a row or column number of two digits"


def _iter_legal_play_traits(position: Position, judgement: Legal) -> Iterator[str]:
    yield LEGAL_PLAY
    new_squares = {to_square_index(row, column) for row, column, _ in position.play}
    for square in new_squares:
        yield _SQUARE_TRAITS[square]
        yield _PREMIUM_TRAITS[PREMIUMS[square]]
    main = judgement.words[0]
    yield "a legal play across" if main.squares.step == ACROSS else "a legal play down"
    yield "a crossing word" if len(judgement.words) > 1 else "a play that makes just one word"
    if main.squares[0] not in new_squares:
        yield "a main word that begins with an old tile"
    if main.squares[-1] not in new_squares:
        yield "a main word that ends with an old tile"
    if len(main.squares) == len(new_squares):
        yield "a main word of new tiles only"
    else:
        yield "an old tile in the main word"
        if (max(new_squares) - min(new_squares)) // main.squares.step >= len(new_squares):
            yield "new tiles on both sides of an old one"
    for word in judgement.words:
        yield "a word across" if word.squares.step == ACROSS else "a word down"
        if len(word.tiles) == 2:
            yield "a word of two letters"
        for minimum in (4, 6, 8, 10):
            if len(word.tiles) >= minimum:
                yield f"a word of {minimum} letters or more"
        if word.factor > 1:
            yield "a word premium"
        for name, squares in _EDGE_SQUARES.items():
            if word.squares[0] in squares or word.squares[-1] in squares:
                yield f"a word that reaches {name}"
        for square, tile in zip(word.squares, word.tiles, strict=True):
            yield f"the tile {tile} in a word" if tile.isupper() else "a blank in a word"
            if square not in new_squares and PREMIUMS[square] != ".":
                yield f"an old tile on a {PREMIUM_NAMES[PREMIUMS[square]]} square in a word"
