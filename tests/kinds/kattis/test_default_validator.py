import pytest

from tournament.kinds.kattis.default_validator import DefaultValidator


@pytest.mark.parametrize(
    ("args", "expected", "output", "is_accepted"),
    [
        ("", "Yes 1\n", " yES\r\n\v1", True),
        ("", "a b", "a b c", False),
        ("", "a b", "a\xa0b", False),
        ("", "é", "É", False),
        ("", "1.0", "1", False),
        ("case_sensitive", "Yes", "yes", False),
        ("space_change_sensitive", "a b\n", "A B\n", True),
        ("space_change_sensitive", "a b\n", "a b", False),
        ("space_change_sensitive", "a b\n", "a\tb\n", False),
        ("float_tolerance 0", "0.0314", "3.14000000e-2", True),
        ("float_tolerance 1e-3", "1000 0", "1001 -.001", True),
        ("float_absolute_tolerance 1e-3", "1000", "1001", False),
        ("float_relative_tolerance 1e-3", "0", "0.0001", False),
        ("float_relative_tolerance 0.5", "1", "2", False),
        ("float_relative_tolerance 0.5", "2", "1", True),
        ("float_tolerance 1", "1", "nan", False),
        ("float_tolerance 1", "10", "1_0", False),
        ("float_tolerance 1", "inf x", "INF X", True),
    ],
)
def test_tokens_are_compared_as_the_specification_states(args, expected, output, is_accepted):
    validator = DefaultValidator.parse_args(args.split())
    assert validator.accepts(expected, output) == is_accepted
    assert bool(validator.describe_difference(expected, output)) != is_accepted


def test_the_difference_names_the_line_of_the_output():
    assert DefaultValidator().describe_difference("a b c", "A\n\nx c") == [
        "line 3: expected 'b', got 'x'"
    ]
