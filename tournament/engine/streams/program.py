"""A stream program as the strategies use it: input indexes in, lines and a termination out."""

import sys
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tournament.core.observation import Observation, TerminationReason
from tournament.core.text import split_answer_lines
from tournament.engine.messages import LaunchRequest
from tournament.engine.per_case import LaunchCallback
from tournament.engine.probes import ALWAYS_TIMES_OUT, PROBE_COUNT
from tournament.process.launcher import LaunchOutcome, decode_log
from tournament.process.program_config import LaunchOptions

Stream = tuple[int, ...]

MAX_CASES_PER_LAUNCH = 100  # cases of one suite
MAX_LINE_LENGTH = 200
_MAX_EXTRA_LINES = 2  # enough to detect and to display that there were too many lines
_DEFAULT_OPTIONS = LaunchOptions()


@dataclass(frozen=True)
class StreamCases:
    suites: Sequence[Stream]  # a long suite is split into several
    probes: Sequence[int]  # see probes.py
    simplest: Sequence[int] = ()  # see Kind.simplest_inputs
    # The next two fields only select what to check, and never decide a verdict.
    get_shape: Callable[[int], Hashable] = lambda input_index: None
    expected_answers: Mapping[int, str] = field(default_factory=dict)


class StreamResult(NamedTuple):
    lines: list[str]
    exit_observation: Observation  # the termination, status and stderr, with empty output
    duration_seconds: float
    is_warm: bool
    is_cheap: bool  # warm, with no costly start-up left to repeat

    @property
    def timed_out(self) -> bool:
        return self.exit_observation.termination is TerminationReason.TIME

    def to_observation(self) -> Observation:
        return self.exit_observation._replace(output="\n".join(self.lines))

    def is_equivalent(self, other: StreamResult) -> bool:
        if self.exit_observation.describe() != other.exit_observation.describe():
            return False
        return (
            self.exit_observation.termination is not TerminationReason.EXITED
            or self.lines == other.lines
        )


class GlobalFailure(Exception):
    """The program fails every case, and is not launched on each."""

    def __init__(self, reason: str, observation: Observation) -> None:
        self.reason, self.observation = reason, observation


def parse_stream_result(outcome: LaunchOutcome, input_count: int) -> StreamResult:
    """Convert the `outcome` of a launch of `input_count` inputs, limiting line count and length."""
    lines = split_answer_lines(outcome.stdout)
    if (
        input_count > 1
        and 0 < len(lines) < input_count
        and not outcome.ok
        and outcome.stdout[-1:] != b"\n"
    ):
        lines.pop()  # the last line is incomplete
    del lines[input_count + _MAX_EXTRA_LINES :]
    truncated = {line: sys.intern(line[:MAX_LINE_LENGTH]) for line in set(lines)}
    exit_observation = Observation(
        "", outcome.termination, outcome.status, decode_log(outcome.stderr)
    )
    return StreamResult(
        [truncated[line] for line in lines],
        exit_observation,
        outcome.duration_seconds,
        outcome.is_warm,
        outcome.is_warm and not outcome.is_costly,
    )


class StreamProgram:
    def __init__(self, launch: LaunchCallback, cases: StreamCases, cold: bool) -> None:
        self.usual_termination: Observation | None = (
            None  # set if even clean launches end abnormally
        )
        self._launch = launch
        self._cases = cases
        self._is_cold = cold
        self._solo_results: dict[int, StreamResult] = {}

    def launch_streams(
        self, streams: Sequence[Stream], options: LaunchOptions = _DEFAULT_OPTIONS, attempt: int = 1
    ) -> list[StreamResult]:
        """Launch each of `streams`, possibly concurrently, and return the results in order."""
        options = options._replace(force_cold=options.force_cold or self._is_cold)
        outcomes = self._launch([LaunchRequest(stream, options, attempt) for stream in streams])
        return [
            parse_stream_result(o, len(stream)) for o, stream in zip(outcomes, streams, strict=True)
        ]

    def launch_alone(self, inputs: Iterable[int]) -> dict[int, StreamResult]:
        """Launch each of `inputs` alone, at most once, and return the results by input index."""
        inputs = list(inputs)
        uncached = [
            input_index
            for input_index in dict.fromkeys(inputs)
            if input_index not in self._solo_results
        ]
        self._solo_results.update(
            zip(
                uncached,
                self.launch_streams([(input_index,) for input_index in uncached]),
                strict=True,
            )
        )
        return {input_index: self._solo_results[input_index] for input_index in inputs}

    def find_solo_failures(self, inputs: Iterable[int]) -> dict[int, StreamResult]:
        """Return the results of those `inputs` that would abort a stream or shift its lines."""
        results = self.launch_alone(inputs)
        return {n: result for n, result in results.items() if not self.is_clean((n,), result)}

    def is_clean(self, stream: Stream, result: StreamResult) -> bool:
        """Return whether `result` has one line per case and a normal or habitual termination.

        A termination is habitual if the probes have it too. It is saved in `usual_termination`.
        """
        if not _has_all_answers(stream, result):
            return False
        if result.exit_observation.ok:
            return True
        probes = self._cases.simplest or self._cases.probes
        for order in (probes, probes[::-1]):
            probe_result = self._find_first_answered(order)
            if (
                probe_result is None
                or probe_result.exit_observation.describe() != result.exit_observation.describe()
            ):
                return False
        self.usual_termination = result.exit_observation
        return True

    def get_suspect_positions(self, stream: Stream, result: StreamResult) -> list[int]:
        """Return the positions of the first unanswered and the last answered case, in order."""
        answer_count = len(result.lines)
        positions = (
            (answer_count, answer_count - 1)
            if answer_count and not result.exit_observation.ok
            else ()
        )
        return [position for position in positions if position < len(stream)]

    def check_global_failure(self, broken_result: StreamResult) -> None:
        """Probe the program after a broken launch. Raise `GlobalFailure` if it answers no probe."""
        simplest, probes = self._cases.simplest, self._cases.probes
        if (
            broken_result.timed_out
            and len(probes) == PROBE_COUNT
            and self.launch_alone(probes[:1])[probes[0]].timed_out
        ):
            results = list(self.launch_alone(probes).values())
            if all(result.timed_out and not result.lines for result in results):
                raise GlobalFailure(ALWAYS_TIMES_OUT, results[0].to_observation())
        if simplest and self._find_first_answered(simplest) is None:
            first = self._solo_results[simplest[0]]
            problem = "more than one line" if len(first.lines) > 1 else "no answer"
            reason = (
                f"it gave {problem} to each of the simplest cases "
                f"({first.exit_observation.describe()})"
            )
            raise GlobalFailure(reason, first.to_observation())

    def _find_first_answered(self, inputs: Sequence[int]) -> StreamResult | None:
        for batch in (inputs[:1], inputs[1:]):
            for input_index, result in self.launch_alone(batch).items():
                if _has_all_answers((input_index,), result):
                    return result
        return None


def _has_all_answers(stream: Stream, result: StreamResult) -> bool:
    return len(result.lines) == len(stream) and result.exit_observation.termination in (
        TerminationReason.EXITED,
        TerminationReason.TIME,
    )


def split_into_chunks(stream: Stream, size: int) -> list[Stream]:
    return [stream[start : start + size] for start in range(0, len(stream), size)]
