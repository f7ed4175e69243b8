"""Dragon-Runner's test format: INPUT:, CHECK: and their variants, in comments."""

import re
from dataclasses import dataclass

from tournament.core.text import decode_output, is_binary

INPUT, CHECK, CHECK_EMPTY = "INPUT", "CHECK", "CHECK_EMPTY"
_DIRECTIVE = re.compile(rf"({INPUT}|{CHECK})(_FILE)?:|({CHECK_EMPTY}):")


@dataclass(frozen=True)
class Directive:
    line: int
    stream: str  # INPUT, CHECK or CHECK_EMPTY
    is_file_reference: bool  # True for INPUT_FILE and CHECK_FILE, where `text` is a path
    text: str


def extract_directives(text: str, comment_prefix: str) -> tuple[str, list[Directive]]:
    """Return the source `text` with its directives removed, and the directives.

    A program that could read the CHECK lines would only have to print them. The comment markers
    remain, so that the line numbers of the code do not change.
    """
    lines, directives = [], []
    last_code_line = 0  # number of the last line that is not directive-only
    for line_number, line in enumerate(text.removesuffix("\n").split("\n") if text else [], 1):
        comment_index = line.find(comment_prefix)
        match = (
            _DIRECTIVE.search(line, comment_index + len(comment_prefix))
            if comment_index >= 0
            else None
        )
        if match:
            stream = match[1] or match[3]
            directives.append(Directive(line_number, stream, bool(match[2]), line[match.end() :]))
            line = line[: match.start()].rstrip()
        lines.append(f"{line}\n")
        is_trailing_blank = (
            not line.strip() and last_code_line < line_number - 1
        )  # blank line after a trailing directive
        if not is_trailing_blank and (not match or line.strip() != comment_prefix):
            last_code_line = line_number
    return "".join(lines[:last_code_line]), directives


def format_directives(stream: str, content: bytes, comment_prefix: str) -> str | None:
    """Return `content` as `stream` directive lines, or None if it needs a separate file."""
    if is_binary(content) or b"\r" in content:
        return None
    lines = decode_output(content).split("\n") if content else []
    return "".join(f"{comment_prefix} {stream}:{line}\n" for line in lines)
