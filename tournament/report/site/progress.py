"""How each student did from round to round."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from tournament.grading.scoring.rows import StandingsRow, get_pass_counts, to_standings_table
from tournament.grading.scoring.standings import (
    get_display_columns,
    has_only_staff_cases,
    is_balanced,
)
from tournament.report.formatting import format_count, format_with_commas
from tournament.rounds.stored import Round


@dataclass(frozen=True)
class RoundResult:
    """One student's result in one round."""

    has_program: bool
    percent: float | None  # of cases passed; None with no program, or no case to pass
    rank: int | None  # None if only staff cases count
    score: str


@dataclass(frozen=True)
class StudentProgress:
    name: str
    results: Sequence[RoundResult | None]  # by round; None if they weren't in it

    @property
    def percents(self) -> list[float | None]:
        return [result.percent if result else None for result in self.results]

    @property
    def last_two_percents(self) -> tuple[float, float] | None:
        """The pass percentages of the student's previous round and of the latest round."""
        *previous_percents, latest = self.percents
        known_percents = [percent for percent in previous_percents if percent is not None]
        return (known_percents[-1], latest) if known_percents and latest is not None else None

    @property
    def percent_change(self) -> float | None:
        return round(percents[1] - percents[0], 1) if (percents := self.last_two_percents) else None


def collect_student_progress(rounds: Sequence[Round]) -> list[StudentProgress]:
    """Return each student's results, in the latest round's order, then former students."""
    by_round = list(map(_compute_round_results, rounds))
    names = dict.fromkeys(name for results in reversed(by_round) for name in results)
    return [StudentProgress(name, [results.get(name) for results in by_round]) for name in names]


def compute_class_averages(
    students: Sequence[StudentProgress], round_count: int
) -> list[float | None]:
    """Return each round's mean pass percentage among the students who had a program."""
    table = [student.percents for student in students]
    percents_by_round = (
        [percent for row in table if (percent := row[round_index]) is not None]
        for round_index in range(round_count)
    )
    return [statistics.fmean(percents) if percents else None for percents in percents_by_round]


def select_top_improvers(
    students: Sequence[StudentProgress], max_count: int
) -> list[StudentProgress]:
    improved = (student for student in students if (student.percent_change or 0) > 0)
    return sorted(improved, key=lambda student: -(student.percent_change or 0))[:max_count]


def _compute_round_results(stored_round: Round) -> dict[str, RoundResult]:
    table = to_standings_table(stored_round.standings)
    score_column, is_staff_only = get_display_columns(table)[-1], has_only_staff_cases(table)
    is_in_points = not is_balanced(table)

    def build_result(row: StandingsRow) -> RoundResult:
        passed, possible = get_pass_counts(row)
        percent = 100 * passed / possible if possible and row["has_program"] else None
        score_value = row[score_column.name]
        score = (
            format_count(score_value, "point")
            if is_in_points
            else f"score {format_with_commas(score_value)}"
        )
        return RoundResult(
            row["has_program"], percent, None if is_staff_only else row["rank"], score
        )

    return {row["name"]: build_result(row) for row in stored_round.standings if not row["staff"]}
