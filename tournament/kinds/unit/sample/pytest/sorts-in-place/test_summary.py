from summary import mean, median


def test_mean_of_one_number():
    assert mean([4]) == 4


def test_median_of_an_even_count():
    assert median([4, 1, 3, 2]) == 2.5


def test_median_of_equal_numbers():
    assert median([2, 2, 2]) == 2
