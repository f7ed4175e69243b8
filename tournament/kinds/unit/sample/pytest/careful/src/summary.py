import statistics


def mean(numbers):
    return statistics.fmean(numbers)


def median(numbers):
    return statistics.median(numbers)
