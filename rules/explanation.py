"""Format a judgement as text."""

from rules.board import ACROSS, TILE_VALUES, format_square
from rules.referee import Illegal, Judgement, ScoredWord

TIMES = "\N{MULTIPLICATION SIGN}"


def explain_judgement(judgement: Judgement) -> list[str]:
    """Return lines with each word's score calculation and the total, or the broken rule."""
    if isinstance(judgement, Illegal):
        return [f"illegal: {judgement.reason}"]
    lines = [_format_word_score(word) for word in judgement.words]
    if judgement.bonus:
        lines.append(f"all seven tiles: {judgement.bonus}")
    return [*lines, f"total: {judgement.score}"]


def _format_word_score(word: ScoredWord) -> str:
    terms = " + ".join(map(_format_tile_points, word.tiles, word.points, strict=True))
    if word.factor > 1:
        terms = f"({terms}) {TIMES} {word.factor}"
    direction = "across" if word.squares.step == ACROSS else "down"
    return (
        f"{word.tiles}, {direction} from {format_square(word.squares[0])}: {terms} = {word.score}"
    )


def _format_tile_points(tile: str, points: int) -> str:
    value = TILE_VALUES[tile]
    return str(value) if points == value else f"{value}{TIMES}{points // value}"
