"""Helpers that compute failure groups from given outputs, without launching programs."""

import numpy as np

from tournament.core.entrant import Entrant
from tournament.core.observation import Observation
from tournament.grading.diagnosis.groups import add_failure_groups
from tournament.grading.judging.judge import judge_observation
from tournament.grading.results import ProgramResult


def make_program_result(kind, cases, outputs, **result_fields):
    observations = [
        Observation(output) if isinstance(output, str) else output for output in outputs
    ]
    verdicts = [judge_observation(kind, *pair) for pair in zip(cases, observations, strict=True)]
    return ProgramResult(np.array(verdicts, dtype=np.uint8), observations, "cat", **result_fields)


def compute_failure_groups(kind, cases, outputs, known_bugs=None):
    """Return each program's failure groups. `outputs` maps it to a str or Observation per case."""
    entrants = [Entrant(name, known_bug=(known_bugs or {}).get(name, "")) for name in outputs]
    program_results = {
        name: make_program_result(kind, cases, program_outputs)
        for name, program_outputs in outputs.items()
    }
    return {
        program_name: program_result.groups
        for program_name, program_result in add_failure_groups(
            kind, entrants, cases, program_results
        ).items()
    }
