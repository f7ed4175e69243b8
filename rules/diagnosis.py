"""Identify a program's typical bugs, or none if the evidence is weak.

A bug is a candidate only if the program rarely passes a case that detects it. Candidates are added
greedily, as long as the combination (a hypothesis) reproduces more of the program's exact answers.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import cache
from itertools import combinations
from math import prod

from rules.answers import ILLEGAL, normalize_answer
from rules.board import PREMIUM_NAMES, PREMIUMS, to_square_index
from rules.bugs import BUG_CATALOGUE, Bug, make_misplaced_premium_bug
from rules.evidence import BugCombination, BugEvidence
from rules.referee import Illegal

_SAMPLE_SIZE = 250  # cases on which every bug is evaluated
_MAX_SEARCHED_FAILURES = (
    100  # further failures are only checked against the bugs already identified
)
_PROBE_COUNT = 24  # failures on which every candidate is evaluated
_PREFILTER_PROBE_COUNT = 8  # a hypothesis that reproduces none of these is rejected early
_MAX_INFERENCE_CASES = 12  # failures from whose scores constant bugs are inferred
_MAX_INFERRED_BUGS = 3
_MAX_BUGS = 5
_MAX_SQUARES = 8
_MAX_PASS_RATE = 0.2  # among the cases that detect a bug; nonzero because another bug can mask it
_MIN_REPRODUCTION_RATE = 0.95
_MIN_REPRODUCED_FAILURES = 3  # needed to report a bug while other failures are unexplained
_MAX_COINCIDENCE_PROBABILITY = 1e-3

_get_misplaced_premium_bug = cache(make_misplaced_premium_bug)


def identify_typical_bugs(
    evidence: BugEvidence, wrong_outputs: Mapping[int, str], passed: Set[int]
) -> dict[str, set[int]]:
    """Map each identified bug's description to the failed cases that it explains.

    `wrong_outputs` maps the index of each failed case to the program's output. The returned sets
    may overlap.
    """
    valid_answers = {
        output for output in set(wrong_outputs.values()) if normalize_answer(output) == output
    }
    # The referee's own answer fails only because of a ruling, which no bug explains.
    unexplained = {
        case
        for case, output in wrong_outputs.items()
        if output in valid_answers and output != evidence.expected_answers[case]
    }
    cases_by_bug: dict[str, set[int]] = {}
    while unexplained:
        sample = set(evidence.sample_cases(unexplained, _MAX_SEARCHED_FAILURES))
        bugs = _BugSearch(evidence, wrong_outputs, sample, passed).identify_bugs(
            unexplained - sample
        )
        for description, cases in bugs.items():
            cases_by_bug.setdefault(description, set()).update(cases)
        # A rare bug may have had too few failures in the sample.
        if not bugs or sample == unexplained:
            break
        unexplained = unexplained.difference(*bugs.values())
    return cases_by_bug


class _BugSearch:
    """A greedy search for one program's bugs."""

    def __init__(
        self,
        evidence: BugEvidence,
        wrong_outputs: Mapping[int, str],
        failures: set[int],
        passed: Set[int],
    ) -> None:
        """Search on `failures`, a subset of the case indexes in `wrong_outputs`."""
        self._evidence = evidence
        self._outputs = list(evidence.expected_answers)
        for case, output in wrong_outputs.items():
            self._outputs[case] = output
        self._failures = failures
        self._passed = passed

    def identify_bugs(self, other_failures: Set[int]) -> dict[str, set[int]]:
        """Map each bug's description to the searched and `other_failures` that it explains."""
        bugs, alternatives = self._find_best_hypothesis()
        while weak_bug := next(
            (bug for bug in reversed(bugs) if not self._has_strong_evidence(bug, bugs)), None
        ):
            bugs = _exclude_bug(bugs, weak_bug)
        cases = {bug: self._find_cases_caused_by(bug, bugs) for bug in bugs}
        bugs_by_frequency = sorted(bugs, key=lambda bug: -len(cases[bug]))
        for bug in bugs_by_frequency:
            cases[bug] |= self._find_reproduced_cases((bug,), other_failures)
            other_failures = other_failures - cases[bug]
        if len(bugs) > 1:
            cases[bugs_by_frequency[0]] |= self._find_reproduced_cases(bugs, other_failures)
        return {
            ", or ".join(
                alternative.description for alternative in (bug, *alternatives.get(bug, ()))
            ): cases[bug]
            for bug in bugs
        }

    def _find_best_hypothesis(self) -> tuple[BugCombination, dict[type[Bug], BugCombination]]:
        """Return the best hypothesis and, per bug, the alternatives that fit equally well."""
        candidates = [
            bug
            for bug in BUG_CATALOGUE
            if self._is_plausible(self._evidence.find_detecting_cases(bug, _SAMPLE_SIZE))
        ]
        bugs: BugCombination = ()
        alternatives: dict[type[Bug], BugCombination] = {}
        unexplained = self._failures
        while unexplained and len(bugs) < _MAX_BUGS:
            probes = self._evidence.sample_cases(unexplained, _PROBE_COUNT)
            relevant_bugs = [
                bug for bug in candidates if bug not in bugs and self._is_detected_by(bug, probes)
            ]
            best = self._select_best_hypotheses(
                _extend_hypothesis(bugs, relevant_bugs), probes, len(unexplained)
            )
            if not best or not self._find_reproduced_cases(best[0], probes).issuperset(probes):
                inferred_bugs = (
                    *self._iter_constant_bugs(probes),
                    *self._iter_misplaced_premium_bugs(unexplained, probes),
                )
                extensions = _extend_hypothesis(
                    bugs, (bug for bug in inferred_bugs if bug not in bugs)
                )
                best = self._select_best_hypotheses([*best, *extensions], probes, len(unexplained))
            if not best and not bugs:  # two bugs that only ever occur in the same failures
                best = self._select_best_hypotheses(
                    combinations(relevant_bugs, 2), probes, len(unexplained)
                )
            if not best and bugs:
                best = self._select_best_hypotheses(
                    self._extend_with_masked_bug(bugs, probes), probes, len(unexplained)
                )
            if not best:
                break
            added_bugs = [next(bug for bug in hypothesis if bug not in bugs) for hypothesis in best]
            equivalent_bugs = tuple(dict.fromkeys(bug for bug in added_bugs if bug not in best[0]))
            if len(equivalent_bugs) > 1:
                break
            bugs, alternatives[added_bugs[0]] = best[0], equivalent_bugs
            unexplained = self._failures - self._find_reproduced_cases(bugs, self._failures)
        return bugs, alternatives

    def _select_best_hypotheses(
        self, hypotheses: Iterable[BugCombination], probes: list[int], unexplained_count: int
    ) -> list[BugCombination]:
        """Return the `hypotheses` that explain the most failures, applying cheap filters first.

        Return [] if none leaves fewer than `unexplained_count` failures unexplained.
        """
        prefiltered = [
            hypothesis
            for hypothesis in hypotheses
            if self._find_reproduced_cases(hypothesis, probes[:_PREFILTER_PROBE_COUNT])
        ]
        hit_counts = {
            hypothesis: len(self._find_reproduced_cases(hypothesis, probes))
            for hypothesis in prefiltered
        }
        max_count = max(hit_counts.values(), default=0)
        best = [hypothesis for hypothesis in hit_counts if hit_counts[hypothesis] == max_count > 0]
        explained_counts = {
            hypothesis: len(self._find_reproduced_cases(hypothesis, self._failures))
            for hypothesis in best
        }
        max_count = max(explained_counts.values(), default=0)
        if max_count <= len(self._failures) - unexplained_count:
            return []
        best = [hypothesis for hypothesis in best if explained_counts[hypothesis] == max_count]
        # A catalogue bug is more likely than a single misplaced premium with the same effect.
        best = [hypothesis for hypothesis in best if set(hypothesis) <= set(BUG_CATALOGUE)] or best
        if len(best) > 1:
            counterexample_counts = {
                hypothesis: sum(map(self._count_counterexamples, hypothesis)) for hypothesis in best
            }
            best = [
                hypothesis
                for hypothesis in best
                if counterexample_counts[hypothesis] == min(counterexample_counts.values())
            ]
        return best

    def _extend_with_masked_bug(
        self, bugs: BugCombination, probes: list[int]
    ) -> Iterator[BugCombination]:
        """Yield `bugs` plus a bug that was rejected only for passed cases where `bugs` mask it."""
        for bug in BUG_CATALOGUE:
            if bug not in bugs and self._find_reproduced_cases(
                (bug,), probes[:_MIN_REPRODUCED_FAILURES]
            ):
                detecting_cases = self._evidence.find_detecting_cases(bug, _SAMPLE_SIZE)
                passed = detecting_cases & self._passed
                if self._is_plausible(
                    detecting_cases - self._find_reproduced_cases((*bugs, bug), passed)
                ):
                    yield (*bugs, bug)

    def _iter_constant_bugs(self, probes: list[int]) -> Iterator[type[Bug]]:
        """Yield the constant bugs that reproduce the most scores among `probes`."""
        scored_cases = [case for case in probes if self._outputs[case].isdigit()][
            :_MAX_INFERENCE_CASES
        ]
        votes = Counter(
            bug
            for case in scored_cases
            for bug in self._evidence.get_inferred_bugs(case, self._outputs[case])
        )
        for bug, count in votes.most_common(_MAX_INFERRED_BUGS):
            if count > 1 and self._is_plausible(
                self._evidence.find_detecting_cases(bug, _SAMPLE_SIZE)
            ):
                yield bug

    def _iter_misplaced_premium_bugs(
        self, unexplained: Set[int], probes: list[int]
    ) -> Iterator[type[Bug]]:
        """Yield single-square premium bugs that reproduce a failure among `probes`."""
        evidence = self._evidence
        squares = Counter(
            to_square_index(row, column)
            for case in probes
            if evidence.expected_answers[case].isdigit() and self._outputs[case].isdigit()
            for row, column, _ in evidence.positions[case].play
        )
        get_covering_cases = evidence.get_covering_cases
        # A wrong letter premium has no effect under a blank, so some covering cases pass.
        failure_counts = {
            square: failure_count
            for square in squares
            if (failure_count := len(get_covering_cases(square) & unexplained))
            >= len(get_covering_cases(square) & self._passed)
        }
        for square in sorted(failure_counts, key=lambda square: -failure_counts[square])[
            :_MAX_SQUARES
        ]:
            for code in sorted(PREMIUM_NAMES.keys() - {PREMIUMS[square]}):
                bug = _get_misplaced_premium_bug(square, code)
                covering_probes = [case for case in probes if case in get_covering_cases(square)]
                if self._find_reproduced_cases((bug,), covering_probes) and self._is_plausible(
                    self._find_detecting_cases_on_square(bug, square)
                ):
                    yield bug

    def _find_detecting_cases_on_square(self, bug: type[Bug], square: int) -> Set[int]:
        """Return the cases that cover `square` and that `bug` answers incorrectly."""
        answers, expected = self._evidence.get_answers((bug,)), self._evidence.expected_answers
        return {
            case
            for case in self._evidence.get_covering_cases(square)
            if answers[case] != expected[case]
        }

    def _is_plausible(self, detecting_cases: Set[int]) -> bool:
        """Return whether the program passes at most _MAX_PASS_RATE of `detecting_cases`."""
        return len(detecting_cases & self._passed) <= _MAX_PASS_RATE * len(detecting_cases)

    def _is_detected_by(self, bug: type[Bug], cases: list[int]) -> bool:
        answers, expected = self._evidence.get_answers((bug,)), self._evidence.expected_answers
        return any(answers[case] != expected[case] for case in cases)

    def _count_counterexamples(self, bug: type[Bug]) -> int:
        """Count the passed cases that detect `bug`. Return 0 if it is not in the catalogue."""
        if bug not in BUG_CATALOGUE:
            return 0
        return len(self._evidence.find_detecting_cases(bug, len(self._outputs)) & self._passed)

    def _find_reproduced_cases(self, bugs: BugCombination, cases: Iterable[int]) -> set[int]:
        """Return the `cases` for which `bugs` give exactly the program's output."""
        if not bugs:
            return set()
        answers, outputs = self._evidence.get_answers(bugs), self._outputs
        return {case for case in cases if answers[case] == outputs[case]}

    def _find_cases_caused_by(self, bug: type[Bug], bugs: BugCombination) -> set[int]:
        """Return the failures explained by `bugs` for which `bug` is necessary or sufficient."""
        explained = self._find_reproduced_cases(bugs, self._failures)
        needed = explained - self._find_reproduced_cases(_exclude_bug(bugs, bug), explained)
        return needed | self._find_reproduced_cases((bug,), explained - needed)

    def _matches_outputs(self, bug: type[Bug], bugs: BugCombination, failure_count: int) -> bool:
        """Return whether `bugs` reproduce the output on nearly all cases that detect `bug`."""
        evidence = self._evidence
        answers = evidence.get_answers((bug,))
        detecting_cases = {
            case for case in self._failures if answers[case] != evidence.expected_answers[case]
        }
        is_rare = failure_count * _SAMPLE_SIZE < _MIN_REPRODUCED_FAILURES * len(
            evidence.expected_answers
        )
        detecting_cases |= (
            evidence.find_detecting_cases(bug, 4 * _SAMPLE_SIZE if is_rare else _SAMPLE_SIZE)
            & self._passed
        )
        return len(
            self._find_reproduced_cases(bugs, detecting_cases)
        ) >= _MIN_REPRODUCTION_RATE * len(detecting_cases)

    def _is_special_case(self, bug_failures: Set[int], unexplained: Set[int]) -> bool:
        """Return whether many `unexplained` failures have a legality error of `bug_failures`.

        The program then rejects other legal plays too, or accepts others that break the same rule,
        so the bug is probably a special case of the real one.
        """
        legality_errors = set(map(self._classify_legality_error, bug_failures)) - {None}
        similar_count = (
            sum(self._classify_legality_error(case) in legality_errors for case in unexplained)
            if legality_errors
            else 0
        )
        return similar_count > len(bug_failures) / 4

    def _classify_legality_error(self, case: int) -> str | None:
        """Return the rule that `case` breaks, ILLEGAL if a legal play was rejected, else None."""
        expected = self._evidence.judgements[case]
        if isinstance(expected, Illegal):
            return expected.rule
        return ILLEGAL if self._outputs[case] == ILLEGAL else None

    def _has_strong_evidence(self, bug: type[Bug], bugs: BugCombination) -> bool:
        """Return whether the evidence for `bug`, one of `bugs`, is strong enough to report it."""
        explained = self._find_reproduced_cases(bugs, self._failures)
        bug_failures = explained - self._find_reproduced_cases(_exclude_bug(bugs, bug), explained)
        unexplained = self._failures - explained
        if not bug_failures or (unexplained and len(bug_failures) < _MIN_REPRODUCED_FAILURES):
            return False
        if not self._matches_outputs(bug, bugs, len(bug_failures)) or self._is_special_case(
            bug_failures, unexplained
        ):
            return False
        # With so few detecting cases, the sample may have missed the counterexamples.
        if len(bug_failures) < _MIN_REPRODUCED_FAILURES and self._count_counterexamples(bug):
            return False
        # Reject coincidences: always printing "illegal" is not evidence of any specific bug.
        wrong_counts = Counter(self._outputs[case] for case in unexplained)
        correct_counts = (
            Counter(self._evidence.expected_answers[case] for case in self._passed)
            if unexplained
            else wrong_counts
        )
        trial_count = len(unexplained) + len(self._passed)
        coincidence_probability = prod(
            wrong_counts[output] / max(trial_count - correct_counts[output], 1)
            for output in map(self._outputs.__getitem__, bug_failures)
        )
        return coincidence_probability < _MAX_COINCIDENCE_PROBABILITY


def _extend_hypothesis(
    bugs: BugCombination, candidates: Iterable[type[Bug]]
) -> Iterator[BugCombination]:
    """Yield `bugs` extended by each of `candidates`, in both orders if their overrides overlap."""
    for bug in candidates:
        yield (*bugs, bug)
        if any(
            _get_overridden_methods(bug) & _get_overridden_methods(other) for other in bugs
        ):  # then their order matters
            yield (bug, *bugs)


def _get_overridden_methods(bug: type[Bug]) -> set[str]:
    return {name for name, member in vars(bug).items() if callable(member)}


def _exclude_bug(bugs: BugCombination, bug: type[Bug]) -> BugCombination:
    return tuple(other for other in bugs if other is not bug)
