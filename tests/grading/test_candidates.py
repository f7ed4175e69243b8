from tournament.grading.candidates import CandidateEvaluator


class SquareEvaluator(CandidateEvaluator):
    """Negative numbers are invalid. The program doubles a number instead of squaring it."""

    def __init__(self):
        super().__init__()
        self.vetted_batches, self.executed_batches = [], []

    def _vet_candidates(self, candidates):
        self.vetted_batches.append(list(candidates))
        return [number**2 if number >= 0 else None for number in candidates]

    def _run_candidates(self, expected):
        self.executed_batches.append(list(expected))
        return {number: 2 * number == answer for number, answer in expected.items()}


def test_each_candidate_is_vetted_once_and_executed_once_if_valid():
    evaluator = SquareEvaluator()
    assert evaluator.evaluate_candidates([0, -1, 3, 0]) == {0: True, 3: False}
    assert evaluator.evaluate_candidates([2, 3, -1]) == {2: True, 3: False}
    assert evaluator.evaluate_candidates([-1, 2]) == {2: True}
    assert evaluator.vetted_batches == [[0, -1, 3], [2]]
    assert evaluator.executed_batches == [[0, 3], [2]]


def test_the_first_match_follows_the_order_of_the_candidates_not_of_the_cache():
    evaluator = SquareEvaluator()
    evaluator.evaluate_candidates([5])
    assert evaluator.find_first_match([-1, 2, 4, 5], lambda has_passed: not has_passed) == 4
    assert evaluator.find_first_match([-1, 2], lambda has_passed: not has_passed) is None
