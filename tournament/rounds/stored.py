"""The rounds of a term, stored privately so that every later site can show them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from tournament.core.case import Case
from tournament.core.entrant import Adjustment, GradedCommits, Member
from tournament.core.errors import UsageError
from tournament.core.filenames import make_slug
from tournament.core.kind import Kind
from tournament.core.staging import link_tree
from tournament.grading.scoring.rows import (
    StandingsRow,
    to_public_standings,
    to_standings_rows,
    to_standings_table,
)
from tournament.grading.vetting.case_digests import hash_case_answer, hash_case_input
from tournament.rounds.records import write_record

STANDINGS_FILENAME = "standings.json"
CASES_FILENAME = "cases.json"
PAGES_DIRECTORY = "pages"


class CaseDigests(NamedTuple):
    input_digest: str
    answer_digest: str
    is_published: bool

    @staticmethod
    def from_case(case: Case, kind: Kind, is_published: bool) -> CaseDigests:
        return CaseDigests(hash_case_input(case, kind), hash_case_answer(case), is_published)


@dataclass(frozen=True)
class Round:
    """A stored round. The field names are JSON keys: `suites` in cases.json, the rest in
    standings.json.
    """

    name: str
    position: int  # in the term, starting at 1
    complete: bool
    anonymous: bool  # applies to its pages; `standings` always holds real names
    standings: list[StandingsRow]
    members: Mapping[str, Sequence[Member]] = field(default_factory=dict)  # private: by entrant
    commits: Mapping[str, GradedCommits] = field(default_factory=dict)  # private: by repository
    folder: str = ""  # the value of the `folder` setting
    adjustments: Mapping[str, Adjustment] = field(default_factory=dict)  # private: by entrant
    suites: Mapping[str, Sequence[CaseDigests]] = field(default_factory=dict)  # private: by author

    def to_public(self, public_names: Mapping[str, str]) -> Round:
        """Return a copy for the site: under `public_names`, without grades, members or commits."""
        rows = to_standings_rows(
            to_public_standings(to_standings_table(self.standings), public_names)
        )
        return replace(self, standings=rows, members={}, commits={}, adjustments={}, suites={})


def get_stable_identifiers(member: Member) -> list[tuple[str, str]]:
    """Return the (label, value) identifiers of `member` that are stable across rounds."""
    # Moodle renumbers its participants for each assignment.
    stable_id = "" if member.id == member.moodle_id else member.id
    values_by_label = {"id": stable_id, "email": member.email, "username": member.username}
    values_by_label["canvas"] = member.canvas_id
    return [(label, value.casefold()) for label, value in values_by_label.items() if value]


def get_round_position(name: str, rounds: Sequence[Round]) -> int:
    """Return the position of the round `name`: its stored one, or the next one if it is new."""
    positions = {stored_round.name: stored_round.position for stored_round in rounds}
    return positions.get(name, max(positions.values(), default=0) + 1)


def check_round_name(name: str, rounds: Sequence[Round]) -> None:
    """Raise `UsageError` if `name` is new but matches a round except for case or whitespace.

    Such a name is probably a typo, and would add a round to the term.
    """
    if name not in (stored_round.name for stored_round in rounds):
        for stored_round in rounds:
            if stored_round.name.casefold().split() == name.casefold().split():
                raise UsageError(
                    f'--round: there is a round "{stored_round.name}", which differs from "{name}" '
                    "only in case or whitespace; use that spelling, or a distinct name"
                )


def store_round(directory: Path, stored_round: Round, pages_directory: Path) -> None:
    """Store `stored_round` and a copy of `pages_directory` in a subdirectory of `directory`."""
    round_directory = directory / make_slug(stored_round.name)
    link_tree(pages_directory, round_directory / PAGES_DIRECTORY)
    fields = asdict(replace(stored_round, suites={}))
    del fields["suites"]
    write_record(round_directory / STANDINGS_FILENAME, fields)
    write_record(round_directory / CASES_FILENAME, {"suites": stored_round.suites})


def find_publishable_pages(directory: Path, stored_round: Round, anonymous: bool) -> Path | None:
    """Return a round's pages directory, or None if it is missing or would reveal real names."""
    pages_directory = directory / make_slug(stored_round.name) / PAGES_DIRECTORY
    return (
        pages_directory
        if pages_directory.is_dir() and (stored_round.anonymous or not anonymous)
        else None
    )
