"""Format numbers, excerpts and scores consistently across reports."""

from collections.abc import Iterator

import pandas as pd

from tournament.core.case import Status
from tournament.course.settings import ScoringSettings
from tournament.grading.scoring.grades import get_graded_column
from tournament.grading.scoring.rows import StandingsRow
from tournament.grading.scoring.standings import (
    WEIGHTED_STAFF_CASE_COLUMNS,
    get_display_columns,
    has_only_staff_cases,
)

TIMES = "\N{MULTIPLICATION SIGN}"

STATUS_DESCRIPTIONS = {
    Status.MALFORMED: "It could not be read.",
    Status.UNFAIR: "The assignment does not allow this input.",
    Status.REPEATED: "It repeats an earlier case of this suite.",
    Status.COPIED: "It copies a staff case, or a classmate's published one.",
    Status.STRUCK: "A ruling struck it.",
    Status.SURPLUS: "It is past the most cases that a suite may have.",
    Status.UNANSWERED: "Nothing can say what the right answer is.",
}


def format_number(value: float) -> str:
    """Return `value` in fixed-point notation, with up to 6 decimals and no trailing zeros."""
    return f"{value:.6f}".rstrip("0").rstrip(".")


def format_count(amount: float, noun: str) -> str:
    """Return `amount` followed by `noun`, pluralized unless `amount` is 1."""
    return f"{format_with_commas(amount)} {noun}{'' if amount == 1 else 's'}"


def format_with_commas(value: float) -> str:
    integer_part, point, fraction = format_number(value).partition(".")
    return f"{int(integer_part):,}{point}{fraction}"


def truncate_text(text: str, max_length: int, max_lines: int | None = None) -> str:
    """Return `text` limited to `max_length` and `max_lines`, with an ellipsis if truncated."""
    prefix = text[:max_length]
    if max_lines is not None:
        prefix = "\n".join(prefix.split("\n", max_lines)[:max_lines])
    return text if text[len(prefix) : len(prefix) + 2] in ("", "\n") else f"{prefix}…"


def describe_scoring(scoring: ScoringSettings, standings: pd.DataFrame | None = None) -> str:
    """Describe the scoring scheme. `standings` reveals staff-only tests and planted programs."""
    if standings is not None and has_only_staff_cases(standings):
        is_weighted = get_display_columns(standings) == WEIGHTED_STAFF_CASE_COLUMNS
        weight_note = " Each case that it passes earns that case's weight in points." * is_weighted
        return f"Every program was run on the staff's cases.{weight_note}"
    planted_count = 0 if standings is None else int(standings["planted"].sum())
    description = (
        _describe_balanced_scheme(scoring)
        if scoring.scheme == "balanced"
        else _describe_points_scheme(scoring)
    )
    if planted_count:
        description += (
            f" The staff planted {format_count(planted_count, 'program')} with known bugs among "
            f"the targets."
        )
    return description


def _describe_points_scheme(scoring: ScoringSettings) -> str:
    break_clause = (
        "for each of your cases that breaks someone else's program"
        if scoring.break_once
        else "each time one of your cases breaks someone else's program"
    )
    return (
        f"You earn {format_count(scoring.pass_weight, 'point')} for each classmate's case that "
        f"your "
        f"program passes, and {format_count(scoring.break_weight, 'point')} {break_clause}, "
        "the instructor's included."
    )


def _describe_balanced_scheme(scoring: ScoringSettings) -> str:
    mean = "the mean of defence and attack"
    if scoring.pass_weight != scoring.break_weight:
        mean += (
            f", weighted {format_number(scoring.pass_weight)} to "
            f"{format_number(scoring.break_weight)}"
        )
    return (
        f"Your score, out of 100, is {mean}. Defence is the share of each other suite that your "
        "program passes, averaged; cases of a suite that the same programs fail count as one. "
        "Attack is the share of targets that your suite catches at least once; a target is "
        "another program that passes some case and fails some."
    )


def compute_score_parts(
    row: StandingsRow, scoring: ScoringSettings, is_staff_only: bool = False
) -> list[tuple[str, float]]:
    """Return (label, amount) pairs whose sum is the score, apart from rounding.

    The score is the last displayed column. `is_staff_only` means that only staff cases count.
    """
    if is_staff_only:
        return [("for staff cases", row["staff_points"])]
    pass_weight, break_weight = scoring.pass_weight, scoring.break_weight
    if row["scheme"] == "balanced":
        total_weight = pass_weight + break_weight or 1
        return [
            ("for defence", row["defence"] * pass_weight / total_weight),
            ("for attack", row["attack"] * break_weight / total_weight),
        ]
    return [
        ("for passing", row["passed"] * pass_weight),
        ("for breaking", row["broke"] * break_weight),
    ]


def format_score_sum(
    row: StandingsRow, scoring: ScoringSettings, is_staff_only: bool = False
) -> str:
    """Return the score as a weighted sum. The text may be published."""
    if is_staff_only:
        return _format_staff_score(row)
    pass_weight, break_weight = scoring.pass_weight, scoring.break_weight
    if row["scheme"] == "balanced":
        defence = f"{format_number(row['defence'])} defence {TIMES} {format_number(pass_weight)}"
        attack = f"{format_number(row['attack'])} attack {TIMES} {format_number(break_weight)}"
        return (
            f"({defence} + {attack}) / {format_number(pass_weight + break_weight)} = "
            f"{format_number(row['balanced'])}"
        )
    return (
        f"{format_with_commas(row['passed'])} passed {TIMES} {format_number(pass_weight)} + "
        f"{format_with_commas(row['broke'])} broke {TIMES} {format_number(break_weight)} = "
        f"{format_count(row['total'], 'point')}"
    )


