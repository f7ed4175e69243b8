import unittest

import summary


class SummaryTests(unittest.TestCase):
    def test_mean_of_negative_numbers(self):
        self.assertEqual(summary.mean([-1, -2]), -1.5)

    def test_median_of_one_number(self):
        self.assertEqual(summary.median([7]), 7)

    def test_mean_of_no_numbers(self):
        self.assertRaises(ValueError, summary.mean, [])

    def test_median_of_unsorted_numbers(self):
        self.assertEqual(summary.median([9, 1, 5]), 1)
