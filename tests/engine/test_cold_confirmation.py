"""A failure that only a warm launch has is found among many real failures."""

import pytest

from tournament.core.observation import TerminationReason
from tournament.engine.per_case import PerCaseInputs, observe_cases
from tournament.process.launcher import LaunchOutcome

INPUT_COUNT = 60
RARE_INPUT = 50


def make_crash(line_number):
    stderr = (
        f'Traceback (most recent call last):\n  File "main.py", line {line_number}, in <module>\n'
        "TypeError: bad\n"
    )
    return {"status": 1, "stderr": stderr.encode()}


@pytest.mark.parametrize(
    ("real_failure", "warm_failure"),
    [
        ({"stdout": b"-1"}, make_crash(3)),
        (make_crash(2), make_crash(3)),
        ({"stdout": b"-1"}, {"stdout": b"error"}),
        (make_crash(2), None),
    ],
)
def test_each_way_of_failing_is_confirmed_cold(real_failure, warm_failure):
    def get_outcome(request):
        is_warm, fields = not request.options.force_cold, real_failure
        if request.inputs == (RARE_INPUT,):
            fields = (is_warm and warm_failure) or {"stdout": b"right"}
        return LaunchOutcome(TerminationReason.EXITED, **fields, is_warm=is_warm)

    inputs = PerCaseInputs(range(INPUT_COUNT), [0], lambda _, outcome: outcome.stdout == b"right")
    (requests,) = observe_cases(lambda batch: list(map(get_outcome, batch)), inputs).rounds
    assert get_outcome(requests[RARE_INPUT]).stdout == b"right"
    assert requests[0].options.force_cold == bool(warm_failure)
