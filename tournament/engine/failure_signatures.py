"""Classify failures, so that each way of failing in a warm launch is confirmed by a cold one."""

import re
from collections.abc import Hashable

from tournament.core.observation import Observation
from tournament.core.stderr.parser import parse_stderr

_MAX_SHAPE_LENGTH = 200


def get_termination_signature(observation: Observation) -> Hashable:
    """Return a key that is equal for the same termination, exception and source location."""
    return observation.termination, observation.status, parse_stderr(observation.stderr).crash


def get_output_shape(output: bytes) -> bytes:
    """Return the start of `output` without its numbers. It distinguishes a caught exception."""
    return re.sub(rb"[\s0-9.+-]+", b" ", output[:_MAX_SHAPE_LENGTH])
