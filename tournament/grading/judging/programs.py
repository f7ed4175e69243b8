"""Run each entrant's program on the cases, and judge its observations."""

from collections.abc import Sequence

from tournament.core.case import Case
from tournament.core.entrant import Entrant
from tournament.course.course import Course
from tournament.course.programs import get_entrant_program
from tournament.engine.engine import Engine
from tournament.grading.judging import infrastructure
from tournament.grading.judging.checker import create_checker
from tournament.grading.judging.file_conflicts import get_staff_data_file_names
from tournament.grading.judging.grader import Grader
from tournament.grading.results import ProgramResult


def run_programs(
    course: Course,
    entrants: Sequence[Entrant],
    cases: Sequence[Case],
    engine: Engine,
    isolate: bool = False,
) -> dict[str, ProgramResult]:
    """Return the result on `cases` of each entrant that has a program, keyed by name.

    `isolate` forbids pooled and warm launches.
    """
    program_entrants = [entrant for entrant in entrants if entrant.program]
    staff = {entrant.name for entrant in entrants if entrant.is_staff}
    data_file_names = get_staff_data_file_names(cases, staff)
    programs = {
        entrant.name: get_entrant_program(entrant, course, data_file_names)
        for entrant in program_entrants
    }
    checker = create_checker(course, engine)
    runs = engine.observe_programs("Running programs", programs, cases, course.kind, isolate)
    grader = Grader(
        course.kind,
        cases,
        engine.execution_config.uses_sandbox,
        checker,
        staff,
        course.settings.reveal == "counts",
    )
    grader.run_checker(runs.values())
    program_results = {}
    for done_count, entrant in enumerate(program_entrants, 1):
        program_result = grader.grade_run(runs[entrant.name])
        program_results[entrant.name] = infrastructure.mark_infrastructure_errors(
            entrant, program_result, cases, course, engine.execution_config
        )
        engine.progress("Judging", done_count, len(program_entrants))
    return program_results
