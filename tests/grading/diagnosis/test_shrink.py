import pytest

from tournament.grading.diagnosis.shrink import shrink_input


def has_valid_value_count(stdin):
    count, *values = stdin.split()
    return int(count) == len(values)


def has_valid_pair_count(stdin):
    count, *rows = stdin.splitlines()
    return int(count) == len(rows) and all(len(row.split()) == 2 for row in rows)


@pytest.mark.parametrize(
    ("stdin", "is_valid", "expected"),
    [
        (b"6\n40 51 -370 8 99 12\n", has_valid_value_count, b"1\n-1\n"),
        (b"4 40 -370 8 99\n", has_valid_value_count, b"1 -1\n"),
        (b"3\n10 20\n30 -45\n50 60\n", has_valid_pair_count, b"1\n0 -1\n"),
        (b"add 5\nadd -77\nprint all\n", bool, b"add -1\n"),
    ],
)
def test_counts_and_records_stay_valid_with_no_validator(stdin, is_valid, expected):
    def find_first_failing(inputs):
        assert all(map(is_valid, inputs))
        return next((candidate for candidate in inputs if b"-" in candidate), None)

    assert shrink_input(stdin, find_first_failing, lambda: True) == expected


def test_shrinking_stops_at_the_deadline():
    assert shrink_input(b"1 2 3\n", lambda inputs: inputs[0], lambda: False) == b"1 2 3\n"
