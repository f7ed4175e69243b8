"""Load the stored rounds, migrating those of earlier releases. The files are never rewritten."""

import contextlib
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tournament.core.case import Case
from tournament.core.entrant import Entrant, Member
from tournament.core.errors import UsageError
from tournament.core.filenames import make_slug
from tournament.core.kind import Kind
from tournament.course.intake.suites import find_suite_files
from tournament.course.settings import ScoringSettings
from tournament.grading.scoring.rows import StandingsRow, to_standings_table
from tournament.grading.scoring.standings import has_only_staff_cases
from tournament.rounds.aliases import AliasRegistry
from tournament.rounds.records import ALIAS_REGISTRY_PATH, ROUNDS_DIRECTORY, read_record
from tournament.rounds.stored import (
    CASES_FILENAME,
    PAGES_DIRECTORY,
    STANDINGS_FILENAME,
    CaseDigests,
    Round,
)


@dataclass(frozen=True)
class _CasesRecord:
    suites: dict[str, list[CaseDigests]]


def load_rounds(
    output_directory: Path, kind: Kind, scoring: ScoringSettings, entrants: Sequence[Entrant] = ()
) -> list[Round]:
    """Return the rounds in term order, with every field and column that this release stores.

    `kind`, `scoring` and the current `entrants` supply what an earlier release did not store.
    """
    paths = sorted((output_directory / ROUNDS_DIRECTORY).glob(f"*/{STANDINGS_FILENAME}"))
    rounds_by_directory = {path.parent: read_record(path, Round) for path in paths}
    later_members: dict[str, Sequence[Member]] = {
        entrant.name: entrant.members for entrant in entrants
    }
    rounds = []
    for directory, stored_round in sorted(
        rounds_by_directory.items(), key=lambda item: -item[1].position
    ):
        later_members |= stored_round.members
        names = [row["name"] for row in stored_round.standings]
        members = {name: later_members.get(name, [Member()]) for name in names}
        if (directory / CASES_FILENAME).exists():
            suites = read_record(directory / CASES_FILENAME, _CasesRecord).suites
        else:
            aliases = AliasRegistry.load(output_directory / ALIAS_REGISTRY_PATH).aliases
            suites = _recover_suites(
                directory, names, kind, aliases if stored_round.anonymous else {}
            )
        standings = _fill_missing_columns(stored_round.standings, scoring)
        if not stored_round.complete:  # without `status`, nothing says who was unjudged
            standings = [row if "status" in row else row | {"grade": None} for row in standings]
        rounds.append(replace(stored_round, standings=standings, members=members, suites=suites))
    return rounds[::-1]


def _fill_missing_columns(rows: list[StandingsRow], scoring: ScoringSettings) -> list[StandingsRow]:
    """Return `rows` with the columns that release 0.1.0 did not store."""
    rows = [
        {
            "scheme": "points",
            "staff": row["rank"] is None,
            "planted": False,
            "staff_points": row["staff_passed"],
            "staff_points_possible": row["staff_possible"],
            **row,
        }
        for row in rows
    ]
    if all("grade" in row for row in rows):
        return rows
    # The grade is the column that was then exported.
    column = "staff_passed" if has_only_staff_cases(to_standings_table(rows)) else scoring.grade
    return [row | {"grade": row[column]} for row in rows]


def _recover_suites(
    directory: Path, names: Sequence[str], kind: Kind, aliases: Mapping[str, str]
) -> dict[str, list[CaseDigests]]:
    """Return case digests by author, from the download archive of the round in `directory`."""
    authors = {make_slug(aliases.get(name, name)): name for name in names}
    suites = defaultdict(list)
    for case in read_published_cases(directory / PAGES_DIRECTORY, kind):
        # A suite's author is unknown if the aliases were lost. Anyone may then reuse its cases.
        if case.suite in authors:
            suites[authors[case.suite]].append(CaseDigests.from_case(case, kind, is_published=True))
    return suites


def read_published_cases(pages_directory: Path, kind: Kind) -> Iterator[Case]:
    """Yield the cases in a site's all.zip, with their answers. `suite` is the author's slug."""
    with extract_published_files(pages_directory) as files:
        for file in find_suite_files(files, kind.naming, []):
            stem = file.label.partition("/")[0].partition(".")[0]
            yield from (
                replace(case, suite=stem, expected=case.claimed, expected_files=case.claimed_files)
                for case in kind.read(file)
                if case.counts
            )


@contextlib.contextmanager
def extract_published_files(pages_directory: Path) -> Iterator[dict[str, Path]]:
    """Yield a temporary copy of each file in a site's all.zip, by its name in the archive."""
    archive_path = pages_directory / "suites/all.zip"
    with tempfile.TemporaryDirectory(prefix="tournament-") as directory:
        try:
            with zipfile.ZipFile(archive_path) as archive:
                files = {
                    name: Path(archive.extract(name, directory)) for name in archive.namelist()
                }
        except FileNotFoundError:  # the round published no case
            files = {}
        except zipfile.BadZipFile as error:
            raise UsageError(f"{archive_path}: damaged; restore the file, or remove it") from error
        yield files
