"""The catalogue of bugs that real checkers have. Each is detectable by a fair case."""

from rules.board import PREMIUM_NAMES, PREMIUMS, format_square
from rules.bug import Bug
from rules.legality_bugs import LEGALITY_BUGS
from rules.scoring_bugs import SCORING_BUGS

__all__ = [
    "BUGS_BY_NAME",
    "BUG_CATALOGUE",
    "PARTS_BY_COMPOUND_BUG",
    "Bug",
    "combine_bugs",
    "make_misplaced_premium_bug",
]

BUG_CATALOGUE: tuple[type[Bug], ...] = LEGALITY_BUGS + SCORING_BUGS
BUGS_BY_NAME = {bug.name: bug for bug in BUG_CATALOGUE}


def combine_bugs(*bugs: type[Bug]) -> type[Bug]:
    """Return a class with all `bugs`. If two override the same method, the first has priority."""
    attributes = {
        "name": "+".join(bug.name for bug in bugs),
        "description": ", and ".join(bug.description for bug in bugs),
        "hint": " ".join(bug.hint for bug in bugs),
    }
    return type("Combined", bugs, attributes)


def _make_compound_bug(description: str, *names: str) -> tuple[type[Bug], tuple[type[Bug], ...]]:
    parts = tuple(BUGS_BY_NAME[name] for name in names)
    return type("Compound", (combine_bugs(*parts),), {"description": description}), parts


# One mistake causes all the parts, so a program that has them all is told of one bug.
PARTS_BY_COMPOUND_BUG = dict(
    [
        _make_compound_bug(
            "counts premiums again under tiles that were already on the board",
            "letter-premiums-reused",
            "word-premiums-reused",
        ),
        _make_compound_bug(
            "gives a blank the value of its letter", "new-blanks-score", "old-blanks-score"
        ),
    ]
)


def make_misplaced_premium_bug(square: int, code: str) -> type[Bug]:
    """Return a bug that uses the premium `code`, a key of PREMIUM_NAMES, for `square`."""
    wrong_square = square
    expected = PREMIUM_NAMES[PREMIUMS[square]]

    class MisplacedPremium(Bug):
        name = f"{PREMIUM_NAMES[code]} on {format_square(square)}"
        description = (
            f"takes {format_square(square)} for a {PREMIUM_NAMES[code]} square, not {expected}"
        )
        hint = f"Put a tile on {format_square(square)}."

        def get_premium(self, square: int, tile: str) -> str:
            return code if square == wrong_square else super().get_premium(square, tile)

    return MisplacedPremium
