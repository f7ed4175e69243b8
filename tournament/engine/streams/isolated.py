"""Launch each suite separately. This defines the correct verdicts: see docs/design/streams.md."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

from tournament.core.observation import Observation
from tournament.engine.per_case import ATTEMPT_COUNT
from tournament.engine.streams.program import Stream, StreamProgram, StreamResult, split_into_chunks
from tournament.engine.streams.reordering import (
    find_broken_substreams,
    find_first_difference,
    reorder_stream,
)
from tournament.process.program_config import LaunchOptions

_logger = logging.getLogger(__name__)

MIN_CHUNK_SIZE = 15  # cases: a program must handle a typical suite's length in one launch
_CHUNK_SIZES = (50, MIN_CHUNK_SIZE)


@dataclass
class StreamFindings:
    """The results of a stream strategy. A case index refers to the concatenation of all suites."""

    # One observation per case, with two more rounds for a nondeterministic program.
    rounds: list[list[Observation]]
    launched_with: dict[int, Stream] = field(default_factory=dict)  # case indexes in its launch
    is_order_dependent: bool = False
    is_slow: bool = False  # a suite was split into chunks, or run with an extended timeout
    usual_termination: Observation | None = None


@dataclass(frozen=True)
class _AttributedLaunch:
    """A launch whose output lines are assigned to `case_indexes` by position."""

    case_indexes: Stream
    result: StreamResult
    extra_seconds: float = 0


class IsolatedStrategy:
    def __init__(
        self,
        program: StreamProgram,
        suites: Sequence[Stream],
        timeout_seconds: float,
        program_name: str = "",
    ) -> None:
        """`timeout_seconds` is the time limit of one launch."""
        self._program = program
        self._program_name = program_name
        self._suites = suites
        self._timeout_seconds = timeout_seconds
        self._inputs = [input_index for suite in suites for input_index in suite]
        self._is_order_dependent = self._is_slow = False

    def collect_findings(self) -> StreamFindings:
        launches = self._launch_suites()
        rounds = [launches]
        if self._is_order_dependent:  # nondeterminism also looks like order dependence
            _logger.info(
                "%r: answers depend on case order; repeating each launch", self._program_name
            )
            repeated = self._rerun_launches(launches, 2)
            if not all(
                a.result.is_equivalent(b.result) for a, b in zip(launches, repeated, strict=True)
            ):
                _logger.info(
                    "%r: repeated launches differ; launching each suite %d times",
                    self._program_name,
                    ATTEMPT_COUNT,
                )
                rounds += [
                    self._rerun_launches(launches, attempt)
                    for attempt in range(2, ATTEMPT_COUNT + 1)
                ]
        return StreamFindings(
            [self._build_observations(round_launches) for round_launches in rounds],
            {
                case_index: launch.case_indexes
                for launch in launches
                for case_index in launch.case_indexes
            },
            self._is_order_dependent,
            self._is_slow,
            self._program.usual_termination,
        )

    def _launch_suites(self) -> list[_AttributedLaunch]:
        """Launch each suite, then relaunch broken suites without the cases that fail alone."""
        program, suites = self._program, self._suites
        results: list[StreamResult] = []
        for batch in (suites[:1], suites[1:]):  # one suite is enough to detect a global failure
            for suite, result in zip(batch, program.launch_streams(batch), strict=True):
                if not program.is_clean(suite, result):
                    program.check_global_failure(result)
                results.append(result)
        broken = self._find_broken_suites(results)
        if broken:
            _logger.info(
                "%r: launching each case alone in suites with missing or extra lines: %d",
                self._program_name,
                len(broken),
            )
        failing = program.find_solo_failures(
            input_index for index in broken for input_index in suites[index]
        )
        launches, remainders, start = list[_AttributedLaunch](), list[Stream](), 0
        for index, suite in enumerate(suites):
            case_indexes = tuple(range(start, start := start + len(suite)))
            if index not in broken:
                launches.append(_AttributedLaunch(case_indexes, results[index]))
                continue
            excluded = [
                case_index for case_index in case_indexes if self._inputs[case_index] in failing
            ]
            launches += [
                _AttributedLaunch((case_index,), failing[self._inputs[case_index]])
                for case_index in excluded
            ]
            remainders += filter(
                None,
                [tuple(case_index for case_index in case_indexes if case_index not in excluded)],
            )
        return launches + self._launch_in_chunks(remainders)

    def _find_broken_suites(self, results: Sequence[StreamResult]) -> set[int]:
        """Return the indexes of the suites whose launch did not print exactly one line per case.

        Each clean suite is relaunched in another order, which also detects order dependence.
        """
        program, suites = self._program, self._suites
        clean = [i for i, suite in enumerate(suites) if program.is_clean(suite, results[i])]
        broken = set(range(len(suites))).difference(clean)
        answers = {i: dict(zip(suites[i], results[i].lines, strict=True)) for i in clean}
        orders = {i: reorder_stream(suites[i], answers[i]) for i in clean if len(suites[i]) > 1}
        reordered_results = program.launch_streams(list(orders.values()))
        for (index, order), result in zip(orders.items(), reordered_results, strict=True):
            suite, position = (
                suites[index],
                find_first_difference(order, result.lines, answers[index]),
            )
            if position is None and len(set(answers[index].values())) > 1:
                continue
            nearby_inputs = () if position is None else order[max(position - 1, 0) : position + 2]
            # If all answers are equal, extra and missing lines can cancel out in any substream.
            is_suspect = position is None or find_broken_substreams(program, suite, nearby_inputs)
            if is_suspect and any(
                len(solo_result.lines) > 1 for solo_result in program.launch_alone(suite).values()
            ):
                broken.add(index)
            elif position is not None and (
                position < len(result.lines) or len(order) <= MIN_CHUNK_SIZE
            ):
                self._is_order_dependent = True
        return broken

    def _launch_in_chunks(self, groups: list[Stream]) -> list[_AttributedLaunch]:
        """Launch `groups` of cases that are clean alone. Split a launch that ends early."""
        launches = []
        while groups:
            chunks = []
            streams = list(map(self._to_stream, groups))
            results = self._program.launch_streams(streams)
            for case_indexes, stream, result in zip(groups, streams, results, strict=True):
                ended_early = (
                    len(result.lines) < len(case_indexes) or not result.exit_observation.ok
                )
                if self._program.is_clean(stream, result):
                    launches.append(_AttributedLaunch(case_indexes, result))
                elif ended_early and len(case_indexes) > MIN_CHUNK_SIZE:
                    _logger.info(
                        "%r: a launch of %d cases ended early; splitting it",
                        self._program_name,
                        len(case_indexes),
                    )
                    chunks += split_into_chunks(
                        case_indexes, next(n for n in _CHUNK_SIZES if n < len(case_indexes))
                    )
                    self._is_slow = True
                else:
                    launches.append(self._retry_with_extra_time(case_indexes, result))
            groups = chunks
        return launches

    def _retry_with_extra_time(
        self, case_indexes: Stream, result: StreamResult
    ) -> _AttributedLaunch:
        """Retry a timed-out launch with extra time, or else mark the program as order-dependent.

        Each case met the timeout alone, so the extra time is based on the sum of those launches.
        """
        stream = self._to_stream(case_indexes)
        extra_seconds = 2 * sum(
            solo_result.duration_seconds
            for solo_result in self._program.launch_alone(stream).values()
        )
        if (
            result.timed_out
            and len(result.lines) < len(case_indexes)
            and extra_seconds > self._timeout_seconds
        ):
            _logger.info(
                "%r: a launch of %d cases timed out; retrying with %.1f extra seconds",
                self._program_name,
                len(case_indexes),
                extra_seconds,
            )
            (result,) = self._program.launch_streams(
                [stream], LaunchOptions(extra_seconds=extra_seconds)
            )
            self._is_slow = True
            self._is_order_dependent |= len(result.lines) != len(case_indexes)
            return _AttributedLaunch(case_indexes, result, extra_seconds)
        self._is_order_dependent = True
        return _AttributedLaunch(case_indexes, result)

    def _rerun_launches(
        self, launches: Sequence[_AttributedLaunch], attempt: int
    ) -> list[_AttributedLaunch]:
        """Rerun `launches` as `attempt`. Reuse those that timed out or needed extra time."""
        repeatable = [
            launch for launch in launches if not (launch.result.timed_out or launch.extra_seconds)
        ]
        results = self._program.launch_streams(
            [self._to_stream(launch.case_indexes) for launch in repeatable], attempt=attempt
        )
        new_results = {
            launch.case_indexes: result for launch, result in zip(repeatable, results, strict=True)
        }
        return [
            _AttributedLaunch(
                launch.case_indexes, new_results.get(launch.case_indexes, launch.result)
            )
            for launch in launches
        ]

    def _build_observations(self, launches: Sequence[_AttributedLaunch]) -> list[Observation]:
        """Return one observation per case. A printed answer counts however the launch ended."""
        observations = [Observation()] * len(self._inputs)
        for launch in launches:
            case_indexes, result = launch.case_indexes, launch.result
            for position, case_index in enumerate(case_indexes):
                if len(case_indexes) == 1:
                    observations[case_index] = result.to_observation()
                elif position < len(result.lines):
                    observations[case_index] = Observation(result.lines[position])
                else:
                    observations[case_index] = result.exit_observation
        return observations

    def _to_stream(self, case_indexes: Stream) -> Stream:
        return tuple(self._inputs[case_index] for case_index in case_indexes)
