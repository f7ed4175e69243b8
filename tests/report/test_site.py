"""Tests of the site's generated files, without a browser."""

import re
from dataclasses import replace
from datetime import datetime
from xml.etree import ElementTree

import pytest

from tests.report.factories import (
    BLANK,
    FARM,
    HORN,
    OFF_BOARD,
    OFF_CENTRE,
    OVERLAP,
    SCRABBLE,
    UNFAIR,
    make_results,
    make_scrabble_results,
    replace_program_result,
)
from tournament.core.entrant import Entrant
from tournament.course.settings import ScoringSettings
from tournament.grading.results import ReviewItem
from tournament.report.privacy.public import build_public_results
from tournament.report.site.highlights import (
    UniqueCase,
    find_unique_cases,
    rank_cases_by_break_count,
)
from tournament.report.write import write_reports


def test_highlights_list_the_most_failed_cases_and_the_unique_ones():
    suites = {
        "common": [HORN, FARM],
        "sharp": [HORN, BLANK, OVERLAP],
        "sly": [OFF_BOARD, OFF_CENTRE],
    }
    failures = {
        "weak": dict.fromkeys([("common", 1), ("sharp", 1), ("sharp", 2), ("sly", 2)], "0"),
        "fair": dict.fromkeys([("common", 1), ("sharp", 1), ("sly", 2)], "0"),
        "poor": dict.fromkeys([("common", 1), ("sharp", 1), ("sly", 2)], "0"),
        "strong": {("sly", 1): "0"},
    }
    results = make_results(SCRABBLE, [*map(Entrant, [*suites, *failures])], suites, failures)
    names = {entrant.name: entrant.name for entrant in results.entrants}
    public = build_public_results(results, names, False)
    index_by_identity = {
        case.identity: index for index, case in reversed(list(enumerate(public.cases)))
    }
    top_indexes = rank_cases_by_break_count(public)
    assert set(top_indexes[:2]) == {
        index_by_identity[HORN.identity],
        index_by_identity[OFF_CENTRE.identity],
    }
    assert set(top_indexes[2:]) == {
        index_by_identity[BLANK.identity],
        index_by_identity[OFF_BOARD.identity],
    }
    assert find_unique_cases(public) == [
        UniqueCase(index_by_identity[OFF_BOARD.identity], ("strong",)),
        UniqueCase(index_by_identity[BLANK.identity]),
    ]


def test_names_in_charts_are_plain_text(tmp_path):
    names = [r"$\frac$", "<b>&\x07", "\u8a66\u9a13"]
    suites, failures = dict.fromkeys(names, (HORN,)), {name: {} for name in names}
    write_reports(
        make_results(SCRABBLE, [*map(Entrant, names)], suites, failures), tmp_path, None, False
    )
    texts = set(ElementTree.parse(tmp_path / "site/charts/points.svg").getroot().itertext())
    assert {r"$\frac$", r"<b>&\x07", "\u8a66\u9a13"} <= texts


@pytest.mark.slow
@pytest.mark.parametrize(
    ("entrant", "suites", "failures"),
    [
        (Entrant("lone"), {}, {}),
        (Entrant("lone"), {"lone": [UNFAIR]}, {"lone": {}}),
        (Entrant("lone"), {"lone": [HORN]}, {}),
        (Entrant("lone", is_staff=True), {"lone": [HORN]}, {"lone": {}}),
    ],
    ids=["nothing handed in", "no counting case", "no program", "staff alone"],
)
def test_a_class_with_one_entrant_gets_a_site(tmp_path, entrant, suites, failures):
    for name in ("one", "two"):
        write_reports(make_results(SCRABBLE, [entrant], suites, failures), tmp_path, name, False)
    assert "entrants/lone.html" in (tmp_path / "site/index.html").read_text()
    assert (tmp_path / "site/entrants/lone.html").exists()


@pytest.mark.parametrize(
    ("scoring", "headings", "formula_pattern"),
    [
        (
            ScoringSettings(break_weight=2),
            "Passed Broke Total",
            r"3 passed . 1 \+ 4 broke . 2 = 11 points",
        ),
        # It passes every case, and its suite catches all three programs that fail any.
        (
            ScoringSettings(scheme="balanced", pass_weight=3),
            "Defence Attack Score",
            r"\(100 defence . 3 \+ 100 attack . 1\) / 4 = 100\.",
        ),
    ],
)
def test_pages_show_the_configured_scheme_and_its_formula(
    tmp_path, scoring, headings, formula_pattern
):
    write_reports(make_scrabble_results(scoring), tmp_path, None, False)
    index_html = (tmp_path / "site/index.html").read_text()
    assert re.findall(r'type="button">(\w+)', index_html) == ["Rank", "Entrant", *headings.split()]
    assert re.search(formula_pattern, (tmp_path / "site/entrants/correct.html").read_text())
    generated_time = datetime.fromisoformat(re.search('<time datetime="(.*?)"', index_html)[1])
    assert generated_time.timestamp() <= (tmp_path / "site/index.html").stat().st_mtime + 1


def test_the_staff_page_groups_faults_by_message_and_lists_identical_programs(tmp_path):
    results = make_scrabble_results()
    for name in ("correct", "crashes"):
        results = replace_program_result(results, name, fault="install swipl")
    review_item = ReviewItem("identical", "correct", None, "it has the same files as crashes")
    write_reports(replace(results, review_items=[review_item]), tmp_path, None, False)
    sections = (tmp_path / "staff/index.html").read_text().split('<section id="')[1:]
    html_by_section = dict(section.split('"', 1) for section in sections)
    assert html_by_section["unjudged"].count("install swipl") == 1
    assert re.findall(r"entrants/(\w+)", html_by_section["unjudged"]) == ["correct", "crashes"]
    assert "same files as crashes" in html_by_section["identical"]
    assert (
        "private problem" in html_by_section["intake"]
        and "private warning" in html_by_section["intake"]
    )
