"""Find the traits that failing cases share and passing cases lack."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from enum import Enum
from math import lgamma, log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tournament.core.kind import Diagnoser, Symptom
from tournament.grading.diagnosis.bitsets import (
    Bitset,
    count_bits,
    count_bits_per_row,
    list_set_bits,
    make_bitset,
)

CountArray = NDArray[np.int64]

_MAX_TRAITS = 1000  # the most frequent are retained
_MAX_PATTERNS = 4  # per symptom
_MIN_CASES = 3
_MIN_FAILURES_FOR_RATE = 5
_MIN_FAILURE_RATE = 0.8  # among the matching cases, to claim that "most" fail
_MIN_RATE_RATIO = 3  # of the failure rates with and without the traits, to claim "far more often"
_MIN_RETAINED_FRACTION = 0.9  # of a trait's failures, when a second trait narrows it
_MAX_PAIRED_TRAITS = 4  # top traits that are tried in combination with a second
_SIGNIFICANCE_LEVEL = 0.02  # probability that any of the patterns tried matches this well by chance
_QUOTED_PHRASE = re.compile(r"""\(.+\)|'.+'|".+\"""")


class PatternClaim(Enum):
    NONE_PASS = "It passes no case with {}."
    FEW_PASS = "It fails most cases with {}."
    MORE_OFTEN = "It fails far more often in cases with {}."
    ANY_CASE = "It fails most or all cases, whatever is in them.{}"


class TraitPattern(NamedTuple):
    claim: PatternClaim
    traits: tuple[str, ...]  # a case matches if it has all of them
    cases: list[int]  # indexes of the matching failures

    def describe(self, symptom: Symptom) -> str:
        """Return the claim, with "such case" instead of a trait that `symptom` already names."""
        phrases = [symptom.trait, *_QUOTED_PHRASE.findall(symptom.trait)]
        if symptom.trait not in self.traits or not any(p in symptom.text for p in phrases):
            return self.claim.value.format(" and with ".join(self.traits))
        other_traits = " and with ".join(trait for trait in self.traits if trait != symptom.trait)
        template = self.claim.value.replace("case", "such case")
        return template.format(other_traits) if other_traits else template.replace(" with {}", "")


class _TraitCandidate(NamedTuple):
    rows: tuple[int, ...]
    matched_failures: int  # failed cases that match
    matched_passes: int  # passed cases that match


