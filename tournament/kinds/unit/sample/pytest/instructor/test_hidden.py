from summary import median


def test_median_of_descending_numbers():
    assert median([90, 70, 20, 10]) == 45
