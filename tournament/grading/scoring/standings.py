"""Compute the standings from the verdict matrix."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from tournament.core.case import Case
from tournament.core.entrant import Entrant
from tournament.core.verdict import Verdict
from tournament.course.settings import ScoringSettings
from tournament.grading.scoring.balanced import compute_balanced_scores
from tournament.grading.scoring.grades import compute_grade_steps

# Columns of the standings that describe an entrant. All the others are numeric.
METADATA_COLUMNS = ("staff", "planted", "has_program", "scheme", "status")


@dataclass(frozen=True)
class StandingsColumn:
    """A numeric column of the standings that reports display."""

    name: str
    heading: str
    maximum_column: str = ""  # the column that holds this column's maximum possible value
    applies_to_staff: bool = True  # whether it is meaningful for staff, who are unranked


def build_verdict_matrix(
    cases: Sequence[Case], verdicts: Mapping[str, NDArray[np.uint8]]
) -> pd.DataFrame:
    """Return `Verdict` values with one row per program and one column per (suite, case number)."""
    columns = pd.MultiIndex.from_arrays(
        [[case.suite for case in cases], [case.number for case in cases]], names=["suite", "case"]
    )
    cells = np.array(list(verdicts.values()), dtype=np.uint8).reshape(len(verdicts), len(cases))
    return pd.DataFrame(cells, pd.Index(list(verdicts), name="program"), columns, copy=False)


def compute_standings(
    verdicts: pd.DataFrame,
    entrants: Sequence[Entrant],
    scoring: ScoringSettings,
    weights: NDArray[np.float64] | None = None,
) -> pd.DataFrame:
    """Return one row per entrant, best first and staff last. Staff have no rank or grade.

    `weights` has one element per case, which is 1 for a student's case.
    """
    weights = np.ones(verdicts.shape[1]) if weights is None else weights
    names = pd.Index([entrant.name for entrant in entrants], name="entrant")
    metadata = pd.DataFrame(
        {
            "staff": np.array([entrant.is_staff for entrant in entrants], dtype=bool),
            "planted": np.array([entrant.is_planted for entrant in entrants], dtype=bool),
            "has_program": names.isin(verdicts.index),
            "scheme": scoring.scheme,
        },
        index=names,
    )
    points = _compute_points(verdicts, metadata["staff"], weights, scoring)
    table = points.join([compute_balanced_scores(verdicts, names, weights, scoring), metadata])
    if scoring.grade == "staff_passed" and has_only_staff_cases(table):
        # Plain grading: the staff's cases are the only ones, and they are what is graded.
        table = table.assign(
            total=table["staff_points"],
            passed=table["staff_passed"],
            possible=table["staff_possible"],
            scheme="points",
        )
    ranking_scores = table["balanced"].where(table["scheme"] == "balanced", table["total"])
    table.insert(0, "rank", compute_ranks(ranking_scores[~table["staff"]]))
    return sort_standings(table.join(compute_grade_steps(table, entrants, scoring)))


def _compute_points(
    verdicts: pd.DataFrame,
    staff: pd.Series[bool],
    weights: NDArray[np.float64],
    scoring: ScoringSettings,
) -> pd.DataFrame:
    """Return each entrant's points by the assignment's formula, and its staff case counts."""
    authors = verdicts.columns.get_level_values("suite")
    is_staff_case = staff[authors].to_numpy()
    passes = (verdicts == Verdict.PASS) & _build_non_author_mask(verdicts)
    break_counts = count_breaks(verdicts)
    if scoring.break_once:
        break_counts = break_counts.clip(upper=1)

    def align_to_entrants(values: pd.Series[Any]) -> pd.Series[Any]:
        # Round, so that floating-point error from weights such as 0.1 cannot break a tie.
        values = values.reindex(staff.index, fill_value=0).astype(float).round(6)
        return values.astype("int64") if (values % 1 == 0).all() else values

    cases = align_to_entrants(authors.value_counts())
    passed = align_to_entrants(passes.loc[:, ~is_staff_case].sum(axis="columns"))
    broke = align_to_entrants(break_counts.groupby(level="suite").sum())
    staff_passes, staff_weights = passes.loc[:, is_staff_case], weights[is_staff_case]
    author_weights = align_to_entrants(
        pd.Series(staff_weights, authors[is_staff_case]).groupby(level=0).sum()
    )
    return pd.DataFrame(
        {
            "total": align_to_entrants(passed * scoring.pass_weight + broke * scoring.break_weight),
            "passed": passed,
            "possible": int((~is_staff_case).sum()) - cases.where(~staff, 0),
            "broke": broke,
            "cases": cases,
            "staff_passed": align_to_entrants(staff_passes.sum(axis="columns")),
            "staff_possible": int(is_staff_case.sum()) - cases.where(staff, 0),
            "staff_points": align_to_entrants(staff_passes.mul(staff_weights).sum(axis="columns")),
            "staff_points_possible": align_to_entrants(staff_weights.sum() - author_weights),
        }
    )


def compute_ranks(values: pd.Series[Any]) -> pd.Series[int]:
    """Return the rank of each of `values`. The highest has rank 1, and ties share a rank."""
    return values.rank(method="min", ascending=False).astype("Int64")


def sort_standings(standings: pd.DataFrame) -> pd.DataFrame:
    """Return `standings` sorted best first and staff last, with ties ordered by name."""
    sort_column = (
        get_display_columns(standings)[-1].name if has_only_staff_cases(standings) else "rank"
    )
    return standings.sort_values(
        ["staff", sort_column, "entrant"], ascending=[True, sort_column == "rank", True]
    )


POINTS_COLUMNS = (
    StandingsColumn("passed", "Passed", "possible"),
    StandingsColumn("broke", "Broke"),
    StandingsColumn("total", "Total", applies_to_staff=False),
)
BALANCED_COLUMNS = (
    StandingsColumn("defence", "Defence"),
    StandingsColumn("attack", "Attack"),
    StandingsColumn("balanced", "Score", applies_to_staff=False),
)
STAFF_CASE_COLUMNS = (StandingsColumn("staff_passed", "Staff tests passed", "staff_possible"),)
WEIGHTED_STAFF_CASE_COLUMNS = (
    *STAFF_CASE_COLUMNS,
    StandingsColumn("staff_points", "Points", "staff_points_possible"),
)


def get_display_columns(standings: pd.DataFrame) -> tuple[StandingsColumn, ...]:
    """Return the columns that every report displays beside a name. The last is the sort key."""
    if not has_only_staff_cases(standings):
        return BALANCED_COLUMNS if is_balanced(standings) else POINTS_COLUMNS
    counts = standings[["staff_passed", "staff_possible"]].to_numpy()
    points = standings[["staff_points", "staff_points_possible"]].to_numpy()
    return STAFF_CASE_COLUMNS if (counts == points).all() else WEIGHTED_STAFF_CASE_COLUMNS


def is_balanced(standings: pd.DataFrame) -> bool:
    """Return whether the balanced score determined the ranks."""
    return bool((standings["scheme"] == "balanced").any())


def has_only_staff_cases(standings: pd.DataFrame) -> bool:
    """Return whether only staff have scored cases (plain grading)."""
    authors = standings[standings["cases"] > 0]
    return not authors.empty and bool(authors["staff"].all())


def count_breaks(verdicts: pd.DataFrame) -> pd.Series[int]:
    """Return, for each case, how many programs other than its author's failed it."""
    return ((verdicts >= Verdict.WRONG) & _build_non_author_mask(verdicts)).sum()


def count_failures_by_suite(verdicts: pd.DataFrame, suites: Sequence[str]) -> pd.DataFrame:
    """Return failure counts with one row per program and one column per suite, its own included."""
    counts = (verdicts >= Verdict.WRONG).T.groupby(level="suite").sum().T
    return counts.reindex(columns=list(suites), fill_value=0)


def _build_non_author_mask(verdicts: pd.DataFrame) -> NDArray[np.bool_]:
    author_row = verdicts.index.get_indexer(verdicts.columns.get_level_values("suite"))
    mask: NDArray[np.bool_] = np.arange(len(verdicts))[:, np.newaxis] != author_row
    return mask
