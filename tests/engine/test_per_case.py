"""One launch per case: which launches are repeated, and which are skipped."""

import random
from itertools import pairwise

import pytest

from tests.engine.programs import FakeLauncher, make_outcome
from tournament.core.observation import TerminationReason
from tournament.engine import per_case, probes


def make_inputs(count):
    shuffled = random.Random(0).sample(range(count), count)
    return per_case.PerCaseInputs(
        shuffled,
        probes.select_probes([range(count)], int),
        lambda n, outcome: outcome.stdout == b"%d\n" % n,
    )


def test_probes_include_the_smallest_inputs_and_span_all_sizes():
    sizes = random.Random(1).sample(range(2000), 2000)
    selected = sorted(probes.select_probes([sizes], int))
    assert len(set(selected)) == 20 and selected[:5] == [0, 1, 2, 3, 4] and selected[-1] == 1999
    assert all(after - before < 140 for before, after in pairwise(selected))


def test_timing_out_on_every_probe_skips_the_other_cases():
    launcher = FakeLauncher(lambda *_: make_outcome([], TerminationReason.TIME))
    assert (
        per_case.observe_cases(launcher, make_inputs(2000)).always_times_out
        and len(launcher.outcomes) == 20
    )


def test_every_case_is_launched_if_one_probe_terminates():
    launcher = FakeLauncher(
        lambda inputs, _: make_outcome(
            inputs, TerminationReason.TIME if inputs[0] else TerminationReason.EXITED
        )
    )
    findings = per_case.observe_cases(launcher, make_inputs(200))
    assert not findings.always_times_out and launcher.timeout_count == 199


@pytest.mark.parametrize("count", [3, 8, 300])
def test_a_nondeterministic_program_gets_three_launches_per_case(count):
    rng = random.Random(count)
    launcher = FakeLauncher(lambda inputs, _: make_outcome([inputs[0] + rng.randrange(2)]))
    rounds = per_case.observe_cases(launcher, make_inputs(count)).rounds
    assert len({request for requests in rounds for request in requests.values()}) == 3 * count


def test_a_deterministic_program_is_relaunched_only_on_a_sample():
    launcher = FakeLauncher(lambda inputs, _: make_outcome(inputs))
    assert (
        len(per_case.observe_cases(launcher, make_inputs(300)).rounds) == 1
        and len(launcher.outcomes) == 308
    )


@pytest.mark.parametrize("termination", [TerminationReason.EXITED, TerminationReason.TIME])
def test_a_warm_only_failure_makes_all_launches_cold(termination):
    def run(inputs, options):
        if inputs == (123,) and not options.force_cold:
            return make_outcome(["wrong"], termination, warm=True)
        return make_outcome(inputs, warm=not options.force_cold)

    (requests,) = per_case.observe_cases(FakeLauncher(run), make_inputs(300)).rounds
    assert len(requests) == 300 and all(request.options.force_cold for request in requests.values())


@pytest.mark.parametrize(("varying_input", "attempt_count"), [(None, 2), (77, 6)])
def test_a_reference_gets_more_attempts_if_any_answer_varies(varying_input, attempt_count):
    launcher = FakeLauncher(
        lambda inputs, options: make_outcome([options.hash_seed * (inputs[0] == varying_input)])
    )
    attempts = per_case.run_reference(launcher, make_inputs(100))
    assert (
        len({findings.rounds[0][77].options.hash_seed for findings in attempts})
        == len(attempts)
        == attempt_count
    )


def test_the_decision_to_relaunch_cold_is_logged_with_the_program_name(caplog):
    launcher = FakeLauncher(
        lambda _, options: make_outcome([options.force_cold], warm=not options.force_cold)
    )
    with caplog.at_level("INFO", "tournament.engine"):
        per_case.observe_cases(launcher, make_inputs(3), program_name="adds")
    assert caplog.messages == ["'adds': warm and cold outcomes differ; relaunching all inputs cold"]


def test_a_warm_program_is_confirmed_cold_and_sampled_for_nondeterminism():
    def run(inputs, options):
        answers = ["wrong"] if inputs[0] % 50 == 7 else inputs
        return make_outcome(answers, warm=not options.force_cold)

    launcher = FakeLauncher(run)
    assert len(per_case.observe_cases(launcher, make_inputs(300)).rounds) == 1
    repeats = [request for request in launcher.outcomes if request.attempt > 1]
    assert len(repeats) == 12
    assert all(request.options.force_cold or request.options.is_repeat for request in repeats)
    cold_inputs = [request.inputs[0] for request in repeats if request.options.force_cold]
    assert sorted(number % 50 == 7 for number in cold_inputs) == [False, False, True]
