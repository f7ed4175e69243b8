"""Find the cases that break a stream, in few launches."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tournament.engine.streams.program import Stream, StreamProgram, StreamResult, split_into_chunks
from tournament.process.program_config import LaunchOptions

_MAX_CONCURRENT_LAUNCHES = 24  # launches
_CHUNK_COUNT_AFTER_TIMEOUT = 16  # each round of bisection would cost a full timeout
_MAX_UNSPLIT_LENGTH = (
    500  # cases: a program may read all of its input before it crashes on the first case
)
# Most runtimes line-buffer output to a terminal, which shows where a program crashed. A terminal
# can also change what a program prints, so these launches only identify suspects.
_TERMINAL_OPTIONS = LaunchOptions(use_terminal=True)


@dataclass
class StreamBisector:
    """Bisects broken streams. Stops at a failure caused by length or state, not by one case."""

    program: StreamProgram
    first_only: bool = False  # launch sequentially, and stop at the first case that fails alone
    failing: dict[int, StreamResult] = field(default_factory=dict)  # the inputs that fail alone
    max_clean_length: int = 0
    shortest_broken: tuple[Stream, StreamResult] | None = None
    _has_unexplained_failure: bool = False
    # (stream to launch, remainder). The remainder is the second half of a bisected stream, or ().
    _pending_streams: list[tuple[Stream, Stream]] = field(default_factory=list)
    _pending_suspects: list[int] = field(default_factory=list)

    def search_streams(self, broken: Sequence[tuple[Stream, StreamResult]]) -> None:
        """Search the `broken` streams, and record the inputs that fail alone in `failing`."""
        for stream, result in self._check_suspects(broken, 0) if self.first_only else broken:
            distinct = tuple(dict.fromkeys(stream))
            if result.timed_out and not self.first_only:
                self._split_stream(distinct, timed_out=True)
            else:
                self._pending_streams.append((distinct, ()))
        while (
            self._pending_streams or self._pending_suspects
        ) and not self._has_unexplained_failure:
            if self.first_only and self.failing:
                return
            self._run_round()

    def _run_round(self) -> None:
        batch_size = 1 if self.first_only else _MAX_CONCURRENT_LAUNCHES
        batch, self._pending_streams = (
            self._pending_streams[-batch_size:],
            self._pending_streams[:-batch_size],
        )
        results = self.program.launch_streams([stream for stream, _ in batch], _TERMINAL_OPTIONS)
        broken = []
        for (stream, remainder), result in zip(batch, results, strict=True):
            if not self.program.is_clean(stream, result):
                broken.append((stream, result))
                self._pending_streams += [(remainder, ())] if remainder else []
                continue
            self.max_clean_length = max(self.max_clean_length, len(stream))
            if (
                remainder
            ):  # the failure must be in the second half, so split it without launching it
                self._split_stream(remainder, timed_out=False)
        for rank in (0, 1):
            broken = self._check_suspects(broken, rank)
        for stream, result in broken:
            self._split_stream(stream, result.timed_out and not self.first_only)
            if not self.shortest_broken or len(stream) < len(self.shortest_broken[0]):
                self.shortest_broken = stream, result
        suspects, self._pending_suspects = self._pending_suspects, []
        self._has_unexplained_failure |= len(self._record_solo_failures(suspects)) < len(
            set(suspects)
        )

    def _check_suspects(
        self, broken: Sequence[tuple[Stream, StreamResult]], rank: int
    ) -> list[tuple[Stream, StreamResult]]:
        """Queue the cases after each suspect that fails alone. Return the unexplained streams."""
        positions = [
            next(iter(self.program.get_suspect_positions(*pair)[rank:]), None) for pair in broken
        ]
        pairs = list(zip(broken, positions, strict=True))
        failures = self._record_solo_failures(
            [stream[position] for (stream, _), position in pairs if position is not None]
        )
        unexplained = []
        for (stream, result), position in pairs:
            if position is None or stream[position] not in failures:
                unexplained.append((stream, result))
                continue
            remainder = stream[position + 1 :]
            size = (
                len(remainder)
                if len(remainder) <= _MAX_UNSPLIT_LENGTH and not result.timed_out
                else -(-len(remainder) // 2)
            )
            self._pending_streams += [
                (chunk, ()) for chunk in split_into_chunks(remainder, size or 1)
            ]
        return unexplained

    def _split_stream(self, broken: Stream, timed_out: bool) -> None:
        """Queue parts of the stream `broken`, or test its cases alone if it is short enough."""
        if len(broken) <= (_CHUNK_COUNT_AFTER_TIMEOUT if timed_out else 0):
            self._has_unexplained_failure |= not self._record_solo_failures(broken)
        elif len(broken) == 1:
            self._pending_suspects.append(broken[0])
        elif timed_out:
            size = -(-len(broken) // _CHUNK_COUNT_AFTER_TIMEOUT)
            self._pending_streams += [(chunk, ()) for chunk in split_into_chunks(broken, size)]
        else:
            self._pending_streams.append((broken[: len(broken) // 2], broken[len(broken) // 2 :]))

    def _record_solo_failures(self, inputs: Sequence[int]) -> dict[int, StreamResult]:
        failures = self.program.find_solo_failures(inputs)
        self.failing |= failures
        return failures
