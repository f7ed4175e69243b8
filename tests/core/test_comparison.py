import json
import random

import pytest

from tournament.core.comparison import Comparison

JSON = Comparison("json")


@pytest.mark.parametrize(
    ("expected", "output"),
    [
        ('{"a": 1, "b": [2]}', '{\n  "b":[ 2 ],"a":1}\n'),
        ("1 2", "1\n\n2"),
        ('[1]{"a":2}"x"', '[1] {"a":2} "x"'),
        ("100", "1e2"),
        ("0.1", "0.10000000000000001"),
        ('"è"', '"\\u00e8"'),
        ("[1]", "\ufeff[1]\r\n"),
        ("", " \n"),
    ],
)
def test_equivalent_json_is_accepted(expected, output):
    assert JSON.accepts(expected, output)


@pytest.mark.parametrize(
    ("expected", "output", "message"),
    [
        ("true", "1", "at $: expected true, got 1"),
        ("[0]", "[false]", "at $[0]: expected 0, got false"),
        ('"1"', "1", 'at $: expected "1", got 1'),
        ('"a b"', '"a  b"', 'at $: expected "a b", got "a  b"'),
        ('{"a": [1, {"b c": 2}]}', '{"a": [1, {"b c": 3}]}', 'at $.a[1]["b c"]: expected 2, got 3'),
        ('{"a": null}', "{}", "at $.a: expected null, got nothing"),
        ("{}", '{"a": []}', "at $.a: expected nothing, got an array"),
        ("[1, 2]", "[2, 1]", "at $[0]: expected 1, got 2"),
        ("1 2", "1", "at value 2: expected 2, got nothing"),
        ("9007199254740993", "9007199254740992", "at $: expected 9007199254740993, got"),
        ("0 7", "07", "the output is not JSON at line 1, column 2"),
        ("[1]", "[1]\ndone", "the output is not JSON at line 2, column 1"),
        ("1", "NaN", "the output is not JSON: 'NaN'"),
        ("1", "1e999", "the output is not JSON: '1e999'"),
        pytest.param("1", "[" * 200_000, "the output is JSON that is nested too", id="deep"),
        pytest.param("1", "9" * 200_000, "at $: expected 1, got 999", id="long"),
    ],
)
def test_json_difference_names_the_path(expected, output, message):
    (line,) = JSON.describe_difference(expected, output)
    assert line.startswith(message) and len(line) < 200
    assert not JSON.accepts(expected, output)


def test_json_comparison_agrees_with_canonical_serialization():
    rng = random.Random(1)

    def generate_value(depth):
        if not depth or rng.random() < 0.4:
            return rng.choice([0, 1, True, False, None, "", "1"])
        items = [generate_value(depth - 1) for _ in range(rng.randrange(3))]
        return items if rng.random() < 0.5 else {rng.choice("ab"): item for item in items}

    for _ in range(2000):
        first, second = generate_value(2), generate_value(2)
        is_equal = json.dumps(first, sort_keys=True) == json.dumps(second, sort_keys=True)
        assert JSON.accepts(json.dumps(first), json.dumps(second, indent=1)) == is_equal


@pytest.mark.parametrize("compare", ["words", "lines", "json"])
@pytest.mark.parametrize(
    ("expected", "output", "is_accepted"),
    [
        ("1.00", "1.01", True),
        ("1.00", "1.0101", False),
        ("0", "-1e-2", True),
        ("5000", "5050", True),
        ("5000", "5051", False),
        ("1", "nan", False),
        ("1", "1e999999999", False),
        ("1", "1_0e-1", False),
        ("1", "1 1", False),
    ],
)
def test_tolerance_is_absolute_or_relative(compare, expected, output, is_accepted):
    comparison = Comparison(compare, 0.01)
    assert comparison.accepts(expected, output) == is_accepted
    assert bool(comparison.describe_difference(expected, output)) != is_accepted


def test_a_number_is_shown_with_its_error():
    assert Comparison("words", 1e-6).describe_difference("area\n200 m", "area 200.5 m") == [
        "expected '200', got '200.5': the error is 0.5, or 0.0025 relative, "
        "and the tolerance 1e-06",
        "expected line 2: 200 m",
        "  output line 1: area 200.5 m",
    ]


def test_lines_in_any_order():
    lines = Comparison("lines")
    assert lines.accepts("a b\nc\nc\n", "c\r\n\na  b \nc")
    assert not lines.accepts("a b\nc\n", "a\nb c\n")
    assert lines.describe_difference("a\nb\n", "c\na\n") == [
        "the line 'b' is missing",
        "the line 'c' is not expected",
    ]
    assert lines.describe_difference("a\na\n", "a\n") == [
        "the line 'a' is missing (expected 2 of it, got 1)"
    ]


def test_lines_match_within_tolerance_regardless_of_sort_order():
    lines = Comparison("lines", 0.01)
    assert lines.accepts("1.000 5\n1.001 3\nx 2", "x 2.0\n1.001 5\n1.000 3")
    assert lines.describe_difference("1 5\n1 5", "1 5\n1.001 3")[0].startswith(
        "the line '1 5' is missing"
    )


@pytest.mark.parametrize(("compare", "tolerance"), [("exact", 1), ("words", -1), ("json", 1e999)])
def test_invalid_tolerance_is_rejected(compare, tolerance):
    with pytest.raises(ValueError, match="tolerance"):
        Comparison(compare, tolerance)


def test_an_exact_difference_names_whole_words():
    assert (
        Comparison("exact").describe_difference("a -3 b", "a -4 b")[0] == "expected '-3', got '-4'"
    )
