"""Tests of the term gradebook when students enrol, withdraw and change groups between rounds."""

from dataclasses import asdict

from tests.report.factories import read_csv_rows
from tournament.core.entrant import Member
from tournament.course.settings import ScoringSettings
from tournament.kinds.pairs.kind import Pairs
from tournament.report.exports.term_gradebook import write_term_gradebook
from tournament.rounds.loading import load_rounds
from tournament.rounds.records import write_record
from tournament.rounds.stored import Round

FIRST_MEMBER, SECOND_MEMBER, THIRD_MEMBER = (Member(id=id) for id in ("7001", "7002", "7003"))


def make_round(name, grades, members, complete=True):
    columns = {"rank": 1, "staff_passed": 0, "staff_possible": 0}
    rows = [{"name": entrant, "grade": grade, **columns} for entrant, grade in grades.items()]
    return Round(name, 0, complete, False, rows, members)


def generate_gradebook_rows(directory, *rounds):
    for position, stored_round in enumerate(rounds, 1):
        path = directory / f"rounds/{position}/standings.json"
        path.parent.mkdir(parents=True)
        write_record(path, asdict(stored_round) | {"position": position})
    write_term_gradebook(directory / "term.csv", load_rounds(directory, Pairs(), ScoringSettings()))
    return [[*row[:2], *row[5:]] for row in read_csv_rows(directory / "term.csv")]


def test_grades_are_keyed_by_member_not_by_group(tmp_path):
    assert generate_gradebook_rows(
        tmp_path,
        make_round(
            "=one",
            {"team": 5, "alone": 6},
            {"team": [FIRST_MEMBER, SECOND_MEMBER], "alone": [THIRD_MEMBER]},
        ),
        make_round(
            "two",
            {"team": 7.5, "plain": 1},
            {"team": [FIRST_MEMBER, THIRD_MEMBER], "plain": [Member()]},
        ),
        make_round("three", {"plain": 2}, {"plain": [Member()]}, complete=False),
    ) == [
        ["name", "id", "'=one", "two", "three"],
        ["plain", "", "", "1", ""],
        ["team", "7001", "5", "7.5", ""],
        ["team", "7003", "6", "7.5", ""],
        ["team", "7002", "5", "", ""],
    ]


def test_rows_are_matched_by_name_without_stable_ids(tmp_path):
    def make_moodle_members(moodle_id):
        return [Member(id=moodle_id, moodle_id=moodle_id)]

    assert generate_gradebook_rows(
        tmp_path,
        make_round("unlisted", {"team": 1, "a": 2}, {}),
        make_round(
            "one",
            {"a": 3, "b": 4},
            {"a": make_moodle_members("11"), "b": make_moodle_members("12")},
        ),
        make_round(
            "two",
            {"a": 5, "team": 6},
            {"a": make_moodle_members("12"), "team": [FIRST_MEMBER, SECOND_MEMBER]},
        ),
    )[1:] == [
        ["a", "12", "2", "3", "5"],
        ["b", "12", "", "4", ""],
        ["team", "7001", "1", "", "6"],
        ["team", "7002", "1", "", "6"],
    ]
