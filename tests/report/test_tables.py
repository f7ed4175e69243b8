"""Tests of the CSV files, against the expected points given in `make_scrabble_results`."""

from dataclasses import replace

import pytest

from tests.classroom import read_csv_records
from tests.report.factories import (
    HORN,
    MARKUP,
    OFF_CENTRE,
    SCRABBLE,
    make_pairs_results,
    make_results,
    make_scrabble_results,
    read_csv_rows,
    read_file_tree,
    replace_program_result,
)
from tournament.core.entrant import Entrant, Member
from tournament.course.settings import ScoringSettings, Settings
from tournament.report.write import write_reports


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("results")
    write_reports(make_scrabble_results(), directory, None, False)
    return directory


def test_scores_list_students_only_and_ties_share_a_rank(output_directory):
    assert (output_directory / "scores.csv").read_bytes() == (
        b"rank,entrant,passed,broke,total\n"
        b"1,correct,3,4,7\n2,Counts Blanks,2,1,3\n2,crashes,3,0,3\n4,no-program,0,1,1\n"
    )


def test_matrix_has_a_row_for_each_program_and_a_column_for_each_suite(output_directory):
    assert read_csv_rows(output_directory / "matrix.csv") == [
        ["implementation", "Counts Blanks", "correct", "no-program", "robby"],
        ["Counts Blanks", "0", "1", "0", "0"],
        ["correct", "0", "0", "0", "0"],
        ["crashes", "0", "1", "1", "1"],
        ["instructor", "1", "2", "0", "0"],
    ]


def test_failures_csv_uses_the_files_case_numbers_and_escapes_formulas(output_directory):
    assert read_csv_rows(output_directory / "failures.csv")[:5] == [
        ["implementation", "suite", "case", "verdict", "expected", "got"],
        ["Counts Blanks", "correct", "1", "wrong", "6", "14"],
        ["crashes", "correct", "3", "crash", "illegal", ""],
        ["crashes", "no-program", "1", "wrong", "illegal", "'=1+1"],
        ["crashes", "robby", "1", "wrong", "14", MARKUP],
    ]


def test_review_gives_the_id_that_a_ruling_needs(output_directory):
    row = dict(zip(*read_csv_rows(output_directory / "review.csv"), strict=True))
    assert (row["topic"], row["suite"], row["case"]) == ("most fail", "correct", "1")
    assert row["id"] == make_scrabble_results().cases[0].id


def test_gradebook_identifies_each_student(output_directory):
    header, *rows = (
        ",".join(row[:12]) for row in read_csv_rows(output_directory / "gradebook.csv")
    )
    assert (
        header
        == "name,id,email,late,rank,total,passed,possible,broke,cases,staff_passed,staff_possible"
    )
    assert rows == [
        "Counts Blanks,70012,,yes,2,3,2,3,1,2,1,1",
        "correct,70011,right@example.edu,no,1,7,3,3,4,2,1,1",
        "crashes,70013,,no,2,3,3,5,0,0,0,1",
        "no-program,,,no,4,1,0,4,1,1,0,1",
    ]


def test_canvas_csv_lists_only_students_with_a_canvas_id(output_directory):
    assert read_csv_rows(output_directory / "canvas.csv") == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Round Robin"],
        ["Counts Blanks", "70012", "", "", "", "3"],
        ["correct", "70011", "", "", "", "7"],
    ]


def test_output_is_independent_of_program_order(output_directory, tmp_path):
    results = make_scrabble_results()
    reversed_program_results = dict(reversed(list(results.program_results.items())))
    write_reports(replace(results, program_results=reversed_program_results), tmp_path, None, False)
    for csv_path in output_directory.glob("*.csv"):
        assert (tmp_path / csv_path.name).read_bytes() == csv_path.read_bytes()
    for directory in ("feedback", "site/suites"):
        assert read_file_tree(tmp_path / directory) == read_file_tree(output_directory / directory)


def test_only_fractions_have_a_decimal_point(tmp_path):
    write_reports(make_scrabble_results(ScoringSettings(break_weight=0.5)), tmp_path, None, False)
    assert [row[-1] for row in read_csv_rows(tmp_path / "scores.csv")[1:]] == [
        "5",
        "3",
        "2.5",
        "0.5",
    ]


def test_plain_grading_exports_the_pass_count_under_a_heading_that_canvas_accepts(tmp_path):
    entrants = [
        Entrant("=half", source="canvas", members=(Member(id="5", canvas_id="5"),)),
        Entrant("robby", is_staff=True),
    ]
    failures = {"=half": {("robby", 2): "2"}}
    results = make_results(SCRABBLE, entrants, {"robby": [HORN, OFF_CENTRE]}, failures)
    write_reports(results, tmp_path, None, False)
    assert not (tmp_path / "canvas.csv").exists()  # by default the grade is the total, here 0
    plain_grading_results = replace(
        results,
        settings=Settings(title="Final Score", scoring=ScoringSettings(grade="staff_passed")),
    )
    write_reports(plain_grading_results, tmp_path, None, False)
    header, row = read_csv_rows(tmp_path / "canvas.csv")
    assert "Final Score" not in header[-1]
    assert row == ["'=half", "5", "", "", "", "1"]


def test_an_unjudged_program_costs_only_its_own_grade(tmp_path):
    write_reports(make_scrabble_results(), tmp_path, None, False)
    write_reports(
        replace_program_result(make_scrabble_results(), "correct", fault="disk full"),
        tmp_path,
        None,
        False,
    )
    rows = {row["name"]: row for row in read_csv_records(tmp_path / "gradebook.csv")}
    unjudged_row = rows.pop("correct")
    assert (unjudged_row["status"], unjudged_row["grade"]) == ("unjudged", "")
    assert {(row["status"], bool(row["grade"])) for row in rows.values()} == {("provisional", True)}
    assert "provisional" in (tmp_path / "site/index.html").read_text()


def test_large_undecodable_output_is_escaped_and_truncated(tmp_path):
    write_reports(make_pairs_results('\udcff\r"\n' + "x" * 1_000_000), tmp_path, None, False)
    _, row = read_csv_rows(tmp_path / "failures.csv")
    assert row[-1] == '\\xff\\x0d"\n' + "x" * 996 + "…"
    assert max(map(len, read_file_tree(tmp_path).values())) < 50_000
    assert not (tmp_path / "canvas.csv").exists()


def test_each_member_of_a_group_gets_a_grade_and_is_not_identified_on_the_site(tmp_path):
    team = Entrant(
        "left & right", members=(Member(id="7001"), Member(id="7002", email="right@example.edu"))
    )
    results = make_results(SCRABBLE, [team], {team.name: [replace(HORN, title="by 7002")]}, {})
    write_reports(results, tmp_path, None, False)
    lines = (tmp_path / "gradebook.csv").read_text().splitlines()[1:]
    assert [line.split(",")[1:3] for line in lines] == [["7001", ""], ["7002", "right@example.edu"]]
    pages = [path.read_bytes() for path in (tmp_path / "site").rglob("*") if path.is_file()]
    assert not any(b"by 7002" in page for page in pages)
