"""Tell a student when the sandbox or a limit, and not a bug, may be why a program failed."""

from collections.abc import Sequence

from tournament.core.observation import Observation
from tournament.core.stderr.parser import parse_stderr
from tournament.core.stderr.symptom import StderrSymptom
from tournament.core.verdict import Verdict
from tournament.engine.engine import ProgramRun
from tournament.grading.judging.judge import get_termination_verdict

_SANDBOX_ADVICE = (
    "The sandbox is the likely reason. A program may write only in its own directory and $TMPDIR, "
    "may read only those, the system's files and what the course provides, and has no network. "
    "It can neither run nor import the referee."
)


def build_advice(
    run: ProgramRun, failures: Sequence[Observation], is_sandboxed: bool
) -> tuple[str, ...]:
    """Return advice on the sandbox denials and exceeded limits among `failures`."""
    abnormal_observations = {
        observed for observed in failures if observed.stderr or not observed.ok
    }
    error_outputs = {observed.stderr for observed in abnormal_observations}
    if run.global_failure:
        error_outputs.add(run.build_log)
    was_denied = any(
        findings.has_symptom(StderrSymptom.ACCESS_DENIED) or findings.has_missing_home_file
        for findings in map(parse_stderr, error_outputs)
    )
    limit_verdicts = (Verdict.OVER_LIMIT, Verdict.TIMEOUT)
    exceeded_limits = {
        observation.describe()
        for observation in abnormal_observations
        if get_termination_verdict(observation) in limit_verdicts
    }
    return (
        *([_SANDBOX_ADVICE] if is_sandboxed and was_denied else []),
        *(
            f"It was {description}, which the course sets."
            for description in sorted(exceeded_limits)
        ),
    )
