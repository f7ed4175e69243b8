"""The programs under mutation, each with a generator of varied inputs."""

import re
from itertools import islice
from pathlib import Path

from rules.board import SIZE
from rules.games import generate_positions
from tournament.kinds.pairs.kind import Pairs
from tournament.kinds.scrabble.kind import Scrabble

SUBJECT_DIRECTORY = Path(__file__).parent


class CheckerSubject:
    name = "C checker"
    path = SUBJECT_DIRECTORY.parents[1] / "implementations/written-in-c/checker.c"
    kind = Scrabble()

    def generate_inputs(self, rng, count):
        self.positions = list(
            islice(generate_positions(self.kind.referee, rng.randrange(10**6)), count)
        )
        rng.shuffle(self.positions)
        return [position.to_canonical_text().encode() for position in self.positions]

    def prepare_environment(self, directory):
        """Return the environment, with a word list cut to these boards' words for fast start-up."""
        runs = set()
        for position in self.positions:
            play = tuple(p for p in position.play if 1 <= p.row <= SIZE and 1 <= p.column <= SIZE)
            board = position._replace(play=play).apply_play().upper()
            for index in range(SIZE):
                lines = f"{board[index * SIZE : (index + 1) * SIZE]}.{board[index::SIZE]}"
                runs.update(re.findall("[A-Z]+", lines))
        substrings = {run[i:j] for run in runs for j in range(len(run) + 1) for i in range(j)}
        (directory / "words").write_text(
            "".join(f"{w}\n" for w in sorted(substrings & self.kind.lexicon))
        )
        return {"TOURNAMENT_WORDS": str(directory / "words"), "FORK_AT_FIRST_READ": "1"}


class PairsSubject:
    kind = Pairs()

    def generate_inputs(self, rng, count):
        distinct = {}
        while len(distinct) < count:
            distinct[f"{self.generate_input(rng)}\n".encode()] = None
        return rng.sample(list(distinct), count)

    def prepare_environment(self, directory):
        return {}


class StatisticsSubject(PairsSubject):
    name = "statistics"
    path = SUBJECT_DIRECTORY / "statistics.c"

    def generate_input(self, rng):
        count = rng.choice([0, 1, 2, 3, 4, 5, 6, 7, 10, 15, 40])
        ranges = [(0, 5), (-5, 5), (1, 100), (-100, -1), (-1000, 1000), (10**9, 2 * 10**9)]
        low, high = rng.choice(ranges)
        values = [rng.randint(low, high) for _ in range(count)]
        if rng.random() < 0.25:
            values.sort(reverse=rng.random() < 0.5)
        return f"{count}\n{' '.join(map(str, values))}"


class CalculatorSubject(PairsSubject):
    name = "calculator"
    path = SUBJECT_DIRECTORY / "calculator.c"

    def generate_input(self, rng):
        tokens = self.generate_expression(rng, rng.choice([1, 1, 1, 2, 2, 3]))
        if rng.random() < 0.1:
            del tokens[rng.randrange(len(tokens))]
        return " ".join(tokens)

    def generate_expression(self, rng, operator_count):
        if not operator_count:
            low, high = rng.choice([(0, 3), (-9, 9), (1, 100), (-100, 100), (10**4, 10**5)])
            return [str(rng.randint(low, high))]
        operator = rng.choice("neg abs sign digits + - * / % < min max gcd".split())
        if operator in ("neg", "abs", "sign", "digits"):
            return [*self.generate_expression(rng, operator_count - 1), operator]
        left_operator_count = rng.randrange(operator_count)
        operands = self.generate_expression(rng, left_operator_count) + self.generate_expression(
            rng, operator_count - 1 - left_operator_count
        )
        return [*operands, operator]


class DatesSubject(PairsSubject):
    """A held-out subject, written after diagnosis was tuned."""

    name = "dates"
    path = SUBJECT_DIRECTORY / "dates.c"

    def generate_input(self, rng):
        year = rng.choice([1900, 2000, 2023, 2024, rng.randint(1600, 2400)])
        month = rng.choice([1, 2, 2, 12, *[rng.randint(0, 13)] * 4])
        day = rng.choice([1, 28, 29, 30, 31, *[rng.randint(0, 32)] * 3])
        return f"{rng.choice(['weekday', 'next', 'previous', 'ordinal'])} {year} {month} {day}"


SUBJECTS = [CheckerSubject(), StatisticsSubject(), CalculatorSubject(), DatesSubject()]
