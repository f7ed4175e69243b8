"""Compute when work is due, and how many days late a commit is."""

import math
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from tournament.course.git.history import Commit
from tournament.course.roster import RosterEntry
from tournament.course.settings import Settings

SECONDS_PER_DAY = 24 * 3600


def serialize_deadlines(settings: Settings) -> str:
    """Return `deadline` and `tests_deadline` as two timestamps, in the format of stored rounds."""
    deadlines = (settings.deadline, settings.tests_deadline)
    return " ".join(str(deadline.timestamp() if deadline else math.inf) for deadline in deadlines)


def parse_deadlines(text: str) -> list[float]:
    """Return the timestamps in `text`, from `serialize_deadlines`, omitting an unset deadline."""
    return list(filter(math.isfinite, map(float, text.split())))


def apply_extensions(settings: Settings, students: Iterable[RosterEntry]) -> Settings:
    """Return `settings` with both deadlines moved by the longest extension among `students`."""
    student_keys = {key for student in students for key in get_student_keys(student)}
    extension_days = max(
        (days for key, days in settings.extensions.items() if key.casefold() in student_keys),
        default=0,
    )
    deadlines = {"deadline": settings.deadline, "tests_deadline": settings.tests_deadline}
    extended_deadlines = {
        name: _add_days(deadline, extension_days, settings)
        for name, deadline in deadlines.items()
        if deadline
    }
    return settings.model_copy(update=extended_deadlines)


def get_student_keys(student: RosterEntry) -> set[str]:
    """Return the casefolded keys that identify `student` in the settings."""
    return student.member.keys | {
        name.casefold() for name in (student.group, student.label) if name
    }


def compute_cutoff(deadline: datetime | None, settings: Settings, days_late: int = 0) -> float:
    """Return the last timestamp that is at most `days_late` days late, after `grace_minutes`."""
    if not deadline:
        return math.inf
    return (
        _add_days(deadline, days_late, settings).timestamp() + 60 * settings.scoring.grace_minutes
    )


def count_days_late(commit: Commit, settings: Settings) -> int:
    """Return the number of started days between `settings.deadline` and the arrival of `commit`."""
    cutoff = compute_cutoff(settings.deadline, settings)
    if commit.is_on_time(cutoff):
        return 0
    # A calendar day may be longer than 24 hours, so start below the estimate.
    days_late = max(int((commit.arrived_at - cutoff) // SECONDS_PER_DAY) - 1, 1)
    while commit.arrived_at > compute_cutoff(settings.deadline, settings, days_late):
        days_late += 1
    return days_late


def format_timestamp(timestamp: float, settings: Settings) -> str:
    """Format `timestamp` in `settings.timezone`, or else with the deadline's UTC offset."""
    deadline = settings.deadline or settings.tests_deadline
    zone = settings.timezone or (deadline.tzinfo if deadline else UTC)
    return datetime.fromtimestamp(timestamp, zone).strftime("%Y-%m-%d %H:%M:%S %z")


def _add_days(deadline: datetime, days: float, settings: Settings) -> datetime:
    """Return `deadline` plus `days` calendar days in `settings.timezone`, or else of 24 hours."""
    if not days:  # an addition would move a deadline in the hour that is repeated in autumn
        return deadline
    return deadline.astimezone(settings.timezone or deadline.tzinfo) + timedelta(days)
