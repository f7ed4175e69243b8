"""Convert a program's observations to verdicts, notes and advice."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from tournament.core.case import Case
from tournament.core.comparison import quote_text
from tournament.core.entrant import ENTRY_POINT
from tournament.core.kind import Kind
from tournament.core.observation import FailureDetails, Observation
from tournament.core.verdict import Verdict
from tournament.engine.engine import ProgramRun
from tournament.grading.judging.advice import build_advice
from tournament.grading.judging.checker import Checker
from tournament.grading.judging.checker_protocol import CheckerDecision, parse_decision
from tournament.grading.judging.file_conflicts import ProgramFileIndex, has_data_files
from tournament.grading.judging.judge import (
    describe_differences,
    describe_status_and_file_differences,
    get_execution_failure,
    judge_observation,
    with_claimed_answer,
)
from tournament.grading.judging.layout import can_compare_exactly, has_different_layout
from tournament.grading.results import ProgramResult

ORDER_DEPENDENT_NOTE = (
    "It is order-dependent: its answer to a case depends on what else is in its input. "
    "So each suite was judged in a launch of its own."
)
_CHECKER_FAULT_MESSAGE = "the checker could not process the output"
_MAX_EXCESS_OUTPUT_LENGTH = 2000
_MAX_CACHED_OUTPUT_LENGTH = 200  # characters of output
_EMPTY_OBSERVATION = Observation()


class Grader:
    """Judges one program after another on the same cases."""

    def __init__(
        self,
        kind: Kind,
        cases: Sequence[Case],
        is_sandboxed: bool,
        checker: Checker | None = None,
        staff: Container[str] = (),
        hides_all: bool = False,
    ) -> None:
        self._kind = kind
        self._cases = cases
        self._is_sandboxed = is_sandboxed
        self._checker = checker
        # The termination of these cases is not reported, because it could encode their answers.
        self._hidden_mask = [hides_all or case.hidden for case in cases]
        self._takes_files = any(map(has_data_files, cases))
        # Indexes of students' cases that could access a program's files.
        self._file_access_indexes = {
            index
            for index, case in enumerate(cases)
            if (self._takes_files or case.input.args or case.input.files or case.input.collect)
            and case.suite not in staff
        }
        self._alternative_cases = {
            index: alternative
            for index, case in enumerate(cases)
            if (alternative := _get_alternative_case(case))
        }
        self._checks_layout = not checker and can_compare_exactly(kind)
        # Most programs give the same output for a case, so cache the last passing observation.
        self._passing_cache: list[Observation | None] = [None] * len(cases)

    def run_checker(self, runs: Iterable[ProgramRun]) -> None:
        """Run the checker on the outputs of all `runs`. Call before `grade_run`."""
        if not self._checker:
            return
        # One batch per program: the engine abandons a batch whose probes all time out.
        for run in runs:
            self._checker.check_outputs(
                (variant, observed.output)
                for index, observed in run.iter_observations()
                for variant in (self._cases[index], self._alternative_cases.get(index))
                if variant and not get_execution_failure(self._kind, variant, observed)
            )

    def grade_run(self, run: ProgramRun) -> ProgramResult:
        """Judge every observation of `run`, and return the program's result."""
        verdicts = bytearray([Verdict.UNJUDGED]) * len(self._cases)
        observations = [_EMPTY_OBSERVATION] * len(self._cases)
        tolerated_terminations = (
            {run.usual_termination.describe()} if run.usual_termination else set()
        )
        checker_faults: dict[int, str] = {}
        respaced_keys = set()
        passing_cache, pass_verdict, min_failure_verdict = (
            self._passing_cache,
            int(Verdict.PASS),
            int(Verdict.WRONG),
        )
        alternative_cases = self._alternative_cases
        alternative_verdicts: dict[tuple[str, int], int] = {}
        for index, observed in run.iter_observations():
            if index in alternative_cases:
                alternative = alternative_cases[index]
                alternative_verdicts[alternative.key] = max(
                    alternative_verdicts.get(alternative.key, pass_verdict),
                    self._judge_alternative(alternative, observed),
                )
            if (
                verdicts[index] >= min_failure_verdict
            ):  # a case that is launched again must pass every time
                continue
            if observed == passing_cache[index] and index not in checker_faults:
                verdicts[index], observations[index] = pass_verdict, observed
                continue
            case = self._cases[index]
            decision = self._get_checker_decision(case, observed)
            if decision and decision.fault and run.program.program_config.is_at_fault:
                decision = CheckerDecision(False, _CHECKER_FAULT_MESSAGE, decision.describe_fault())
            if decision and decision.fault:
                checker_faults[index] = decision.fault
                reason = f"the checker failed on its output: {decision.describe_fault()}"
                verdicts[index], observations[index] = (
                    Verdict.UNJUDGED,
                    _make_unjudged_observation(reason),
                )
                continue
            verdict = judge_observation(
                self._kind, case, observed, decision.is_accepted if decision else None
            )
            if verdict is not Verdict.PASS:
                verdicts[index], observations[index] = (
                    verdict,
                    self._trim_failing_observation(case, observed, decision),
                )
                checker_faults.pop(index, None)
            elif index not in checker_faults:
                verdicts[index], observations[index] = (
                    pass_verdict,
                    self._trim_passing_observation(index, observed),
                )
                if self._checks_layout and has_different_layout(
                    case.expected or "", observed.output
                ):
                    respaced_keys.add(case.key)
                    passing_cache[index] = None  # a cache hit would skip this check
                if not observed.ok and case.exit_status is None and not self._hidden_mask[index]:
                    tolerated_terminations.add(observed.describe())
        verdict_array = np.frombuffer(verdicts, dtype=np.uint8)
        conflict_advice = (
            []
            if run.global_failure
            else list(self._mark_file_conflicts(run, verdict_array, observations))
        )
        failed_indexes = np.flatnonzero(verdict_array >= Verdict.WRONG).tolist()
        visible_failures = [
            observations[index]
            for index in failed_indexes
            if run.global_failure or not self._hidden_mask[index]
        ]
        return ProgramResult(
            verdicts=verdict_array,
            observations=observations,
            command=run.program.program_config.run_command or f"./{ENTRY_POINT}",
            build_log=run.build_log,
            notes=tuple(_iter_notes(run, tolerated_terminations)),
            advice=(*conflict_advice, *build_advice(run, visible_failures, self._is_sandboxed)),
            is_order_dependent=run.is_order_dependent,
            fault=run.fault or self._summarize_checker_faults(list(checker_faults.values())),
            global_failure=run.global_failure,
            is_nondeterministic=run.is_nondeterministic,
            launch_cases={
                i: run.launched_with[i] for i in failed_indexes if i in run.launched_with
            },
            files_digest=run.files_digest,
            respaced_keys=frozenset(respaced_keys),
            alternative_verdicts=alternative_verdicts,
        )

    def _get_checker_decision(self, case: Case, observed: Observation) -> CheckerDecision | None:
        """Return the checker's decision, or None if there is no checker or none is needed."""
        if not (self._checker or observed.interactor) or get_execution_failure(
            self._kind, case, observed
        ):
            return None
        if observed.interactor:
            return parse_decision(observed.interactor)
        return self._checker.get_decision(case, observed.output) if self._checker else None

    def _trim_passing_observation(self, index: int, observed: Observation) -> Observation:
        """Return the part of a passing observation that is needed later. Cache a short one."""
        is_short = len(observed.output) <= _MAX_CACHED_OUTPUT_LENGTH and not observed.files
        if is_short and observed.ok:
            self._passing_cache[index] = observed
        if is_short:
            return observed
        return Observation(observed.output) if self._cases[index].ruled else _EMPTY_OBSERVATION

    def _trim_failing_observation(
        self, case: Case, observed: Observation, decision: CheckerDecision | None
    ) -> Observation:
        """Return `observed` truncated for reports, with details that need the full output."""
        max_length = len(case.expected or "") + _MAX_EXCESS_OUTPUT_LENGTH
        is_untruncated = len(observed.output) <= max_length and not observed.files
        has_checker = self._checker or observed.interactor
        if is_untruncated and not has_checker and not case.disputed:
            return observed
        lines: list[str] = []
        if has_checker:
            checker_lines = decision.describe_rejection() if decision else []
            lines = [
                *checker_lines,
                *describe_status_and_file_differences(self._kind, case, observed),
            ]
        elif not is_untruncated:
            lines = describe_differences(self._kind, case, observed)
        details = FailureDetails(
            tuple(lines) if has_checker or not is_untruncated else None,
            decision.staff_message if decision else "",
            self._matches_claimed_answer(case, observed),
        )
        return observed._replace(
            output=observed.output[:max_length], files=(), failure_details=details
        )

    def _matches_claimed_answer(self, case: Case, observed: Observation) -> bool:
        """Return whether `case` is disputed and `observed` matches its author's claimed answer."""
        if not _has_open_dispute(case):
            return False
        return self._judge_alternative(with_claimed_answer(case), observed) is Verdict.PASS

    def _judge_alternative(self, alternative: Case, observed: Observation) -> Verdict:
        decision = self._get_checker_decision(alternative, observed)
        accepted = decision.is_accepted if decision else None
        return judge_observation(self._kind, alternative, observed, accepted)

    def _mark_file_conflicts(
        self, run: ProgramRun, verdicts: NDArray[np.uint8], observations: list[Observation]
    ) -> Iterator[str]:
        """Mark failures on cases that name the program's files as unjudged, in place.

        This stops an author from earning points that way. Yields advice on each such file.
        """
        failed_indexes = self._file_access_indexes.intersection(
            np.flatnonzero(verdicts >= Verdict.WRONG).tolist()
        )
        file_index = ProgramFileIndex(run.program, run.built_paths) if failed_indexes else None
        names = {
            i: name
            for i in sorted(failed_indexes)
            if file_index
            and (name := file_index.find_conflicting_file(self._cases[i], self._takes_files))
        }
        for index, name in names.items():
            verdicts[index] = Verdict.UNJUDGED
            observations[index] = _make_unjudged_observation(
                f"the case names that program's own file {quote_text(name)}"
            )
        for name, count in Counter(names.values()).items():
            yield (
                f"Cases that name a file {quote_text(name)} met the program's own, so {count:,} "
                f"of its "
                "failures are unjudged. If the program doesn't need that file, remove it."
            )

    def _summarize_checker_faults(self, faults: Sequence[str]) -> str:
        """Return a summary of `faults`, or "". Students read it, so it omits cases and stderr."""
        if not faults:
            return ""
        title = self._checker.title if self._checker else "the interactor"
        return (
            f"{title} failed on {len(faults):,} of its outputs ({faults[0]}). "
            "review.csv names the cases and the cause. Fix the checker or, to fail those outputs, "
            "set at_fault = true under [entrants.NAME]"
        )


def _get_alternative_case(case: Case) -> Case | None:
    """Return `case` with the answer that a ruling could set or has replaced, if there is one."""
    if _has_open_dispute(case):
        return with_claimed_answer(case)
    return case.before_ruling if case.has_overruled_answer else None


def _has_open_dispute(case: Case) -> bool:
    return case.disputed and not case.ruled and case.claimed is not None


def _make_unjudged_observation(reason: str) -> Observation:
    return Observation(failure_details=FailureDetails(staff_message=reason))


def _iter_notes(run: ProgramRun, tolerated_terminations: set[str]) -> Iterator[str]:
    if run.global_failure:
        yield f"It fails every case: {run.global_failure}."
    if run.is_nondeterministic:
        yield "Its output varies from launch to launch, so it had to pass each case three times."
    if run.is_slow:
        yield (
            "It could not get through a long input (it crashed or passed a limit on cases that it "
            "answers alone), so suites were sent to it in smaller parts or with more time."
        )
    if run.is_order_dependent and not run.is_nondeterministic:
        yield ORDER_DEPENDENT_NOTE
    for termination in () if run.global_failure else sorted(tolerated_terminations):
        yield f"After giving its answers it ended badly ({termination}). The answers count."
