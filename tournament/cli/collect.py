"""`tournament collect`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from tournament.cli.options import ConfigFile
from tournament.core.errors import UsageError
from tournament.core.safe_text import escape_unprintable
lazy from tournament.course.course import Course, load_course
lazy from tournament.course.git import collect as collecting
lazy from tournament.course.git.collect import CollectionResult
lazy from tournament.course.git.deadlines import format_timestamp
lazy from tournament.course.git.pinning import select_graded_commits
lazy from tournament.course.git.selection import format_short_id
lazy from tournament.course.roster import load_configured_roster

ClassDirectory = Annotated[
    Path, typer.Argument(metavar="[CLASS]", help="The directory that contains tournament.toml.")
]


def collect(class_path: ClassDirectory = Path(), config: ConfigFile = None) -> None:
    """Fetch every repository on the roster, and record when each commit was first seen.

    Exit status 1 means that some could not be fetched.

    Example: tournament collect && tournament run
    """
    course = load_class_course(class_path, config)
    collected = collecting.collect_repositories(course)
    if not collected:
        raise UsageError(
            'nothing to collect: tournament.toml needs roster = "roster.csv", '
            "and that file needs a column headed repo"
        )
    for result in sorted(collected, key=lambda result: result.repository.name):
        for line in describe_collection(result, course):
            print(escape_unprintable(line))
    for student in load_configured_roster(course.settings, course.base_directory):
        if not student.repo:
            print(
                escape_unprintable(
                    f"{student.label}: no repository on line {student.line_number} of the roster"
                )
            )
    failed_count = sum(bool(result.history.error) for result in collected)
    changed_count = sum(result.has_new_commits for result in collected)
    print(
        f"Repositories: {len(collected):,}. With new commits: {changed_count:,}. Failed: "
        f"{failed_count:,}."
    )
    if failed_count:
        raise typer.Exit(1)


def load_class_course(class_path: Path, config: Path | None, words: Path | None = None) -> Course:
    if not class_path.exists():
        raise UsageError(f"{class_path}: no such file or directory")
    directory = class_path if class_path.is_dir() else class_path.parent
    return load_course(directory, config, kind_options={"words": words})


def describe_collection(collected: CollectionResult, course: Course) -> Iterator[str]:
    """Yield a status line for the repository, then one line for each note."""
    repository, history = collected.repository, collected.history
    parts = [f"FAILED: {history.error}"] if history.error else []
    if history.commits:
        last_commit = history.commits[-1]
        state = "keeps" if history.error else "new commit" if collected.has_new_commits else "still"
        parts.append(
            f"{state} {format_short_id(last_commit)}, first seen "
            f"{format_timestamp(last_commit.first_seen_at, course.settings)}"
        )
    yield f"{repository.name}: {'; '.join(parts) or 'empty'}"
    try:
        selection, _ = select_graded_commits(repository, history, course.settings)
    except UsageError as error:  # the setting `commit` names nothing in this repository
        yield f"  {error}"
        return
    yield from (f"  {note}" for note in selection.notes)
    if selection.late_alternatives:
        yield "  a late commit is graded only if its program does better, after the late penalty"
