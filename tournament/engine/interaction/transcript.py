"""A bounded record of an interaction, in the notation of Kattis's .interaction files."""

FROM_INTERACTOR, FROM_PROGRAM = b"< ", b"> "
# The last lines usually show the failure. Together these fit the excerpts that reports show.
_HEAD_LINE_COUNT, _TAIL_LINE_COUNT = 8, 14
_MAX_LINE_BYTES = 80


class InteractionTranscript:
    def __init__(self) -> None:
        self._lines: list[bytes] = []
        self._omitted_count = 0
        self._unterminated_prefix = b""  # the last line's prefix, if that line may continue

    def append_chunk(self, prefix: bytes, chunk: bytes) -> None:
        """Record `chunk`, whose sender is `prefix`. It may begin or end in the middle of a line."""
        if prefix == self._unterminated_prefix:
            chunk = self._lines.pop().removeprefix(prefix) + chunk
        self._unterminated_prefix = b"" if chunk.endswith(b"\n") else prefix
        lines = chunk.removesuffix(b"\n").split(b"\n")
        self._drop_middle_lines(lines)
        self._lines += [prefix + _truncate_line(line) for line in lines]
        self._drop_middle_lines(self._lines)

    def format_lines(self) -> bytes:
        lines = list(self._lines)
        if self._omitted_count:
            lines.insert(_HEAD_LINE_COUNT, b"[lines left out: %d]" % self._omitted_count)
        return b"".join(line + b"\n" for line in lines)

    def _drop_middle_lines(self, lines: list[bytes]) -> None:
        self._omitted_count += max(len(lines) - _HEAD_LINE_COUNT - _TAIL_LINE_COUNT, 0)
        del lines[_HEAD_LINE_COUNT:-_TAIL_LINE_COUNT]


def _truncate_line(line: bytes) -> bytes:
    return line if len(line) <= _MAX_LINE_BYTES else line[:_MAX_LINE_BYTES] + b"..."
