"""What the engine passes to a start strategy, and how a launch's cost selects its checks."""

from dataclasses import replace

import pytest

from tests.engine.programs import TIMEOUT_SECONDS, FakeLauncher, make_outcome, make_stream_cases
from tournament.core.case import Case, Input
from tournament.engine.messages import LaunchRequest
from tournament.engine.stage import Stage
from tournament.engine.store import Store
from tournament.engine.streams.attribution import assign_outputs_to_cases


def test_an_input_is_hidden_unless_a_visible_case_has_it():
    inputs_and_flags = [(b"a", False), (b"b", True), (b"a", True)]
    cases = [Case("", 1, input=Input(stdin), hidden=hidden) for stdin, hidden in inputs_and_flags]
    stage = Stage(cases, None, None, [case.input for case in cases])
    requests = [LaunchRequest((index,)) for index in stage.input_indexes]
    assert list(map(stage.workload.has_hidden_input, requests)) == [False, True, False]


def count_launches(is_warm, is_costly):
    def run_program(inputs, options):
        outcome = make_outcome(inputs, warm=is_warm and not options.force_cold)
        return replace(outcome, is_costly=is_costly and outcome.is_warm)

    launcher = FakeLauncher(run_program)
    cases = make_stream_cases([range(start, start + 3) for start in range(0, 120, 3)])
    assign_outputs_to_cases(launcher, cases, TIMEOUT_SECONDS, False, "")
    return len(launcher.outcomes)


def test_only_cheap_warm_launches_add_suites_to_the_check():
    cold_launch_count = count_launches(is_warm=False, is_costly=False)
    assert count_launches(is_warm=True, is_costly=True) == cold_launch_count
    assert count_launches(is_warm=True, is_costly=False) > cold_launch_count


@pytest.mark.parametrize(("is_warm", "is_costly"), [(False, False), (True, False), (True, True)])
def test_store_keeps_how_a_launch_started(is_warm, is_costly):
    store = Store(":memory:")
    outcome = replace(make_outcome([], warm=is_warm), is_costly=is_costly)
    (stored,) = store.read_outcomes(store.put_launches("p", "m", [(b"r", outcome)]).values())
    store.close()
    assert (stored.is_warm, stored.is_costly) == (is_warm, is_costly)
