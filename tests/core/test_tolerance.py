"""Numeric tolerance inside words, and between unordered lines."""

import random
from itertools import permutations

import pytest

from tournament.core.comparison import Comparison, box_matching


@pytest.mark.parametrize("mode", ["words", "lines"])
@pytest.mark.parametrize(
    ("expected", "output", "is_accepted"),
    [
        ("[0.143, 2]", "[0.142857, 2.0]", True),
        ("a;-1.5;7", "a;-1.5001;7", True),
        ("14.29%", "14.2857%", True),
        ("x=1e-9", "x=-0.0", True),
        ("is 0.143.", "is 0.1429.", True),
        ("0.143s", "0.1429s", True),
        ("[0.143, 2]", "[0.15, 2]", False),
        ("[0.143]", "(0.143)", False),
        ("(1.5)", "(-1.5)", False),
        ("14.29%", "14.29", False),
        ("node5000", "node5001", False),
        ("ID-5000", "ID-5001", False),
        ("1.10.2", "1.1.2", False),
        ("2027-11-12", "2028-11-12", False),
        ("12:05", "12:5", False),
    ],
)
def test_tolerance_applies_to_numbers_next_to_punctuation(mode, expected, output, is_accepted):
    assert Comparison(mode, 0.001).accepts(expected, output) is is_accepted


def test_the_error_note_describes_the_number_that_differs():
    summary, *_ = Comparison("words", 0.01).describe_difference("(0.1,0.5)", "(0.101,0.75)")
    assert summary.endswith("the error is 0.25, and the tolerance 0.01")


def format_points(points):
    return "\n".join(" ".join(str(value / 100) for value in point) for point in points)


def test_unordered_lines_match_if_any_permutation_does():
    rng = random.Random(1)
    outcomes = set()
    for _ in range(300):
        expected, actual = (
            [(rng.randrange(6), rng.randrange(6)) for _ in range(5)] for _ in range(2)
        )
        has_matching = any(
            all(
                abs(a[0] - b[0]) <= 2 and abs(a[1] - b[1]) <= 2
                for a, b in zip(expected, order, strict=True)
            )
            for order in permutations(actual)
        )
        comparison = Comparison("lines", 0.02)
        assert comparison.accepts(format_points(expected), format_points(actual)) is has_matching
        outcomes.add(has_matching)
    assert outcomes == {True, False}


def test_noise_in_the_first_column_needs_no_quadratic_search(monkeypatch):
    calls = []
    pop_point = box_matching._pop_point
    monkeypatch.setattr(
        box_matching, "_pop_point", lambda *args: calls.append(None) or pop_point(*args)
    )
    rng, line_count = random.Random(1), 1000
    expected = "\n".join(f"0.5 {index}" for index in range(line_count))
    output = "\n".join(f"{0.5 + rng.random() / 1e9} {index}" for index in range(line_count))
    assert Comparison("lines", 1e-6).accepts(expected, output)
    assert len(calls) < 30 * line_count
