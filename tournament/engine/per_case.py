"""Choose the launches that judge a program when each case has its own launch.

These are pure functions of the `launch` callback, so the same class produces the same requests.
"""

import logging
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from tournament.core.observation import TerminationReason
from tournament.engine.failure_signatures import get_output_shape, get_termination_signature
from tournament.engine.messages import LaunchRequest
from tournament.engine.probes import PROBE_COUNT
from tournament.process.launcher import LaunchOutcome
from tournament.process.program_config import LaunchOptions

_logger = logging.getLogger(__name__)

LaunchCallback = Callable[[Sequence[LaunchRequest]], Iterable[LaunchOutcome]]

ATTEMPT_COUNT = 3  # how many times a nondeterministic program must pass each case
_SAMPLED_PASSES, _SAMPLED_FAILURES = 8, 4
_SAMPLED_OUTPUT_SHAPES = 16
_COLD_PASSES = 2  # of the sampled ones; a warm strategy may serve the others
_REFERENCE_ATTEMPTS = 6
_COLD, _REPEAT = LaunchOptions(force_cold=True), LaunchOptions(is_repeat=True)


@dataclass(frozen=True)
class PerCaseInputs:
    """The cases of a stage, identified by input index."""

    shuffled: Sequence[int]  # all inputs, in an order that is stable under insertion and removal
    probes: Sequence[int]
    is_likely_correct: Callable[[int, LaunchOutcome], bool]  # only selects which launches to repeat


@dataclass
class PerCaseFindings:
    rounds: list[dict[int, LaunchRequest]] = field(
        default_factory=list
    )  # by input index; all must pass
    always_times_out: bool = False  # if true, there is one round, which has only the probes


def observe_cases(
    launch: LaunchCallback,
    cases: PerCaseInputs,
    may_vary: bool = True,
    cold: bool = False,
    program_name: str = "",
) -> PerCaseFindings:
    """Launch each input, repeat a sample to detect nondeterminism, and return the rounds to judge.

    If `may_vary` is false, repeat the sample only if a launch was warm.
    """
    options = LaunchOptions(force_cold=cold)
    first_round = {
        input_index: LaunchRequest((input_index,), options) for input_index in cases.probes
    }
    all_probes_timed_out = all(
        outcome.termination is TerminationReason.TIME
        for outcome in launch(list(first_round.values()))
    )
    always_times_out = all_probes_timed_out and len(cases.shuffled) > PROBE_COUNT
    if always_times_out:
        _logger.info(
            "%r: all %d probes timed out; skipping the other inputs", program_name, len(first_round)
        )
    else:
        first_round = {
            input_index: LaunchRequest((input_index,), options) for input_index in cases.shuffled
        }
    sample, timed_out, any_warm = _select_sample(launch, first_round, cases.is_likely_correct)
    if (may_vary or any_warm) and not _is_reproducible(
        launch, sample, has_few_inputs=len(first_round) <= PROBE_COUNT // 2
    ):
        if any_warm and not cold:
            _logger.info(
                "%r: warm and cold outcomes differ; relaunching all inputs cold", program_name
            )
            return observe_cases(launch, cases, may_vary, cold=True, program_name=program_name)
        _logger.info(
            "%r: repeated launches differ; launching each input %d times",
            program_name,
            ATTEMPT_COUNT,
        )
        # A launch that timed out has already failed, and repeating it would cost another timeout.
        repeated_inputs = [
            input_index for input_index in first_round if input_index not in timed_out
        ]
        later_rounds = [
            {n: LaunchRequest((n,), _COLD, t) for n in repeated_inputs}
            for t in range(2, ATTEMPT_COUNT + 1)
        ]
        return PerCaseFindings([first_round, *later_rounds], always_times_out)
    return PerCaseFindings([first_round], always_times_out)


