"""Propose new cases: by mutation, from the course's generator, and from the kind's own."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from random import Random

from tournament.core.case import Case, Input
from tournament.core.errors import UsageError
from tournament.core.mutator import Mutator
from tournament.course.course import Course
from tournament.course.programs import get_course_program
from tournament.engine.engine import Engine
from tournament.grading.fuzzing.case_factory import CaseFactory
from tournament.grading.fuzzing.input_mutator import InputMutator, replace_main_text
from tournament.grading.fuzzing.results import Trial
from tournament.grading.judging.course_runs import require_observations

_MAX_MUTATIONS_PER_CANDIDATE = 8  # a small input space has few inputs that were not yet proposed
_MAX_GENERATOR_SEED = 2**31 - 1
_MAX_PARENT_BYTES = 100_000  # each mutant is hashed, written and launched whole
_SIGNATURE_LENGTH = 500  # characters of an expected answer


class _ParentPool:
    """Cases to mutate, grouped by behaviour, so that a rare behaviour is chosen as often."""

    def __init__(self, seeds: Sequence[Case], mutator: Mutator) -> None:
        self.mutator = mutator
        self._seeds = list(seeds)
        self._cases_by_split = defaultdict[Hashable, list[Case]](list)
        self._cases_by_answer = defaultdict[Hashable, list[Case]](list)

    def add_trial(self, trial: Trial) -> None:
        if trial.failures:
            split = tuple((name, failure.verdict) for name, failure in trial.failures.items())
            self._cases_by_split[split].append(trial.case)
        # The reference's answer approximates its code coverage, while no program fails.
        answer = (trial.case.expected or "")[:_SIGNATURE_LENGTH]
        self._cases_by_answer[re.sub("[1-9][0-9]{0,3}", "1", answer)].append(trial.case)

    def iter_mutants(self, random: Random) -> Iterator[tuple[Case, Input]]:
        """Yield (parent, mutated input) endlessly."""
        tables: list[list[list[Case]]] = [
            list(table.values()) or [self._seeds]
            for table in (self._cases_by_split, self._cases_by_answer)
        ]
        tables.append([self._seeds])

        def choose_parent() -> Case:
            cases = random.choice(random.choice(tables))
            return min(random.choices(cases, k=2), key=lambda case: case.input.size)

        while True:
            parent = choose_parent()
            yield parent, self.mutator.mutate_input(parent, choose_parent(), random)


class Corpus:
    """Keeps hidden cases apart, so that nothing of them enters a case that a student may see."""

    def __init__(
        self,
        course: Course,
        engine: Engine,
        factory: CaseFactory,
        seeds: Sequence[Case],
        dictionary: Sequence[str],
        seed: int,
    ) -> None:
        """`seeds` must not be empty. The first visible one is the template of generated cases."""
        self._course = course
        self._engine = engine
        self._factory = factory
        self._random = Random(seed)
        self._seen_inputs = {case.input.identity() for case in seeds}
        max_bytes = max(_MAX_PARENT_BYTES, min(case.input.size for case in seeds))
        seeds = [case for case in seeds if case.input.size <= max_bytes]
        self._template = min(seeds, key=lambda case: (case.hidden, bool(case.input.args)))
        self._hidden_fraction = sum(case.hidden for case in seeds) / len(seeds)
        self._pools = {
            hidden: _ParentPool(
                cases, course.kind.create_mutator() or InputMutator(cases, dictionary)
            )
            for hidden in (False, True)
            if (cases := [case for case in seeds if case.hidden == hidden])
        }
        self._random_inputs = iter(self.get_mutator(self._template).generate_inputs(seed))

    def get_mutator(self, case: Case) -> Mutator:
        return self._pools[case.hidden].mutator

    def add_trial(self, trial: Trial) -> None:
        self._pools[trial.case.hidden].add_trial(trial)

    def generate_cases(self, count: int) -> list[Case]:
        """Return up to `count` well-formed cases that were not proposed before, in random order."""
        inputs = [*self._run_generator(count // 2)]
        inputs += islice(self._random_inputs, (count - len(inputs)) * 2 // 3)
        cases = list(filter(None, (self._build_new_case(self._template, i) for i in inputs)))
        mutants = {hidden: pool.iter_mutants(self._random) for hidden, pool in self._pools.items()}
        # Prefer visible parents, since their findings can be shown to students.
        hidden_fraction = self._hidden_fraction / len(self._pools)
        for _ in range(count * _MAX_MUTATIONS_PER_CANDIDATE):
            if len(cases) >= count:
                break
            if case := self._build_new_case(
                *next(mutants[self._random.random() < hidden_fraction])
            ):
                cases.append(case)
        self._random.shuffle(cases)
        return cases

    def _build_new_case(self, template: Case, case_input: Input) -> Case | None:
        if (identity := case_input.identity()) in self._seen_inputs:
            return None
        case = self._factory.build_case(template, case_input)
        normalized_identity = case.input.identity() if case else identity
        is_new = normalized_identity not in self._seen_inputs
        self._seen_inputs.update((identity, normalized_identity))
        return case if is_new else None

    def _run_generator(self, count: int) -> Iterator[Input]:
        """Yield `count` inputs from the course's generator, or none if it has no generator."""
        if not (count and (directory := self._course.settings.generator)):
            return
        seeds = self._random.sample(range(_MAX_GENERATOR_SEED), count)
        requests = [Case("", 0, input=Input(b"", (str(seed),))) for seed in seeds]
        generator = get_course_program(self._course, "generator", directory)
        run = self._engine.run_per_case("Generating", generator, requests)
        config = self._engine.execution_config
        observations = require_observations("the generator", run, requests, config)
        for seed, observed in zip(seeds, observations, strict=True):
            if not observed.ok:
                message = f"the generator failed for the seed {seed} ({observed.describe()})"
                raise UsageError("\n".join(filter(None, [message, observed.stderr[-500:].strip()])))
            yield replace_main_text(self._template.input, observed.output)
