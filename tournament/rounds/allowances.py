"""Exceptions for individual students: free late days, and adjustments to grades."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from tournament.core.entrant import Adjustment, Entrant, Member
from tournament.core.errors import UsageError
from tournament.course.intake.entrants import Submissions
from tournament.course.settings import SETTINGS_FILENAME, Settings
from tournament.rounds.finished import find_finished_round
from tournament.rounds.matching import RoundIndex, list_rounds_before_run
from tournament.rounds.stored import Round


def apply_allowances(
    submissions: Submissions,
    settings: Settings,
    rounds: Sequence[Round],
    round_name: str | None,
    is_reopened: bool,
) -> Submissions:
    """Return `submissions` with each entrant's free late days and adjustment."""
    earlier_rounds = list_rounds_before_run(round_name, rounds, settings)
    finished_round = None if is_reopened else find_finished_round(round_name, rounds)
    adjustments: Mapping[str, Adjustment]
    if finished_round and finished_round.has_other_deadlines(settings):
        adjustments = rounds[len(earlier_rounds)].adjustments
    else:
        adjustments = _match_adjustments(submissions.entrants, settings)
    ledger = _LateDayLedger(earlier_rounds, settings.scoring.free_late_days)

    def update_entrant(entrant: Entrant) -> Entrant:
        remaining_days = min(ledger.count_remaining(entrant.name, m) for m in entrant.members)
        used_days = min(entrant.days_late, remaining_days)
        return replace(
            entrant,
            free_late_days=used_days,
            remaining_late_days=remaining_days - used_days,
            adjustment=adjustments.get(entrant.name),
            late_versions=tuple(map(update_entrant, entrant.late_versions)),
        )

    return replace(
        submissions,
        entrants=tuple(map(update_entrant, submissions.entrants)),
        warnings=(
            *submissions.warnings,
            *_describe_repeated_adjustments(adjustments, earlier_rounds),
        ),
    )


class _LateDayLedger:
    """The free late days that each student has used in `rounds`, out of `total_days`."""

    def __init__(self, rounds: Sequence[Round], total_days: int) -> None:
        self._total_days = total_days
        self._usage = [
            (
                RoundIndex(stored_round),
                {row["name"]: row.get("free_late_days") or 0 for row in stored_round.standings},
            )
            for stored_round in rounds
        ]

    def count_remaining(self, entrant_name: str, member: Member) -> int:
        used_days = sum(
            int(days_by_name.get(index.find_name(entrant_name, member), 0))
            for index, days_by_name in self._usage
        )
        return max(self._total_days - used_days, 0)


def _match_adjustments(entrants: Sequence[Entrant], settings: Settings) -> dict[str, Adjustment]:
    """Return the setting `adjustments` by entrant name. Raise `UsageError` for an unclear key."""
    students = [entrant for entrant in entrants if not entrant.is_staff]
    adjustments = {}
    for key, adjustment in settings.adjustments.items():
        prefix = f"{SETTINGS_FILENAME}: [adjustments]: {key}"
        matches = [student for student in students if student.name == key] or [
            student
            for student in students
            if key.casefold() in {student.name.casefold()}.union(*(m.keys for m in student.members))
        ]
        if len(matches) != 1:
            raise UsageError(f"{prefix} must identify one student, but matches {len(matches)}")
        name = matches[0].name
        if len(matches[0].members) > 1 and key.casefold() != name.casefold():
            raise UsageError(f'{prefix} shares one grade with the group; use its name, "{name}"')
        if name in adjustments:
            raise UsageError(f"{prefix} is a second adjustment for {name}; combine them")
        adjustments[name] = Adjustment(adjustment.grade, adjustment.reason)
    return adjustments


def _describe_repeated_adjustments(
    adjustments: Mapping[str, Adjustment], earlier_rounds: Sequence[Round]
) -> Iterator[str]:
    for stored_round in earlier_rounds[-1:]:
        for name, adjustment in adjustments.items():
            if stored_round.adjustments.get(name) == adjustment:
                yield (
                    f'{name} had the same adjustment in round "{stored_round.name}"; remove it '
                    "from [adjustments] unless it applies to both rounds"
                )
