"""The pooled and isolated strategies both attribute each failure to the case that caused it."""

import random
from itertools import takewhile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engine.programs import (
    SIMPLEST,
    TIMEOUT_SECONDS,
    FakeLauncher,
    judge_findings,
    make_outcome,
    make_stream_cases,
    run_both_strategies,
)
from tournament.core.observation import TerminationReason
from tournament.core.verdict import Verdict
from tournament.engine.streams.attribution import assign_outputs_to_cases
from tournament.engine.streams.program import GlobalFailure, split_into_chunks

FAULTS = {
    "crash": Verdict.CRASH,
    "hang": Verdict.TIMEOUT,
    "memory": Verdict.OVER_LIMIT,
    "flood": Verdict.BAD_OUTPUT,
    "debug": Verdict.BAD_OUTPUT,
    "twice": Verdict.BAD_OUTPUT,
    "silent": Verdict.NO_ANSWER,
    "answer, then crash": None,
    "answer, then hang": None,
}
TERMINATIONS = {
    "crash": (TerminationReason.EXITED, -11),
    "hang": (TerminationReason.TIME, 0),
    "memory": (TerminationReason.MEMORY, 0),
    "flood": (TerminationReason.OUTPUT, 0),
    "answer, then crash": (TerminationReason.EXITED, -11),
    "answer, then hang": (TerminationReason.TIME, 0),
}


def format_answer(case):
    return f"score {case}"


def make_program(
    faults=(),
    buffering="flushed",
    status=0,
    max_cases=None,
    overflow_fault="crash",
    cases_per_second=1e6,
    get_answer=format_answer,
):
    """Return a fake program whose answers depend only on the case.

    `buffering` determines whether its output survives a crash.
    """
    faults = dict(faults)

    def run(inputs, options):
        lines, termination, fault = [], None, ""
        for position, case in enumerate(inputs):
            if position == max_cases or position >= cases_per_second * (
                TIMEOUT_SECONDS + options.extra_seconds
            ):
                fault, termination = (
                    "",
                    TERMINATIONS[overflow_fault if position == max_cases else "hang"],
                )
                break
            fault = faults.get(case, "")
            lines += {"debug": ["debug"], "twice": [get_answer(case)]}.get(fault, [])
            if fault not in ("silent", "crash", "hang", "memory"):
                lines.append(get_answer(case))
            if termination := TERMINATIONS.get(fault):
                break
        is_output_retained = buffering == "flushed" or (
            buffering == "buffered" and options.use_terminal
        )
        if termination and not is_output_retained and not fault.startswith("answer"):
            lines = []
        return make_outcome(
            lines,
            *(termination or (TerminationReason.EXITED, status)),
            duration_seconds=len(inputs) / cases_per_second,
        )

    return run


def make_suites(count, size=20):
    return split_into_chunks(tuple(range(count)), size)


@pytest.mark.slow
@settings(derandomize=True, max_examples=600, deadline=None, database=None)
@given(st.data(), st.integers(1, 60), st.integers(1, 25), st.sampled_from([1, 2, 1000]))
def test_both_strategies_fail_exactly_the_faulty_cases(
    data, count, suite_size, distinct_answer_count
):
    cases = range(count)
    names = data.draw(st.sampled_from([list(FAULTS), ["twice", "silent"]]))
    faults = data.draw(st.dictionaries(st.sampled_from(cases), st.sampled_from(names), max_size=19))
    status = data.draw(st.sampled_from([0, 0, 3]))

    def get_repeating_answer(case):
        return format_answer(case % distinct_answer_count)

    run = make_program(
        faults,
        data.draw(st.sampled_from(["flushed", "buffered", "at the end"])),
        status,
        cases_per_second=data.draw(st.sampled_from([1e6, 1e6, 1, 7])),
        get_answer=get_repeating_answer,
    )
    expected = [FAULTS.get(faults.get(case)) or get_repeating_answer(case) for case in cases]
    if status:  # without exactly one answer, a nonzero exit status takes precedence
        line_verdicts = (Verdict.NO_ANSWER, Verdict.BAD_OUTPUT)
        expected = [
            Verdict.CRASH if verdict in line_verdicts and faults[case] != "flood" else verdict
            for case, verdict in enumerate(expected)
        ]
    assert run_both_strategies(run, make_stream_cases(make_suites(count, suite_size))) == [
        expected,
        expected,
    ]


