"""Shrink several failing cases in lockstep, so that they share each stage of vetting."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice

from tournament.core.case import Case
from tournament.core.kind import Kind
from tournament.core.verdict import Verdict
from tournament.grading.fuzzing.case_factory import CaseFactory
from tournament.grading.fuzzing.corpus import Corpus
from tournament.grading.fuzzing.evaluator import TrialRunner

# The budget is counted in candidates, not in seconds, so that a seed determines the result.
MAX_ROUNDS = 16
_CANDIDATES_PER_ROUND = 16
_MAX_TIMEOUT_ROUNDS = 4  # with one candidate each, which may cost a whole timeout
_MAX_CONCURRENT_TARGETS = 8
_MAX_SHARED_CANDIDATES = 3  # per round: those that go on from the first program to the others


class ShrinkTarget:
    """A case, and the verdict that each of some programs must keep on its reductions."""

    def __init__(self, case: Case, verdicts: Mapping[str, Verdict]) -> None:
        self.case = case  # the smallest so far
        self.verdicts = verdicts
        self.tried_inputs = {case.input}
        self.reductions: Iterator[Case] | None = None  # of `case`


class Shrinker:
    def __init__(
        self, kind: Kind, corpus: Corpus, factory: CaseFactory, runner: TrialRunner
    ) -> None:
        self._kind = kind
        self._corpus = corpus
        self._factory = factory
        self._runner = runner

    def iter_rounds(self, targets: Sequence[ShrinkTarget]) -> Iterator[int]:
        """Reduce the `case` of each of `targets` in place. Yield each round's index before it."""
        for round_index in range(MAX_ROUNDS):
            yield round_index
            batches = {target: self._take_reductions(target, round_index) for target in targets}
            valid_cases = self._runner.select_valid_cases(
                [candidate for batch in batches.values() for candidate in batch]
            )
            valid_batches = ([c for c in batch if c in valid_cases] for batch in batches.values())
            thread_pool = ThreadPoolExecutor(_MAX_CONCURRENT_TARGETS)
            try:
                results = list(thread_pool.map(self._find_smallest_failing, targets, valid_batches))
            finally:  # after an interrupt, closing the executor ends the threads
                thread_pool.shutdown(wait=False, cancel_futures=True)
            for target, smaller_case in zip(targets, results, strict=True):
                if smaller_case:
                    target.case, target.reductions = valid_cases[smaller_case], None
            targets = [target for target, batch in batches.items() if batch]

    def _take_reductions(self, target: ShrinkTarget, round_index: int) -> list[Case]:
        count = _CANDIDATES_PER_ROUND
        if Verdict.TIMEOUT in target.verdicts.values():
            count = int(round_index < _MAX_TIMEOUT_ROUNDS)
        target.reductions = target.reductions or self._iter_untried_reductions(target)
        return list(islice(target.reductions, count))

    def _iter_untried_reductions(self, target: ShrinkTarget) -> Iterator[Case]:
        case, size = target.case, self._get_size_key(target.case)
        for reduction in self._corpus.get_mutator(case).iter_reductions(case):
            is_smaller = self._get_size_key(replace(case, input=reduction)) < size
            if is_smaller and reduction not in target.tried_inputs:
                target.tried_inputs.add(reduction)
                if candidate := self._factory.build_case(case, reduction):
                    yield candidate

    def _find_smallest_failing(self, target: ShrinkTarget, candidates: list[Case]) -> Case | None:
        """Return the smallest of `candidates` that keeps every verdict of `target`, or None."""
        candidates.sort(key=self._get_size_key)
        first_name, *other_names = target.verdicts
        for names in filter(None, ([first_name], other_names)):
            trials = self._runner.run_trials(candidates, names, isolate=True)
            candidates = [
                candidate
                for candidate, trial in trials.items()
                if all(
                    name in trial.failures and trial.failures[name].verdict is target.verdicts[name]
                    for name in names
                )
            ][:_MAX_SHARED_CANDIDATES]
        return next(iter(candidates), None)

    def _get_size_key(self, case: Case) -> tuple[object, ...]:
        case_input = case.input
        return self._kind.size(case), case_input.stdin, case_input.files, case_input.args
