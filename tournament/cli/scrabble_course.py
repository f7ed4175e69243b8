"""Load the course for the commands that support only the Scrabble kind."""

from pathlib import Path

from tournament.core.errors import UsageError
from tournament.course.course import Course, load_course
from tournament.kinds.scrabble.kind import Scrabble


def load_scrabble(
    command: str, config: Path | None, words: Path | None, timeout: float | None
) -> tuple[Course, Scrabble]:
    course = load_course(Path(), config, timeout, {"words": words})
    if not isinstance(course.kind, Scrabble):
        raise UsageError(f"{command} is for Scrabble, and this course's kind is {course.kind.name}")
    return course, course.kind