@pytest.mark.parametrize("suite_shape", [(31, 1), (31, 31)])
def test_two_extra_lines_do_not_mask_two_missing_lines_if_all_answers_are_equal(suite_shape):
    # Binary 12 and 19 have the same bits set as 13 and 18, so these cancel out in every bit mask.
    faults = {12: "twice", 19: "twice", 13: "silent", 18: "silent"}
    run = make_program(faults, get_answer=lambda case: "illegal")
    expected = [FAULTS[faults[case]] if case in faults else "illegal" for case in range(31)]
    assert run_both_strategies(run, make_stream_cases(make_suites(*suite_shape))) == [expected] * 2


@pytest.mark.parametrize("other_answer", ["illegal", "7"])
def test_an_extra_line_does_not_mask_a_missing_line_among_equal_answers(other_answer):
    def get_answer(case):
        return "illegal" if 0 < case < 11 else other_answer

    for extra in range(1, 11):
        for missing in set(range(1, 11)) - {extra}:
            run = make_program({extra: "twice", missing: "silent"}, get_answer=get_answer)
            expected = [get_answer(case) for case in range(12)]
            expected[extra], expected[missing] = Verdict.BAD_OUTPUT, Verdict.NO_ANSWER
            assert run_both_strategies(run, make_stream_cases(make_suites(12))) == [
                expected,
                expected,
            ]


@pytest.mark.parametrize("buffering", ["flushed", "buffered", "at the end"])
@pytest.mark.parametrize("overflow_fault", ["crash", "memory", "hang"])
@pytest.mark.parametrize("max_cases", [15, 64, 85, 300])
def test_a_stream_length_limit_fails_no_case(max_cases, overflow_fault, buffering):
    run = make_program(
        {234: "crash"}, buffering, max_cases=max_cases, overflow_fault=overflow_fault
    )
    expected = [Verdict.CRASH if case == 234 else format_answer(case) for case in range(700)]
    assert run_both_strategies(run, make_stream_cases(make_suites(700, 140))) == [
        expected,
        expected,
    ]


def test_printed_answers_count_when_even_a_short_suite_is_too_long():
    expected = [
        *map(format_answer, range(10)),
        *[Verdict.OVER_LIMIT] * 5,
        *map(format_answer, range(15, 20)),
    ]
    assert run_both_strategies(
        make_program(max_cases=10, overflow_fault="memory"), make_stream_cases(make_suites(20))
    ) == [expected, expected]


@pytest.mark.parametrize(
    ("run", "max_launches"),
    [
        (make_program(), 4),
        (make_program(max_cases=300), 80),
        (make_program(cases_per_second=400), 80),
    ],
    ids=["correct", "overflows its stack", "slow"],
)
def test_a_long_stream_takes_few_launches(run, max_launches):
    launcher = FakeLauncher(run)
    findings = assign_outputs_to_cases(
        launcher, make_stream_cases(make_suites(2000)), TIMEOUT_SECONDS
    )
    assert judge_findings(findings) == list(map(format_answer, range(2000)))
    assert len(launcher.outcomes) <= max_launches and not findings.is_order_dependent


@pytest.mark.parametrize(
    ("buffering", "launches_per_crash"), [("flushed", 2.6), ("buffered", 2.6), ("at the end", 14)]
)
def test_crashes_are_found_in_few_launches(buffering, launches_per_crash):
    faulty_cases = sorted(random.Random(1).sample(range(2000), 20))
    launcher = FakeLauncher(make_program(dict.fromkeys(faulty_cases, "crash"), buffering))
    case_results = judge_findings(
        assign_outputs_to_cases(launcher, make_stream_cases(make_suites(2000)), TIMEOUT_SECONDS)
    )
    assert [
        case for case, result in enumerate(case_results) if result is Verdict.CRASH
    ] == faulty_cases
    assert len(launcher.outcomes) <= 20 * launches_per_crash + 8


