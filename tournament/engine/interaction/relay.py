"""Copy data between a program and its interactor, and decide when each receives EOF."""

import os
import select
import threading
from dataclasses import dataclass, field
from multiprocessing.connection import Connection

from tournament.engine.interaction.transcript import (
    FROM_INTERACTOR,
    FROM_PROGRAM,
    InteractionTranscript,
)

_CHUNK_BYTES = 1 << 16
_MAX_UNREAD_BYTES = 1 << 20  # the interactor blocks if it is this far ahead of the program


@dataclass(eq=False)
class _Stream:
    """One direction of the interaction. A descriptor is None once it is closed."""

    prefix: bytes
    source: int | None
    destination: int | None
    buffer: bytearray = field(default_factory=bytearray)
    total_bytes: int = 0

    def close_source(self) -> None:
        if self.source is not None:
            os.close(self.source)
            self.source = None

    def close_destination(self) -> None:
        if self.destination is not None:
            os.close(self.destination)
            self.destination = None

    def flush_buffer(self) -> None:
        """Write without blocking. Discard the data if the reader has closed its pipe."""
        try:
            if self.destination is None:
                self.buffer.clear()
            elif self.buffer:
                del self.buffer[: os.write(self.destination, self.buffer)]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self.buffer.clear()

    @property
    def is_drained(self) -> bool:
        return self.source is None and not self.buffer


class Relay(threading.Thread):
    """Runs until both processes have terminated. It owns the four descriptors."""

    def __init__(
        self,
        program_pipes: tuple[int, int],
        interactor_pipes: tuple[int, int],
        max_output_bytes: int,
        connection: Connection,
    ) -> None:
        """Each pair is (its stdin's write end, its stdout's read end).

        `connection` delivers one message: whether the program exited with status 0.
        """
        super().__init__(daemon=True)
        self.transcript = InteractionTranscript()
        self.has_program_succeeded: bool | None = None  # None while it runs
        self._queries = _Stream(FROM_PROGRAM, program_pipes[1], interactor_pipes[0])
        self._replies = _Stream(FROM_INTERACTOR, interactor_pipes[1], program_pipes[0])
        self._max_output_bytes = max_output_bytes
        self._connection = connection
        for descriptor in (program_pipes[0], interactor_pipes[0]):
            os.set_blocking(descriptor, False)

    @property
    def reply_bytes(self) -> int:
        return self._replies.total_bytes

    @property
    def is_over_output_limit(self) -> bool:
        return self._queries.total_bytes > self._max_output_bytes

    @property
    def is_failure_delivered(self) -> bool:
        """Whether the program has failed, and all of its output was passed to the interactor."""
        has_failed = self.has_program_succeeded is False or self.is_over_output_limit
        return has_failed and self._queries.is_drained

    def run(self) -> None:
        try:
            while self._copy_data():
                pass
        finally:
            for stream in (self._queries, self._replies):
                stream.close_source()
                stream.close_destination()

    def _copy_data(self) -> bool:
        """Wait for a descriptor and serve it. Return False once there is nothing more to copy."""
        queries, replies = streams = self._queries, self._replies
        readers = [
            queries.source,
            replies.source if len(replies.buffer) < _MAX_UNREAD_BYTES else None,
        ]
        if self.has_program_succeeded is None:
            readers.append(self._connection.fileno())
        is_finished = self.has_program_succeeded is not None and replies.source is None
        readable, _, _ = select.select(
            [descriptor for descriptor in readers if descriptor is not None],
            [s.destination for s in streams if s.buffer and s.destination is not None],
            (),
            0 if is_finished else None,
        )
        for stream in streams:
            if stream.source in readable:
                self._read_chunk(stream)
            stream.flush_buffer()
        if self._connection.fileno() in readable:
            try:
                self.has_program_succeeded = self._connection.recv()
            except EOFError, OSError:  # the worker has exited
                self.has_program_succeeded = False
        if replies.is_drained:
            replies.close_destination()
        if queries.is_drained and self.has_program_succeeded and not self.is_over_output_limit:
            queries.close_destination()
        return bool(readable) or not is_finished

    def _read_chunk(self, stream: _Stream) -> None:
        assert stream.source is not None
        if chunk := os.read(stream.source, _CHUNK_BYTES):
            stream.total_bytes += len(chunk)
            stream.buffer += chunk
            self.transcript.append_chunk(stream.prefix, chunk)
        if not chunk or (stream is self._queries and self.is_over_output_limit):
            stream.close_source()
