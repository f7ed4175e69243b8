"""Run programs on batches of new inputs, and feed the results back into the corpus."""

import logging
import math
from collections import Counter
from collections.abc import Iterator

from tournament.core.case import Case
from tournament.core.verdict import Verdict
from tournament.grading.fuzzing.corpus import Corpus
from tournament.grading.fuzzing.evaluator import TrialRunner
from tournament.grading.fuzzing.results import Trial

_logger = logging.getLogger(__name__)

_FIRST_BATCH_SIZE, _MAX_BATCH_SIZE = 40, 480
_MAX_VETTING_ROUNDS = 3  # per batch
_MIN_VALID_FRACTION = 0.1
# More failures would mostly repeat a program's known bugs, and each timeout costs seconds.
MAX_FAILURES, MAX_TIMEOUTS = 50, 3


class InputSearch:
    def __init__(self, corpus: Corpus, runner: TrialRunner, max_answer_length: int) -> None:
        """Inputs whose expected answer is longer than `max_answer_length` are skipped."""
        self.rejected_count = 0
        self._corpus = corpus
        self._runner = runner
        self._max_answer_length = max_answer_length
        self._valid_count = 0
        self._queued_cases: list[Case] = []

    def iter_batches(self, input_count: int) -> Iterator[list[Trial]]:
        """Yield the trials of each batch, until `input_count` inputs ran or no more are found."""
        names, batch_size = list(self._runner.names), _FIRST_BATCH_SIZE
        failure_counts, timeout_counts = Counter[str](), Counter[str]()
        while input_count and names:
            requested_count = min(batch_size, input_count)
            cases = self._take_valid_cases(requested_count)
            # A stream has one part for each run of cases by the same author.
            trials = self._runner.run_trials(sorted(cases, key=lambda case: case.suite), names)
            for trial in trials.values():
                timeout_counts.update(
                    name
                    for name, (verdict, _) in trial.failures.items()
                    if verdict is Verdict.TIMEOUT
                )
                if not self._runner.is_probably_invalid(trial):
                    failure_counts.update(trial.failures.keys())
                    self._corpus.add_trial(trial)
            yield list(trials.values())
            if len(cases) < requested_count * _MIN_VALID_FRACTION:
                _logger.info("fuzzing stops: only %d new valid inputs were found", len(cases))
                return
            for name in list(names):
                if failure_counts[name] >= MAX_FAILURES or timeout_counts[name] >= MAX_TIMEOUTS:
                    _logger.info("%r: no more inputs after %d failures", name, failure_counts[name])
                    names.remove(name)
            input_count -= len(cases)
            batch_size = min(2 * batch_size, _MAX_BATCH_SIZE)

    def _take_valid_cases(self, count: int) -> list[Case]:
        """Return up to `count` valid cases. Surplus ones stay queued for the next batch."""
        for _ in range(_MAX_VETTING_ROUNDS):
            if (missing_count := count - len(self._queued_cases)) <= 0:
                break
            valid_fraction = (self._valid_count + 1) / (self._valid_count + self.rejected_count + 1)
            proposal_count = 1.2 * missing_count / max(valid_fraction, _MIN_VALID_FRACTION)
            candidates = self._corpus.generate_cases(math.ceil(proposal_count))
            valid_cases = self._runner.select_valid_cases(candidates)
            self._valid_count += len(valid_cases)
            self.rejected_count += len(candidates) - len(valid_cases)
            self._queued_cases += [
                candidate
                for candidate, case in valid_cases.items()
                if len(case.expected or "") <= self._max_answer_length
            ]
        cases, self._queued_cases = self._queued_cases[:count], self._queued_cases[count:]
        return cases
