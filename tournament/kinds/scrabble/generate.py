"""Generate and write cases for `tournament generate`, and describe a failing one."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TextIO

from rules import games
from rules.board import Position
from rules.explanation import explain_judgement
from rules.referee import Legal, Referee
from tournament.kinds.scrabble.search import Counterexample

_MAX_OUTPUT_LENGTH = 200  # characters of a program's output


def generate_random_positions(referee: Referee, seed: int, count: int) -> Iterator[Position]:
    return islice(games.generate_positions(referee, seed), count)


def write_cases(positions: Iterable[Position], referee: Referee, file: TextIO) -> list[str]:
    """Write the cases to `file` and return their answers.

    Each answer is also in its case's title, so that piped output includes it.
    """
    answers = []
    for position in positions:
        judgement = referee.judge(position)
        answers.append(judgement.answer)
        if isinstance(judgement, Legal):
            title = f"{', '.join(word.tiles for word in judgement.words)}: {judgement.score}"
        else:
            title = f"illegal: {judgement.reason}"
        file.write(f"# {title}\n{position.to_canonical_text()}")
    return answers


def describe_failure(failure: Counterexample, referee: Referee) -> Iterator[str]:
    if len(failure.positions) > 1:
        yield f"These {len(failure.positions)} cases fail together, but neither half of them does."
        yield "Does the program read every case, and start afresh for each?"
    else:
        judgement = referee.judge(failure.positions[0])
        output_excerpt = " | ".join(failure.reply.lines)[:_MAX_OUTPUT_LENGTH] or "nothing"
        yield f"The answer is {judgement.answer}, and the program printed: {output_excerpt}"
        yield from (f"  {line}" for line in explain_judgement(judgement))
    if not failure.reply.exit_observation.ok:
        yield f"It ended badly: {failure.reply.exit_observation.describe()}"
        yield from (
            f"  {line}" for line in failure.reply.exit_observation.stderr.splitlines()[-10:]
        )
