"""A checker's input and output: the protocol of Kattis's output validators."""

from typing import NamedTuple

from tournament.core.case import CASE_DIRECTORY, Case, Input
from tournament.core.errors import UsageError
from tournament.core.observation import Observation, TerminationReason
from tournament.core.text import decode_output, encode_output

ACCEPT_STATUS, REJECT_STATUS = 42, 43
_INPUT_PATH, _ANSWER_PATH, _FEEDBACK_DIRECTORY = (
    f"{CASE_DIRECTORY}/{name}" for name in ("input", "answer", "feedback/")
)
_STUDENT_MESSAGE_PATH, _STAFF_MESSAGE_PATH = (
    f"{_FEEDBACK_DIRECTORY}teammessage.txt",
    f"{_FEEDBACK_DIRECTORY}judgemessage.txt",
)
# A checker that writes one of these belongs to a problem that pass or fail would misgrade.
_PROBLEM_TYPE_BY_PATH = {
    f"{_FEEDBACK_DIRECTORY}score.txt": "scoring",
    f"{_FEEDBACK_DIRECTORY}score_multiplier.txt": "scoring",
    f"{_FEEDBACK_DIRECTORY}nextpass.in": "multi-pass",
}
_MAX_MESSAGE_LENGTH = 2000


class CheckerDecision(NamedTuple):
    is_accepted: bool
    student_message: str = ""
    staff_message: str = ""
    fault: str = ""  # how the checker terminated, if it neither accepted nor rejected

    def describe_rejection(self) -> list[str]:
        """Return the lines that explain a rejection to the program's author."""
        if self.is_accepted or self.fault:
            return []
        return self.student_message.splitlines() or ["the checker rejects the output"]

    def describe_fault(self) -> str:
        """Return the fault's description. Staff only: it may quote the checker or a hidden case."""
        return ": ".join(filter(None, [self.fault, self.staff_message]))


def build_checker_input(case: Case, output: str) -> Input:
    """Return the checker's input for judging `output`, including the case's files."""
    case_input, answer = case.input, encode_output(case.expected or "")
    files = (
        (_INPUT_PATH, case_input.stdin),
        (_ANSWER_PATH, answer),
        (_FEEDBACK_DIRECTORY, b""),
        *case_input.files,
    )
    arguments, message_paths = (
        (_INPUT_PATH, _ANSWER_PATH, _FEEDBACK_DIRECTORY, *case.checker_args),
        (_STUDENT_MESSAGE_PATH, _STAFF_MESSAGE_PATH, *_PROBLEM_TYPE_BY_PATH),
    )
    return Input(encode_output(output), arguments, files, case_input.env, message_paths)


def parse_decision(observed: Observation) -> CheckerDecision:
    """Return the decision given by the checker's exit status and feedback files."""
    written_files = dict(observed.files)
    for path, problem_type in _PROBLEM_TYPE_BY_PATH.items():
        if path in written_files:
            raise UsageError(
                f"the checker wrote {path.removeprefix(_FEEDBACK_DIRECTORY)}, but {problem_type} "
                "problems are not supported"
            )
    student_message, staff_message = (
        decode_output(written_files.get(name, b"")[:_MAX_MESSAGE_LENGTH]).strip()
        for name in (_STUDENT_MESSAGE_PATH, _STAFF_MESSAGE_PATH)
    )
    has_exited = observed.termination is TerminationReason.EXITED
    if has_exited and observed.status in (ACCEPT_STATUS, REJECT_STATUS):
        return CheckerDecision(observed.status == ACCEPT_STATUS, student_message, staff_message)
    fault = observed.describe()
    if has_exited and observed.status >= 0:
        fault += f", where {ACCEPT_STATUS} accepts and {REJECT_STATUS} rejects"
    last_stderr_line = "".join(observed.stderr.strip().splitlines()[-1:])[:_MAX_MESSAGE_LENGTH]
    return CheckerDecision(False, "", last_stderr_line or staff_message, fault)
