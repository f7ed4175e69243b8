"""The course's checker, which is launched once for each distinct output of a case."""

import hashlib
from collections.abc import Iterable, Mapping

from tournament.core.case import Case, Input
from tournament.core.errors import UsageError
from tournament.core.kind import AnswerSource
from tournament.core.text import encode_output
from tournament.course.course import Course
from tournament.course.programs import ProgramSource
from tournament.course.settings import SETTINGS_FILENAME
from tournament.course.validators import list_checkers
from tournament.engine.engine import Engine
from tournament.grading.judging import checker_protocol
from tournament.grading.judging.checker_protocol import CheckerDecision
from tournament.grading.judging.course_runs import require_observations

_MAX_BATCH_BYTES = 64 << 20  # the outputs of a whole class may not fit in memory

_DecisionKey = tuple[Input, str | None, tuple[str, ...], bytes]


class Checker:
    def __init__(
        self, course: Course, programs: Mapping[str, ProgramSource], engine: Engine
    ) -> None:
        """`programs`, keyed by title, must all accept an output."""
        if course.kind.answer_source is AnswerSource.REFEREE:
            why = f"the kind {course.kind.name} has a referee, which decides"
            raise UsageError(f"{SETTINGS_FILENAME}: checker: {why}")
        self.title = " or ".join(programs)
        self._programs = programs
        self._engine = engine
        self._decisions: dict[_DecisionKey, CheckerDecision] = {}

    def check_outputs(self, outputs: Iterable[tuple[Case, str]]) -> None:
        """Run the checker on the uncached (case, output) pairs in batches. Cache each decision."""
        pending: dict[_DecisionKey, Input] = {}
        batch_bytes = 0
        for case, output in outputs:
            key = _make_decision_key(case, output)
            if key not in self._decisions and key not in pending:
                pending[key] = checker_input = checker_protocol.build_checker_input(case, output)
                batch_bytes += len(checker_input.stdin) + sum(
                    len(content) for _, content in checker_input.files
                )
            if batch_bytes > _MAX_BATCH_BYTES:
                self._run_batch(pending)
                pending, batch_bytes = {}, 0
        if pending:
            self._run_batch(pending)

    def get_decision(self, case: Case, output: str) -> CheckerDecision:
        """Return the cached decision. The pair must have been passed to `check_outputs`."""
        return self._decisions[_make_decision_key(case, output)]

    def _run_batch(self, checker_inputs: dict[_DecisionKey, Input]) -> None:
        """Record the first decision on each input that is not an acceptance, or else the last."""
        for title, program in self._programs.items():
            cases = [Case("", 0, input=checker_input) for checker_input in checker_inputs.values()]
            run = self._engine.run_per_case("Checking outputs", program, cases)
            observations = require_observations(title, run, cases, self._engine.execution_config)
            decisions = map(checker_protocol.parse_decision, observations)
            self._decisions.update(zip(checker_inputs, decisions, strict=True))
            checker_inputs = {
                key: checker_input
                for key, checker_input in checker_inputs.items()
                if self._decisions[key].is_accepted
            }


def create_checker(course: Course, engine: Engine) -> Checker | None:
    """Return the course's checker, or None if it has none."""
    programs = list_checkers(course)
    return Checker(course, programs, engine) if programs else None


def _make_decision_key(case: Case, output: str) -> _DecisionKey:
    return (
        case.input,
        case.expected,
        case.checker_args,
        hashlib.blake2b(encode_output(output), digest_size=16).digest(),
    )
