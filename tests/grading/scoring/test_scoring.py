"""Tests of the balanced score and grades, against their definitions and documented invariants."""

from fractions import Fraction
from statistics import mean

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tournament.core.case import Case
from tournament.core.entrant import Entrant
from tournament.core.verdict import Verdict
from tournament.course.settings import ScoringSettings
from tournament.grading.scoring.rows import to_standings_rows
from tournament.grading.scoring.standings import build_verdict_matrix, compute_standings
from tournament.report import formatting

STUDENTS = ["a", "b", "c", "tests-only"]
PROGRAMS = ["a", "b", "c", "instructor", "planted"]
quick_settings = settings(max_examples=60, derandomize=True, deadline=None, database=None)

# A case is represented by the set of programs that fail it.
failing_program_sets = st.frozensets(st.sampled_from(PROGRAMS))
AUTHORS = [*STUDENTS, "instructor"]
suite_mappings = st.fixed_dictionaries(
    {name: st.lists(failing_program_sets, max_size=4) for name in AUTHORS}
)
scorings = st.builds(
    ScoringSettings,
    scheme=st.just("balanced"),
    min_cases=st.integers(0, 3),
    pass_weight=st.sampled_from([1, 3]),
    break_weight=st.sampled_from([1, 0.5]),
)


def score_class(suites, scoring, programs=PROGRAMS, weights=None, days_late=None):
    cases = [
        Case("", 1, suite=author, number=n)
        for author in suites
        for n in range(1, len(suites[author]) + 1)
    ]
    failing_sets = [case for suite in suites.values() for case in suite]
    rows = {
        program: [Verdict.WRONG if program in case else Verdict.PASS for case in failing_sets]
        for program in programs
    }
    staff = ("instructor", "planted")
    entrants = [
        Entrant(
            n, is_staff=n in staff, is_planted=n == "planted", days_late=(days_late or {}).get(n, 0)
        )
        for n in dict.fromkeys([*suites, *programs])
    ]
    weights = None if weights is None else np.array(weights, dtype=float)
    return compute_standings(build_verdict_matrix(cases, rows), entrants, scoring, weights)


def compute_balanced_scores(*args):
    return score_class(*args)["balanced"][STUDENTS].to_dict()


def compute_expected_balanced_score(name, suites, scoring):
    """Compute the balanced score of `name` directly from its definition, as a test oracle."""
    all_cases = [case for suite in suites.values() for case in suite]
    other_suites = [set(suite) for author, suite in suites.items() if author != name and suite]
    pass_rates = [
        Fraction(sum(name not in case for case in suite), len(suite)) for suite in other_suites
    ]
    defence = mean(pass_rates) if pass_rates else any(name not in case for case in all_cases)
    targets = [
        program
        for program in PROGRAMS
        if program != name and len({program in case for case in all_cases}) == 2
    ]
    caught = [program for program in targets if any(program in case for case in suites[name])]
    has_min_cases = len(suites[name]) >= max(scoring.min_cases, 1)
    attack = Fraction(len(caught), len(targets)) if targets else has_min_cases
    weighted_sum = (
        scoring.pass_weight * defence * (name in PROGRAMS) + scoring.break_weight * attack
    )
    return 100 * weighted_sum / (scoring.pass_weight + scoring.break_weight)


@pytest.mark.slow
@quick_settings
@given(suite_mappings, scorings)
def test_the_balanced_score_matches_its_definition(suites, scoring):
    expected = {name: compute_expected_balanced_score(name, suites, scoring) for name in STUDENTS}
    assert compute_balanced_scores(suites, scoring) == pytest.approx(expected, abs=0.00501)


@pytest.mark.slow
@quick_settings
@given(suite_mappings, scorings, st.sampled_from(STUDENTS), failing_program_sets)
def test_adding_a_case_never_lowers_its_authors_score(suites, scoring, author, case):
    extended_suites = suites | {author: [*suites[author], case]}
    assert (
        compute_balanced_scores(extended_suites, scoring)[author]
        >= compute_balanced_scores(suites, scoring)[author]
    )


