"""Group each program's failures by likely cause, using only the existing observations.

Each source of evidence consumes the failures that it explains, the most reliable source first.
Hidden cases are excluded from the evidence, so a group cannot leak them.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tournament.core.case import Case
from tournament.core.entrant import Entrant
from tournament.core.kind import Diagnoser, Kind, Symptom
from tournament.core.observation import Observation
from tournament.core.stderr.parser import parse_stderr
from tournament.core.unit_test import ASSERTION_SUMMARY
from tournament.core.verdict import Verdict
from tournament.engine.delivery import get_delivery_strategy
from tournament.grading.diagnosis.bitsets import pack_mask
from tournament.grading.diagnosis.format_errors import (
    OutputFormatError,
    classify_extra_lines,
    classify_format_error,
    extract_words,
    has_concatenated_answers,
)
from tournament.grading.diagnosis.peers import Peer, PeerIndex
from tournament.grading.diagnosis.text import WRONG_ANSWER, TextDiagnoser
from tournament.grading.diagnosis.traits import TraitTable
from tournament.grading.diagnosis.unit_failures import classify_unit_failure
from tournament.grading.judging.grader import ORDER_DEPENDENT_NOTE
from tournament.grading.results import FailureGroup, ProgramResult

_MIN_FAILURES_FOR_CAUSE = 3  # failures that must share a symptom for it to be reported as a cause
_SYMPTOM_BY_VERDICT = {
    Verdict.TIMEOUT: "runs out of time",
    Verdict.NO_ANSWER: "gives no answer",
    Verdict.BAD_OUTPUT: "prints too much",
}
# These also occur by chance, so they must explain most failures that have the same symptom.
_COINCIDENTAL_FORMAT_ERRORS = (
    OutputFormatError.ROUNDING,
    OutputFormatError.LINE_ORDER,
    OutputFormatError.PUNCTUATION,
)


class ObservedFailure(NamedTuple):
    verdict: int
    observed: Observation


class CandidateGroup(NamedTuple):
    """A candidate failure group. `cases` are indexes into the list of non-hidden cases."""

    text: str
    cases: Collection[int]
    is_cause: bool = True
    private_detail: str = ""
    is_explained: bool = False


def add_failure_groups(
    kind: Kind,
    entrants: Sequence[Entrant],
    cases: Sequence[Case],
    program_results: Mapping[str, ProgramResult],
) -> dict[str, ProgramResult]:
    """Return `program_results` with failure groups added and notes corrected."""
    grouper = FailureGrouper(kind, entrants, cases, program_results)
    return {
        name: replace(
            program_result,
            groups=grouper.group_failures(name),
            notes=_rewrite_notes(kind, program_result),
        )
        for name, program_result in program_results.items()
    }


def _rewrite_notes(kind: Kind, program_result: ProgramResult) -> tuple[str, ...]:
    """Return the notes, replacing the order-dependence note if missing newlines explain it."""
    if not (
        get_delivery_strategy(kind).has_one_line_answers
        and has_concatenated_answers(program_result)
    ):
        return program_result.notes
    real_cause = f"It {OutputFormatError.NO_NEWLINES.value}."
    return tuple(
        real_cause if note == ORDER_DEPENDENT_NOTE else note for note in program_result.notes
    )


def get_visible_failure_indexes(
    program_result: ProgramResult, hidden_mask: NDArray[np.bool_]
) -> list[int]:
    """Return the indexes of the failures whose details a student may see.

    `hidden_mask` has one element per case. Failures from a launch that included a hidden case are
    excluded too, because the program may have echoed that case.
    """
    failed_indexes = program_result.failed_indexes
    visible_indexes: list[int] = failed_indexes[~hidden_mask[failed_indexes]].tolist()
    if not program_result.launch_cases or not hidden_mask.any():
        return visible_indexes
    launches = program_result.launch_cases
    return [
        index
        for index in visible_indexes
        if not any(case.hidden for case in launches.get(index, ()))
    ]


class FailureGrouper:
    """Groups the failures of all the programs that ran on one list of cases."""

    def __init__(
        self,
        kind: Kind,
        entrants: Sequence[Entrant],
        cases: Sequence[Case],
        program_results: Mapping[str, ProgramResult],
    ) -> None:
        self._kind = kind
        self._program_results = program_results
        self._known_bugs = {e.name: e.known_bug for e in entrants if e.name in program_results}
        self._hidden_mask = np.array([case.hidden for case in cases], dtype=bool)
        self._global_indexes: list[int] = np.flatnonzero(~self._hidden_mask).tolist()
        self._visible_index_by_global_index = {
            index: visible_index for visible_index, index in enumerate(self._global_indexes)
        }
        self._visible_cases = [cases[index] for index in self._global_indexes]
        self._format_error_cache: dict[tuple[str, str], OutputFormatError | None] = {}
        self._case_size_cache: dict[int, int] = {}
        self._group_cache: dict[bytes, list[FailureGroup]] = {}

    def group_failures(self, name: str) -> list[FailureGroup]:
        """Return the failure groups of the program `name`, largest first."""
        program_result = self._program_results[name]
        failures = self._collect_failures(program_result)
        if not failures:
            return []
        passed = program_result.verdicts[~self._hidden_mask] == Verdict.PASS
        # Programs with the same bugs have identical failures, so cache the groups by those.
        state = (
            program_result.global_failure,
            program_result.is_order_dependent,
            *failures.items(),
        )
        key = passed.tobytes() + hash(state).to_bytes(8, signed=True)
        key = hashlib.blake2b(key).digest()
        if key not in self._group_cache:
            candidates = self._iter_candidate_groups(program_result, failures, passed)
            groups = [self._build_group(candidate) for candidate in candidates if candidate.cases]
            groups.sort(key=lambda group: -len(group.case_indexes))
            self._group_cache[key] = _deduplicate_keys(groups)
        return self._group_cache[key]

    @cached_property
    def diagnoser(self) -> Diagnoser:
        return self._kind.diagnoser(self._visible_cases) or TextDiagnoser(
            self._kind, self._visible_cases
        )

    def _collect_failures(self, program_result: ProgramResult) -> dict[int, ObservedFailure]:
        """Return the visible failures, keyed by index among the non-hidden cases."""
        visible_indexes = get_visible_failure_indexes(program_result, self._hidden_mask)
        verdicts, observations = (
            program_result.verdicts[visible_indexes].tolist(),
            program_result.observations,
        )
        return {
            self._visible_index_by_global_index[index]: ObservedFailure(
                verdict, observations[index]
            )
            for index, verdict in zip(visible_indexes, verdicts, strict=True)
        }

    def _build_group(self, candidate: CandidateGroup) -> FailureGroup:
        """Return `candidate` as a group, with indexes into all cases, smallest case first."""
        for case in set(candidate.cases).difference(self._case_size_cache):
            self._case_size_cache[case] = self._kind.size(self._visible_cases[case])
        cases = sorted(sorted(candidate.cases), key=self._case_size_cache.__getitem__)
        key = hashlib.blake2b(candidate.text.encode(errors="replace"), digest_size=4).hexdigest()
        indexes = [self._global_indexes[case] for case in cases]
        return FailureGroup(
            key,
            candidate.text,
            indexes,
            candidate.is_cause,
            candidate.private_detail,
            candidate.is_explained,
        )

    def _iter_candidate_groups(
        self,
        program_result: ProgramResult,
        remaining: dict[int, ObservedFailure],
        passed: NDArray[np.bool_],
    ) -> Iterator[CandidateGroup]:
        """Yield candidate groups from each source, removing their cases from `remaining`.

        The sources are lazy, so each one sees only the failures that no earlier one consumed.
        """
        wrong_outputs = _get_wrong_outputs(remaining)
        sources = (
            self._group_by_global_failure(program_result, remaining),
            self._group_unit_test_failures(remaining),
            self._group_by_format_error(remaining),
            self._group_by_peer(self._planted_peers, wrong_outputs),
            self._group_by_explanation(remaining, passed),
            self._group_by_symptom(remaining, wrong_outputs, passed),
        )
        for source in sources:
            for candidate in source if remaining else ():
                consumed_cases = [case for case in candidate.cases if remaining.pop(case, None)]
                yield candidate._replace(cases=consumed_cases)

    def _group_by_global_failure(
        self, program_result: ProgramResult, remaining: Mapping[int, ObservedFailure]
    ) -> Iterator[CandidateGroup]:
        """Yield a group for an error that affects every answer, regardless of the case."""
        has_one_line_answers = get_delivery_strategy(self._kind).has_one_line_answers
        if has_one_line_answers and has_concatenated_answers(program_result):
            affected_verdicts = (Verdict.WRONG, Verdict.NO_ANSWER)
            cases = [
                case for case, failure in remaining.items() if failure.verdict in affected_verdicts
            ]
            yield CandidateGroup(
                f"It {OutputFormatError.NO_NEWLINES.value}.", cases, is_explained=True
            )
        elif program_result.global_failure:
            output = next(iter(remaining.values())).observed.output
            format_error = (
                classify_extra_lines(output, self._answers) if has_one_line_answers else None
            )
            text = (
                f"It {format_error.value}."
                if format_error
                else f"It fails every case: {program_result.global_failure}."
            )
            yield CandidateGroup(text, list(remaining))

    def _group_unit_test_failures(
        self, remaining: Mapping[int, ObservedFailure]
    ) -> Iterator[CandidateGroup]:
        cases_by_cause = defaultdict[tuple[str, str], list[int]](list)
        for case, failure in remaining.items():
            if self._visible_cases[case].unit_test:
                cases_by_cause[classify_unit_failure(failure.observed)].append(case)
        for (text, frame), cases in cases_by_cause.items():
            yield CandidateGroup(f"It {text}.", cases, text != ASSERTION_SUMMARY, frame)

    def _group_by_format_error(
        self, remaining: Mapping[int, ObservedFailure]
    ) -> Iterator[CandidateGroup]:
        """Yield a group for each format error among the `remaining` failures."""
        cases_by_error = defaultdict[OutputFormatError, list[int]](list)
        outputs = {
            case: failure.observed.output
            for case, failure in remaining.items()
            if failure.verdict in (Verdict.WRONG, Verdict.BAD_OUTPUT)
            and not self._visible_cases[case].expected_files
            and self._visible_cases[case].exit_status in (None, failure.observed.status)
        }
        for case, output in outputs.items():
            if format_error := self._classify_output(
                self._visible_cases[case].expected or "", output
            ):
                cases_by_error[format_error].append(case)
        for format_error, cases in cases_by_error.items():
            if format_error in _COINCIDENTAL_FORMAT_ERRORS and len(cases) < len(outputs):
                symptoms = {case: self.diagnoser.symptom(case, outputs[case]) for case in outputs}
                group_symptoms = {symptoms[case] for case in cases}
                if 0.8 * sum(symptom in group_symptoms for symptom in symptoms.values()) > len(
                    cases
                ):
                    continue
            yield CandidateGroup(f"It {format_error.value}.", cases, is_explained=True)

    def _classify_output(self, expected: str, output: str) -> OutputFormatError | None:
        """Return a format error if every mismatch has one, otherwise None. Cached."""
        if (expected, output) not in self._format_error_cache:
            format_errors = {
                classify_format_error(mismatch.expected, mismatch.output or "", self._answer_words)
                for mismatch in self._kind.mismatches(expected, output)
            }
            self._format_error_cache[expected, output] = (
                None
                if None in format_errors
                else next(
                    (
                        format_error
                        for format_error in OutputFormatError
                        if format_error in format_errors
                    ),
                    None,
                )
            )
        return self._format_error_cache[expected, output]

    def _group_by_explanation(
        self, remaining: Mapping[int, ObservedFailure], passed: NDArray[np.bool_]
    ) -> Iterator[CandidateGroup]:
        """Yield a group for each explanation that the kind's diagnoser gives."""
        if wrong_outputs := _get_wrong_outputs(remaining):
            passed_indexes = set(np.flatnonzero(passed).tolist())
            for text, cases in self.diagnoser.explanations(wrong_outputs, passed_indexes):
                yield CandidateGroup(f"It {text}.", cases, is_explained=True)

    def _group_by_peer(
        self, peers: PeerIndex, wrong_outputs: Mapping[int, str]
    ) -> Iterator[CandidateGroup]:
        """Yield a group for each peer whose wrong outputs this program reproduces."""
        for peer, cases in peers.find_matching_peers(wrong_outputs):
            if peer.known_bug:
                text = f"It gives the same wrong answers as a program that {peer.known_bug}."
                yield CandidateGroup(text, cases, is_explained=True)
            elif peer.program_count > 1 or len(peer.wrong_outputs) < len(wrong_outputs):
                text = "Other programs give the same wrong answers, so this may be a common bug."
                yield CandidateGroup(text, cases)

    def _group_by_symptom(
        self,
        remaining: Mapping[int, ObservedFailure],
        wrong_outputs: Mapping[int, str],
        passed: NDArray[np.bool_],
    ) -> Iterator[CandidateGroup]:
        """Yield groups by symptom and trait pattern, then by classmate, then the unexplained."""
        cases_by_symptom = defaultdict[tuple[Symptom, str], list[int]](list)
        for case, failure in remaining.items():
            cases_by_symptom[self._classify_failure(case, failure)].append(case)
        passed_bits, unexplained = pack_mask(passed), []
        for (symptom, location), cases in cases_by_symptom.items():
            patterns = self._trait_table.find_patterns(cases, passed_bits, symptom.trait)
            if location or symptom.is_specific:
                # The symptom already identifies one bug, so keep only patterns that add detail.
                covered_count = sum(
                    len(pattern.cases) for pattern in patterns[: 1 if location else None]
                )
                is_fully_covered = covered_count == len(cases) and len(patterns) <= 2
                if not is_fully_covered or set(patterns[0].traits) <= {symptom.trait}:
                    patterns = []
            for pattern in patterns:
                text = f"It {symptom.text}. {pattern.describe(symptom)}"
                yield CandidateGroup(text, pattern.cases, True, location)
            is_cause = bool(location) or (
                symptom.is_specific and len(cases) >= _MIN_FAILURES_FOR_CAUSE
            )
            candidate = CandidateGroup(
                f"It {symptom.text}.", cases, is_cause and not patterns, location
            )
            if candidate.is_cause:
                yield candidate
            else:
                unexplained.append(candidate)
        if len(remaining) >= _MIN_FAILURES_FOR_CAUSE:
            for candidate in self._group_by_peer(self._classmate_peers, wrong_outputs):
                if sum(case in remaining for case in candidate.cases) >= max(
                    _MIN_FAILURES_FOR_CAUSE, len(candidate.cases) / 2
                ):
                    yield candidate
        yield from unexplained

    def _classify_failure(self, case_index: int, failure: ObservedFailure) -> tuple[Symptom, str]:
        """Return the failure's symptom and its source location, or "" if stderr has none."""
        verdict, observed = failure
        if verdict == Verdict.WRONG and (observed.ok or not observed.stderr):
            return self._classify_wrong_answer(case_index, observed), ""
        if verdict == Verdict.BAD_OUTPUT and observed.ok:
            return Symptom("prints more than one line for a case", is_specific=True), ""
        error, location = parse_stderr(observed.stderr).crash
        if error and verdict not in (Verdict.TIMEOUT, Verdict.OVER_LIMIT):
            location_suffix = ", always at the same place" if location else ""
            return Symptom(f"fails with {error}{location_suffix}", is_specific=True), location
        if verdict == Verdict.WRONG:
            return self._classify_wrong_answer(case_index, observed), ""
        text = _SYMPTOM_BY_VERDICT.get(Verdict(verdict))
        return Symptom(text or f"ends badly: {observed.describe()}"), ""

    def _classify_wrong_answer(self, case_index: int, observed: Observation) -> Symptom:
        """Return the symptom of a failure whose verdict is WRONG."""
        case = self._visible_cases[case_index]
        if case.exit_status not in (None, observed.status):
            return Symptom("ends with the wrong exit status", is_specific=True)
        if case.expected_files and self._kind.accepts(case.expected or "", observed.output):
            return Symptom("prints the right output, but gets a file wrong", is_specific=True)
        if observed.failure_details and observed.failure_details.differences is not None:
            return WRONG_ANSWER  # checked by a checker, or truncated: a comparison would mislead
        return self.diagnoser.symptom(case_index, observed.output)

    @cached_property
    def _trait_table(self) -> TraitTable:
        return TraitTable(self.diagnoser, len(self._visible_cases))

    @cached_property
    def _answer_words(self) -> set[str]:
        return {word for answer in self._answers for word in extract_words(answer)}

    @cached_property
    def _answers(self) -> set[str]:
        return {case.expected or "" for case in (*self._visible_cases, *self._kind.starters)}

    @cached_property
    def _planted_peers(self) -> PeerIndex:
        peers = [
            Peer(
                _get_wrong_outputs(self._collect_failures(self._program_results[name])),
                known_bug=bug,
            )
            for name, bug in self._known_bugs.items()
            if bug
        ]
        return PeerIndex(peers, len(self._visible_cases))

    @cached_property
    def _classmate_peers(self) -> PeerIndex:
        peers: dict[int, Peer] = {}
        for program_result in self._program_results.values():
            wrong_outputs = (
                {}
                if program_result.global_failure
                else _get_wrong_outputs(self._collect_failures(program_result))
            )
            key = hash(tuple(wrong_outputs.items()))
            peers[key] = Peer(wrong_outputs, peers[key].program_count + 1 if key in peers else 1)
        return PeerIndex(list(peers.values()), len(self._visible_cases))


def _get_wrong_outputs(failures: Mapping[int, ObservedFailure]) -> dict[int, str]:
    wrong_verdict = int(Verdict.WRONG)
    return {
        case: observed.output
        for case, (verdict, observed) in failures.items()
        if verdict == wrong_verdict
    }


def _deduplicate_keys(groups: Sequence[FailureGroup]) -> list[FailureGroup]:
    """Return `groups` with duplicate keys suffixed. Crashes at two locations can share a text."""
    key_counts = Counter[str]()
    distinct = []
    for group in groups:
        key_counts[group.key] += 1
        occurrence = key_counts[group.key]
        distinct.append(
            replace(group, key=f"{group.key}-{occurrence}") if occurrence > 1 else group
        )
    return distinct
