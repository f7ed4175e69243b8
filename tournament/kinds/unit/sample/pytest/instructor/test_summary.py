from summary import mean, median


def test_mean():
    assert mean([1, 2, 6]) == 3


def test_median():
    assert median([1, 2, 6]) == 2
