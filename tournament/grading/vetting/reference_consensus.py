"""Use the verdicts of the whole class to recheck each case and the reference's answer to it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tournament.core.case import Case
from tournament.core.comparison import quote_text
from tournament.core.entrant import Entrant
from tournament.core.verdict import Verdict
from tournament.course.course import Course
from tournament.course.programs import ProgramSource
from tournament.grading.judging.file_conflicts import ProgramFileIndex
from tournament.grading.results import ProgramResult
from tournament.grading.vetting.references import mark_unanswered, quote_answer

_MIN_FAILING_PROGRAMS = 3  # failing programs needed to suspect the case instead of the programs


class ReferenceConsensus:
    def __init__(
        self,
        course: Course,
        entrants: Sequence[Entrant],
        cases: Sequence[Case],
        program_results: Mapping[str, ProgramResult],
    ) -> None:
        self._cases = cases
        self._program_results = program_results
        self._staff = {entrant.name for entrant in entrants if entrant.is_staff}
        self._non_voters = {*course.settings.reference, *(e.name for e in entrants if e.is_planted)}

    def compute_case_updates(self, references: Sequence[ProgramSource]) -> list[Case]:
        """Return the updated cases. A later update to a case supersedes the earlier ones."""
        updates = list(self._annotate_unjudged_cases())
        if not references:
            return updates
        disputed_indexes = [
            i for i, case in enumerate(self._cases) if case.disputed and not case.ruled
        ]
        # A program is working if it matches the reference or the case's author on some case.
        working_results = {
            name: result
            for name, result in self._program_results.items()
            if name not in self._non_voters
            and not result.global_failure
            and (
                (result.verdicts == Verdict.PASS).any()
                or any(_matches_claimed_answer(result, index) for index in disputed_indexes)
            )
        }
        return [
            *updates,
            *self._find_outvoted_cases(disputed_indexes, working_results),
            *self._find_reference_specific_cases(references, working_results),
        ]

    def _annotate_unjudged_cases(self) -> Iterator[Case]:
        """Yield the cases on which some program is unjudged, with the reason in `doubt`."""
        doubts: dict[int, list[str]] = {}
        for name, program_result in self._program_results.items():
            for index in np.flatnonzero(program_result.verdicts == Verdict.UNJUDGED).tolist():
                if details := program_result.observations[index].failure_details:
                    doubts.setdefault(index, []).append(
                        f"{name} is unjudged: {details.staff_message}"
                    )
        for index, (first, *others) in doubts.items():
            suffix = f" (so too {len(others):,} more)" if others else ""
            yield replace(self._cases[index], doubt=first + suffix)

    def _find_outvoted_cases(
        self, disputed_indexes: Sequence[int], working_results: Mapping[str, ProgramResult]
    ) -> Iterator[Case]:
        """Yield the cases whose author and most working programs agree against the reference."""
        reason = "the reference is outvoted"
        outvoted: dict[str, Case] = {}
        for index in disputed_indexes:
            case = self._cases[index]
            voters = [p for p in working_results.values() if p.verdicts[index] != Verdict.UNJUDGED]
            agreeing_count = sum(_matches_claimed_answer(result, index) for result in voters)
            if agreeing_count * 2 > len(voters):
                detail = (
                    f"the author and {agreeing_count} of {len(voters)} working programs say "
                    f"{quote_answer(case.claimed)}; the reference says "
                    f"{quote_answer(case.expected)}"
                )
                outvoted.setdefault(case.identity, _mark_awaiting_ruling(case, reason, detail))
        # Suspend the same case in other suites too. The review lists the one that won the vote.
        # A staff case stays, or students who share a bug could remove it from everyone's grade.
        for case in self._cases if outvoted else ():
            if case.identity in outvoted and (case.disputed or case.suite not in self._staff):
                yield replace(_mark_awaiting_ruling(case, reason, ""), doubt="")
        yield from outvoted.values()

    def _find_reference_specific_cases(
        self, references: Sequence[ProgramSource], working_results: Mapping[str, ProgramResult]
    ) -> Iterator[Case]:
        """Yield students' cases that most programs fail and that may be specific to the reference.

        Scoring one that reads the reference's files would publish them, and fail other programs.
        """
        pass_counts = np.zeros(len(self._cases), dtype=np.int64)
        for program_result in working_results.values():
            pass_counts += program_result.verdicts == Verdict.PASS
        file_indexes = [ProgramFileIndex(program) for program in references]
        staff_expect_errors = any(c.exit_status for c in self._cases if c.suite in self._staff)
        for index, case in enumerate(self._cases):
            author_result = working_results.get(case.suite)
            pass_count = pass_counts[index] - int(
                author_result is not None and author_result.verdicts[index] == Verdict.PASS
            )
            other_count = len(working_results) - (author_result is not None)
            if pass_count * 2 > other_count or case.ruled or case.suite in self._staff:
                continue
            pass_summary = f"{pass_count} of {other_count} other programs pass it"
            if name := next(
                filter(None, (file_index.find_possible_read(case) for file_index in file_indexes)),
                None,
            ):
                reason = "its answer may depend on the reference's own files"
                yield _mark_awaiting_ruling(
                    case, reason, f"it names {quote_text(name)}, and {pass_summary}"
                )
            elif (
                case.exit_status
                and not staff_expect_errors
                and other_count - pass_count >= _MIN_FAILING_PROGRAMS
            ):
                # Without X.status, the reference's error status would have excluded this case.
                reason = "it expects an error status, which none of the staff's cases does"
                yield _mark_awaiting_ruling(case, reason, pass_summary)


def _mark_awaiting_ruling(case: Case, reason: str, detail: str) -> Case:
    """Return `case` suspended until a ruling, retaining `expected` so that staff can rule on it."""
    unanswered_case = mark_unanswered(case, reason, detail)
    return replace(
        unanswered_case, expected=case.expected, reason=f"{reason}, so it waits for a ruling"
    )


def _matches_claimed_answer(program_result: ProgramResult, index: int) -> bool:
    details = program_result.observations[index].failure_details
    return bool(details and details.matches_claimed_answer)
