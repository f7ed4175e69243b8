"""Fuzz a class: search, divide the failures into bugs, shrink, confirm and select a suite."""

import contextlib
import math
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from tournament.core.case import Case
from tournament.core.errors import UsageError
from tournament.core.kind import AnswerSource
from tournament.core.verdict import Verdict
from tournament.course.course import Course
from tournament.course.validators import list_validators
from tournament.engine.engine import Engine
from tournament.grading.fuzzing.bugs import Baseline, SuspectedBug, find_bugs, select_cover
from tournament.grading.fuzzing.case_factory import CaseFactory
from tournament.grading.fuzzing.corpus import Corpus
from tournament.grading.fuzzing.dictionary import collect_literals
from tournament.grading.fuzzing.evaluator import TrialRunner, has_validator
from tournament.grading.fuzzing.results import Finding, FuzzResults, Trial
from tournament.grading.fuzzing.search import InputSearch
from tournament.grading.fuzzing.shrinker import MAX_ROUNDS, Shrinker, ShrinkTarget

HIDDEN_TITLE = "fuzz-hidden"
_MAX_SET_APART_CASES = 10
_MIN_ANSWER_LIMIT = 20_000  # characters


@dataclass(frozen=True)
class FuzzOptions:
    input_count: int
    seed: int
    stops_at_first_failure: bool = False
    timeout_seconds: float = math.inf  # for the search, and again for shrinking


def check_fuzzable(course: Course) -> None:
    """Raise UsageError if generated inputs can't be delivered or answered in `course`."""
    if not course.kind.reads_input:
        raise UsageError(
            f'fuzzing does not support kind = "{course.kind.name}": its cases have no input '
            "to mutate"
        )
    if course.kind.answer_source is AnswerSource.COURSE and not course.settings.reference:
        raise UsageError(
            'fuzzing needs a program that answers new inputs: set reference = "NAME" in '
            "tournament.toml"
        )


def run_campaign(
    course: Course, engine: Engine, baseline: Baseline, options: FuzzOptions
) -> FuzzResults:
    """Fuzz the programs of `baseline`, except the references and those that can't run at all."""
    with contextlib.closing(_Campaign(course, engine, baseline, options)) as campaign:
        return campaign.run()


