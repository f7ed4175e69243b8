"""Protect a finished round from the settings and commits of later ones."""

import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from tournament.core.errors import UsageError
from tournament.core.filenames import make_slug
from tournament.core.staging import link_or_copy, link_tree
from tournament.course.git.deadlines import parse_deadlines
from tournament.course.git.pinning import FinishedRound
from tournament.course.settings import Settings
from tournament.rounds.stored import STANDINGS_FILENAME, Round

_REVISIONS_DIRECTORY = "revisions"


def find_finished_round(name: str | None, rounds: Sequence[Round]) -> FinishedRound | None:
    """Return the record of the round `name`, if it was collected from git and is finished."""
    for index, stored_round in enumerate(rounds):
        if stored_round.name == name and stored_round.commits:
            # Release 0.2.0 gave a repository that was added later the deadlines of that time.
            deadline_counts = Counter(record.deadlines for record in stored_round.commits.values())
            deadlines = deadline_counts.most_common(1)[0][0]
            timestamps = parse_deadlines(deadlines)
            is_superseded = any(
                later.folder == stored_round.folder for later in rounds[index + 1 :]
            )
            if is_superseded or (timestamps and max(timestamps) <= time.time()):
                return FinishedRound(
                    stored_round.commits, deadlines, stored_round.folder, is_superseded
                )
    return None


def check_assignment_directory(
    name: str, finished_round: FinishedRound, settings: Settings
) -> None:
    """Raise `UsageError` if `settings` would grade another milestone as the round `name`."""
    if settings.folder != finished_round.assignment_directory:
        raise UsageError(
            f'--round: "{name}" is finished, and its folder is '
            f'"{finished_round.assignment_directory}", not "{settings.folder}"; pass its settings '
            "with --config, name a new round, or pass --reopen"
        )


def check_round_is_current(name: str, rounds: Sequence[Round], settings: Settings) -> None:
    """Raise `UsageError` if the class has moved on from the round `name`.

    `watch` must not rerun such a round unasked, since the staff's files belong to a later one.
    """
    finished_round = find_finished_round(name, rounds)
    if finished_round and finished_round.should_ignore_new_commits(settings):
        cause = "a later round exists" if finished_round.is_superseded else "the deadlines changed"
        raise UsageError(
            f'round "{name}" is finished and {cause}, so watch leaves its grades unchanged. '
            "Restart watch with the next round's --round or, to move this round's deadlines, use "
            "`tournament run --reopen` with its --round"
        )


def store_revisions(
    draft_directory: Path, stored_directory: Path, new_round: Round, stored_rounds: Sequence[Round]
) -> None:
    """Copy the revisions of `new_round` from `stored_directory` to `draft_directory`.

    If it changes the grades or commits of a finished round, add that round's record as a revision.
    """
    source, target = (
        path / make_slug(new_round.name) for path in (stored_directory, draft_directory)
    )
    revisions_directory = target / _REVISIONS_DIRECTORY
    if (source / _REVISIONS_DIRECTORY).exists():
        link_tree(source / _REVISIONS_DIRECTORY, revisions_directory)
    if not find_finished_round(new_round.name, stored_rounds):
        return
    old_round = next(candidate for candidate in stored_rounds if candidate.name == new_round.name)
    if _summarize_outcome(old_round) != _summarize_outcome(new_round):
        revisions_directory.mkdir(exist_ok=True)
        numbers = (path.stem for path in revisions_directory.iterdir())
        number = max(map(int, filter(str.isdecimal, numbers)), default=0) + 1
        link_or_copy(source / STANDINGS_FILENAME, revisions_directory / f"{number}.json")


def _summarize_outcome(stored_round: Round) -> object:
    grades = {row["name"]: row["grade"] for row in stored_round.standings}
    commits = {
        key: (record.deadlines, record.program, record.tests)
        for key, record in stored_round.commits.items()
    }
    return grades, commits
