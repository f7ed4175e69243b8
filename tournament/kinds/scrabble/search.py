"""Search for a case that a program fails. It is the user's own program, so it is not sandboxed."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import override

from rules.board import Position
from rules.fairness import FairnessAuditor
from rules.referee import Referee
from rules.shrink import shrink_position
from tournament.core.errors import UsageError
from tournament.core.observation import TerminationReason
from tournament.engine.messages import LaunchRequest
from tournament.engine.streams.program import Stream, StreamCases, StreamProgram, StreamResult
from tournament.engine.streams.reordering import find_first_difference
from tournament.engine.streams.search import StreamBisector
from tournament.grading.candidates import CandidateEvaluator
from tournament.process.launcher import Launch, LaunchOutcome, run_launch

_INITIAL_BATCH_SIZE = 250
_MAX_BATCH_SIZE = 4000


@dataclass(frozen=True)
class Counterexample:
    """Cases that a program fails: exactly one, unless each of them passes in isolation."""

    positions: Sequence[Position]
    reply: StreamResult


class _RefereeCheckedProgram(StreamProgram):
    """Adapts a program to the engine's stream search. A wrong answer also fails a stream."""

    def __init__(
        self, program: Launch, positions: Sequence[Position], answers: Sequence[str]
    ) -> None:
        super().__init__(partial(map, self._run_request), StreamCases((), ()), cold=True)
        self._program = program
        self._positions = positions
        self._expected_answers = dict(enumerate(answers))

    @override
    def is_clean(self, stream: Stream, reply: StreamResult) -> bool:
        """Return whether all answers are correct. As in a tournament, exit status is ignored."""
        return find_first_difference(stream, reply.lines, self._expected_answers) is None

    @override
    def get_suspect_positions(self, stream: Stream, reply: StreamResult) -> list[int]:
        index = find_first_difference(stream, reply.lines, self._expected_answers) or 0
        return [min(index, len(stream) - 1)]

    def _run_request(self, request: LaunchRequest) -> LaunchOutcome:
        stdin = "".join(
            self._positions[index].to_canonical_text() for index in request.inputs
        ).encode()
        outcome = run_launch(
            replace(self._program, stdin=stdin, use_terminal=request.options.use_terminal)
        )
        if outcome.termination is TerminationReason.NOT_STARTED:
            hint = "a script needs a #! line, and LF line ends"
            raise UsageError(f"{self._program.argv[0]}: {outcome.describe()} ({hint})")
        return outcome


class _PositionEvaluator(CandidateEvaluator[Position, str, Counterexample]):
    """Decides at most one position per batch: the first that is found to fail in isolation."""

    def __init__(self, program: Launch, referee: Referee) -> None:
        super().__init__()
        self._program = program
        self._referee = referee

    @override
    def _vet_candidates(self, candidates: Sequence[Position]) -> list[str]:
        """Return the referee's answers. `shrink_position` proposes only fair positions."""
        return _compute_answers(self._referee, candidates)

    @override
    def _run_candidates(self, expected: Mapping[Position, str]) -> dict[Position, Counterexample]:
        failure = _find_failure_in_batch(self._program, list(expected), list(expected.values()))
        return {failure.positions[0]: failure} if failure and len(failure.positions) == 1 else {}


class FailureFinder:
    def __init__(self, program: Launch, referee: Referee, auditor: FairnessAuditor) -> None:
        self._program = program
        self._referee = referee
        self._auditor = auditor
        self._deadline = 0.0
        self.tested_count = 0

    def find_failure(
        self, positions: Iterator[Position], timeout_seconds: float
    ) -> Counterexample | None:
        """Search for up to `timeout_seconds`, then shrink a failure for up to the same duration."""
        self._deadline = time.monotonic() + timeout_seconds
        batch_size = _INITIAL_BATCH_SIZE
        while time.monotonic() < self._deadline and (batch := list(islice(positions, batch_size))):
            self.tested_count += len(batch)
            batch.sort(key=lambda position: len(position.get_all_tiles()))
            # Generated positions rarely recur, so memoising them would only use memory.
            answers = _compute_answers(self._referee, batch)
            if failure := _find_failure_in_batch(self._program, batch, answers):
                self._deadline = time.monotonic() + timeout_seconds
                return failure if len(failure.positions) > 1 else self._shrink_failure(failure)
            batch_size = min(2 * batch_size, _MAX_BATCH_SIZE)
        return None

    def _shrink_failure(self, initial_failure: Counterexample) -> Counterexample:
        evaluator = _PositionEvaluator(self._program, self._referee)

        def find_first_failing(positions: Sequence[Position]) -> Position | None:
            if time.monotonic() >= self._deadline:
                return None
            return evaluator.find_first_match(positions, bool)

        position = shrink_position(
            initial_failure.positions[0], find_first_failing, self._referee, self._auditor
        )
        return evaluator.results.get(position, initial_failure)


def _compute_answers(referee: Referee, positions: Sequence[Position]) -> list[str]:
    return [referee.judge(position).answer for position in positions]


def _find_failure_in_batch(
    launch: Launch, positions: Sequence[Position], answers: Sequence[str]
) -> Counterexample | None:
    """Return a failure among `positions`, or None if they pass or only time out together.

    Prefer an early case that fails in isolation, since only such cases count in a tournament.
    """
    program = _RefereeCheckedProgram(launch, positions, answers)
    stream = tuple(range(len(positions)))
    (reply,) = program.launch_streams([stream])
    if program.is_clean(stream, reply):
        return None
    search = StreamBisector(program, first_only=True)
    search.search_streams([(stream, reply)])
    for index, isolated_reply in search.failing.items():
        return Counterexample([positions[index]], isolated_reply)
    stream, reply = search.shortest_broken or (stream, reply)
    is_batch_timeout = reply.timed_out
    return (
        None if is_batch_timeout else Counterexample([positions[index] for index in stream], reply)
    )
