"""The results of fuzzing. They never affect points."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

from tournament.core.case import Case
from tournament.core.observation import Observation
from tournament.core.verdict import Verdict


class FuzzFailure(NamedTuple):
    verdict: Verdict
    observation: Observation


class Trial(NamedTuple):
    """A generated case, and how the programs that ran on it did."""

    case: Case  # with its expected answer; `hidden` if it derives from a hidden case
    failures: Mapping[str, FuzzFailure]  # by entrant name
    judged_names: Set[str]  # the entrants that passed or failed


class Finding(NamedTuple):
    """One bug of one program, with a case that it fails."""

    name: str  # the entrant's
    case: Case
    failure: FuzzFailure
    is_new: bool  # the class's own cases don't show this bug


@dataclass(frozen=True)
class FuzzResults:
    seed: int
    is_validated: bool  # by the course's validator, or by the kind's referee
    program_count: int
    tested_count: int  # inputs on which programs ran, excluding those tried while shrinking
    rejected_count: int  # inputs that the validator or the references rejected
    suite: Sequence[Case] = ()  # the cases of `findings`, numbered from 1
    findings: Sequence[Finding] = ()  # sorted by name and case number
    set_apart: Sequence[Trial] = ()  # unvalidated cases that most programs fail, numbered from 1
    set_apart_count: int = 0  # all such inputs, of which `set_apart` is a sample

    def group_findings(self) -> dict[Case, list[Finding]]:
        """Return the findings of each case of `suite`, in order."""
        findings_by_case: dict[Case, list[Finding]] = {case: [] for case in self.suite}
        for finding in self.findings:
            findings_by_case[finding.case].append(finding)
        return findings_by_case
