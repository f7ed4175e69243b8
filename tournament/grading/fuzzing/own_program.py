"""Fuzz a student's own program against a reference, for `tournament generate --against`."""

from collections.abc import Sequence
from dataclasses import replace

from tournament.core.entrant import Entrant
from tournament.core.errors import Fault, UsageError
from tournament.course.course import Course
from tournament.engine.engine import Engine
from tournament.grading.fuzzing.bugs import Baseline
from tournament.grading.fuzzing.campaign import FuzzOptions, run_campaign
from tournament.grading.fuzzing.results import FuzzResults
from tournament.grading.judging.programs import run_programs
from tournament.grading.pipeline import vet_suites
from tournament.grading.vetting.suites import get_scored_cases


def fuzz_own_program(
    course: Course,
    engine: Engine,
    entrant: Entrant,
    references: Sequence[Entrant],
    options: FuzzOptions,
) -> FuzzResults:
    """Search for one case that `entrant` fails, starting from the cases of its own suite."""
    while entrant.name in {reference.name for reference in references}:
        entrant = replace(entrant, name=f"{entrant.name} (yours)")
    entrants = [entrant, *references]
    cases = get_scored_cases(vet_suites(course, entrants, engine))
    program_results = run_programs(course, [entrant], cases, engine)
    result = program_results[entrant.name]
    if result.fault:
        raise Fault(f"the program could not be run: {result.fault}")
    if result.global_failure:
        message = f"the program fails every case: {result.global_failure}\n{result.build_log}"
        raise UsageError(message.rstrip())
    return run_campaign(course, engine, Baseline(entrants, cases, program_results), options)
