"""A kind whose staff cases and programs come from a package, not from the class directory."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from tournament.core.case import Case
from tournament.core.entrant import Entrant
from tournament.core.kind import Kind
from tournament.course.settings import Settings
lazy from tournament.course.programs import ProgramSource


class InputValidator(NamedTuple):
    title: str  # names it in messages
    program: ProgramSource
    accept_statuses: tuple[int, ...]
    get_args: Callable[[Case], tuple[str, ...]] = lambda case: case.input.args


class PackageStaff(NamedTuple):
    entrants: Sequence[Entrant] = ()  # no submission can have one of their names
    warnings: Sequence[str] = ()
    private_paths: Sequence[Path] = ()  # no program may read them


class TimeoutRule(NamedTuple):
    """The timeout is `multiplier` times the programs' longest CPU time on `cases`, rounded up."""

    program_names: Sequence[str]
    cases: Sequence[Case]
    multiplier: float
    resolution_seconds: float


class PackageKind(Kind):
    """The settings `validator`, `checker`, `reference` and `[limits]` override the package."""

    @abstractmethod
    def apply_package_defaults(self, settings: Settings) -> Settings:
        """Return `settings` with the package's reference and limits, where they are unset."""

    @abstractmethod
    def get_timeout_rule(self, settings: Settings) -> TimeoutRule | None:
        """Return how to derive the timeout, or None if `settings` has one."""

    @abstractmethod
    def read_staff(self, settings: Settings, scratch_directory: Path) -> PackageStaff:
        """Return the package's suite and programs. Raise UsageError if it can't grade a class."""

    @abstractmethod
    def read_programs(self, settings: Settings, scratch_directory: Path) -> list[Entrant]:
        """Return the references and planted programs. A student's copy may have none."""

    @abstractmethod
    def list_public_files(self, public_cases: Collection[Case]) -> dict[str, Path]:
        """Return the files of a student's copy with `public_cases`, by path in the kit."""

    @abstractmethod
    def is_package_case(self, case: Case) -> bool:
        """Return whether `case` is the package's own, whose answer no reference may replace."""

    @abstractmethod
    def list_validators(self, settings: Settings) -> list[InputValidator]: ...

    @abstractmethod
    def list_checkers(self, settings: Settings) -> dict[str, ProgramSource]:
        """Return the programs that must all accept an output, by their titles in messages."""

    @abstractmethod
    def prepare_program(self, entrant: Entrant, program: ProgramSource) -> ProgramSource:
        """Return `program` with the files that the package adds to every submission."""
