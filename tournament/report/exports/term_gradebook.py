"""The gradebook of a whole term: a row for each student, and a column for each round."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tournament.core.entrant import Member
from tournament.report.exports.tables import write_csv
from tournament.rounds.matching import may_be_same_person
from tournament.rounds.stored import Round, get_stable_identifiers


@dataclass
class _StudentGrades:
    entrant_name: str  # the entrant name in the student's latest round
    member: Member
    grades: dict[str, float | None] = field(default_factory=dict)  # by round name


def write_term_gradebook(path: Path, rounds: Sequence[Round]) -> None:
    """Write term-gradebook.csv, matching students across `rounds` by identifier, then by name.

    A cell is empty if the student was not in that round, or was unjudged in it.
    """
    students: list[_StudentGrades] = []
    by_identifier: dict[tuple[str, str], _StudentGrades] = {}
    by_name: dict[str, list[_StudentGrades]] = {}
    for stored_round in reversed(rounds):
        for row in (row for row in stored_round.standings if not row["staff"]):
            name = row["name"]
            for member in stored_round.members[name]:
                identifier_matches = [
                    by_identifier[key]
                    for key in get_stable_identifiers(member)
                    if key in by_identifier
                ]
                name_matches = [
                    candidate
                    for candidate in by_name.get(name, ())
                    if may_be_same_person(candidate.member, member)
                ]
                matches = [
                    candidate
                    for candidate in identifier_matches[:1] or name_matches
                    if stored_round.name not in candidate.grades
                ]
                if not matches:
                    matches = [_StudentGrades(name, member)]
                    students += matches
                    by_name.setdefault(name, []).extend(matches)
                by_identifier |= dict.fromkeys(get_stable_identifiers(member), matches[0])
                matches[0].grades[stored_round.name] = row["grade"]
    rows = [
        (
            *(student.entrant_name, student.member.id, student.member.email),
            *(student.member.name, student.member.username),
            *(student.grades.get(stored_round.name) for stored_round in rounds),
        )
        for student in sorted(students, key=lambda student: student.entrant_name)
    ]
    header = (
        "name",
        "id",
        "email",
        "member",
        "username",
        *(stored_round.name for stored_round in rounds),
    )
    write_csv(path, header, rows)
