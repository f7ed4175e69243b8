import pytest
from summary import mean, median


@pytest.mark.parametrize("function", [mean, median])
def test_empty_list_is_rejected(function):
    with pytest.raises(ValueError):
        function([])


def test_median_of_unsorted_numbers():
    assert median([9, 1, 5]) == 5


def test_median_leaves_its_argument_unchanged():
    numbers = [3, 1, 2]
    median(numbers)
    assert numbers == [3, 1, 2]