@pytest.mark.slow
@quick_settings
@given(suite_mappings, scorings, st.sampled_from(AUTHORS), st.data())
def test_a_case_that_the_same_programs_fail_changes_nobodys_score(suites, scoring, author, data):
    assume(len(suites[author]) >= max(scoring.min_cases, 1))
    extended_suites = suites | {
        author: [*suites[author], data.draw(st.sampled_from(suites[author]))]
    }
    assert compute_balanced_scores(extended_suites, scoring) == compute_balanced_scores(
        suites, scoring
    )


@pytest.mark.slow
@quick_settings
@given(suite_mappings, scorings, st.sampled_from("abc"), st.randoms(use_true_random=False))
def test_fixing_a_bug_never_lowers_the_programs_score(suites, scoring, name, rng):
    fixed_suites = {
        author: [case - {name} if rng.random() < 0.5 else case for case in suites[author]]
        for author in suites
    }
    weights = [
        rng.choice([0, 1, 5]) if author == "instructor" else 1
        for author in suites
        for _ in suites[author]
    ]
    after, before = (
        compute_balanced_scores(variant, scoring, PROGRAMS, weights)
        for variant in (fixed_suites, suites)
    )
    assert after[name] >= before[name]


@pytest.mark.slow
@quick_settings
@given(suite_mappings, scorings)
def test_a_program_that_fails_everything_changes_no_other_score(suites, scoring):
    suites_with_broken_program = {
        author: [case | {"broken"} for case in suite] for author, suite in suites.items()
    }
    assert compute_balanced_scores(
        suites_with_broken_program, scoring, [*PROGRAMS, "broken"]
    ) == compute_balanced_scores(suites, scoring)


# a passes all 3 of b's cases, and b one of a's 2. Points: a 3 + 2, b 1 + 0.
SUITES = {"a": [{"b", "planted"}, set()], "b": [set()] * 3, "instructor": [{"a"}, {"b"}, set()]}
THREE_PROGRAMS = ["a", "b", "planted"]
CASE_WEIGHTS = [1] * 5 + [6, 1, 1]


def compute_standings_row(name, scoring, **options):
    return next(
        standings_row
        for standings_row in to_standings_rows(
            score_class(SUITES, scoring, THREE_PROGRAMS, **options)
        )
        if standings_row["name"] == name
    )


def test_the_scheme_decides_the_ranks():
    suites = {"many": [set()] * 9 + [{"few"}], "few": [set()], "instructor": [{"planted"}]}
    for scheme, order in (("points", ["few", "many"]), ("balanced", ["many", "few"])):
        ranks = score_class(suites, ScoringSettings(scheme=scheme), ["many", "few", "planted"])[
            "rank"
        ]
        assert ranks.dropna().to_dict() == {order[0]: 1, order[1]: 2}


def test_points_are_scaled_against_the_best_students_before_any_penalty():
    scoring, days_late = ScoringSettings(out_of=20, late_penalty=0.15), {"a": 2, "b": 7}
    assert score_class(SUITES, scoring, THREE_PROGRAMS)["grade"].dropna().to_dict() == {
        "a": 20,
        "b": 11.43,
    }
    assert compute_standings_row("b", scoring, days_late=days_late)["grade"] == 0
    assert formatting.format_grade_lines(
        compute_standings_row("a", scoring, days_late=days_late), scoring
    ) == [
        f"With your own counting cases: 5 + 2 {formatting.TIMES} 1 = 7.",
        f"Scaled: 7 / 7 (the highest in the class) {formatting.TIMES} 20 = 20.",
        f"2 days late, at 15% a day: 20 {formatting.TIMES} 0.7 = 14.",
        "Grade: 14 of 20.",
    ]


@pytest.mark.slow
@settings(quick_settings, max_examples=80)
@given(
    suite_mappings,
    st.builds(
        ScoringSettings,
        scheme=st.sampled_from(["points", "balanced"]),
        min_cases=st.integers(0, 4),
        pass_weight=st.sampled_from([1, 3, 0.1, 0]),
        break_weight=st.sampled_from([1, 0.5, 0]),
        break_once=st.booleans(),
        out_of=st.sampled_from([100, 7, None]),
        short_suite_penalty=st.sampled_from([0, 0.2, 1]),
        late_penalty=st.just(0.1),
    ),
    st.sampled_from(STUDENTS),
    failing_program_sets,
)
def test_adding_a_counting_case_never_lowers_its_authors_grade(suites, scoring, author, case):
    grade_before, grade_after = (
        score_class(suites | {author: suite}, scoring, days_late={"b": 1})["grade"][author]
        for suite in (suites[author], [*suites[author], case])
    )
    assert grade_after >= grade_before


