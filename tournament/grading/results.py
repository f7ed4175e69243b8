"""The results of a tournament: the input to every report, and the API's return value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from tournament.core.case import Case
from tournament.core.entrant import Entrant
from tournament.core.kind import Kind
from tournament.core.observation import Observation
from tournament.core.verdict import Verdict
from tournament.course.moodle_worksheet import Worksheet
from tournament.course.settings import Settings
from tournament.grading.fuzzing.results import FuzzResults
from tournament.grading.scoring import standings
from tournament.grading.scoring.status import add_grade_status, exclude_unjudged_targets
from tournament.grading.vetting.patterns import compute_case_weights


@dataclass(frozen=True)
class FailureGroup:
    """Some of one program's failures that appear to share a cause."""

    key: str  # URL-safe, and equal for the same cause in different programs
    text: str  # describes the failures; public, and contains nothing from a hidden case
    case_indexes: Sequence[int]  # indexes into `Results.cases`, the example first; none is hidden
    is_cause: bool = True  # False if `text` only describes the symptom, not why they fail
    private_detail: str = ""  # e.g. the source location of a crash
    is_explained: bool = False  # `text` names a mistake that produces each of these outputs

    def with_example(self, index: int) -> FailureGroup:
        """Return a copy in which the case `index` comes first."""
        return replace(self, case_indexes=[index, *(i for i in self.case_indexes if i != index)])


@dataclass(frozen=True)
class ProgramResult:
    """One program's verdicts and observations. Indexes refer to `Results.cases`."""

    verdicts: NDArray[np.uint8]
    # Private. Long output is truncated, and a passed case's output may be omitted.
    observations: Sequence[Observation]
    command: str  # private: the run command, for replays
    build_log: str = ""  # private
    notes: tuple[str, ...] = ()  # public, e.g. that it is order-dependent
    advice: tuple[str, ...] = ()  # private, e.g. that the sandbox is the likely reason
    is_order_dependent: bool = False  # if true, a failure is replayed with its whole suite
    fault: str = ""  # private: why its cases are unjudged
    global_failure: str = (
        ""  # public: why it fails every case in the same way, e.g. "it did not build"
    )
    is_nondeterministic: bool = False  # the same launch gave different outputs
    # For each failure of an order-dependent program: all the cases of the launch that judged it.
    launch_cases: Mapping[int, Sequence[Case]] = field(default_factory=dict)
    files_digest: str = ""  # equal for programs that were submitted with the same files
    # By `Case.key`: the verdict under a disputed case's claimed answer, or an overruled answer.
    alternative_verdicts: Mapping[tuple[str, int], int] = field(default_factory=dict)
    # The keys of the cases that it passes with other spaces or line breaks than expected.
    respaced_keys: frozenset[tuple[str, int]] = frozenset()
    groups: Sequence[FailureGroup] = ()  # the largest first; a failure is in at most one

    @property
    def failed_indexes(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.verdicts >= Verdict.WRONG)

    def select_cases(self, retained_indexes: Sequence[int]) -> ProgramResult:
        """Return a copy with only `retained_indexes`, in order. Call before `groups` is set."""
        if len(retained_indexes) == len(self.verdicts):
            return self
        new_indexes = (
            {index: new_index for new_index, index in enumerate(retained_indexes)}
            if self.launch_cases
            else {}
        )
        return replace(
            self,
            verdicts=self.verdicts[list(retained_indexes)],
            observations=[self.observations[index] for index in retained_indexes],
            launch_cases={
                new_indexes[i]: cases for i, cases in self.launch_cases.items() if i in new_indexes
            },
        )


@dataclass(frozen=True)
class ReviewItem:
    """One row of the instructor's review list. A case has at most one."""

    topic: str  # docs/reference/review.md lists them
    suite: str  # the name of the entrant concerned
    case: Case | None
    detail: str
    other_topics: tuple[str, ...] = ()  # further topics for the same case; `detail` covers them too
    points: float | None = None  # points that students earn from the case, and lose if it is struck
    uphold_ruling: str = (
        ""  # the [rulings] line that upholds the author's answer, if it is disputed
    )
    strike_ruling: str = ""  # the [rulings] line that strikes the case, if a ruling can apply to it
    confirm_ruling: str = ""  # the [rulings] line that confirms the course's answer, if it has one


@dataclass(frozen=True, repr=False)
class Results:
    settings: Settings
    kind: Kind
    entrants: Sequence[Entrant]
    suites: Mapping[str, Sequence[Case]]  # keyed by author: every case, scored or not
    cases: Sequence[Case]  # the scored cases, in suite order
    program_results: Mapping[str, ProgramResult]  # keyed by name, for entrants that have a program
    review_items: Sequence[ReviewItem] = ()
    warnings: Sequence[str] = ()  # private: about the class as a whole
    launches: int = 0  # the number of launches made, excluding those cached in the store
    worksheet: Worksheet | None = None  # the Moodle grading worksheet, if the class included one
    # By `Case.key`, then by program: the verdicts on the cases that were run, but await a ruling.
    suspended_verdicts: Mapping[tuple[str, int], Mapping[str, int]] = field(default_factory=dict)
    fuzz: FuzzResults | None = None  # private; set only by `tournament fuzz`

    @property
    def complete(self) -> bool:
        """False if some program is unjudged, which makes the other grades provisional."""
        return not self.unjudged_names

    @cached_property
    def unjudged_names(self) -> list[str]:
        """The entrants whose programs an infrastructure error or the checker left unjudged."""
        return [name for name, result in self.program_results.items() if result.fault]

    @cached_property
    def standings(self) -> pd.DataFrame:
        """One row per entrant, best first. docs/reference/gradebooks.md describes the columns."""
        table = standings.compute_standings(
            self._scoring_matrix, self.entrants, self.settings.scoring, self.weights
        )
        return add_grade_status(table, self.unjudged_names)

    @cached_property
    def _scoring_matrix(self) -> pd.DataFrame:
        return exclude_unjudged_targets(self.verdict_matrix, self.unjudged_names)

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        """The weight of each of `cases`. A student's case always has weight 1."""
        weight_by_pattern = self.settings.scoring.weights
        return np.array(
            compute_case_weights(self.entrants, self.cases, weight_by_pattern), dtype=float
        )

    @cached_property
    def verdict_matrix(self) -> pd.DataFrame:
        rows = {
            name: program_result.verdicts for name, program_result in self.program_results.items()
        }
        return standings.build_verdict_matrix(self.cases, rows)

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """The verdict matrix as labels: "pass", "wrong", "crash" and so on."""
        matrix = self.verdict_matrix
        labels = np.array([verdict.label for verdict in Verdict], dtype=object)
        return pd.DataFrame(labels[matrix.to_numpy()], matrix.index, matrix.columns, dtype=object)

    @cached_property
    def break_counts(self) -> NDArray[np.int64]:
        """For each of `cases`, how many programs other than its author's failed it."""
        return np.asarray(standings.count_breaks(self._scoring_matrix), dtype=np.int64)

    @cached_property
    def failures_by_suite(self) -> pd.DataFrame:
        return standings.count_failures_by_suite(self.verdict_matrix, list(self.suites))