class _Campaign:
    def __init__(
        self, course: Course, engine: Engine, baseline: Baseline, options: FuzzOptions
    ) -> None:
        staff = {entrant.name for entrant in baseline.entrants if entrant.is_staff}
        seeds = sorted(baseline.cases, key=lambda case: case.suite not in staff)
        if not (seeds := [*seeds, *course.kind.starters]):
            raise UsageError("fuzzing needs at least one valid case to start from, and found none")
        # A hidden answer must not shape a visible one, and a student's may ask for too much.
        visible_seeds = [case for case in seeds if not case.hidden] or seeds
        examples = [case for case in visible_seeds if case.suite in staff] or visible_seeds
        course = replace(course, kind=course.kind.adapt_to_generated_cases(examples))
        directories = [
            *(
                e.program
                for e in baseline.entrants
                if e.program and e.name in course.settings.reference
            ),
            *(validator.program.directory for validator in list_validators(course)),
        ]
        names = [
            name
            for name, result in baseline.program_results.items()
            if not (name in course.settings.reference or result.global_failure or result.fault)
        ]
        # A literal is shown to students only in an input that the validator allows.
        dictionary = collect_literals(directories) if has_validator(course) else []
        factory = CaseFactory(course, seeds)
        corpus = Corpus(course, engine, factory, seeds, dictionary, options.seed)
        max_answer_length = max(_MIN_ANSWER_LIMIT, *(2 * len(c.expected or "") for c in seeds))
        self._kind, self._engine = course.kind, engine
        self._baseline, self._options = baseline, options
        self._runner = TrialRunner(course, engine, baseline.entrants, names)
        self._search = InputSearch(corpus, self._runner, max_answer_length)
        self._shrinker = Shrinker(course.kind, corpus, factory, self._runner)
        self._progress = engine.progress

    def close(self) -> None:
        self._engine.progress = self._progress

    def run(self) -> FuzzResults:
        all_trials = self._run_search()
        set_apart = list(filter(self._runner.is_probably_invalid, all_trials))
        trials = [trial for trial in all_trials if not self._runner.is_probably_invalid(trial)]
        names = [name for name in self._runner.names if any(name in t.failures for t in trials)]
        self._report_progress("Grouping failures", 0, 1)
        bugs = list(find_bugs(self._kind, self._baseline, trials, names))
        if self._options.stops_at_first_failure:
            del bugs[1:]
        origins = self._select_origins(trials, bugs)
        shrunk_cases = self._shrink_origins(origins)
        self._report_progress("Confirming", 0, 1)
        confirmed = self._confirm_bugs(shrunk_cases)
        for bug in self._find_slipped_bugs(trials, confirmed):
            del confirmed[bug]
        confirmed |= self._confirm_bugs({b: origins[b].case for b in bugs if b not in confirmed})
        suite, findings = self._select_suite({b: confirmed[b] for b in bugs if b in confirmed})
        return FuzzResults(
            seed=self._options.seed,
            is_validated=self._runner.is_validated,
            program_count=len(self._runner.names),
            tested_count=len(all_trials),
            rejected_count=self._search.rejected_count,
            suite=suite,
            findings=findings,
            set_apart=self._sample_set_apart(set_apart),
            set_apart_count=len(set_apart),
        )

    def _report_progress(self, title: str, done_count: int, total_count: int) -> None:
        """Show `title` as the progress, with the engine's many short stages as its detail."""

        report = partial(self._progress, title, done_count, total_count)

        def report_step(stage: str, completed: float, total: int, detail: str = "") -> None:
            report(f"{stage.lower()} {completed:,.0f}/{total:,}")

        report()
        self._engine.progress = report_step

    def _run_search(self) -> list[Trial]:
        trials: list[Trial] = []
        input_count = self._options.input_count
        deadline = time.monotonic() + self._options.timeout_seconds
        self._report_progress("Fuzzing", 0, input_count)
        for batch in self._search.iter_batches(input_count):
            trials += batch
            self._report_progress("Fuzzing", len(trials), input_count)
            has_failure = self._options.stops_at_first_failure and any(t.failures for t in batch)
            if has_failure or time.monotonic() > deadline:
                break
        return trials

    def _get_cost(self, case: Case) -> float:
        """Return a weight for set covers that prefers small cases, without ignoring coverage."""
        return math.sqrt(self._kind.size(case) + 16)

    def _select_origins(
        self, trials: Sequence[Trial], bugs: Sequence[SuspectedBug]
    ) -> dict[SuspectedBug, Trial]:
        """Return a trial for each of `bugs`, visible if possible, using few distinct trials."""
        bugs_by_index = defaultdict[int, set[SuspectedBug]](set)
        for bug in bugs:
            visible_indexes = [i for i in bug.trial_indexes if not trials[i].case.hidden]
            for index in visible_indexes or bug.trial_indexes:
                bugs_by_index[index].add(bug)
        cover = select_cover(bugs_by_index, lambda index: self._get_cost(trials[index].case))
        index_by_bug = {bug: index for index, covered in cover.items() for bug in covered}
        return {bug: trials[index_by_bug[bug]] for bug in bugs}

    def _shrink_origins(self, origins: Mapping[SuspectedBug, Trial]) -> dict[SuspectedBug, Case]:
        """Return a shrunk case for each bug. Bugs with the same origin are shrunk together."""
        verdicts_by_key = defaultdict[tuple[Case, bool], dict[str, Verdict]](dict)
        keys = {}
        for bug, trial in origins.items():
            verdict = trial.failures[bug.name].verdict
            keys[bug] = trial.case, verdict is Verdict.TIMEOUT  # these have a smaller budget
            verdicts_by_key[keys[bug]][bug.name] = verdict
        targets = {key: ShrinkTarget(key[0], verdicts) for key, verdicts in verdicts_by_key.items()}
        deadline = time.monotonic() + self._options.timeout_seconds
        for round_index in self._shrinker.iter_rounds(list(targets.values())):
            self._report_progress("Shrinking", round_index, MAX_ROUNDS)
            if time.monotonic() > deadline:
                break
        return {bug: targets[key].case for bug, key in keys.items()}

    def _confirm_bugs(self, cases: Mapping[SuspectedBug, Case]) -> dict[SuspectedBug, Trial]:
        """Return the cold trial of each bug whose program still fails its case."""
        # Without a validator, only the other programs can show that shrinking went too far.
        names = {bug.name for bug in cases} if self._runner.is_validated else self._runner.names
        trials = self._runner.confirm_cases(list(dict.fromkeys(cases.values())), names)
        return {
            bug: trial
            for bug, case in cases.items()
            if (trial := trials.get(case))
            and bug.name in trial.failures
            and not self._runner.is_probably_invalid(trial)
        }

    def _find_slipped_bugs(
        self, trials: Sequence[Trial], confirmed: Mapping[SuspectedBug, Trial]
    ) -> list[SuspectedBug]:
        """Return the new bugs whose shrunk case shows only a bug that the class's cases show."""
        if not (bugs := [b for b in confirmed if b.is_new and self._baseline.has_failures(b.name)]):
            return []
        all_trials = [*trials, *{confirmed[bug].case: confirmed[bug] for bug in bugs}.values()]
        names = dict.fromkeys(bug.name for bug in bugs)
        new_failures = {
            (bug.name, all_trials[index].case)
            for bug in find_bugs(self._kind, self._baseline, all_trials, names)
            for index in bug.trial_indexes
            if bug.is_new
        }
        return [bug for bug in bugs if (bug.name, confirmed[bug].case) not in new_failures]

    def _select_suite(
        self, confirmed: Mapping[SuspectedBug, Trial]
    ) -> tuple[list[Case], list[Finding]]:
        """Return few numbered cases that catch every bug in `confirmed`, and the findings."""
        bug_counts = Counter(bug.name for bug in confirmed)
        trials = list({id(trial): trial for trial in confirmed.values()}.values())

        def is_caught(bug: SuspectedBug, trial: Trial) -> bool:
            """Return whether `trial` shows `bug`, and may be shown wherever the bug's case may."""
            own_trial = confirmed[bug]
            if trial is own_trial:
                return True
            has_known_bug = bug.is_new and self._baseline.has_failures(bug.name)
            if has_known_bug or trial.case.hidden > own_trial.case.hidden:
                return False
            # Two cases that exactly the same several programs fail most likely show one bug.
            is_same_split = (
                len(trial.failures) > 1 and trial.failures.keys() == own_trial.failures.keys()
            )
            return is_same_split or (bug.name in trial.failures and bug_counts[bug.name] == 1)

        cover = select_cover(
            {i: {bug for bug in confirmed if is_caught(bug, t)} for i, t in enumerate(trials)},
            lambda index: self._get_cost(trials[index].case),
        )
        suite, findings = [], {}
        for number, index in enumerate(cover, 1):
            suite.append(case := _label_case(trials[index].case, number))
            for bug in sorted(cover[index], key=lambda bug: bug.is_new):
                failure = trials[index].failures[bug.name]
                findings[bug.name, number] = Finding(bug.name, case, failure, bug.is_new)
        return suite, [findings[key] for key in sorted(findings)]

    def _sample_set_apart(self, trials: Sequence[Trial]) -> list[Trial]:
        """Return the smallest of `trials` for each set of failing programs, confirmed cold."""
        cases_by_split: dict[frozenset[str], Case] = {}
        for trial in sorted(trials, key=lambda trial: self._kind.size(trial.case)):
            cases_by_split.setdefault(frozenset(trial.failures), trial.case)
        cases = list(cases_by_split.values())[:_MAX_SET_APART_CASES]
        confirmed = self._runner.confirm_cases(cases, self._runner.names).values()
        return [
            trial._replace(case=_label_case(trial.case, number))
            for number, trial in enumerate((t for t in confirmed if t.failures), 1)
        ]


def _label_case(case: Case, number: int) -> Case:
    return replace(case, suite="fuzz", number=number, title=HIDDEN_TITLE if case.hidden else "fuzz")
