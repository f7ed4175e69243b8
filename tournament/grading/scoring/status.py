"""The effect of unjudged programs on the standings: each costs only its own entrant a grade."""

from collections.abc import Collection
from enum import StrEnum

lazy import pandas as pd

from tournament.core.verdict import Verdict

_GRADE_COLUMNS = ("scaled", "after_suite_penalty", "after_late_penalty", "grade")


class GradeStatus(StrEnum):
    FINAL = "final"
    PROVISIONAL = "provisional"  # another entrant is unjudged
    UNJUDGED = "unjudged"  # the grade is empty


def exclude_unjudged_targets(
    verdicts: pd.DataFrame, unjudged_names: Collection[str]
) -> pd.DataFrame:
    """Return `verdicts` without the failures of `unjudged_names`, which then earn no points."""
    if not unjudged_names:
        return verdicts
    cells = verdicts.to_numpy(copy=True)
    cells[verdicts.index.isin(unjudged_names)[:, None] & (cells >= Verdict.WRONG)] = (
        Verdict.UNJUDGED
    )
    return pd.DataFrame(cells, verdicts.index, verdicts.columns, copy=False)


def add_grade_status(standings: pd.DataFrame, unjudged_names: Collection[str]) -> pd.DataFrame:
    """Return `standings` with the column `status`, and with no grade for `unjudged_names`."""
    is_unjudged = standings.index.isin(unjudged_names)
    judged_status = GradeStatus.PROVISIONAL if unjudged_names else GradeStatus.FINAL
    return standings.assign(
        **{column: standings[column].mask(is_unjudged) for column in _GRADE_COLUMNS},
        status=[(GradeStatus.UNJUDGED if flag else judged_status).value for flag in is_unjudged],
    )