def test_a_case_that_only_its_author_fails_does_not_lower_their_grade():
    # a has 1 + 1 of b's 1 + 1, and then 1 + 2 of 2 + 1.
    for suite in ([set()], [set(), {"a"}]):
        standings = score_class({"a": suite, "b": [set()]}, ScoringSettings(out_of=10), ["a", "b"])
        assert standings["grade"]["a"] == 10


def test_the_same_program_gets_a_higher_grade_with_tests_and_totals_are_unchanged():
    suites = {"tests": [{"bug"}, set(), set()], "no-tests": [], "bug": [set()] * 4}
    standings = score_class(suites, ScoringSettings(out_of=80), list(suites))
    assert standings["total"].to_dict() == {"no-tests": 7, "tests": 5, "bug": 2}
    assert standings["grade"].to_dict() == {"no-tests": 70, "tests": 80, "bug": 60}


def test_the_short_suite_penalty_is_pro_rata_and_precedes_the_late_penalty():
    scoring = ScoringSettings(min_cases=4, short_suite_penalty=0.2, late_penalty=0.5)
    row = compute_standings_row("a", scoring, days_late={"a": 1})
    assert formatting.format_grade_lines(row, scoring) == [
        f"Short suite, 2 of 4 cases, at 20% for none: 5 {formatting.TIMES} 0.9 = 4.5.",
        f"1 day late, at 50% a day: 4.5 {formatting.TIMES} 0.5 = 2.25.",
        "Grade: 2.25.",
    ]
    for min_cases in (0, 1, 2):
        scoring = ScoringSettings(min_cases=min_cases, short_suite_penalty=1)
        assert compute_standings_row("a", scoring)["grade"] == 5


def test_weights_apply_to_staff_points_and_to_defence_but_not_to_points():
    staff_graded_row = compute_standings_row(
        "a", ScoringSettings(grade="staff_passed", out_of=10), weights=CASE_WEIGHTS
    )
    assert (
        staff_graded_row["staff_passed"],
        staff_graded_row["staff_points"],
        staff_graded_row["grade"],
    ) == (2, 2, 2.5)
    assert staff_graded_row["total"] == 5
    # Defence: all of b's suite, and weight 2 of 8 of the staff's. Attack: both targets are caught.
    balanced_row = compute_standings_row(
        "a", ScoringSettings(scheme="balanced", out_of=10), weights=CASE_WEIGHTS
    )
    assert [balanced_row[name] for name in ("defence", "balanced", "grade")] == [62.5, 81.25, 8.13]


@pytest.mark.parametrize(
    ("scoring", "expected"),
    [
        (
            ScoringSettings(pass_weight=0.5, break_weight=3),
            "3 passed x 0.5 + 2 broke x 3 = 7.5 points",
        ),
        (
            ScoringSettings(scheme="balanced", pass_weight=3),
            "(83.33 defence x 3 + 100 attack x 1) / 4 = 87.5",
        ),
    ],
)
def test_a_score_is_formatted_as_its_formula(scoring, expected):
    standings_row = compute_standings_row("a", scoring)
    assert formatting.format_score_sum(standings_row, scoring) == expected.replace(
        " x ", f" {formatting.TIMES} "
    )
    parts = [amount for _, amount in formatting.compute_score_parts(standings_row, scoring)]
    assert sum(parts) == pytest.approx(standings_row["score"], abs=0.01)


@pytest.mark.parametrize("scheme", ["points", "balanced"])
def test_the_grade_is_zero_when_no_points_are_available(scheme):
    scoring = ScoringSettings(scheme=scheme, out_of=100, pass_weight=0, break_weight=0)
    for suites, programs in ((SUITES, THREE_PROGRAMS), ({"a": []}, ["a"]), ({"a": [set()]}, [])):
        assert score_class(suites, scoring, programs)["grade"]["a"] == 0
