"""Rosters and worksheets, from the file that an instructor saves to the file that they import."""

from types import SimpleNamespace

import pytest

from tests.classroom import read_csv_records, write_files
from tournament.core.entrant import Entrant, Member
from tournament.core.errors import UsageError
from tournament.course.moodle_worksheet import read_worksheet
from tournament.course.roster import read_roster
from tournament.course.settings import Settings
from tournament.report.exports import course_systems


def parse_roster(tmp_path, content, encoding=None):
    path = write_files(tmp_path, {"roster.csv": content}) / "roster.csv"
    return [entry.member for entry in read_roster(path, None, Settings(encoding=encoding).encoding)]


@pytest.fixture
def export_grade(tmp_path, monkeypatch):
    """Return a function that exports the grade 7.5 for `members`, and returns the directory."""

    def export(members, worksheet=None):
        entrant = Entrant("team", members=tuple(members))
        monkeypatch.setattr(course_systems, "_get_exported_grades", lambda _: [(entrant, 7.5)])
        results = SimpleNamespace(
            settings=Settings(title="Lab 2"), entrants=[], worksheet=worksheet
        )
        course_systems.write_course_system_exports(tmp_path, results, None)
        return tmp_path

    return export


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Без Бинго", "Windows-1251"),
        ("空白 得点", "Shift-JIS"),
        ("①空白", "cp932"),
        ("空白", "gbk"),
    ],
)
def test_encoding_applies_only_to_a_roster_that_is_not_unicode(tmp_path, name, encoding):
    for file_encoding in (encoding, "utf-8", "utf-8-sig", "utf-16"):
        content = f"name,id\r\n{name},1\r\n".encode(file_encoding)
        assert parse_roster(tmp_path, content, encoding) == [Member(name, id="1")]


def test_an_unknown_or_wrong_encoding_is_rejected(tmp_path):
    with pytest.raises(ValueError, match="unknown encoding 'klingon'"):
        Settings(encoding="klingon")
    with pytest.raises(UsageError, match=r"roster\.csv: not valid shift_jis"):
        parse_roster(tmp_path, b"name\nabc\xff\xff\n", "shift_jis")


def test_an_assumed_encoding_is_reported_with_the_first_affected_name(read_entrants):
    text = "name,id\nPlain,1\nDéjà Vu,2\nNaïve,3\n"
    for file_encoding, encoding, warning_count in (
        ("cp1252", None, 1),
        ("cp1252", "cp1252", 0),
        ("utf-8", None, 0),
    ):
        files = {"suites/plain.in": "", "roster.csv": text.encode(file_encoding)}
        _, warnings = read_entrants(files, roster="roster.csv", encoding=encoding)
        assert str(warnings).count("read as cp1252, which gives") == warning_count
        assert not warning_count or "Déjà Vu" in str(warnings)


def test_a_head_assistant_is_not_a_student(tmp_path):
    content = (
        "username,first_name,last_name,role\nloops,Loops,Forever,student\nmarks,Marks,All,hta\n"
    )
    assert [member.username for member in parse_roster(tmp_path, content)] == ["loops"]


def test_a_canvas_export_with_split_names_has_canvas_ids(tmp_path):
    content = (
        "LastName,FirstName,ID,SIS User ID,SIS Login ID,Section,Lab 1 (5)\n"
        "    Points Possible,,,,,,10\n"
        '"Forever, Jr.",Loops,41,7001,loops,A,9\n'
        "Student,Test,99,,0a1b,A,\n"
    )
    assert parse_roster(tmp_path, content) == [
        Member("Loops Forever, Jr.", id="7001", username="loops", canvas_id="41")
    ]


@pytest.mark.parametrize("alias", ["17xYz", "12345"])
def test_an_anonymous_canvas_id_is_not_exported(read_entrants, export_grade, alias):
    entrants, _ = read_entrants({f"anon_{alias}_90_t.in": "", "named_8_91_t.in": ""})
    directory = export_grade(member for e in entrants.values() for member in e.members)
    assert [row["ID"] for row in read_csv_records(directory / "canvas.csv")] == ["8"]


@pytest.mark.parametrize("heading", ["Feedback comments", "Commentaires"])
def test_moodle_comments_are_unchanged_and_students_text_is_escaped(
    tmp_path, export_grade, heading
):
    comment = "-1: no tests\r\n\tsee =above\rend"
    content = (
        f"Identifier,Full name,Grade,Maximum Grade,Online text,Last modified (grade),{heading}\n"
        f'Participant 5,Loops,,10.00,=1+1,-,"{comment}"\n'
    )
    worksheet = read_worksheet(write_files(tmp_path, {"in.csv": content}) / "in.csv")
    (row,) = read_csv_records(export_grade([Member(moodle_id="5")], worksheet) / "moodle.csv")
    assert list(row.values()) == ["Participant 5", "Loops", "7.50", "10.00", "'=1+1", "-", comment]


@pytest.mark.parametrize(
    ("headings", "cells", "expected_cells"),
    [
        ("OrgDefinedId,Username", "#007,#loops", "007,loops"),
        ("OrgDefinedId", "#007", "007"),
        ("Username", "#loops", "loops"),
    ],
)
def test_brightspace_import_has_the_keys_of_its_export(
    tmp_path, export_grade, headings, cells, expected_cells
):
    content = f"{headings},Last Name,First Name,End-of-Line Indicator\n{cells},Forever,Loops,#\n"
    directory = export_grade([*parse_roster(tmp_path, content), Member("Unlisted", id="55")])
    assert (directory / "brightspace.csv").read_text().splitlines() == [
        f"{headings},Lab 2 Points Grade,End-of-Line Indicator",
        f"{expected_cells},7.5,#",
    ]


@pytest.mark.parametrize(("encoding", "expected_comment"), [(None, None), ("cp1251", "Хорошо")])
def test_moodle_comments_in_an_unknown_encoding_are_not_exported(
    tmp_path, export_grade, encoding, expected_comment
):
    content = (
        "Identifier,Full name,Grade,Maximum Grade,Last modified (grade),Feedback comments\n"
        "Participant 5,Loops,,10.00,-,Хорошо\n"
    ).encode("cp1251")
    worksheet = read_worksheet(write_files(tmp_path, {"in.csv": content}) / "in.csv", encoding)
    (row,) = read_csv_records(export_grade([Member(moodle_id="5")], worksheet) / "moodle.csv")
    assert (row["Grade"], row.get("Feedback comments")) == ("7.50", expected_comment)
