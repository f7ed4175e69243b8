import pytest

from tournament.grading.diagnosis.format_errors import OutputFormatError, classify_format_error

ANSWER_WORDS = {"illegal", "YES", "NO", "sum", "mean"}


@pytest.mark.parametrize(
    ("expected", "output", "expected_form"),
    [
        ("illegal", "Illegal", OutputFormatError.LETTER_CASE),
        ("1 2\n", "1  2 \n", OutputFormatError.SPACING),
        ("sum: 3", "sum:3", OutputFormatError.SPACING),
        ("1 2 3", "123", OutputFormatError.SPACING),
        ("1 2 3", "1, 2, 3", OutputFormatError.PUNCTUATION),
        ("14", "14.0", OutputFormatError.NUMBER_FORMAT),
        ("1000", "1,000", OutputFormatError.NUMBER_FORMAT),
        ("14", "score: 14", OutputFormatError.TEXT_BEFORE),
        ("14", "Enter 2 numbers: 14", OutputFormatError.TEXT_BEFORE),
        ("14", "> 14", OutputFormatError.TEXT_BEFORE),
        ("14", "14\nGoodbye!", OutputFormatError.TEXT_AFTER),
        ("3\n4", "a is 3\nb is 4", OutputFormatError.TEXT_INTERLEAVED),
        ("sum: 3", "total = 3", OutputFormatError.WORDING),
        ("sum: 3", "3", OutputFormatError.WORDING),
        ("2.67", "2.666667", OutputFormatError.DECIMALS),
        ("2.67", "2.66", OutputFormatError.ROUNDING),
        ("4000000000", "-294967296", OutputFormatError.OVERFLOW),
        (
            "sum: 4000000000 mean: 2000000000",
            "sum: -294967296 mean: -147483648",
            OutputFormatError.OVERFLOW,
        ),
        ("a\nb\n", "b\na\n", OutputFormatError.LINE_ORDER),
    ],
)
def test_a_formatting_difference_is_classified(expected, output, expected_form):
    assert classify_format_error(expected, output, ANSWER_WORDS) is expected_form


@pytest.mark.parametrize(
    ("expected", "output"),
    [
        ("14", "15"),
        ("14", "114"),
        ("14", "-14"),
        ("14", "14 15"),
        ("1.5", "15"),
        ("2.67", "2.69"),
        ("YES", "NO\nYES"),
        ("YES 3", "NO 3"),
        ("illegal", "0"),
        ("14", ""),
        ("", "14"),
        ("4000000000", "4000000001"),
        ("1e999", "9" * 5000),
    ],
)
def test_a_wrong_value_is_not_classified_as_a_formatting_difference(expected, output):
    assert classify_format_error(expected, output, ANSWER_WORDS) is None
