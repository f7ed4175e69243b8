"""Run a program on all suites in one stream, and verify that pooling changes no verdict.

Start-up dominates the cost of a launch. So all suites run in one stream, then in another order, and
a few also run separately. If any answer seems to depend on more than its own case, this strategy
raises `IsolationRequired`, and `IsolatedStrategy` decides.
"""

import logging
from collections.abc import Sequence
from itertools import chain

from tournament.core.observation import Observation
from tournament.engine.failure_signatures import get_termination_signature
from tournament.engine.streams.boundaries import BoundarySelector
from tournament.engine.streams.isolated import StreamFindings
from tournament.engine.streams.program import (
    MAX_CASES_PER_LAUNCH,
    GlobalFailure,
    Stream,
    StreamCases,
    StreamProgram,
    StreamResult,
    split_into_chunks,
)
from tournament.engine.streams.reordering import (
    find_broken_substreams,
    find_first_difference,
    reorder_stream,
)
from tournament.engine.streams.search import StreamBisector
from tournament.process.program_config import LaunchOptions

_logger = logging.getLogger(__name__)

_WARM_CHECK_SUITE_COUNT = 6  # extra suites to launch separately, if warm launches are cheap
_MAX_SUITES_FOR_FULL_CHECK = 30  # with at most this many suites, each is launched separately
_MAX_WARM_SOLO_LAUNCHES = 5000  # cases: this many launches take about as long as two search rounds
_RANDOM_SUBSTREAM_COUNT = 20  # all miss a wrong line count with a probability of at most 2**-20
_COLD, _WARM = LaunchOptions(force_cold=True), LaunchOptions()


class IsolationRequired(Exception):
    """Pooling might give this program different verdicts than `IsolatedStrategy` does."""


class _RestartPooling(Exception):
    """A failing case or a maximum stream length was found, so the streams must be rebuilt."""


