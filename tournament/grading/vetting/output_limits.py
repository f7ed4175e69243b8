"""Raise the output limit of a case whose answer is large."""

from dataclasses import replace

from tournament.core.case import Case
from tournament.core.text import encode_output

_SIZE_FACTOR = 2  # a correct output may have more whitespace or digits than the answer


def update_output_limit(case: Case, course_limit_bytes: int) -> Case:
    """Return `case` with a limit above its expected answer or, if none, its claimed answer."""
    answer, files = case.expected, case.expected_files
    if answer is None:
        answer, files = case.claimed or "", case.claimed_files
    answer_bytes = max(len(encode_output(answer)), sum(len(content) for _, content in files))
    # Leave other inputs unchanged, so that their launches don't depend on their answers.
    limit_bytes = _SIZE_FACTOR * answer_bytes
    limit_bytes = limit_bytes if limit_bytes > course_limit_bytes else 0
    if limit_bytes == case.input.output_limit_bytes:
        return case
    return replace(case, input=replace(case.input, output_limit_bytes=limit_bytes))