class TraitTable:
    """A bitset of cases for each trait."""

    def __init__(self, diagnoser: Diagnoser, case_count: int) -> None:
        cases_by_trait = defaultdict[str, list[int]](list)
        for case in range(case_count):
            for trait in diagnoser.traits(case):
                cases_by_trait[trait].append(case)
        # Ties between traits go to the first, so sort the most frequent (most general) first.
        traits_by_frequency = sorted(
            cases_by_trait, key=lambda trait: (-len(cases_by_trait[trait]), len(trait), trait)
        )
        self._names = [
            name
            for name in traits_by_frequency[:_MAX_TRAITS]
            if len(cases_by_trait[name]) >= _MIN_CASES
        ]
        self._row_by_name = {name: row for row, name in enumerate(self._names)}
        self._case_count = case_count
        rows = [make_bitset(cases_by_trait[name], case_count) for name in self._names]
        self._table = np.array(rows, dtype=np.uint64).reshape(len(rows), -(-case_count // 64))

    def find_patterns(
        self, failures: Collection[int], passed: Bitset, scope_trait: str
    ) -> list[TraitPattern]:
        """Return trait patterns that cover disjoint subsets of `failures`.

        If `scope_trait` is a known trait, only passed cases that have it are compared.
        """
        if len(failures) < _MIN_CASES:
            return []
        scope = (scope_trait,) if scope_trait in self._row_by_name else ()
        if scope:
            passed = passed & self._table[self._row_by_name[scope_trait]]
        pass_count = count_bits(passed)
        patterns = (
            []
            if pass_count * 10 <= len(failures)
            else list(self._iter_covering_patterns(failures, passed, scope))
        )
        if not patterns and len(failures) >= _MIN_FAILURE_RATE * (len(failures) + pass_count):
            claim = PatternClaim.FEW_PASS if pass_count else PatternClaim.NONE_PASS
            patterns = [
                TraitPattern(claim if scope else PatternClaim.ANY_CASE, scope, list(failures))
            ]
        return patterns

    def _iter_covering_patterns(
        self, failures: Collection[int], passed: Bitset, scope: tuple[str, ...]
    ) -> Iterator[TraitPattern]:
        """Yield the best pattern, then the best among the cases not matching it, and so on."""
        failed, remaining_passed = make_bitset(failures, self._case_count), passed
        for _ in range(_MAX_PATTERNS):
            if not (best := self._find_best_candidate(failed, remaining_passed)):
                return
            matching = np.bitwise_and.reduce(self._table[list(best.rows)])
            matched_passes = count_bits(passed & matching)
            claim = PatternClaim.FEW_PASS if matched_passes else PatternClaim.NONE_PASS
            if best.matched_failures < _MIN_FAILURE_RATE * (best.matched_failures + matched_passes):
                claim = PatternClaim.MORE_OFTEN
            yield TraitPattern(
                claim, self._get_trait_names(best.rows, scope), list_set_bits(failed & matching)
            )
            failed, remaining_passed = failed & ~matching, remaining_passed & ~matching

    def _get_trait_names(self, rows: tuple[int, ...], scope: tuple[str, ...]) -> tuple[str, ...]:
        """Return the trait names of `rows`, preceded by `scope` unless they imply it."""
        names = tuple(self._names[row] for row in sorted(rows))
        matching = np.bitwise_and.reduce(self._table[list(rows)])
        is_implied = not scope or not (matching & ~self._table[self._row_by_name[scope[0]]]).any()
        return names if is_implied else (*scope, *names)

    def _find_best_candidate(self, failed: Bitset, passed: Bitset) -> _TraitCandidate | None:
        """Return the trait or pair of traits that best separates `failed` from `passed`."""
        failure_count, pass_count = count_bits(failed), count_bits(passed)
        if failure_count < _MIN_CASES or not pass_count:
            return None
        matched_failures = count_bits_per_row(self._table & failed)
        rows = np.flatnonzero(matched_failures >= max(_MIN_CASES, failure_count // 10))
        if not len(rows):
            return None
        table, matched_failures = self._table[rows], matched_failures[rows]
        matched_passes = count_bits_per_row(table & passed)
        gains = _compute_likelihood_gains(
            matched_failures, matched_passes, failure_count, pass_count
        )
        best, best_gain = None, 0.0
        for index in np.argsort(-gains, kind="stable")[:_MAX_PAIRED_TRAITS].tolist():
            pair_table = table & table[index]
            pair_failures, pair_passes = (
                count_bits_per_row(pair_table & failed),
                count_bits_per_row(pair_table & passed),
            )
            # Some second trait always improves the fit slightly, so a pair is penalised.
            pair_gains = _compute_likelihood_gains(
                pair_failures, pair_passes, failure_count, pass_count
            ) - log(len(self._names))
            pair_gains[pair_failures < _MIN_RETAINED_FRACTION * matched_failures[index]] = 0
            second = int(pair_gains.argmax())
            pair = (int(rows[index]), int(rows[second]))
            single_candidate = _TraitCandidate(
                pair[:1], int(matched_failures[index]), int(matched_passes[index])
            )
            pair_candidate = _TraitCandidate(
                pair, int(pair_failures[second]), int(pair_passes[second])
            )
            for gain, candidate in (
                (gains[index], single_candidate),
                (pair_gains[second], pair_candidate),
            ):
                if gain > best_gain and self._is_significant(candidate, failure_count, pass_count):
                    best, best_gain = candidate, gain
        return best

    def _is_significant(
        self, candidate: _TraitCandidate, failure_count: int, pass_count: int
    ) -> bool:
        """Return whether the effect is large and statistically significant (hypergeometric)."""
        matched_failures, matched_passes = candidate.matched_failures, candidate.matched_passes
        rate = matched_failures / (matched_failures + matched_passes)
        baseline_rate = (failure_count - matched_failures) / max(
            failure_count + pass_count - matched_failures - matched_passes, 1
        )
        is_high_rate = rate >= _MIN_FAILURE_RATE and baseline_rate <= 0.5
        if not is_high_rate and (
            rate < _MIN_RATE_RATIO * baseline_rate or matched_failures < _MIN_FAILURES_FOR_RATE
        ):
            return False
        log_combinations = _compute_log_binomial(
            failure_count, matched_failures
        ) + _compute_log_binomial(pass_count, matched_passes)
        log_probability = log_combinations - _compute_log_binomial(
            failure_count + pass_count, matched_failures + matched_passes
        )
        return log_probability + len(candidate.rows) * log(len(self._names)) < log(
            _SIGNIFICANCE_LEVEL
        )


def _compute_likelihood_gains(
    matched_failures: CountArray, matched_passes: CountArray, failure_count: int, pass_count: int
) -> NDArray[np.float64]:
    """Return, per trait, the log-likelihood gain from a separate failure rate for its cases."""
    split_likelihood = _compute_log_likelihood(
        matched_failures, matched_passes
    ) + _compute_log_likelihood(failure_count - matched_failures, pass_count - matched_passes)
    gain = split_likelihood - _compute_log_likelihood(
        np.array([failure_count]), np.array([pass_count])
    )
    return np.where(matched_failures * pass_count > matched_passes * failure_count, gain, 0.0)


def _compute_log_likelihood(
    failure_counts: CountArray, pass_counts: CountArray
) -> NDArray[np.float64]:
    counts = np.array([failure_counts, pass_counts, failure_counts + pass_counts])
    terms = counts * np.log(np.maximum(counts, 1))
    return np.asarray(terms[0] + terms[1] - terms[2], dtype=np.float64)


def _compute_log_binomial(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
