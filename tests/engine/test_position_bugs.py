"""Realistic bugs that depend on a case's position in the input, or on the preceding cases.

Each is a Scrabble checker with that bug, run as a function on generated classes of every size.
"""

import functools
import random
from dataclasses import replace
from itertools import islice

import pytest

from rules.board import CENTRE, EMPTY, EMPTY_BOARD, PREMIUMS, Position, to_square_index
from rules.games import generate_positions
from tests.engine.programs import TIMEOUT_SECONDS, FakeLauncher, judge_findings, make_outcome
from tournament.core.case import Case, Input
from tournament.engine.delivery.stream import build_stream_cases
from tournament.engine.stage import Stage
from tournament.engine.streams.attribution import assign_outputs_to_cases
from tournament.engine.streams.program import GlobalFailure
from tournament.kinds.scrabble.kind import Scrabble

pytestmark = pytest.mark.slow

KIND = Scrabble()
SIZES = range(2, 41)


class SimulatedCrash(Exception):
    pass


@functools.cache
def get_score(position):
    return KIND.referee.judge(position).answer


def get_played_squares(position):
    return {to_square_index(row, column) for row, column, _ in position.play}


def apply_centre_rule_by_case_index(cases):
    for index, case in enumerate(cases):
        is_rejected = (
            CENTRE not in get_played_squares(case) if index == 0 else case.board == EMPTY_BOARD
        )
        yield "illegal" if is_rejected else get_score(case)


def skip_centre_rule_after_first_case(cases):
    for index, case in enumerate(cases):
        off_centre = case.board == EMPTY_BOARD and CENTRE not in get_played_squares(case)
        yield "4" if index and off_centre else get_score(case)


def skip_doubling_after_first_opening(cases):
    opened = False
    for case in cases:
        opening = case.board == EMPTY_BOARD and get_score(case) != "illegal"
        yield str(int(get_score(case)) // 2) if opening and opened else get_score(case)
        opened |= opening


def accumulate_total_across_cases(cases):
    total = 0
    for case in cases:
        total += int(get_score(case).replace("illegal", "0"))
        yield "illegal" if get_score(case) == "illegal" else str(total)


def add_total_of_rejected_play(cases):
    stale_total = 0
    for case in cases:
        yield "illegal" if get_score(case) == "illegal" else str(int(get_score(case)) + stale_total)
        stale_total = len(case.play) if get_score(case) == "illegal" else 0


def persist_illegal_flag(cases):
    is_rejected = False
    for case in cases:
        is_rejected |= get_score(case) == "illegal"
        yield "illegal" if is_rejected else get_score(case)


def persist_board(cases):
    board = EMPTY_BOARD
    for case in cases:
        board = "".join(b if a == EMPTY else a for a, b in zip(case.board, board, strict=True))
        yield get_score(Position(board, case.play))


def consume_premiums(cases):
    used = set()
    for case in cases:
        premiums = {
            s
            for s in get_played_squares(case)
            if get_score(case) != "illegal" and PREMIUMS[s] != "."
        }
        yield str(int(get_score(case)) - 1) if premiums & used else get_score(case)
        used |= premiums


def persist_blank_squares(cases):
    blanks = set()
    for case in cases:
        stale = get_score(case) != "illegal" and get_played_squares(case) & blanks
        yield str(int(get_score(case)) - 1) if stale else get_score(case)
        blanks |= {
            to_square_index(row, column) for row, column, tile in case.play if tile.islower()
        }


def add_bingo_to_next_play(cases):
    bingo = False
    for case in cases:
        legal = get_score(case) != "illegal"
        yield str(int(get_score(case)) + 50) if bingo and legal else get_score(case)
        bingo = legal and len(case.play) == 7


def limit_total_tiles(cases):
    tile_count = 0
    for case in cases:
        tile_count += len(case.play)
        yield "illegal" if tile_count > 30 else get_score(case)


def cache_scores_by_board(cases):
    cache = {}
    for case in cases:
        yield cache.setdefault(case.board, get_score(case))


def print_penultimate_answer_twice(cases):
    yield from map(get_score, [*cases[:-1], *cases[-2:]])


def drop_final_illegal_answer(cases):
    yield from map(
        get_score, cases[:-1] if cases[1:] and get_score(cases[-1]) == "illegal" else cases
    )


def reject_final_opening(cases):
    yield from map(get_score, cases[:-1])
    yield "illegal" if cases[-1].board == EMPTY_BOARD else get_score(cases[-1])


def fail_unless_first_case_is_opening(cases):
    if cases[0].board != EMPTY_BOARD:
        raise SimulatedCrash
    yield from map(get_score, cases)


def fail_on_opening_after_illegal_play(cases):
    for previous, case in zip([None, *cases], cases, strict=False):
        if previous and get_score(previous) == "illegal" and case.board == EMPTY_BOARD:
            raise SimulatedCrash
        yield get_score(case)


BUGS = [
    apply_centre_rule_by_case_index,
    skip_centre_rule_after_first_case,
    skip_doubling_after_first_opening,
    accumulate_total_across_cases,
    add_total_of_rejected_play,
    persist_illegal_flag,
    persist_board,
    consume_premiums,
    persist_blank_squares,
    add_bingo_to_next_play,
    limit_total_tiles,
    cache_scores_by_board,
    print_penultimate_answer_twice,
    drop_final_illegal_answer,
    reject_final_opening,
    fail_unless_first_case_is_opening,
    fail_on_opening_after_illegal_play,
]


@pytest.fixture(scope="module")
def classes():
    """For each class size, its stage and each input's position. Some suites begin with openings."""
    positions = list(islice(generate_positions(KIND.referee, 11), 1200))
    cases = [
        Case(
            "", 1, input=Input(position.to_canonical_text().encode()), expected=get_score(position)
        )
        for position in positions
    ]
    openings = [c for c, p in zip(cases, positions, strict=True) if p.board == EMPTY_BOARD]
    get_position = functools.cache(
        lambda case_input: KIND.get_position(Case("", 1, input=case_input))
    )
    stages = []
    for size in SIZES:
        rng, class_cases = random.Random(size), []
        for name in range(size):
            suite = rng.sample(openings, rng.randrange(3)) + rng.sample(cases, 8)
            suite = rng.sample(suite, len(suite)) if rng.random() < 0.5 else suite
            class_cases += [replace(case, suite=str(name)) for case in suite]
        stage = Stage(
            class_cases, KIND, None, [case.input for case in class_cases], KIND.simplest_inputs()
        )
        stages.append((stage, [get_position(case_input) for case_input in stage.workload.inputs]))
    return stages


def compute_verdicts(bug, stage, positions, isolate):
    def run(inputs, options):
        lines = []
        try:
            lines.extend(bug([positions[input_index] for input_index in inputs]))
        except SimulatedCrash:
            return make_outcome(lines, status=1)
        return make_outcome(lines)

    try:
        return judge_findings(
            assign_outputs_to_cases(
                FakeLauncher(run), build_stream_cases(stage), TIMEOUT_SECONDS, isolate
            )
        )
    except GlobalFailure as failure:
        return failure.reason


@pytest.mark.parametrize("bug", BUGS)
def test_pooled_verdicts_equal_isolated_verdicts(bug, classes):
    detected_count = 0
    for size, (stage, positions) in zip(SIZES, classes, strict=True):
        isolated_verdicts = compute_verdicts(bug, stage, positions, isolate=True)
        assert compute_verdicts(bug, stage, positions, isolate=False) == isolated_verdicts, size
        detected_count += isolated_verdicts != [case.expected for case in stage.cases]
    assert detected_count > len(SIZES) // 3