def run_reference(
    launch: LaunchCallback, cases: PerCaseInputs, cold: bool = False, program_name: str = ""
) -> list[PerCaseFindings]:
    """Run each input several times, varying the hash seed and clock. Return findings by attempt.

    There are two attempts, or `_REFERENCE_ATTEMPTS` if any answer varies.
    """
    baseline = observe_cases(launch, cases, may_vary=False, cold=cold, program_name=program_name)
    if baseline.always_times_out:
        return [baseline]
    first_round = baseline.rounds[0]
    outcomes = zip(first_round, launch(list(first_round.values())), strict=True)
    terminating_inputs = [
        number for number, outcome in outcomes if outcome.termination is not TerminationReason.TIME
    ]

    is_cold = any(request.options.force_cold for request in first_round.values())

    def make_requests(number: int, inputs: Sequence[int]) -> dict[int, LaunchRequest]:
        options = LaunchOptions(force_cold=is_cold, hash_seed=number, is_repeat=True)
        return {n: LaunchRequest((n,), options, number) for n in inputs}

    sample = terminating_inputs[:_SAMPLED_PASSES]
    attempts = [
        make_requests(2, terminating_inputs),
        *(make_requests(number, sample) for number in (3, 4)),
    ]
    attempt_count = 2
    if not _are_outcomes_equal(
        launch,
        [(first_round[n], repeat) for requests in attempts for n, repeat in requests.items()],
    ):
        attempt_count = _REFERENCE_ATTEMPTS
        _logger.info(
            "%r: answers vary between attempts; launching each input %d times",
            program_name,
            attempt_count,
        )
    return [
        PerCaseFindings([first_round | make_requests(n, terminating_inputs * (n > 1))])
        for n in range(1, attempt_count + 1)
    ]


def _select_sample(
    launch: LaunchCallback,
    first_round: dict[int, LaunchRequest],
    is_likely_correct: Callable[[int, LaunchOutcome], bool],
) -> tuple[dict[LaunchRequest, LaunchOptions], set[int], bool]:
    """Return a sample of passes and failures, the timed-out inputs, and whether any was warm.

    The sample has the options of each request's repeat. Each distinct way in which a warm launch
    failed is repeated cold. The cold repeats come last, since they stop a resident JVM.
    """
    passes: list[LaunchRequest] = []
    failures: list[LaunchRequest] = []
    requests_by_signature: dict[Hashable, LaunchRequest] = {}
    requests_by_shape: dict[bytes, LaunchRequest] = {}
    timed_out, any_warm = set(), False
    for (input_index, request), outcome in zip(
        first_round.items(), launch(list(first_round.values())), strict=True
    ):
        any_warm |= outcome.is_warm
        is_failure = (outcome.is_warm or len(failures) < _SAMPLED_FAILURES) and not (
            outcome.ok and is_likely_correct(input_index, outcome)
        )
        if is_failure and outcome.is_warm:
            signature = get_termination_signature(outcome.to_observation())
            requests_by_signature.setdefault(signature, request)
            if outcome.ok and len(requests_by_shape) < _SAMPLED_OUTPUT_SHAPES:
                requests_by_shape.setdefault(get_output_shape(outcome.stdout), request)
        if outcome.termination is TerminationReason.TIME:
            timed_out.add(input_index)
        elif is_failure and len(failures) < _SAMPLED_FAILURES:
            failures.append(request)
        else:
            passes.append(request)
    cold_requests = dict.fromkeys(
        [*requests_by_signature.values(), *requests_by_shape.values(), *passes[:_COLD_PASSES]],
        _COLD,
    )
    other_requests = [r for r in (*failures, *passes[:_SAMPLED_PASSES]) if r not in cold_requests]
    sample = dict.fromkeys(other_requests, _REPEAT if any_warm else _COLD) | cold_requests
    return sample, timed_out, any_warm


def _is_reproducible(
    launch: LaunchCallback, sample: Mapping[LaunchRequest, LaunchOptions], has_few_inputs: bool
) -> bool:
    """Repeat `sample` and return whether all outcomes match.

    With `has_few_inputs`, repeat it twice: once would too often miss a nondeterministic program.
    """
    attempts = range(2, ATTEMPT_COUNT + 1) if has_few_inputs else [2]
    return _are_outcomes_equal(
        launch,
        [
            (request, LaunchRequest(request.inputs, options, n))
            for request, options in sample.items()
            for n in attempts
        ],
    )


def _are_outcomes_equal(
    launch: LaunchCallback, pairs: Sequence[tuple[LaunchRequest, LaunchRequest]]
) -> bool:
    before, after = (launch([pair[side] for pair in pairs]) for side in (0, 1))
    return all(map(is_same_outcome, before, after, strict=True))


def is_same_outcome(first: LaunchOutcome, second: LaunchOutcome) -> bool:
    """Compare two outcomes. Output is ignored if a limit was hit, since it depends on timing."""
    if (first.termination, first.status) != (second.termination, second.status):
        return False
    return first.termination is not TerminationReason.EXITED or (first.stdout, first.files) == (
        second.stdout,
        second.files,
    )
