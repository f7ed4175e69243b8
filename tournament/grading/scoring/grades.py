"""Convert a score to a grade, in steps that a student can reproduce with a calculator."""

from collections.abc import Callable, Sequence

lazy import pandas as pd

from tournament.core.entrant import Entrant
from tournament.course.settings import ScoringSettings
from tournament.grading.scoring.balanced import MAX_SCORE, round_to_hundredths

# Private, unlike the rest of the standings.
GRADE_STEPS = (
    *("own_case_points", "score", "full_score", "scaled"),
    *("suite_penalty", "after_suite_penalty", "regression_points"),
    *("days_late", "free_late_days", "penalty", "after_late_penalty", "adjustment", "grade"),
)


def get_graded_column(scoring: ScoringSettings) -> str:
    """Return the name of the standings column from which grades are computed."""
    if scoring.grade == "staff_passed":
        return "staff_points"
    return "balanced" if scoring.scheme == "balanced" else "total"


def compute_grade_steps(
    standings: pd.DataFrame, entrants: Sequence[Entrant], scoring: ScoringSettings
) -> pd.DataFrame:
    """Return `regression_cases` and the columns `GRADE_STEPS`, with one row per student."""
    students = standings[~standings["staff"]]
    column = get_graded_column(scoring)
    # A case adds up to `pass_weight` to every other total, and so to the full score. Its author
    # gets the same, even if their own program fails it, so that adding it can't lower their grade.
    is_relative = column == "total" and scoring.out_of is not None
    own_case_points = (students["cases"] * float(scoring.pass_weight) * is_relative).round(6)
    score = (students[column] + own_case_points).round(6)
    full_scores = {
        "total": score.max(),  # points have no upper bound, so use the best student's
        "balanced": MAX_SCORE,
        "staff_points": students["staff_points_possible"].max(),
    }
    full_score = float(full_scores[column])
    scaled = score
    if scoring.out_of is not None:
        scaled = round_to_hundredths(score * scoring.out_of / (full_score or 1))
    missing_fraction = (scoring.min_cases - students["cases"]) / (scoring.min_cases or 1)
    suite_penalty = (missing_fraction.clip(lower=0) * scoring.short_suite_penalty).round(6)
    after_suite_penalty = _apply_penalty(scaled, suite_penalty)

    def build_column(get_value: Callable[[Entrant], float]) -> pd.Series[float]:
        values = {entrant.name: get_value(entrant) for entrant in entrants}
        return pd.Series(values, index=students.index, dtype=float)

    regression_cases = build_column(
        lambda entrant: (
            len(entrant.round_changes.regression_indexes) if entrant.round_changes else 0
        )
    )
    regression_points = (regression_cases * scoring.regression_weight).round(6)
    days_late = build_column(lambda entrant: entrant.days_late)
    free_late_days = build_column(lambda entrant: entrant.free_late_days)
    penalty = ((days_late - free_late_days) * (scoring.late_penalty or 0)).clip(upper=1).round(6)
    after_late_penalty = _apply_penalty((after_suite_penalty + regression_points).round(6), penalty)
    adjustment = build_column(lambda entrant: entrant.adjustment.grade if entrant.adjustment else 0)
    grade = (after_late_penalty + adjustment).clip(lower=0).round(6)
    steps = (
        *(own_case_points, score, full_score, scaled),
        *(suite_penalty, after_suite_penalty, regression_points),
        *(days_late, free_late_days, penalty, after_late_penalty, adjustment, grade),
    )
    columns = {"regression_cases": regression_cases, **dict(zip(GRADE_STEPS, steps, strict=True))}
    count_types = dict.fromkeys(("regression_cases", "days_late", "free_late_days"), "int64")
    return pd.DataFrame(columns, index=students.index).astype(count_types)


def _apply_penalty(grades: pd.Series[float], penalty: pd.Series[float]) -> pd.Series[float]:
    return grades.where(penalty == 0, round_to_hundredths(grades * (1 - penalty)))
