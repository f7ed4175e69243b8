"""`Delivery.STREAM`: a launch reads many cases from stdin, and prints one line for each."""

import functools
import itertools
from collections.abc import Hashable, Iterator, Sequence
from typing import override

lazy import numpy as np

from tournament.core.case import Input
from tournament.core.kind import Kind
from tournament.core.observation import Observation
from tournament.core.verdict import Verdict
from tournament.engine.delivery.launch_per_case import PerCaseDelivery
from tournament.engine.delivery.strategy import DeliveryStrategy, LaunchPlan
lazy from tournament.course.programs import ProgramSource
lazy from tournament.engine.cached_launcher import CachedLauncher
lazy from tournament.engine.program_run import ProgramRun
lazy from tournament.engine.stage import Stage
lazy from tournament.engine.streams.attribution import assign_outputs_to_cases
lazy from tournament.engine.streams.isolated import StreamFindings
lazy from tournament.engine.streams.program import (
    MAX_CASES_PER_LAUNCH,
    StreamCases,
    parse_stream_result,
    split_into_chunks,
)


class StreamDelivery(DeliveryStrategy):
    has_one_line_answers = True

    @override
    def get_extra_inputs(self, kind: Kind) -> Sequence[Input]:
        return kind.simplest_inputs()

    @override
    def create_plan(self, stage: Stage, isolate: bool) -> LaunchPlan:
        cases = build_stream_cases(stage)
        timeout_seconds = stage.workload.execution_config.run_limits.cpu_seconds

        def run_program(program: ProgramSource, launcher: CachedLauncher) -> list[ProgramRun]:
            findings = assign_outputs_to_cases(
                launcher, cases, timeout_seconds, isolate, launcher.program_name
            )
            return [_build_run(stage, program, findings)]

        return run_program

    @override
    def create_reference_plan(self, stage: Stage, isolate: bool) -> LaunchPlan:
        """Launch each case alone, so that an expected answer depends on no other case."""
        delivery = PerCaseDelivery(lambda outcome: parse_stream_result(outcome, 1).to_observation())
        return delivery.create_reference_plan(stage, isolate)

    @override
    def judge_framing(self, observed: Observation) -> Verdict:
        if not observed.output:
            return Verdict.NO_ANSWER
        return Verdict.BAD_OUTPUT if "\n" in observed.output else Verdict.PASS


def build_stream_cases(stage: Stage) -> StreamCases:
    """Return the input indexes of `stage`, grouped by suite and split at the launch size limit."""
    kind = stage.kind
    assert kind
    by_suite = itertools.groupby(
        zip(stage.cases, stage.input_indexes, strict=True), lambda pair: pair[0].suite
    )
    suites = [tuple(input_index for _, input_index in pairs) for _, pairs in by_suite]

    @functools.cache
    def get_shape(input_index: int) -> Hashable:
        return kind.shape(stage.cases_by_input_index[input_index])

    # Ignore rulings, so that adding a ruling invalidates no cached launch.
    expected_answers = {
        input_index: (kind.vet(case) if case.ruled else case).expected or ""
        for input_index, case in stage.cases_by_input_index.items()
    }
    chunks = [chunk for suite in suites for chunk in split_into_chunks(suite, MAX_CASES_PER_LAUNCH)]
    return StreamCases(chunks, stage.probes, stage.extra_input_indexes, get_shape, expected_answers)


def _build_run(stage: Stage, program: ProgramSource, findings: StreamFindings) -> ProgramRun:
    # Store indexes into a lookup table: a large class has tens of millions of observations.
    distinct: dict[Observation, int] = {}
    indexed_rounds = [
        [distinct.setdefault(observation, len(distinct)) for observation in observations]
        for observations in findings.rounds
    ]
    rounds, table = np.array(indexed_rounds, np.min_scalar_type(len(distinct))), list(distinct)

    def iter_observations() -> Iterator[tuple[int, Observation]]:
        for table_indexes in rounds.tolist():
            yield from enumerate(map(table.__getitem__, table_indexes))

    launched_with = findings.launched_with if findings.is_order_dependent else {}
    cases = {
        case_indexes: [stage.cases[index] for index in case_indexes]
        for case_indexes in set(launched_with.values())
    }
    return ProgramRun(
        program,
        iter_observations,
        usual_termination=findings.usual_termination,
        is_order_dependent=findings.is_order_dependent,
        is_nondeterministic=len(rounds) > 1,
        launched_with={index: cases[case_indexes] for index, case_indexes in launched_with.items()},
        is_slow=findings.is_slow,
    )
