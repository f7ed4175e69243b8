"""Collect the keywords and constants of the staff's programs, which the cases may not contain."""

import re
from collections.abc import Iterable
from pathlib import Path

from tournament.core.text import decode_output
from tournament.course.intake.files import is_source_file, iter_program_files, read_head

_MAX_SOURCE_BYTES = 100_000
_MAX_ENTRIES = 200
_LITERAL = re.compile(
    r"""(["'])(?P<word>[A-Za-z]{2,12}|[-+*/%<>=!&|^]{1,2})\1"""
    r"""|(?<![\w.%])(?P<number>[1-9][0-9]{0,9})(?![\w.])"""
    # A validator often lists the keywords in a regular expression.
    r"""|(?P<alternatives>\b[A-Za-z]{2,12}(?:\|[A-Za-z]{2,12})+\b)"""
)


def collect_literals(program_directories: Iterable[Path]) -> list[str]:
    """Return the keywords and the integers in the source of the programs."""
    literals: dict[str, None] = {}
    for directory in program_directories:
        for name, path in sorted(iter_program_files(directory)):
            content = read_head(path, _MAX_SOURCE_BYTES)
            if is_source_file(name) or content.startswith(b"#!"):
                for match in _LITERAL.finditer(decode_output(content)):
                    literal = match["word"] or match["number"]
                    words = [literal] if literal else match["alternatives"].split("|")
                    literals |= dict.fromkeys(words)
    return list(literals)[:_MAX_ENTRIES]
