"""Tests of several rounds stored in one results directory."""

import re
from dataclasses import replace

import pytest

from tests.report.factories import (
    make_pairs_case,
    make_pairs_results,
    make_results,
    make_scrabble_results,
    read_csv_rows,
    read_file_tree,
    read_site_text,
)
from tournament.core.entrant import Entrant
from tournament.core.errors import UsageError
from tournament.course.settings import ScoringSettings
from tournament.kinds.pairs.kind import Pairs
from tournament.report.write import write_reports


def read_progress_page(output_directory):
    return (output_directory / "site/progress.html").read_text()


@pytest.mark.slow
def test_a_rerun_round_keeps_its_index_and_an_unnamed_run_keeps_all_rounds(tmp_path):
    write_reports(make_scrabble_results(), tmp_path, "warm-up", False)
    write_reports(make_scrabble_results(ScoringSettings(break_weight=2)), tmp_path, "final", False)
    write_reports(
        make_scrabble_results(ScoringSettings(break_weight=10)), tmp_path, "warm-up", False
    )
    write_reports(make_pairs_results("8"), tmp_path, None, False)
    table_html = read_progress_page(tmp_path).partition('id="progress"')[2]
    row = table_html.partition(">correct<")[2].partition("</tr>")[0]
    assert re.findall(r"(\d+) points", row) == ["11", "43"]  # newest first; 3 passed, 4 broke
    assert sorted(path.name for path in (tmp_path / "site/rounds").iterdir()) == [
        "final",
        "warm-up",
    ]
    assert "43 points" in (tmp_path / "site/rounds/warm-up/index.html").read_text()
    assert not (tmp_path / "site/entrants/correct.html").exists()


@pytest.mark.slow
def test_an_anonymous_run_hides_the_names_of_earlier_rounds(tmp_path):
    write_reports(make_scrabble_results(), tmp_path, "named", False)
    write_reports(make_scrabble_results(), tmp_path, "hidden", True)
    alias = dict(read_csv_rows(tmp_path / "aliases.csv"))["correct"]
    write_reports(make_pairs_results("8"), tmp_path, "others", True)
    assert not re.findall(
        r"(?i)correct|counts.blanks|crashes|writes.tests", read_site_text(tmp_path)
    )
    assert alias in (tmp_path / "site/rounds/named/index.html").read_text()
    assert (tmp_path / f"site/rounds/hidden/entrants/{alias}.html").exists()


@pytest.mark.parametrize(
    ("record", "error_pattern"),
    [('{"format": 2}', "format 2"), ('{"format": 1}', "damaged"), ("", "damaged")],
)
def test_a_round_that_cannot_be_read_stops_the_run_and_nothing_is_lost(
    tmp_path, record, error_pattern
):
    (tmp_path / "rounds/one").mkdir(parents=True)
    (tmp_path / "rounds/one/standings.json").write_text(record)
    (tmp_path / "scores.csv").write_text("earlier")
    original_files = read_file_tree(tmp_path)
    with pytest.raises(UsageError, match=error_pattern):
        write_reports(make_scrabble_results(), tmp_path, "two", False)
    assert read_file_tree(tmp_path) == original_files


@pytest.mark.slow
def test_a_case_that_becomes_hidden_leaves_every_page_and_download(tmp_path):
    secret_case = make_pairs_case(b"secret input\n", "secret answer\n")
    retired_case = make_pairs_case(b"retired input\n", "1\n")
    common_case = make_pairs_case(b"common input\n", "2\n")

    def write_round(name, *cases):
        entrants = [Entrant("instructor", is_staff=True), Entrant("student")]
        failures = {"student": {("instructor", 1): "secret output"} if name == "one" else {}}
        results = make_results(Pairs(), entrants, {"instructor": cases}, failures)
        write_reports(results, tmp_path, name, False)
        return read_site_text(tmp_path)

    assert "secret input" in write_round("one", secret_case, retired_case)
    for site_text in (
        write_round("two", common_case, replace(secret_case, hidden=True)),
        write_round("three", common_case),  # it stays hidden after it leaves the class
    ):
        assert "secret" not in site_text and "retired input" in site_text
    assert "student" in (tmp_path / "site/rounds/one/index.html").read_text()
    assert (tmp_path / "site/rounds/two/entrants/student.html").exists()
