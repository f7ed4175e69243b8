"""Get expected answers from the reference programs. A case is scored only if all runs agree."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from tournament.core.case import CASE_DIRECTORY, Case, Input, Status
from tournament.core.comparison import quote_text
from tournament.core.errors import Fault, UsageError
from tournament.core.kind import Kind
from tournament.core.observation import Observation
from tournament.core.stderr.parser import parse_stderr
from tournament.core.stderr.symptom import StderrSymptom
from tournament.core.verdict import Verdict
from tournament.course.programs import ProgramSource
from tournament.engine.engine import Engine
from tournament.grading.judging.checker import Checker
from tournament.grading.judging.course_runs import require_observations
from tournament.grading.judging.file_conflicts import ProgramFileIndex
from tournament.grading.judging.judge import (
    describe_status_and_file_differences,
    get_execution_failure,
    is_expected_error,
    judge_observation,
    with_claimed_answer,
)


class _ReferenceAttempt(NamedTuple):
    program_label: str  # names the reference in messages
    observed: Observation


class ReferenceOracle:
    def __init__(
        self, kind: Kind, engine: Engine, checker: Checker | None, staff: Container[str]
    ) -> None:
        self._kind = kind
        self._engine = engine
        self._checker = checker
        self._staff = staff

    def assign_answers(
        self, programs: Mapping[str, ProgramSource], cases: Sequence[Case]
    ) -> list[Case]:
        """Return each case with its expected answer, or with the reason why it has none."""
        attempts = self._run_references(programs, cases)
        file_indexes = [ProgramFileIndex(program) for program in programs.values()]
        cases = [
            self._assign_first_answer(*pair, file_indexes)
            for pair in zip(cases, attempts, strict=True)
        ]
        if self._checker:
            cases = self._run_checker(self._checker, cases, attempts)
        pairs = zip(cases, attempts, strict=True)
        cases = [
            self._verify_agreement(case, case_attempts) if case.counts else case
            for case, case_attempts in pairs
        ]
        reference = next(iter(programs.values()))
        for part_name, strip_input in (("arguments", _strip_arguments), ("files", _strip_files)):
            for index in self._find_cases_with_unused_input(
                reference, cases, attempts, strip_input
            ):
                case = cases[index]
                doubt = f"it runs without its {part_name}: the reference ignores them in every case"
                cases[index] = replace(
                    case, input=strip_input(case.input), doubt=case.doubt or doubt
                )
        return cases

    def _find_cases_with_unused_input(
        self,
        reference: ProgramSource,
        cases: Sequence[Case],
        attempts: Sequence[Sequence[_ReferenceAttempt]],
        strip_input: Callable[[Input], Input],
    ) -> list[int]:
        """Return the indexes of the cases that `strip_input` changes, if that part is unused.

        The part (arguments or files) is unused if no staff case has it and the reference ignores it
        in every case. It could then only break programs that read it, or disguise a copied case.
        """
        affected_indexes = [
            i for i, c in enumerate(cases) if c.counts and strip_input(c.input) != c.input
        ]
        if not affected_indexes or any(
            cases[index].suite in self._staff for index in affected_indexes
        ):
            return []
        file_index = ProgramFileIndex(
            reference
        )  # the reference's copy of a file would mask that it needs it
        if any(
            name in file_index for index in affected_indexes for name, _ in cases[index].input.files
        ):
            return []
        stripped = [
            replace(cases[index], input=strip_input(cases[index].input))
            for index in affected_indexes
        ]
        run = self._engine.run_per_case("Asking the reference", reference, stripped)
        if run.fault:
            raise Fault(f"the reference could not be run: {run.fault}")
        for stripped_index, stripped_observation in run.iter_observations():
            original_observation = attempts[affected_indexes[stripped_index]][0].observed
            if stripped_observation._replace(stderr="") != original_observation._replace(stderr=""):
                return []
        return affected_indexes

    def _run_references(
        self, programs: Mapping[str, ProgramSource], cases: Sequence[Case]
    ) -> list[tuple[_ReferenceAttempt, ...]]:
        """Return, for each case, the observation from every run of every reference."""
        columns = []
        for name, program in programs.items():
            program_label = f"the reference {name}" if len(programs) > 1 else "the reference"
            for run in self._engine.run_reference(
                f"Asking {program_label}", program, cases, self._kind
            ):
                observations = require_observations(
                    program_label, run, cases, self._engine.execution_config
                )
                columns.append(
                    [_ReferenceAttempt(program_label, observed) for observed in observations]
                )
        return list(zip(*columns, strict=True))

    def _assign_first_answer(
        self,
        case: Case,
        attempts: Sequence[_ReferenceAttempt],
        file_indexes: Sequence[ProgramFileIndex],
    ) -> Case:
        """Return `case` with the first attempt's answer, or unanswered if any attempt failed."""
        for file_index in file_indexes:
            if name := file_index.find_overwritten_file(case):
                return mark_unanswered(
                    case, f"its files can't replace the reference's {quote_text(name)}"
                )
        for program_label, observed in attempts:
            if failure := self._describe_failure(case, observed):
                return mark_unanswered(case, f"{program_label} {failure}")
        program_label, first = attempts[0]
        if is_expected_error(self._kind, case.claimed, first):
            return replace(case, expected=case.claimed)  # the reference's wording is its own
        expected = self._kind.answer(case, first.output)
        if expected is None:
            reason = f"{program_label} doesn't print what it asks for"
            return mark_unanswered(case, reason, f"it prints {quote_answer(first.output)}")
        return replace(case, expected=expected, expected_files=first.files)

    def _describe_failure(self, case: Case, observed: Observation) -> str:
        """Return text that completes "the reference ...", or "" if it did not fail.

        The criteria are stricter than those for a student's program.
        """
        if description := self._kind.describe_reference_failure(observed):
            return description
        if parse_stderr(observed.stderr, case).memory_report:
            return "fails on it (memory error)"
        if observed.status and parse_stderr(observed.stderr).has_symptom(
            StderrSymptom.UNCAUGHT_EXCEPTION
        ):
            return f"fails on it (uncaught exception, {observed.describe()})"
        if is_expected_error(self._kind, case.claimed, observed):
            return ""
        failure = get_execution_failure(self._kind, case, observed)
        if failure or (case.exit_status is None and not observed.ok):
            return (
                f"fails on it ({failure.label if failure and observed.ok else observed.describe()})"
            )
        if case.exit_status not in (None, observed.status):
            return f"ends with {observed.describe()}, where the case expects {case.exit_status}"
        written_files = dict(observed.files)
        if missing := [name for name in case.input.collect if name not in written_files]:
            return f"doesn't write the file {quote_text(missing[0])}"
        if sum(map(len, written_files.values())) >= max(
            self._engine.execution_config.run_limits.output_bytes, case.input.output_limit_bytes
        ):
            return "writes files that are larger than the limit output_kb"
        return ""

    def _run_checker(
        self,
        checker: Checker,
        cases: Sequence[Case],
        attempts: Sequence[Sequence[_ReferenceAttempt]],
    ) -> list[Case]:
        """Run the checker on the references' outputs, and return the updated cases.

        A staff case's answer file becomes its expected answer unchanged if the checker accepts the
        reference's output against it. It need not be an output: it may hold only the best score.
        """
        first_outputs = [case_attempts[0].observed.output for case_attempts in attempts]
        staff_cases = {
            index: replace(case, expected=case.claimed)
            for index, case in enumerate(cases)
            if case.counts and case.suite in self._staff and case.claimed is not None
        }
        checker.check_outputs((case, first_outputs[index]) for index, case in staff_cases.items())
        cases = list(cases)
        for index, case in staff_cases.items():
            if checker.get_decision(case, first_outputs[index]).is_accepted:
                cases[index] = case
        checker.check_outputs(self._iter_outputs_to_check(cases, attempts))
        pairs = zip(cases, first_outputs, strict=True)
        decisions = [checker.get_decision(case, output) for case, output in pairs if case.counts]
        if decisions and all(decision.fault for decision in decisions):
            reason = decisions[0].describe_fault()
            raise UsageError(f"{checker.title} fails on all of the reference's outputs: {reason}")
        return cases

    def _iter_outputs_to_check(
        self, cases: Sequence[Case], attempts: Sequence[Sequence[_ReferenceAttempt]]
    ) -> Iterator[tuple[Case, str]]:
        for case, case_attempts in zip(cases, attempts, strict=True):
            if case.counts:
                yield from ((case, attempt.observed.output) for attempt in case_attempts)
                if case.claimed not in (None, case.expected):
                    yield case, case.claimed or ""

    def _verify_agreement(self, case: Case, attempts: Sequence[_ReferenceAttempt]) -> Case:
        """Return `case`, marked as unanswered unless every attempt passes it."""
        first = attempts[0]
        for attempt in dict.fromkeys(attempts):
            program_label, observed = attempt
            decision = self._checker and self._checker.get_decision(case, observed.output)
            if self._checker and decision and decision.fault:
                reason = f"{self._checker.title} fails on it"
                return mark_unanswered(case, reason, decision.describe_fault())
            accepted = decision.is_accepted if decision else None
            if judge_observation(self._kind, case, observed, accepted) is Verdict.PASS:
                continue
            if attempt == first:
                reason = f"the output of {program_label} is not accepted as its own answer"
                return mark_unanswered(case, reason, decision.staff_message if decision else "")
            difference = "; ".join(describe_status_and_file_differences(self._kind, case, observed))
            if observed.output != first.observed.output:
                difference = (
                    f"{quote_answer(first.observed.output)}, and {quote_answer(observed.output)}"
                )
            if program_label == first.program_label:
                reason = f"{program_label}'s answer to it varies"
                return mark_unanswered(case, reason, f"from run to run, it gave {difference}")
            return mark_unanswered(
                case,
                "the references disagree",
                f"{first.program_label} and {program_label} gave {difference}",
            )
        return self._mark_if_disputed(case, first.observed)

    def _mark_if_disputed(self, case: Case, first: Observation) -> Case:
        """Return `case`, marked as disputed if its claimed answer contradicts the reference."""
        if case.claimed is None:
            return case
        accepted = None
        if self._checker:
            is_same = case.claimed == case.expected
            accepted = is_same or self._checker.get_decision(case, case.claimed).is_accepted
        if (
            judge_observation(self._kind, with_claimed_answer(case), first, accepted)
            is Verdict.PASS
        ):
            return case
        file_difference = next(
            describe_status_and_file_differences(self._kind, with_claimed_answer(case), first), ""
        )
        doubt = file_difference and f"the reference differs from the author {file_difference}"
        return replace(case, disputed=True, doubt=doubt or case.doubt)


def mark_unanswered(case: Case, reason: str, detail: str = "") -> Case:
    """Return `case` marked as unanswered until a ruling. `reason` is public; `detail` is not."""
    doubt = f"it earns nothing, as {reason}" + (f": {detail}" if detail else "")
    return replace(
        case,
        expected=None,
        expected_files=case.claimed_files,
        status=Status.UNANSWERED,
        reason=reason,
        doubt=doubt,
        disputed=False,
    )


def quote_answer(answer: str | None) -> str:
    return quote_text(" ".join((answer or "")[:1000].split()))


def _strip_arguments(case_input: Input) -> Input:
    return replace(case_input, args=())


def _strip_files(case_input: Input) -> Input:
    internal_files = tuple(
        file for file in case_input.files if file[0].startswith(f"{CASE_DIRECTORY}/")
    )
    return replace(case_input, files=internal_files)
