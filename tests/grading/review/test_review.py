"""Tests of the review list, on results with predefined verdicts."""

from dataclasses import replace

from tests.report.factories import make_pairs_case, make_results, replace_program_result
from tournament.core.case import Case
from tournament.core.entrant import Entrant
from tournament.course.settings import ScoringSettings
from tournament.grading.review.items import build_review_items, format_disputed_answers
from tournament.kinds.inline.kind import Inline
from tournament.kinds.pairs.kind import Pairs

NO_MIN_CASES_SCORING = ScoringSettings(min_cases=0)


def make_review_results(suites, failures, scoring=NO_MIN_CASES_SCORING):
    entrants = [Entrant(name, is_staff=name == "instructor") for name in {**suites, **failures}]
    return make_results(Pairs(), entrants, suites, failures, scoring)


def test_a_case_is_listed_once_with_its_affected_points_and_its_rulings():
    case = make_pairs_case(b"3\n", "9\n")
    suites = {"a": [case], "b": [replace(case, claimed="6\n", disputed=True)]}
    wrong_outputs = {("a", 1): "6", ("b", 1): "6"}
    scoring = ScoringSettings(min_cases=0, break_weight=10)
    (review_item,) = build_review_items(
        make_review_results(suites, {"a": {}, "b": wrong_outputs, "c": wrong_outputs}, scoring)
    )
    assert (review_item.topic, review_item.suite) == ("disputed", "b")
    assert review_item.other_topics == ("most fail", "shared")
    assert "2 of 3 working programs" in review_item.detail
    # a passes b's case; a's case breaks two programs, and b's breaks one besides its author's.
    assert review_item.points == 1 + 10 * (2 + 1)
    assert review_item.uphold_ruling.startswith(case.id) and "6" in review_item.uphold_ruling
    assert review_item.strike_ruling == f'{case.id} = "strike"'


def test_varying_and_identical_programs_are_listed():
    results = make_review_results({}, {name: {} for name in ("instructor", "a", "b", "c")})
    for name, digest in (("instructor", "1"), ("a", "1"), ("b", "1"), ("c", "2")):
        results = replace_program_result(
            results, name, files_digest=digest, is_nondeterministic=name == "c"
        )
    varying, identical = build_review_items(results)
    assert (varying.topic, varying.suite) == ("varies", "c")
    assert (identical.topic, identical.suite) == ("identical", "a")
    assert identical.detail.endswith("of b, instructor")


def test_a_rank_that_comes_from_size_is_listed_with_both_ranks():
    sizes = {"a": 2, "b": 2, "c": 2, "d": 2, "pads": 40}
    suites = {
        n: [make_pairs_case(f"{n} {i}".encode(), "") for i in range(size)]
        for n, size in sizes.items()
    }
    # Every suite breaks the instructor ("pads" 40 times). Only "pads" has a buggy student program.
    failures = {name: {} for name in "abcd"}
    failures["pads"] = {(name, 1): "wrong" for name in "abcd"}
    failures["instructor"] = {("pads", number): "wrong" for number in range(1, 41)}
    failures["instructor"] |= {(name, 2): "wrong" for name in "abcd"}
    review_items = build_review_items(
        make_review_results(suites, failures, ScoringSettings(min_cases=2, break_weight=2))
    )
    (review_item,) = (item for item in review_items if item.topic == "suite size")
    assert review_item.suite == "pads"
    assert "rank 1 by points, and rank 5 by the balanced score" in review_item.detail


def test_a_late_submission_with_unknown_days_late_is_listed():
    entrants = [Entrant("unknown", is_late=True), Entrant("known", is_late=True, days_late=1)]
    results = make_results(Pairs(), entrants, {}, {}, ScoringSettings(late_penalty=0.1))
    assert [(item.topic, item.suite) for item in build_review_items(results)] == [
        ("late", "unknown")
    ]


def test_answers_that_differ_only_in_whitespace_are_displayed_differently():
    case = Case("a.in", 1, claimed=" 1", expected="1\n")
    assert format_disputed_answers(Inline(), case) == ("' 1'", "'1\\n'")
