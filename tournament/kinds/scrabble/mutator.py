"""Fuzzing inputs for Scrabble: random games, and other plays on the boards of existing cases."""

from collections.abc import Iterator
from random import Random
from typing import override

from rules.board import Position
from rules.fairness import FairnessAuditor
from rules.games import RandomPlayer, generate_positions
from rules.grammar import read_position
from rules.referee import Legal, Referee
from rules.shrink import iter_fair_reductions
from tournament.core.case import Case, Input
from tournament.core.mutator import Mutator


def build_input(position: Position) -> Input:
    return Input(position.to_canonical_text().encode())


class ScrabbleMutator(Mutator):
    def __init__(self, referee: Referee, auditor: FairnessAuditor) -> None:
        self._referee = referee
        self._auditor = auditor

    @override
    def mutate_input(self, case: Case, donor: Case, random: Random) -> Input:
        position, player = _parse_position(case), RandomPlayer(self._referee, random)
        if random.random() < 0.1:
            return build_input(Position(position.board, _parse_position(donor).play))
        is_legal = isinstance(self._referee.judge(position), Legal)
        if not is_legal or random.random() < 0.7:
            board = position.apply_play() if is_legal and random.random() < 0.5 else position.board
            if not (play := player.generate_legal_play(board)):
                return case.input
            position = Position(board, play)
            if random.random() < 0.5:
                return build_input(position)
        return build_input(player.generate_near_miss(position))

    @override
    def iter_reductions(self, case: Case) -> Iterator[Input]:
        position = _parse_position(case)
        return map(build_input, iter_fair_reductions(position, self._referee, self._auditor, set()))

    @override
    def generate_inputs(self, seed: int) -> Iterator[Input]:
        return map(build_input, generate_positions(self._referee, seed))


def _parse_position(case: Case) -> Position:
    return read_position(case.input.stdin.decode())
