"""Entrants, their members, and the file names with a special meaning in a submission."""

from dataclasses import dataclass
from pathlib import Path

from tournament.core.case import SuiteFile
from tournament.core.languages.source_tree import ProgramCommands

ENTRY_POINT = "run-stdin-test"
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
# A student kit's own files, which a submission may still contain.
KIT_SUBDIRECTORY, KIT_MARKER, KIT_CASES_DIRECTORY = "course", ".tournament-kit", "cases"
RESULTS_MARKER = ".tournament-results"  # identifies a results directory that this tool created


@dataclass(frozen=True)
class Member:
    """One person in an entrant. All fields are private, and are empty if unknown."""

    name: str = ""
    id: str = ""  # from the roster, or else from the download
    email: str = ""
    username: str = ""  # the login at the course system
    canvas_id: str = ""
    moodle_id: str = ""  # the participant's number in one assignment
    brightspace_id: str = ""  # OrgDefinedId, which differs from the ID in a download
    brightspace_username: str = ""

    @property
    def ids(self) -> tuple[str, ...]:
        """All known IDs. None of them may be published."""
        return tuple(
            dict.fromkeys(
                filter(None, (self.id, self.canvas_id, self.moodle_id, self.brightspace_id))
            )
        )

    @property
    def keys(self) -> set[str]:
        """The casefolded values that may identify this person in the settings."""
        return {key.casefold() for key in (self.name, self.id, self.email, self.username) if key}


@dataclass(frozen=True)
class GradedCommits:
    """The commits graded in one repository. `program` and `tests` are commit ids, or "" for none.

    The field names are JSON keys in stored rounds.
    """

    owner: str  # the name in the roster
    deadlines: str  # the course's deadlines, from `serialize_deadlines`
    commits_seen: int  # the number of commits collected at the time
    program: str = ""
    tests: str = ""
    days_late: int = 0
    # The last on-time timestamps, with extension and grace. None if unset, or not recorded.
    program_cutoff: float | None = None
    tests_cutoff: float | None = None
    revision: str = ""  # the setting `commit`


@dataclass(frozen=True)
class Adjustment:
    """A change to one grade. The field names are JSON keys in stored rounds."""

    grade: float
    reason: str


@dataclass(frozen=True)
class RoundChanges:
    """How a program differs from its author's previous one. Indexes refer to `Results.cases`."""

    previous_round: str
    regression_indexes: tuple[int, ...]  # own cases that only the current program passes
    fixed_indexes: tuple[int, ...]  # cases of both rounds, failed then and passed now
    broken_indexes: tuple[int, ...]  # cases of both rounds, passed then and failed now


@dataclass(frozen=True)
class Entrant:
    """A student, a group or a member of staff, with their submission."""

    name: str  # unique and public: never holds a student ID or an e-mail address
    program: Path | None = None  # the program's directory; the setting `folder` is relative to it
    suite_files: tuple[SuiteFile, ...] = ()
    is_staff: bool = False
    source: str = ""  # git, or the course system that it came from
    members: tuple[Member, ...] = (Member(),)  # never empty: each has a row in the gradebook
    is_absent: bool = False  # on the roster, but no submission was found
    is_late: bool = False
    days_late: int = 0  # days since the deadline, rounded up, if known
    free_late_days: int = 0  # how many of `days_late` have no penalty
    remaining_late_days: int = 0  # free late days that later rounds may use
    late_versions: tuple[Entrant, ...] = ()  # late commits that may replace this one
    adjustment: Adjustment | None = None  # private
    round_changes: RoundChanges | None = None  # None if the previous round stored no program
    commit: str = ""  # the program's commit id, if `source` is git
    graded_commits: GradedCommits | None = None  # private
    repository: str = ""  # private: the name of the collected clone
    moodle_group: str = ""  # the number of a team that Moodle downloads as one copy
    is_planted: bool = False  # a staff program with a known bug
    known_bug: str = ""  # a planted program's description of its bug
    problems: tuple[str, ...] = ()  # private: intake warnings about this submission
    # Private. Set if neither the settings, a script nor a Makefile say how to start the program.
    inferred_commands: ProgramCommands | None = None
