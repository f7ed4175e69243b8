"""Find a student in a stored round, in which their name or team may have been different."""

from collections.abc import Sequence

from tournament.core.entrant import Member
from tournament.course.git.deadlines import serialize_deadlines
from tournament.course.settings import Settings
from tournament.rounds.stored import Round, get_round_position, get_stable_identifiers


class RoundIndex:
    """Maps current students to the entrants of one stored round."""

    def __init__(self, stored_round: Round) -> None:
        self._members = stored_round.members
        self._name_by_identifier = {
            identifier: name
            for name, members in stored_round.members.items()
            for member in members
            for identifier in get_stable_identifiers(member)
        }

    def find_name(self, entrant_name: str, member: Member) -> str | None:
        """Return the stored entrant of `member`, by identifier or else by `entrant_name`."""
        for identifier in get_stable_identifiers(member):
            if name := self._name_by_identifier.get(identifier):
                return name
        namesakes = self._members.get(entrant_name, ())
        return (
            entrant_name if any(may_be_same_person(member, other) for other in namesakes) else None
        )


def list_earlier_rounds(round_name: str | None, rounds: Sequence[Round]) -> list[Round]:
    """Return the rounds before `round_name`, which are all of them if it is new or None."""
    position = get_round_position(round_name or "", rounds)
    return [stored_round for stored_round in rounds if stored_round.position < position]


def list_rounds_before_run(
    round_name: str | None, rounds: Sequence[Round], settings: Settings
) -> list[Round]:
    """Return the rounds whose free late days and programs precede a run with `settings`.

    A run without a name repeats the last round if it has that round's deadlines.
    """
    if not round_name and rounds and settings.deadline:
        stored_deadlines = {record.deadlines for record in rounds[-1].commits.values()}
        if serialize_deadlines(settings) in stored_deadlines:
            round_name = rounds[-1].name
    return list_earlier_rounds(round_name, rounds)


def may_be_same_person(first: Member, second: Member) -> bool:
    """Return True unless a name or identifier that both members have differs between them."""
    first_identifiers = dict(get_stable_identifiers(first))
    names_differ = first.name and second.name and first.name != second.name
    return not names_differ and all(
        first_identifiers.get(label, value) == value
        for label, value in get_stable_identifiers(second)
    )
