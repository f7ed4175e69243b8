"""The interface between a way of delivering cases and the engine, grading and reports."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar

from tournament.core.case import Case, Input
from tournament.core.kind import Kind
from tournament.core.observation import Observation
from tournament.core.verdict import Verdict
lazy from tournament.course.programs import ProgramSource
lazy from tournament.engine.cached_launcher import CachedLauncher
lazy from tournament.engine.messages import ProgramJob
lazy from tournament.engine.program_run import ProgramRun
lazy from tournament.engine.stage import Stage

# Requests one program's launches from the launcher, and maps their outcomes to the stage's cases.
# It is called once per program, concurrently. Its requests must depend only on the stage and on
# earlier outcomes, so that the store can replay them.
type LaunchPlan = Callable[[ProgramSource, CachedLauncher], list[ProgramRun]]


class DeliveryStrategy(ABC):
    """To add a way of delivering cases, subclass this and assign an instance to `Kind.delivery`."""

    # Whether one launch may receive several cases.
    shares_launches: ClassVar[bool] = True
    # Whether each answer is one line of stdout, so that feedback can blame missing or extra lines.
    has_one_line_answers: ClassVar[bool] = False
    # Whether `check` may shrink a failing case by removing words and lines from its stdin.
    supports_shrinking: ClassVar[bool] = False

    def prepare_program(self, program: ProgramSource) -> ProgramSource:
        """Return what to build and launch for `program`, such as `program` under a test runner."""
        return program

    def build_case_inputs(self, cases: Sequence[Case]) -> Sequence[Input]:
        """Return the launch input of each of `cases`. Equal inputs get the same input index."""
        return [case.input for case in cases]

    def build_launch_inputs(
        self, cases: Sequence[Case], build_program: Callable[[str, ProgramSource], ProgramJob]
    ) -> Sequence[Input]:
        """Override this if the inputs include a staff program, from `build_program(title, it)`."""
        return self.build_case_inputs(cases)

    def get_extra_inputs(self, kind: Kind) -> Sequence[Input]:
        """Return the inputs that a plan may launch although they belong to no case."""
        return ()

    @abstractmethod
    def create_plan(self, stage: Stage, isolate: bool) -> LaunchPlan:
        """Return a plan that produces one run. `isolate` forbids pooled and warm launches."""

    @abstractmethod
    def create_reference_plan(self, stage: Stage, isolate: bool) -> LaunchPlan:
        """Return a plan that produces one run per attempt, to detect nondeterministic answers."""

    def judge_framing(self, observed: Observation) -> Verdict | None:
        """Return PASS if `observed` has exactly one delimited answer, or else the failure verdict.

        The launch's stderr never invalidates a delimited answer. Return None if this strategy does
        not delimit answers, so that the launch's entire output is the answer.
        """
        return None
