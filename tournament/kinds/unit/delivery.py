"""Deliver unit tests: a launch runs whole suites under a driver, and reports each test by index."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import override

from tournament.core.case import Case, Input
from tournament.core.kind import Kind
from tournament.core.observation import Observation
from tournament.core.unit_test import ASSERTION_SUMMARY, PASSED, UnitFailure, UnitTest
from tournament.core.verdict import Verdict
from tournament.engine.delivery.strategy import DeliveryStrategy, LaunchPlan
from tournament.kinds.unit.observations import PASSING_OBSERVATION, observe_suite
from tournament.kinds.unit.protocol import MAX_TESTS, Transcript
lazy from tournament.course.programs import ProgramSource
lazy from tournament.engine.cached_launcher import CachedLauncher
lazy from tournament.engine.program_run import ProgramRun
lazy from tournament.engine.stage import Stage
lazy from tournament.kinds.unit import launches

VARIES = "varies"  # the output of a reference that fails a test only with another seed
MAX_DISCOVERY_ABORTS = 20  # so that one suite of endless tests can't delay the whole run


class UnitTestDelivery(DeliveryStrategy):
    def __init__(
        self, prepare_program: Callable[[ProgramSource], ProgramSource], max_batch_size: int
    ) -> None:
        self._prepare_program = prepare_program
        self._max_batch_size = max_batch_size

    @override
    def prepare_program(self, program: ProgramSource) -> ProgramSource:
        return self._prepare_program(program)

    @override
    def build_case_inputs(self, cases: Sequence[Case]) -> Sequence[Input]:
        return [Input(_get_unit_test(case).suite.launch_input) for case in cases]

    @override
    def get_extra_inputs(self, kind: Kind) -> Sequence[Input]:
        return launches.build_control_inputs()

    @override
    def create_plan(self, stage: Stage, isolate: bool) -> LaunchPlan:
        def run_program(program: ProgramSource, launcher: CachedLauncher) -> list[ProgramRun]:
            observations = [o for _, o in self._iter_observations(stage, launcher, isolate)]
            return [ProgramRun(program, lambda: enumerate(observations))]

        return run_program

    @override
    def create_reference_plan(self, stage: Stage, isolate: bool) -> LaunchPlan:
        """Return a plan with one run, in which a test passes only if it does with every seed."""

        def run_attempts(program: ProgramSource, launcher: CachedLauncher) -> list[ProgramRun]:
            observations = [o for _, o in self._iter_observations(stage, launcher, isolate)]
            for index, observed in self._iter_observations(
                stage, launcher, isolate, is_repeat=True
            ):
                if observations[index] == PASSING_OBSERVATION != observed:
                    observations[index] = Observation(VARIES)
            return [ProgramRun(program, lambda: enumerate(observations))]

        return run_attempts

    @override
    def judge_framing(self, observed: Observation) -> Verdict:
        summary = UnitFailure.parse_output(observed.output).summary
        return Verdict.PASS if summary in (PASSED, ASSERTION_SUMMARY) else Verdict.CRASH

    def _iter_observations(
        self, stage: Stage, launcher: CachedLauncher, isolate: bool, is_repeat: bool = False
    ) -> Iterator[tuple[int, Observation]]:
        """Yield (case index, observation). A repeat has other seeds, and may yield a case often."""
        suites, jobs = {}, []
        for input_index, case in stage.cases_by_input_index.items():
            suites[input_index] = suite = _get_unit_test(case).suite
            seeds = (
                range(1, launches.SEED_COUNT if suite.uses_randomness else 2) if is_repeat else [0]
            )
            jobs += [
                launches.SuiteJob(
                    input_index, case.suite, suite.test_count, suite.needs_own_launch, seed
                )
                for seed in seeds
            ]
        transcripts = self._create_suite_launcher(stage, launcher).run_suites(
            jobs, isolate, int(is_repeat)
        )
        tables = defaultdict(list)
        for job, transcript in transcripts.items():
            tables[job.input_index].append(observe_suite(suites[job.input_index], transcript))
        for index, input_index in enumerate(stage.input_indexes):
            test = _get_unit_test(stage.cases[index])
            for table in tables[input_index]:
                yield index, table.get(test.index) or table.get(test.collected_path) or table[""]

    def _create_suite_launcher(
        self, stage: Stage, launcher: CachedLauncher
    ) -> launches.SuiteLauncher:
        timeout_seconds = stage.workload.execution_config.run_limits.cpu_seconds
        return launches.SuiteLauncher(
            launcher,
            stage.extra_input_indexes,
            timeout_seconds,
            self._max_batch_size,
            launcher.program_name,
        )


class DiscoveryDelivery(UnitTestDelivery):
    """Runs each case's stdin as the job of a whole suite, and retains the transcripts."""

    transcripts: list[Transcript]  # one for each case
    isolated_authors: frozenset[str] = frozenset()

    @override
    def build_case_inputs(self, cases: Sequence[Case]) -> Sequence[Input]:
        return [case.input for case in cases]

    @override
    def create_plan(self, stage: Stage, isolate: bool) -> LaunchPlan:
        def run_program(program: ProgramSource, launcher: CachedLauncher) -> list[ProgramRun]:
            jobs = [
                launches.SuiteJob(
                    index,
                    case.suite,
                    MAX_TESTS,
                    case.suite in self.isolated_authors,
                    max_abort_count=MAX_DISCOVERY_ABORTS,
                )
                for index, case in zip(stage.input_indexes, stage.cases, strict=True)
            ]
            transcripts = self._create_suite_launcher(stage, launcher).run_suites(jobs, isolate)
            self.transcripts = [transcripts[job] for job in jobs]
            return [ProgramRun(program)]

        return run_program


def _get_unit_test(case: Case) -> UnitTest:
    assert case.unit_test
    return case.unit_test
