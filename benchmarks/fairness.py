"""Measure each scheme's rank accuracy and exploitability: python benchmarks/fairness.py [CLASSES]

The classes are simulated, so each student's true quality is known. A better student's program has
fewer bugs, and their cases trigger more. Suite size is independent of quality. Scoring and copy
detection use the production code. The simulation is seeded, so results are machine-independent.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from tournament.core.case import Case, Input
from tournament.core.entrant import Entrant
from tournament.core.verdict import Verdict
from tournament.course.settings import ScoringSettings
from tournament.grading.scoring.standings import compute_ranks, compute_standings
from tournament.grading.vetting.case_digests import hash_case_answer, hash_case_input
from tournament.grading.vetting.copies import PublicationHistory, reject_copies
from tournament.kinds.pairs.kind import Pairs

STUDENT_COUNT, BUG_COUNT, EXPLOITER_COUNT, STAFF_CASE_COUNT = 40, 30, 5, 10
NAMES = [f"student-{number}" for number in range(STUDENT_COUNT)]
ENTRANTS = [*map(Entrant, NAMES), Entrant("instructor", is_staff=True)]
# For the worst student's program: (probability of each bug, probability of a build failure).
CLASS_TYPES = {"mixed": (0.2, 0.15), "strong": (0.04, 0)}
SCHEMES = {"points": "total", "balanced": "balanced"}
MAX_RANK_GAIN = 1


class SimulatedClass:
    """A class of simulated students. A case is a boolean row of the bugs that it triggers."""

    def __init__(self, rng, bug_rate, broken_rate):
        self.rng = rng
        self.quality = pd.Series(rng.random(STUDENT_COUNT), NAMES)
        # The probability that a case triggers each bug.
        self.trigger_rates = np.exp(rng.uniform(np.log(0.005), np.log(0.25), BUG_COUNT))
        weakness = 1 - self.quality.to_numpy()
        self.bugs = rng.random((STUDENT_COUNT, BUG_COUNT)) < bug_rate * weakness[:, np.newaxis]
        self.broken = rng.random(STUDENT_COUNT) < broken_rate * weakness
        sizes = 15 + rng.exponential(8, STUDENT_COUNT).astype(int)
        self.suites = {
            name: self.generate_cases(size, 0.2 + 1.6 * self.quality[name])
            for name, size in zip(NAMES, sizes, strict=True)
        }
        self.suites["instructor"] = self.generate_cases(STAFF_CASE_COUNT, 1)

    def generate_cases(self, count, skill):
        return self.rng.random((count, BUG_COUNT)) < self.trigger_rates * skill

    def compute_failures(self, cases):
        """Return a boolean failure matrix with one row per program and one column per case."""
        return (self.bugs @ cases.T) | self.broken[:, np.newaxis]

    def compute_standings(self, **changed_suites):
        suites = self.suites | changed_suites
        labels = [(name, number) for name, cases in suites.items() for number in range(len(cases))]
        failed = self.compute_failures(np.vstack(list(suites.values())))
        # The instructor's program passes every case.
        failed = np.vstack([failed, np.zeros(len(labels), dtype=bool)])
        verdicts = pd.DataFrame(
            np.where(failed, Verdict.WRONG, Verdict.PASS).astype(np.uint8),
            [entrant.name for entrant in ENTRANTS],
            pd.MultiIndex.from_tuples(labels, names=["suite", "case"]),
        )
        return compute_standings(verdicts, ENTRANTS, ScoringSettings()).loc[NAMES]


def generate_trivial_cases(simulated, name):
    return simulated.generate_cases(1000, skill=0.02)


def copy_hardest_case(simulated, name):
    """Return 100 variants of the student's hardest case, assumed not to be duplicates."""
    suite = simulated.suites[name]
    return suite[[simulated.compute_failures(suite).sum(axis=0).argmax()] * 100]


