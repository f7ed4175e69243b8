"""Run suites on one program: many in a launch, and again without a test that ended the process.

This is a pure function of the `launch` callback, so the store can replay it.
"""

import logging
import zlib
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tournament.core.case import Input
from tournament.core.errors import Fault
from tournament.core.observation import Observation, TerminationReason
from tournament.engine.messages import LaunchRequest
from tournament.engine.per_case import LaunchCallback
from tournament.kinds.unit.protocol import (
    MAX_TESTS,
    Transcript,
    UnitTestResult,
    format_record,
    parse_transcripts,
)
from tournament.process.launcher import LaunchOutcome, decode_log
from tournament.process.program_config import LaunchOptions

_logger = logging.getLogger(__name__)

SEED_COUNT = 10
_START_UP_SECONDS = 60


class SuiteJob(NamedTuple):
    input_index: int
    author: str  # selects its launch, so that editing a suite leaves other launches cached
    test_count: int
    needs_own_launch: bool  # it shares one only with itself, under other seeds
    seed: int = 0  # of its random numbers
    max_abort_count: int = MAX_TESTS  # each costs a launch; the next one fails the whole suite


def build_control_inputs() -> list[Input]:
    """Return the records that may precede a suite: each test to skip, then each seed."""
    skip_records = [format_record("skip", index) for index in range(MAX_TESTS)]
    seed_records = [format_record("seed", seed) for seed in range(SEED_COUNT)]
    return list(map(Input, [*skip_records, *seed_records]))


@dataclass
class _PendingSuite:
    job: SuiteJob
    is_alone: bool
    aborted_results: list[UnitTestResult] = field(default_factory=list)


class SuiteLauncher:
    def __init__(
        self,
        launch: LaunchCallback,
        control_indexes: Sequence[int],
        timeout_seconds: float,
        max_batch_size: int,
        program_name: str = "",
    ) -> None:
        """`control_indexes` has the input index of each of `build_control_inputs()`.

        `max_batch_size` bounds the mean number of suites in a launch.
        """
        self._launch = launch
        self._control_indexes = control_indexes
        self._timeout_seconds = timeout_seconds
        self._max_batch_size = max_batch_size
        self._program_name = program_name

    def run_suites(
        self, jobs: Sequence[SuiteJob], isolate: bool = False, hash_seed: int = 0
    ) -> dict[SuiteJob, Transcript]:
        """Return each job's final transcript."""
        transcripts: dict[SuiteJob, Transcript] = {}
        pending = [_PendingSuite(job, isolate) for job in jobs]
        while pending:
            batches = _split_into_batches(pending, self._max_batch_size)
            outcomes = self._launch([self._build_request(batch, hash_seed) for batch in batches])
            pending = []
            for batch, outcome in zip(batches, outcomes, strict=True):
                begun = parse_transcripts(outcome.stdout) or [_describe_start_failure(outcome)]
                for suite, transcript in zip(batch, begun, strict=False):
                    if self._finish_suite(suite, transcript, outcome, len(batch)):
                        transcripts[suite.job] = transcript
                    else:
                        pending.append(suite)
                pending += batch[len(begun) :]
        return transcripts

    def _build_request(self, batch: Sequence[_PendingSuite], hash_seed: int) -> LaunchRequest:
        input_indexes: list[int] = []
        for suite in batch:
            input_indexes += [self._control_indexes[r.index] for r in suite.aborted_results]
            input_indexes.append(self._control_indexes[MAX_TESTS + suite.job.seed])
            input_indexes.append(suite.job.input_index)
        # The driver limits each test. This limit only ends a launch whose driver was disabled.
        test_count = batch[0].job.test_count if len(batch) == 1 else len(batch)
        extra_seconds = _START_UP_SECONDS + 2 * test_count * self._timeout_seconds
        options = LaunchOptions(extra_seconds=extra_seconds, hash_seed=hash_seed, force_cold=True)
        return LaunchRequest(tuple(input_indexes), options)

    def _finish_suite(
        self, suite: _PendingSuite, transcript: Transcript, outcome: LaunchOutcome, batch_size: int
    ) -> bool:
        """Complete `transcript` and return True, or prepare `suite` for another launch."""
        can_resume = len(suite.aborted_results) < suite.job.max_abort_count
        if not (transcript.is_closed or transcript.abort):
            if batch_size > 1:  # another suite may have used up the launch's limits
                _logger.info("%r: a shared launch ended early; isolating", self._program_name)
                suite.is_alone = True
                return False
            transcript.abort = Observation("", outcome.termination, outcome.status)
            can_resume &= outcome.termination is not TerminationReason.TIME
        if transcript.abort and transcript.results and can_resume:
            last_result = transcript.results[-1]
            if all(last_result.index != result.index for result in suite.aborted_results):
                # Start again from the first test, on whose effects later ones may depend.
                last_result.failure = transcript.abort
                suite.aborted_results.append(last_result)
                return False
        if transcript.abort:  # no canary has confirmed these results
            transcript.results.clear()
        transcript.results += suite.aborted_results
        transcript.results.sort(key=lambda result: result.index)
        return True


def _split_into_batches(
    suites: Sequence[_PendingSuite], max_batch_size: int
) -> list[list[_PendingSuite]]:
    batch_count = 1 << ((len(suites) - 1) // max_batch_size).bit_length()
    batches = defaultdict[Hashable, list[_PendingSuite]](list)
    for suite in suites:
        job = suite.job
        key: Hashable = zlib.crc32(job.author.encode(errors="replace")) % batch_count
        if suite.is_alone or job.needs_own_launch:
            key = (job.input_index, job.seed if suite.is_alone else None)
        batches[key].append(suite)
    return list(batches.values())


def _describe_start_failure(outcome: LaunchOutcome) -> Transcript:
    """Return the transcript of a launch that reached a limit before its first suite began."""
    if outcome.termination in (TerminationReason.EXITED, TerminationReason.NOT_STARTED):
        error_output = decode_log(outcome.stderr).strip()[-500:]
        raise Fault(f"the test framework did not start ({outcome.describe()}): {error_output}")
    return Transcript(abort=Observation("", outcome.termination))
