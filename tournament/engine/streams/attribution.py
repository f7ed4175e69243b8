"""Attribute each output line and each failure of a program to a case."""

import logging

from tournament.engine.per_case import LaunchCallback
from tournament.engine.streams.isolated import IsolatedStrategy, StreamFindings
from tournament.engine.streams.pooled import IsolationRequired, PooledStrategy
from tournament.engine.streams.program import StreamCases, StreamProgram

_logger = logging.getLogger(__name__)


def assign_outputs_to_cases(
    launch: LaunchCallback,
    cases: StreamCases,
    timeout_seconds: float,
    isolate: bool = False,
    program_name: str = "",
) -> StreamFindings:
    """Return the findings of `PooledStrategy`, or of `IsolatedStrategy` if pooling is unsafe.

    `isolate` disables pooling. `timeout_seconds` applies to one launch. Raise `GlobalFailure` if
    the program fails every case without being launched on each.
    """
    try:
        if not isolate:
            return PooledStrategy(
                StreamProgram(launch, cases, cold=False), cases, program_name
            ).collect_findings()
    except IsolationRequired as reason:
        _logger.info("%r: falling back from pooled to isolated launches: %s", program_name, reason)
    return IsolatedStrategy(
        StreamProgram(launch, cases, cold=True), cases.suites, timeout_seconds, program_name
    ).collect_findings()