@pytest.mark.parametrize(("hang_count", "max_timeouts"), [(120, 122), (4, 10)])
def test_a_hang_costs_one_or_two_timeouts(hang_count, max_timeouts):
    faulty_cases = sorted(random.Random(2).sample(range(400), hang_count))
    launcher = FakeLauncher(make_program(dict.fromkeys(faulty_cases, "hang"), "buffered"))
    case_results = judge_findings(
        assign_outputs_to_cases(launcher, make_stream_cases(make_suites(400)), TIMEOUT_SECONDS)
    )
    assert [
        case for case, result in enumerate(case_results) if result is Verdict.TIMEOUT
    ] == faulty_cases
    assert launcher.timeout_count <= max_timeouts


@pytest.mark.parametrize("isolate", [False, True])
def test_a_program_that_always_hangs_is_a_global_failure(isolate):
    launcher = FakeLauncher(make_program(dict.fromkeys(range(2000), "hang")))
    with pytest.raises(GlobalFailure, match="ran out of time on all of 20"):
        assign_outputs_to_cases(
            launcher, make_stream_cases(make_suites(2000), simplest=()), TIMEOUT_SECONDS, isolate
        )
    assert launcher.timeout_count <= 2 * 21


def test_global_failure_requires_failing_all_simplest_cases():
    cases, crashing_inputs = make_stream_cases(make_suites(3)), [*SIMPLEST, 0, 1]
    with pytest.raises(GlobalFailure, match="no answer"):
        assign_outputs_to_cases(
            FakeLauncher(make_program(dict.fromkeys(crashing_inputs, "crash"))),
            cases,
            TIMEOUT_SECONDS,
        )
    expected = [Verdict.CRASH, Verdict.CRASH, format_answer(2)]
    assert run_both_strategies(
        make_program(dict.fromkeys(crashing_inputs[1:], "crash")), cases
    ) == [expected, expected]


def test_isolated_strategy_assigns_lines_by_position():
    def run_first_case_only(inputs, options):
        return make_outcome([format_answer(inputs[0])])

    no_answer, cases = Verdict.NO_ANSWER, make_stream_cases([[1, 2, 3], [4, 5]])
    assert (
        run_both_strategies(run_first_case_only, cases)
        == [[format_answer(1), no_answer, no_answer, format_answer(4), no_answer]] * 2
    )
    findings = assign_outputs_to_cases(FakeLauncher(run_first_case_only), cases, TIMEOUT_SECONDS)
    assert (
        findings.is_order_dependent
        and findings.launched_with[4] == (3, 4)
        and len(findings.rounds) == 1
    )


@pytest.mark.parametrize("isolate", [False, True])
def test_a_nondeterministic_program_gets_three_rounds(isolate):
    rng = random.Random(5)
    launcher = FakeLauncher(lambda inputs, _: make_outcome([rng.randrange(2) for _ in inputs]))
    assert (
        len(
            assign_outputs_to_cases(
                launcher, make_stream_cases(make_suites(40)), TIMEOUT_SECONDS, isolate
            ).rounds
        )
        == 3
    )


@pytest.mark.parametrize("fault", ["crash", "wrong"])
def test_a_warm_launch_that_differs_from_a_cold_one_is_not_used(fault):
    def run(inputs, options):
        if options.force_cold:
            return make_program({5: "crash"})(inputs, options)
        faults = {5: "crash", 7: "hang"} if fault == "crash" else {5: "crash"}
        warm_outcome = make_program(
            faults, get_answer=lambda case: format_answer(case * (case != 7))
        )(inputs, options)
        return make_outcome(
            warm_outcome.stdout.decode().splitlines(),
            warm_outcome.termination,
            warm_outcome.status,
            warm=True,
        )

    expected = [Verdict.CRASH if case == 5 else format_answer(case) for case in range(60)]
    assert run_both_strategies(run, make_stream_cases(make_suites(60))) == [expected, expected]


def test_every_distinct_warm_termination_is_confirmed_cold():
    def run(inputs, options):
        statuses = {5: 1, 25: 2, 35: 3} | ({} if options.force_cold else {45: 4})
        lines = list(map(format_answer, takewhile(lambda case: case not in statuses, inputs)))
        status = statuses[inputs[len(lines)]] if len(lines) < len(inputs) else 0
        return make_outcome(lines, status=status, warm=not options.force_cold)

    expected = [Verdict.CRASH if case in (5, 25, 35) else format_answer(case) for case in range(60)]
    assert run_both_strategies(run, make_stream_cases(make_suites(60))) == [expected, expected]