class PooledStrategy:
    def __init__(self, program: StreamProgram, cases: StreamCases, program_name: str = "") -> None:
        self._program_name = program_name
        self._program = program
        self._cases = cases
        self._failing: dict[
            int, StreamResult
        ] = {}  # inputs that fail alone, excluded from the streams
        self._max_stream_length: int | None = None  # set if the program fails on longer streams
        self._has_cheap_launch = False
        self._hangs_cold = False  # a cold hang is confirmed; rechecking it would cost a timeout

    def collect_findings(self) -> StreamFindings:
        while True:
            try:
                answers = self._collect_answers()
                break
            except _RestartPooling:
                continue
            except (
                GlobalFailure
            ) as failure:  # only the isolated strategy, which is never warm, decides this
                raise IsolationRequired(failure.reason) from failure
        self._check_failures_cold()
        observations_by_line = {line: Observation(line) for line in set(answers.values())}
        observations_by_input = {
            input_index: observations_by_line[line] for input_index, line in answers.items()
        }
        observations_by_input |= {
            input_index: result.to_observation() for input_index, result in self._failing.items()
        }
        observations = [
            observations_by_input[input_index]
            for suite in self._cases.suites
            for input_index in suite
        ]
        return StreamFindings([observations], usual_termination=self._program.usual_termination)

    def _collect_answers(self) -> dict[int, str]:
        """Run and cross-check the pooled streams. Return the answers by input index."""
        suites, failing = self._cases.suites, self._failing
        if failing:
            suites = [s for suite in suites if (s := tuple(n for n in suite if n not in failing))]
        if not suites:
            return {}
        boundaries = BoundarySelector(suites, self._cases)
        # Keep the authors' order, so that each case has the same predecessor as in its suite.
        # This launch is cold, so every later warm answer is checked against a cold one.
        streams = self._pack_suites(boundaries.add_boundary_cases(suites))
        stream = tuple(chain.from_iterable(streams))
        lines = self._collect_lines(streams, _COLD)
        answers = dict(zip(stream, lines, strict=True))
        self._verify_lines(streams, answers, lines)

        checked_suites = boundaries.select_suites_to_check(answers)
        reordered_streams = boundaries.add_boundary_cases([reorder_stream(stream, answers)])
        reordered_streams = split_into_chunks(
            tuple(chain.from_iterable(reordered_streams)),
            self._max_stream_length or len(stream) * 3,
        )
        self._verify_lines(
            [*reordered_streams, *checked_suites],
            answers,
            self._collect_lines([*reordered_streams, *checked_suites]),
        )
        if self._has_cheap_launch:
            sample_size = (
                len(suites)
                if len(suites) <= _MAX_SUITES_FOR_FULL_CHECK
                else _WARM_CHECK_SUITE_COUNT
            )
            sampled_suites = [suites[n * len(suites) // sample_size] for n in range(sample_size)]
            self._verify_lines(sampled_suites, answers, self._collect_lines(sampled_suites))
        if len(set(lines)) == 1:  # if all answers are equal, reordering cannot reveal shifted lines
            self._check_substreams(streams, (), _RANDOM_SUBSTREAM_COUNT)
        return answers

    def _pack_suites(self, suites: Sequence[Stream]) -> list[Stream]:
        """Concatenate complete `suites` into streams of at most `_max_stream_length` cases."""
        streams: list[list[int]] = [[]]
        for suite in suites:
            if self._max_stream_length and len(streams[-1]) + len(suite) > self._max_stream_length:
                streams.append([])
            streams[-1] += suite
        return list(map(tuple, streams))

    def _collect_lines(
        self, streams: Sequence[Stream], options: LaunchOptions = _WARM
    ) -> list[str]:
        """Launch `streams` and return one line per case. Raise if a stream is broken."""
        results = self._program.launch_streams(streams, options)
        self._has_cheap_launch |= any(result.is_cheap for result in results)
        pairs = zip(streams, results, strict=True)
        if broken := [pair for pair in pairs if not self._program.is_clean(*pair)]:
            self._diagnose_broken_streams(broken)
        return [line for result in results for line in result.lines]

    def _verify_lines(
        self, streams: Sequence[Stream], answers: dict[int, str], lines: list[str]
    ) -> None:
        """Raise `IsolationRequired` or `_RestartPooling` if `lines` differ from `answers`."""
        stream = tuple(chain.from_iterable(streams))
        if (position := find_first_difference(stream, lines, answers)) is not None:
            self._check_substreams(streams, stream[max(position - 1, 0) : position + 2])
            raise IsolationRequired("an answer differs between launches")

    def _check_substreams(
        self, streams: Sequence[Stream], nearby_inputs: Sequence[int], random_count: int = 0
    ) -> None:
        for stream in streams:
            if broken_substreams := find_broken_substreams(
                self._program, tuple(dict.fromkeys(stream)), nearby_inputs, random_count
            )[-1:]:
                self._diagnose_broken_streams(
                    list(
                        zip(
                            broken_substreams,
                            self._program.launch_streams(broken_substreams),
                            strict=True,
                        )
                    )
                )

    def _diagnose_broken_streams(self, broken: Sequence[tuple[Stream, StreamResult]]) -> None:
        """Find why the `broken` launches failed. Raise `_RestartPooling` or `IsolationRequired`."""
        program, search = self._program, StreamBisector(self._program)
        timed_out = [result for _, result in broken if result.timed_out]
        program.check_global_failure(timed_out[0] if timed_out else broken[0][1])
        if timed_out and not self._failing and self._should_launch_all_alone():
            _logger.info("%r: a stream timed out; launching each input alone", self._program_name)
            failures = program.find_solo_failures(chain.from_iterable(self._cases.suites))
        else:
            search.search_streams(broken)
            failures = search.failing
        if failures:
            _logger.info(
                "%r: excluding inputs that fail alone from the pooled streams: %d",
                self._program_name,
                len(failures),
            )
            self._failing |= failures
            self._check_fails_mid_stream(
                min(failures, key=lambda input_index: failures[input_index].timed_out)
            )
        elif (
            MAX_CASES_PER_LAUNCH
            <= search.max_clean_length
            < max(len(stream) for stream, _ in broken)
        ):
            self._max_stream_length = search.max_clean_length
            _logger.info(
                "%r: long streams fail; relaunching with at most %d cases each",
                self._program_name,
                self._max_stream_length,
            )
        else:
            raise IsolationRequired("a stream fails, but none of its cases fails alone")
        raise _RestartPooling

    def _should_launch_all_alone(self) -> bool:
        """Return whether launching every case alone is faster than searching for the hangs.

        It costs one timeout per hang, and those elapse concurrently. That is faster if launches are
        cheap or hangs are common.
        """
        program, probes = self._program, self._cases.probes
        is_cheap = any(result.is_cheap for result in program.launch_alone(probes[:1]).values())
        if is_cheap and sum(map(len, self._cases.suites)) <= _MAX_WARM_SOLO_LAUNCHES:
            return True
        return sum(result.timed_out for result in program.find_solo_failures(probes).values()) > 1

    def _check_fails_mid_stream(self, failing: int) -> None:
        """Raise `IsolationRequired` if the input `failing` is clean between two clean cases.

        A case that fails only at the start or the end of the input passes in most suites.
        """
        candidates = (
            n for n in chain(self._cases.simplest, self._cases.probes) if n not in self._failing
        )
        clean_input = next(
            (n for n in candidates if not self._program.find_solo_failures([n])), None
        )
        if clean_input is None:
            return
        stream = (clean_input, failing, clean_input)
        (result,) = self._program.launch_streams([stream], _COLD)
        if self._program.is_clean(stream, result):
            raise IsolationRequired("a case fails alone, but not in the middle of a cold stream")
        self._hangs_cold |= result.timed_out and len(result.lines) <= 1

    def _check_failures_cold(self) -> None:
        """Repeat one warm failure of each signature cold. Raise if any differs."""
        warm_failures = {
            get_termination_signature(result.exit_observation): input_index
            for input_index, result in self._failing.items()
            if result.is_warm and not (result.timed_out and self._hangs_cold)
        }
        sample = list(warm_failures.values())
        results = self._program.launch_streams([(input_index,) for input_index in sample], _COLD)
        if not all(self._failing[n].is_equivalent(r) for n, r in zip(sample, results, strict=True)):
            raise IsolationRequired("warm and cold outcomes differ")
