"""Detect a submission that contains a copy of the kind's referee."""

import contextlib
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from tournament.core.entrant import Entrant
from tournament.course.course import Course
from tournament.course.intake.files import iter_program_files
from tournament.course.programs import get_entrant_program
from tournament.grading.results import ReviewItem
from tournament.process.referee import find_package_directories

# Shorter lines, and imports, are identical in many independently written programs.
_MIN_LINE_LENGTH = 30
_MIN_SHARED_LINES = 10
_MAX_FILE_BYTES = 1 << 20
_MAX_MODULES = 300
_MAX_REPORTED_FILES = 3


def find_referee_copies(course: Course, entrants: Sequence[Entrant]) -> list[ReviewItem]:
    """Return a review item for each entrant whose files contain lines of the referee's source.

    Lines are compared, so renaming, concatenating or trimming the files does not evade detection.
    """
    directories = find_package_directories(tuple(course.kind.referee_packages()))
    sources = (path for directory in directories for path in Path(directory).rglob("*.py"))
    referee_lines = {line for path in sources for line in _iter_distinctive_lines(path)}
    items = []
    for entrant in entrants if referee_lines else ():
        if (
            not entrant.program
            or get_entrant_program(entrant, course).program_config.can_access_referee
        ):
            continue
        shared_lines = {
            name: lines
            for name, path in iter_program_files(entrant.program)
            if (lines := referee_lines.intersection(_iter_distinctive_lines(path)))
        }
        shared_count = len(set().union(*shared_lines.values()))
        if shared_count >= _MIN_SHARED_LINES:
            names = sorted(shared_lines, key=lambda name: -len(shared_lines[name]))[
                :_MAX_REPORTED_FILES
            ]
            detail = (
                f"{shared_count} lines are the referee's own, most of them in {', '.join(names)}"
            )
            items.append(ReviewItem("referee copy", entrant.name, None, detail))
    return items


def _iter_distinctive_lines(path: Path) -> Iterator[bytes]:
    for content in _read_contents(path):
        if b"def " in content:  # the referee is Python, so data such as a word list is skipped
            for line in map(bytes.strip, content.splitlines()):
                if len(line) >= _MIN_LINE_LENGTH and not line.startswith((b"import ", b"from ")):
                    yield line


def _read_contents(path: Path) -> Iterator[bytes]:
    """Yield the file's content, then each module's if it is an importable zip or wheel."""
    # A student's archive can be corrupt in many ways, and none of them may abort the run.
    with contextlib.suppress(Exception), path.open("rb") as file:
        yield (content := file.read(_MAX_FILE_BYTES))
        if content.startswith(b"PK"):
            archive = zipfile.ZipFile(file)
            modules = [name for name in archive.namelist() if name.endswith(".py")]
            for name in modules[:_MAX_MODULES]:
                yield archive.open(name).read(_MAX_FILE_BYTES)
