"""Who submitted which case in each round, so that a published case stays credited to its author."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from tournament.core.case import Status
from tournament.core.entrant import Entrant, Member
from tournament.grading.results import Results
from tournament.grading.vetting.copies import PublicationHistory
from tournament.rounds.aliases import AliasRegistry
from tournament.rounds.matching import list_earlier_rounds
from tournament.rounds.records import (
    ALIAS_REGISTRY_PATH,
)
from tournament.rounds.stored import (
    CaseDigests,
    Round,
    get_stable_identifiers,
)

# Whoever submits a case is its author, even if their suite exceeds the maximum case count.
_SUBMITTED_STATUSES = (Status.COUNTS, Status.REPEATED, Status.SURPLUS)


def compute_suite_digests(results: Results) -> dict[str, list[CaseDigests]]:
    """Return the digests of every suite's submitted cases, by author."""
    are_cases_public = results.settings.reveal == "all"
    return {
        name: [
            CaseDigests.from_case(case, results.kind, are_cases_public and case.counts)
            for case in cases
            if case.status in _SUBMITTED_STATUSES and case.expected is not None and not case.hidden
        ]
        for name, cases in results.suites.items()
    }


def read_publication_history(
    output_directory: Path,
    rounds: Sequence[Round],
    round_name: str | None,
    entrants: Sequence[Entrant],
) -> PublicationHistory:
    """Return the history of the rounds before `round_name`, or of all rounds if it is None.

    Earlier runs of the same round are excluded: grades must not depend on how often it was run.
    """
    aliases = AliasRegistry.load(output_directory / ALIAS_REGISTRY_PATH).aliases
    resolver = _EntrantResolver(entrants)
    other_names = {entrant.name: {entrant.name} for entrant in entrants}
    for stored_round in rounds:
        for row in stored_round.standings:
            for name in resolver.resolve_names(row["name"], stored_round):
                other_names[name].add(row["name"])
    for names in other_names.values():
        names |= {aliases[name] for name in names if name in aliases}

    published: dict[str, dict[str, str]] = defaultdict(dict)
    owners: dict[str, set[str]] = defaultdict(set)
    for stored_round in list_earlier_rounds(round_name, rounds):
        suites = stored_round.suites
        staff_names = {row["name"] for row in stored_round.standings if row["staff"]}
        # Students have the staff's cases before the round, and one another's only after it.
        _record_published_cases(
            {name: suites[name] for name in staff_names & suites.keys()}, stored_round, published
        )
        for author, entries in suites.items():
            names = resolver.resolve_names(author, stored_round)
            for entry in entries:
                if entry.answer_digest not in published.get(entry.input_digest, ()):
                    owners[entry.input_digest] |= names
        _record_published_cases(suites, stored_round, published)
    return PublicationHistory(dict(published), dict(owners), other_names)


class _EntrantResolver:
    """Matches a stored round's entrants to current ones, even if names or teams have changed."""

    def __init__(self, entrants: Sequence[Entrant]) -> None:
        self._names = {entrant.name for entrant in entrants}
        self._by_identifier = defaultdict(set)
        for entrant in entrants:
            for identifier in _collect_identifiers(entrant.members):
                self._by_identifier[identifier].add(entrant.name)

    def resolve_names(self, name: str, stored_round: Round) -> set[str]:
        """Return the current entrants that have `name`, or one of its members in `stored_round`."""
        stored_identifiers = _collect_identifiers(stored_round.members.get(name, ()))
        return (self._names & {name}).union(
            *(self._by_identifier[identifier] for identifier in stored_identifiers)
        )


def _collect_identifiers(members: Sequence[Member]) -> list[tuple[str, str]]:
    return [identifier for member in members for identifier in get_stable_identifiers(member)]


def _record_published_cases(
    suites: Mapping[str, Sequence[CaseDigests]],
    stored_round: Round,
    published: dict[str, dict[str, str]],
) -> None:
    """Add the published cases of `suites` to `published`, keeping each one's earliest round."""
    for entries in suites.values():
        for entry in entries:
            if entry.is_published:
                published[entry.input_digest].setdefault(entry.answer_digest, stored_round.name)
