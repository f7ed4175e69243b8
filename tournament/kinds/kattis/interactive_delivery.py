"""Deliver each case to the output validator, which converses with the program."""

from collections.abc import Callable, Sequence
from typing import override

from tournament.core.case import Case, Input
from tournament.course.programs import ProgramSource
from tournament.engine.delivery.launch_per_case import PerCaseDelivery
from tournament.engine.delivery.strategy import LaunchPlan
from tournament.engine.interaction.messages import InteractiveInput, parse_interactive_outcome
from tournament.engine.messages import ProgramJob
from tournament.grading.judging.checker_protocol import ACCEPT_STATUS, build_checker_input
lazy from tournament.engine.stage import Stage


class InteractiveDelivery(PerCaseDelivery):
    """Launches each case once: a randomised strategy or interactor varies, and is no defect."""

    def __init__(self, interactor: ProgramSource) -> None:
        super().__init__(parse_interactive_outcome, may_vary=False)
        self._interactor = interactor

    @override
    def build_launch_inputs(
        self, cases: Sequence[Case], build_program: Callable[[str, ProgramSource], ProgramJob]
    ) -> Sequence[Input]:
        job = build_program("the output validator", self._interactor)
        return [
            InteractiveInput(
                b"",
                case.input.args,
                case.input.files,
                interactor_input=build_checker_input(case, ""),
                accept_status=ACCEPT_STATUS,
                interactor_key=job.key,
                interactor=job,
            )
            for case in cases
        ]

    @override
    def create_reference_plan(self, stage: Stage, isolate: bool) -> LaunchPlan:
        return self.create_plan(stage, isolate)
