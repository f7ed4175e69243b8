"""Derive the time limit of a package that states none from its correct programs' CPU time."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import override

from tournament.core.case import Case, Input
from tournament.core.errors import Fault
from tournament.course.course import Course
from tournament.course.intake.entrants import Submissions
from tournament.course.programs import ProgramSource, get_entrant_program
from tournament.course.settings import MAX_TIMEOUT_SECONDS
from tournament.engine.cached_launcher import CachedLauncher
from tournament.engine.delivery import DeliveryStrategy, get_delivery_strategy
from tournament.engine.delivery.strategy import LaunchPlan
from tournament.engine.engine import Engine, ProgramRun
from tournament.engine.messages import LaunchRequest, ProgramJob
from tournament.engine.stage import Stage
from tournament.process.program_config import LaunchOptions

_MEASUREMENT_TIMEOUT_SECONDS = 60
_OPTIONS = LaunchOptions(force_cold=True, measures_cpu_time=True)


class _MeasuringDelivery(DeliveryStrategy):
    """Launches each case once, and records the CPU time of each launch that succeeds."""

    def __init__(self, delivery: DeliveryStrategy) -> None:
        self.cpu_seconds: list[float] = []
        self._delivery = delivery

    @override
    def build_launch_inputs(
        self, cases: Sequence[Case], build_program: Callable[[str, ProgramSource], ProgramJob]
    ) -> Sequence[Input]:
        return self._delivery.build_launch_inputs(cases, build_program)

    @override
    def create_plan(self, stage: Stage, isolate: bool) -> LaunchPlan:
        requests = [LaunchRequest((index,), _OPTIONS) for index in stage.cases_by_input_index]

        def measure_program(program: ProgramSource, launcher: CachedLauncher) -> list[ProgramRun]:
            self.cpu_seconds.extend([o.duration_seconds for o in launcher(requests) if o.ok])
            return [ProgramRun(program)]

        return measure_program

    @override
    def create_reference_plan(self, stage: Stage, isolate: bool) -> LaunchPlan:
        return self.create_plan(stage, isolate)


def apply_package_timeout(
    course: Course, submissions: Submissions, engine: Engine
) -> tuple[Course, Submissions]:
    """Return `course` with the derived timeout and `submissions` with a warning that states it.

    `engine` is updated too. The store keeps the measurements, so later runs derive the same value.
    """
    if not (rule := course.package and course.package.get_timeout_rule(course.settings)):
        return course, submissions
    config = engine.execution_config
    limits = replace(config.run_limits, cpu_seconds=_MEASUREMENT_TIMEOUT_SECONDS)
    programs = {}
    for entrant in submissions.entrants:
        if entrant.name in rule.program_names:
            program = get_entrant_program(entrant, course)
            program_config = replace(program.program_config, run_limits=limits)
            programs[entrant.name] = replace(program, program_config=program_config)
    kind = copy.copy(course.kind)
    kind.delivery = delivery = _MeasuringDelivery(get_delivery_strategy(kind))
    runs = engine.observe_programs("Timing accepted submissions", programs, rule.cases, kind)
    for name, run in runs.items():
        if run.fault:
            raise Fault(f"{name} could not be timed: {run.fault}")
    if not delivery.cpu_seconds:
        return course, submissions
    slowest_seconds = max(delivery.cpu_seconds)
    step_count = max(math.ceil(slowest_seconds * rule.multiplier / rule.resolution_seconds), 1)
    timeout = min(step_count * rule.resolution_seconds, MAX_TIMEOUT_SECONDS)
    engine.set_execution_config(replace(config, run_limits=replace(limits, cpu_seconds=timeout)))
    warning = (
        f"the package states no time limit. Its slowest accepted submission took "
        f"{slowest_seconds:.2f} s here, which gives a limit of {timeout:g} s. To keep that on any "
        f"machine, set timeout = {timeout:g} under [limits]"
    )
    settings = course.settings.model_copy(
        update={"limits": course.settings.limits.model_copy(update={"timeout": timeout})}
    )
    return (
        replace(course, settings=settings),
        replace(submissions, warnings=(*submissions.warnings, warning)),
    )
