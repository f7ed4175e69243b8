"""Differential test: with every start strategy, a warm launch has a cold launch's outcome."""

import re

import pytest

from tests.process.warm.driver import WarmJob, run_jobs
from tests.process.warm.programs import COLD_PROGRAMS, WARM_PROGRAMS
from tournament.core.case import Input
from tournament.process.program_config import LaunchOptions

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("require_warm_start_support")]

# Each warm strategy lists its jobs, without launches, and whether each is expected to start warm.
JOBS = {
    f"Python: {name}": (WarmJob(files, []), name in WARM_PROGRAMS)
    for name, files in (WARM_PROGRAMS | COLD_PROGRAMS).items()
}
STDINS = [b"1 2\n3 4\n", b"caf\xc3\xa9\r\nb\rc\xff", b""]


@pytest.fixture(scope="module")
def job_results():
    launches = [
        (Input(stdin), LaunchOptions(force_cold=cold)) for cold in (False, True) for stdin in STDINS
    ]
    jobs = [job._replace(launches=launches) for job, _ in JOBS.values()]
    return dict(zip(JOBS, run_jobs(*jobs), strict=True))


def get_observable_fields(outcome):
    stderr = re.sub(rb"0x[0-9a-f]+", b"", outcome.stderr)
    return outcome.termination, outcome.status, outcome.stdout, stderr


@pytest.mark.parametrize("name", JOBS)
def test_warm_outcome_equals_cold_outcome(job_results, name):
    outcomes = job_results[name].outcomes
    warm_outcomes, cold_outcomes = outcomes[: len(STDINS)], outcomes[len(STDINS) :]
    assert list(map(get_observable_fields, warm_outcomes)) == list(
        map(get_observable_fields, cold_outcomes)
    )
    assert not any(outcome.is_warm for outcome in cold_outcomes)
    _, is_warm_expected = JOBS[name]
    assert warm_outcomes[0].is_warm == is_warm_expected, job_results[name].cold_reason
    assert job_results[name].leaked_process_count == 0
