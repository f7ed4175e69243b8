"""Fake programs as plain functions, for testing the launch strategies. An input is an integer."""

from tournament.core.case import Case
from tournament.core.observation import TerminationReason
from tournament.core.verdict import Verdict
from tournament.engine import probes
from tournament.engine.streams.attribution import assign_outputs_to_cases
from tournament.engine.streams.program import MAX_CASES_PER_LAUNCH, StreamCases, split_into_chunks
from tournament.grading.judging.judge import judge_observation
from tournament.kinds.scrabble.kind import Scrabble
from tournament.process.launcher import LaunchOutcome

TIMEOUT_SECONDS = 1
SIMPLEST = range(-10, 0)


def make_outcome(
    lines, termination=TerminationReason.EXITED, status=0, duration_seconds=0.0, warm=False
):
    stdout = "".join(f"{line}\n" for line in lines).encode()
    return LaunchOutcome(
        termination, status, stdout, duration_seconds=duration_seconds, is_warm=warm
    )


class FakeLauncher:
    """Calls `program(inputs, options)` once for each distinct request, as the store ensures."""

    def __init__(self, program):
        self.program, self.outcomes = program, {}

    def __call__(self, requests):
        for request in requests:
            if request not in self.outcomes:
                self.outcomes[request] = self.program(request.inputs, request.options)
        return [self.outcomes[request] for request in requests]

    @property
    def timeout_count(self):
        return sum(
            outcome.termination is TerminationReason.TIME for outcome in self.outcomes.values()
        )


def make_stream_cases(suites, simplest=SIMPLEST, **kwargs):
    input_indexes = sorted({input_index for suite in suites for input_index in suite})
    probe_inputs = probes.select_probes([input_indexes], lambda input_index: 1)
    chunks = [
        chunk for suite in suites for chunk in split_into_chunks(tuple(suite), MAX_CASES_PER_LAUNCH)
    ]
    return StreamCases(chunks, probe_inputs, simplest, **kwargs)


def judge_findings(findings):
    """Return each case's answer, or its verdict if it did not produce a valid answer."""
    kind = Scrabble()
    return [
        verdict
        if (
            verdict := judge_observation(
                kind, Case("", 1, expected=observation.output), observation
            )
        )
        is not Verdict.PASS
        else observation.output
        for observation in findings.rounds[0]
    ]


def run_both_strategies(program, cases):
    return [
        judge_findings(
            assign_outputs_to_cases(FakeLauncher(program), cases, TIMEOUT_SECONDS, isolate)
        )
        for isolate in (False, True)
    ]