def format_score_lines(
    row: StandingsRow, scoring: ScoringSettings, is_staff_only: bool = False
) -> list[str]:
    """Return sentences that give an entrant's counts and score. They may be published."""
    if is_staff_only:
        return [f"{_format_staff_score(row)}."]
    lines = [] if row["staff"] else [f"Rank {row['rank']}: {format_score_sum(row, scoring)}."]
    if row["scheme"] != "balanced":
        lines += ["Passed: {passed:,} of {possible:,} cases. Broke: {broke:,}.".format_map(row)]
    elif row["targets"]:
        lines += ["Targets caught: {caught:,} of {targets:,}.".format_map(row)]
    else:
        min_cases_text = format_count(max(scoring.min_cases, 1), "case")
        lines += [f"There is no target, so attack is full for a suite of {min_cases_text} or more."]
    return [*lines, f"{_format_staff_score(row)}."] if row["staff_possible"] else lines


def _format_staff_score(row: StandingsRow) -> str:
    passed, possible = row["staff_passed"], row["staff_possible"]
    points, max_points = row["staff_points"], row["staff_points_possible"]
    text = f"Staff cases passed: {passed:,} of {possible:,}"
    if (points, max_points) != (passed, possible):
        text += (
            f", whose weights make {format_with_commas(points)} of "
            f"{format_count(max_points, 'point')}"
        )
    return text


def format_grade_lines(
    row: StandingsRow, scoring: ScoringSettings, adjustment_reason: str = ""
) -> list[str]:
    """Return sentences that derive a student's grade from their score, if any. They are private."""
    if row["grade"] is None and not row["staff"]:
        return ["You have no grade yet: the staff must first get your program judged."]
    if row["staff"]:
        return []
    lines = []
    if row["own_case_points"]:
        lines.append(
            f"With your own counting cases: {format_with_commas(row['total'])} + "
            f"{format_with_commas(row['cases'])} {TIMES} {format_number(scoring.pass_weight)} = "
            f"{format_with_commas(row['score'])}."
        )
    scaled = format_with_commas(row["scaled"])
    if scoring.out_of is not None and row["full_score"]:
        full_score_note = (
            " (the highest in the class)" if get_graded_column(scoring) == "total" else ""
        )
        ratio = (
            f"{format_with_commas(row['score'])} / "
            f"{format_with_commas(row['full_score'])}{full_score_note}"
        )
        lines.append(f"Scaled: {ratio} {TIMES} {format_with_commas(scoring.out_of)} = {scaled}.")
    after_suite_penalty = format_with_commas(row["after_suite_penalty"])
    if row["suite_penalty"]:
        lines.append(
            f"Short suite, {row['cases']:,} of {format_count(scoring.min_cases, 'case')}, at "
            f"{format_number(100 * scoring.short_suite_penalty)}% for none: "
            f"{scaled} {TIMES} {format_number(1 - row['suite_penalty'])} = {after_suite_penalty}."
        )
    lines += _format_term_steps(row, scoring, adjustment_reason)
    if scoring.out_of is None and not lines:
        return []
    max_grade_suffix = "" if scoring.out_of is None else f" of {format_with_commas(scoring.out_of)}"
    return [*lines, f"Grade: {format_with_commas(row['grade'])}{max_grade_suffix}."]


def _format_term_steps(
    row: StandingsRow, scoring: ScoringSettings, adjustment_reason: str
) -> Iterator[str]:
    """Yield a sentence for each of regression cases, lateness and an adjustment that applies."""
    before_late_penalty = format_with_commas(row["after_suite_penalty"] + row["regression_points"])
    after_late_penalty = format_with_commas(row["after_late_penalty"])
    if row["regression_points"]:
        yield (
            f"Regression cases: {format_with_commas(row['after_suite_penalty'])} + "
            f"{format_with_commas(row['regression_cases'])} {TIMES} "
            f"{format_number(scoring.regression_weight)} = {before_late_penalty}."
        )
    lateness = f"{format_count(row['days_late'], 'day')} late"
    if row["free_late_days"]:
        lateness += f", less {format_count(row['free_late_days'], 'free late day')}"
    if row["penalty"]:
        yield (
            f"{lateness}, at {format_number(100 * (scoring.late_penalty or 0))}% a day: "
            f"{before_late_penalty} {TIMES} {format_number(1 - row['penalty'])} = "
            f"{after_late_penalty}."
        )
    elif row["free_late_days"]:
        yield f"{lateness}: no penalty."
    if adjustment := row["adjustment"]:
        reason = f" ({adjustment_reason})" if adjustment_reason else ""
        floor_note = ", the minimum" if row["after_late_penalty"] + adjustment < 0 else ""
        yield (
            f"Adjustment{reason}: {after_late_penalty} {'+' if adjustment > 0 else '-'} "
            f"{format_with_commas(abs(adjustment))} = {format_with_commas(row['grade'])}"
            f"{floor_note}."
        )
