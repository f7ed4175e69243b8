"""The kit's README.md, generated from the course's settings."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from tournament.core.entrant import KIT_CASES_DIRECTORY, KIT_SUBDIRECTORY
from tournament.core.kind import AnswerSource
from tournament.course.course import Course
from tournament.grading.scoring.grades import get_graded_column
from tournament.report.formatting import format_count, format_number


def format_handout(course: Course, wheel_name: str, has_public_cases: bool) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(format_count=format_count, format_number=format_number)
    settings, kind = course.settings, course.kind
    return environment.get_template("README.md.j2").render(
        settings=settings,
        scoring=settings.scoring,
        limits=settings.limits,
        kind=kind,
        graded_column=get_graded_column(settings.scoring),
        has_student_tests=bool(settings.reference) or kind.answer_source is AnswerSource.REFEREE,
        course_directory=KIT_SUBDIRECTORY,
        cases_directory=has_public_cases and f"{KIT_SUBDIRECTORY}/{KIT_CASES_DIRECTORY}",
        wheel_name=wheel_name,
    )
