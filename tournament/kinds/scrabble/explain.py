"""The text that `tournament explain` prints below a board."""

from collections.abc import Iterator

from rules.board import EMPTY_BOARD, Position, format_play
from rules.fairness import Fair
from rules.referee import Legal
from tournament.core.case import Case, Status
from tournament.kinds.scrabble.kind import Scrabble


def explain_case(kind: Scrabble, case: Case, with_game: bool) -> Iterator[str]:
    """Yield the lines that explain `case` and, if `with_game`, a game that builds its board."""
    position = kind.get_position(case)
    yield f"play: {format_play(position.play)}"
    yield from kind.explain(case)
    if case.claimed not in (None, case.expected):
        yield f"disputed: your answer is {case.claimed}"
    if case.status is Status.UNFAIR:
        yield f"unfair, so it earns nothing: {case.reason}"
    if case.doubt:
        yield case.doubt
    if with_game and isinstance(fairness := kind.auditor.audit_board(position.board), Fair):
        yield "a game that builds this board:" if fairness.game else "this is the first play"
        board = EMPTY_BOARD
        for turn_number, play in enumerate(fairness.game, 1):
            turn = Position(board, play)
            if isinstance(judgement := kind.referee.judge(turn), Legal):
                formed_words = ", ".join(word.tiles for word in judgement.words)
                yield f"{turn_number:3}. {formed_words} for {judgement.score}: {format_play(play)}"
            board = turn.apply_play()
