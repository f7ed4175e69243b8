"""The programs that validate a course's inputs and outputs: from its settings, or its package."""

from tournament.course.course import Course
from tournament.course.package_kind import InputValidator
from tournament.course.programs import ProgramSource, get_course_program

_ACCEPT_STATUSES = (0, 42)  # the second is Kattis's


def list_validators(course: Course) -> list[InputValidator]:
    """Return the input validators, which must all accept a case."""
    if directory := course.settings.validator:
        program = get_course_program(course, "validator", directory)
        return [InputValidator("the validator", program, _ACCEPT_STATUSES)]
    return course.package.list_validators(course.settings) if course.package else []


def list_checkers(course: Course) -> dict[str, ProgramSource]:
    """Return the checkers, which must all accept an output, by their titles in messages."""
    if directory := course.settings.checker:
        program = get_course_program(course, "checker", directory)
        return {f"the checker in {directory.rstrip('/')}/": program}
    return course.package.list_checkers(course.settings) if course.package else {}
