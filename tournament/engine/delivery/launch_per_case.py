"""`Delivery.LAUNCH_PER_CASE`: each case has its own launch, whose entire output is the answer."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import override

lazy import numpy as np

from tournament.core.observation import Observation, TerminationReason
from tournament.core.text import decode_output
from tournament.engine.delivery.strategy import DeliveryStrategy, LaunchPlan
from tournament.process.launcher import LaunchOutcome
lazy from tournament.course.programs import ProgramSource
lazy from tournament.engine import per_case
lazy from tournament.engine.cached_launcher import CachedLauncher
lazy from tournament.engine.probes import ALWAYS_TIMES_OUT
lazy from tournament.engine.program_run import ProgramRun
lazy from tournament.engine.stage import Stage


class PerCaseDelivery(DeliveryStrategy):
    shares_launches = False
    supports_shrinking = True

    def __init__(
        self,
        parse_outcome: Callable[[LaunchOutcome], Observation] = LaunchOutcome.to_observation,
        may_vary: bool = True,
    ) -> None:
        """If `may_vary` is false, programs are assumed to be deterministic when started cold."""
        self._parse_outcome = parse_outcome
        self._may_vary = may_vary

    @override
    def create_plan(self, stage: Stage, isolate: bool) -> LaunchPlan:
        inputs = _build_per_case_inputs(stage)

        def run_program(program: ProgramSource, launcher: CachedLauncher) -> list[ProgramRun]:
            findings = per_case.observe_cases(
                launcher, inputs, self._may_vary, isolate, launcher.program_name
            )
            return [self._build_run(stage, program, launcher, findings)]

        return run_program

    @override
    def create_reference_plan(self, stage: Stage, isolate: bool) -> LaunchPlan:
        inputs = _build_per_case_inputs(stage)

        def run_attempts(program: ProgramSource, launcher: CachedLauncher) -> list[ProgramRun]:
            attempts = per_case.run_reference(launcher, inputs, isolate, launcher.program_name)
            return [self._build_run(stage, program, launcher, findings) for findings in attempts]

        return run_attempts

    def _build_run(
        self,
        stage: Stage,
        program: ProgramSource,
        launcher: CachedLauncher,
        findings: per_case.PerCaseFindings,
    ) -> ProgramRun:
        """Return a `ProgramRun` that lazily reads the outcomes of `findings` from the store."""
        rounds = []
        for requests in findings.rounds:
            ids = dict(zip(requests, launcher.get_launch_ids(list(requests.values())), strict=True))
            rounds.append(
                np.array([ids.get(input_index, 0) for input_index in stage.input_indexes])
            )

        def iter_observations() -> Iterator[tuple[int, Observation]]:
            for attempt, ids in enumerate(rounds):
                outcomes = launcher.read_outcomes(filter(None, ids.tolist()))
                for index, id in enumerate(ids.tolist()):
                    if id:
                        yield index, self._parse_outcome(next(outcomes))
                    elif attempt == 0:
                        yield index, Observation(termination=TerminationReason.TIME)

        return ProgramRun(
            program,
            iter_observations,
            global_failure=ALWAYS_TIMES_OUT if findings.always_times_out else "",
            is_nondeterministic=len(rounds) > 1,
        )


def _build_per_case_inputs(stage: Stage) -> per_case.PerCaseInputs:
    shuffled = sorted(stage.cases_by_input_index, key=stage.digests.__getitem__)
    return per_case.PerCaseInputs(shuffled, stage.probes, partial(_is_likely_correct, stage))


def _is_likely_correct(stage: Stage, input_index: int, outcome: LaunchOutcome) -> bool:
    """Check `outcome` against the author's answer, if any, so that rulings change no launch."""
    case = stage.cases_by_input_index[input_index]
    answer = case.expected if case.claimed is None else case.claimed
    if stage.kind is None or answer is None:
        return True
    return stage.kind.accepts(answer, decode_output(outcome.stdout))
