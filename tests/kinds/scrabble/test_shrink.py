import pytest

from rules.board import EMPTY_BOARD, Position
from rules.bugs import BUG_CATALOGUE, BUGS_BY_NAME
from rules.fairness import Fair
from rules.shrink import shrink_position


def shrink_largest_failure(kind, positions, bug):
    """Shrink the failing position with the most tiles; return the original and the result."""
    judge = bug(kind.lexicon).judge

    def find_first_failing(candidates):
        return next(
            (c for c in candidates if judge(c).answer != kind.referee.judge(c).answer), None
        )

    original = find_first_failing(
        sorted(positions, key=lambda position: -len(position.get_all_tiles()))
    )
    minimized = shrink_position(original, find_first_failing, kind.referee, kind.auditor)
    assert find_first_failing([minimized])
    return original, minimized


@pytest.mark.slow
@pytest.mark.parametrize("bug", BUG_CATALOGUE, ids=lambda bug: bug.name)
def test_a_shrunk_position_is_fair_and_still_fails(kind, positions, bug):
    original, minimized = shrink_largest_failure(kind, positions, bug)
    assert isinstance(kind.auditor.audit_position(minimized), Fair)
    assert len(minimized.get_all_tiles()) <= min(len(original.get_all_tiles()), 50)


def test_shrinking_reaches_the_smallest_case(kind, positions):
    _, minimized = shrink_largest_failure(kind, positions, BUGS_BY_NAME["empty-play-accepted"])
    assert minimized == Position(EMPTY_BOARD, ())