def copy_published_cases(simulated, name):
    """Return the others' published cases, with changed whitespace, that pass copy detection."""
    kind, others = Pairs(), {k: v for k, v in simulated.suites.items() if k != name}
    originals = [
        Case("1.in", 1, input=Input(f"{author} {number}\n".encode()), suite=author, expected="")
        for author, cases in others.items()
        for number in range(len(cases))
    ]
    history = PublicationHistory(
        {hash_case_input(case, kind): {hash_case_answer(case): "before"} for case in originals},
        {hash_case_input(case, kind): {case.suite} for case in originals},
    )
    copied_cases = [
        replace(case, suite=name, number=number, input=Input(b"  " + case.input.stdin))
        for number, case in enumerate(originals)
    ]
    rejected_indexes = [
        case.number for case in reject_copies(copied_cases, {"instructor"}, kind, history)
    ]
    return np.delete(np.vstack(list(others.values())), rejected_indexes, axis=0)


def copy_classmate_suite(simulated, name):
    """Return the best classmate's suite. It is unpublished, so copying is undetectable."""
    return simulated.suites[simulated.quality.drop(name).idxmax()]


STRATEGIES = {
    "1,000 trivial cases": generate_trivial_cases,
    "100 variants of one deadly case": copy_hardest_case,
    "copying the last round's cases": copy_published_cases,
    "copying a classmate's unpublished suite": copy_classmate_suite,
}


def iter_exploit_suites(simulated, name):
    """Yield (strategy, suite, the suite without added cases that break additional programs)."""
    baseline = simulated.suites[name]
    missed = ~simulated.compute_failures(baseline).any(axis=1) & (np.array(NAMES) != name)
    for strategy, make_cases in STRATEGIES.items():
        added = make_cases(simulated, name)
        redundant_cases = added[~simulated.compute_failures(added)[missed].any(axis=0)]
        yield strategy, np.vstack([baseline, added]), np.vstack([baseline, redundant_cases])
    yield "handing in no tests", baseline[:0], baseline[:0]


def simulate_classes(rng, class_count, bug_rate, broken_rate):
    correlations, gains = [], []
    for _ in range(class_count):
        simulated = SimulatedClass(rng, bug_rate, broken_rate)
        baseline = simulated.compute_standings()
        true_ranks = simulated.quality.rank()
        correlations.append(
            {s: baseline[column].rank().corr(true_ranks) for s, column in SCHEMES.items()}
        )
        for name in map(str, rng.choice(NAMES, EXPLOITER_COUNT, replace=False)):
            for strategy, suite, redundant_suite in iter_exploit_suites(simulated, name):
                exploited = redundant_standings = simulated.compute_standings(**{name: suite})
                if len(redundant_suite) < len(suite):
                    redundant_standings = simulated.compute_standings(**{name: redundant_suite})
                rank_gains = {
                    s: compute_rank_gain(baseline[c], exploited[c], name)
                    for s, c in SCHEMES.items()
                }
                rank_gains["no new catch"] = compute_rank_gain(
                    baseline["balanced"], redundant_standings["balanced"], name
                )
                gains.append({"way": strategy, **rank_gains})
    return pd.DataFrame(correlations).mean(), pd.DataFrame(gains).groupby("way", sort=False).mean()


def compute_rank_gain(before, after, name):
    return int(compute_ranks(before)[name] - compute_ranks(after)[name])


def main(class_count):
    max_gain = -np.inf
    for seed, (class_type, rates) in enumerate(CLASS_TYPES.items()):
        correlations, gains = simulate_classes(np.random.default_rng(seed), class_count, *rates)
        print(
            f"{class_count} {class_type} classes of {STUDENT_COUNT}. "
            "Rank correlation with true quality:"
        )
        print(correlations.round(2).to_string())
        print("Places gained on average; the last column is balanced too:")
        print(gains.rename_axis(None).round(1).to_string(), end="\n\n")
        max_gain = max(max_gain, gains["no new catch"].max())
    if max_gain > MAX_RANK_GAIN:
        sys.exit(f"Gaming gains {max_gain:.1f} places under balanced, with no new catch.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30)
