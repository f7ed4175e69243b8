"""Strategy selection and relaunches, with scripted strategies that start no process."""

import signal
from unittest.mock import Mock

import pytest

from tournament.core.observation import TerminationReason
from tournament.process import relaunch
from tournament.process.execution_config import ResourceLimits
from tournament.process.launcher import LaunchOutcome
from tournament.process.program_config import LaunchOptions
from tournament.process.start_strategy import ColdStrategy, UnsupportedLaunchError, WarmStartError
from tournament.process.strategy_selector import StrategySelector
from tournament.process.supervised_launch import LaunchSpec

SPEC = LaunchSpec(["program"], ResourceLimits(4, 1000, 1000, 10, 1000))
SUCCESS = LaunchOutcome(TerminationReason.EXITED)


@pytest.fixture
def context(monkeypatch):
    monkeypatch.setattr(ColdStrategy, "launch", lambda self, spec: SUCCESS)
    return Mock(redirects_tmp=False)


def make_strategy(*results):
    """Return a strategy whose launches return or raise each of `results` in turn."""
    return Mock(launch=Mock(side_effect=results))


def make_selector(context, *strategies):
    """Return a selector among `strategies`, in which None is one that does not apply."""
    strategy_types = [Mock(create_if_applicable=Mock(return_value=s)) for s in strategies]
    return StrategySelector(context, strategy_types)


def get_log_messages(context):
    return [call.args[0] for call in context.log.call_args_list]


def test_first_applicable_strategy_launches_unless_cold_is_forced(context):
    selector = make_selector(context, None, make_strategy(SUCCESS), make_strategy())
    cold_spec = SPEC._replace(options=LaunchOptions(force_cold=True))
    assert [selector.launch(spec).is_warm for spec in (cold_spec, SPEC)] == [False, True]
    assert get_log_messages(context) == []


@pytest.mark.parametrize(
    ("usage", "is_warm"),
    [
        ({"duration_seconds": 1.9}, True),
        ({"duration_seconds": 2.1}, False),
        ({"peak_memory_bytes": 499}, True),
        ({"peak_memory_bytes": 501}, False),
    ],
)
def test_a_warm_launch_that_uses_over_half_a_limit_is_repeated_cold(context, usage, is_warm):
    warm_outcome = LaunchOutcome(TerminationReason.EXITED, stdout=b"warm", **usage)
    selector = make_selector(context, make_strategy(warm_outcome, SUCCESS))
    assert selector.launch(SPEC) == (warm_outcome if is_warm else SUCCESS)
    assert selector.launch(SPEC).is_warm


def test_unsupported_launches_run_cold_and_are_logged_once(context):
    error = UnsupportedLaunchError("arguments")
    selector = make_selector(context, make_strategy(error, error, SUCCESS))
    assert [selector.launch(SPEC).is_warm for _ in range(3)] == [False, False, True]
    assert get_log_messages(context) == ["some launches start cold: arguments"]


def test_warm_start_error_makes_all_later_launches_cold(context):
    selector = make_selector(context, make_strategy(SUCCESS, WarmStartError("threads"), SUCCESS))
    assert [selector.launch(SPEC).is_warm for _ in range(3)] == [True, False, False]
    assert get_log_messages(context) == ["warm start disabled: threads"]
    context.close_sandbox.assert_called_once()


@pytest.mark.parametrize(
    ("status", "stderr", "expected_message"),
    [
        (-signal.SIGKILL, b"", "relaunching after SIGKILL"),
        (1, b"/tmp/cache: Permission denied", "relaunching with /tmp redirected"),
    ],
)
def test_relaunch_is_logged(context, monkeypatch, status, stderr, expected_message):
    monkeypatch.setattr(relaunch.infrastructure_errors, "was_denied_tmp", lambda *_: True)
    strategy = make_strategy(LaunchOutcome(TerminationReason.EXITED, status, b"", stderr), SUCCESS)
    assert relaunch.launch_with_retries(context, strategy, SPEC) == SUCCESS
    [message] = get_log_messages(context)
    assert message.startswith(expected_message)
    assert context.redirects_tmp == bool(stderr)
