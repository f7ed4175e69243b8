from itertools import permutations
from random import Random

import pytest

from tournament.kinds.pvcheck.grammar import parse_output_sections
from tournament.kinds.pvcheck.pairing import pair_lines
from tournament.kinds.pvcheck.tokens import compute_line_difference, is_token_match


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        ("10", "+010"),
        ("0", "-0"),
        ("1.5", "1.54"),
        ("10.0", "1e1"),
        ("0.12", "0.125"),
        ("1.", "1.4"),
    ],
)
def test_words_that_match(expected, actual):
    assert is_token_match(expected, actual)


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        ("10", "10.0"),
        ("1", "-1"),
        ("0", ""),
        ("0.13", "0.125"),
        ("2.68", "2.675"),
        (".5", "0.5"),
        ("1e3", "1000"),
        ("ok", "OK"),
        ("1.0", "nan"),
    ],
)
def test_words_that_differ(expected, actual):
    assert not is_token_match(expected, actual)


def test_integers_of_any_length():
    assert is_token_match("9" * 5000, "+" + "9" * 5000)
    assert not is_token_match("9" * 5000, "9" * 4999 + "8")


def test_line_difference_is_the_fraction_of_mismatched_tokens():
    assert compute_line_difference("1 2 3", "1 5 3 4") == 0.5


def test_headers_in_output():
    output = "hello\nEnter n: [ SUM ] now\n 1 \n\n# note\nn [1-5]: [B]\n[SUM]\n2\n[C]\n"
    assert parse_output_sections(output, {}) == {"SUM": [" 1", "n [1-5]: [B]"], "C": []}


def test_the_pairing_is_as_large_as_brute_force_finds():
    random = Random(0)
    words = ["3", "3.", "3.0", "3.1", "3.14", "3.141", "3.10", "3.2", "3.15", "x"]
    for _ in range(300):
        expected, actual = random.choices(words, k=5), random.choices(words, k=5)
        match_matrix = [
            [is_token_match(expected_item, actual_item) for expected_item in expected]
            for actual_item in actual
        ]
        max_pair_count = max(
            sum(map(list.__getitem__, match_matrix, order, strict=True))
            for order in permutations(range(5))
        )
        pairs = pair_lines(expected, actual)
        assert len(pairs) == len(set(pairs.values())) == max_pair_count
        assert all(
            match_matrix[actual_item][expected_item] for actual_item, expected_item in pairs.items()
        )
