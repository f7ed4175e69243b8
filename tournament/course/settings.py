"""The settings common to all courses, all optional. A kind defines additional ones."""

import codecs
from datetime import datetime
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationInfo, field_validator
lazy from charset_normalizer.utils import iana_name

from tournament.core.kind import AnswerSource, Kind
from tournament.course.kinds import DEFAULT_KIND

SETTINGS_FILENAME = "tournament.toml"
MAX_TIMEOUT_SECONDS = 3600
CASE_ID_PATTERN = r"[0-9a-f]{12}"


class _SettingsTable(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class LimitSettings(_SettingsTable):
    timeout: float = Field(
        default=5, gt=0, le=MAX_TIMEOUT_SECONDS
    )  # CPU time: start-up and one case
    build_timeout: float = Field(default=120, gt=0, le=MAX_TIMEOUT_SECONDS)
    memory_mb: int = Field(default=1024, ge=64)
    disk_mb: int = Field(default=256, gt=0)
    stack_mb: int = Field(default=256, gt=0)
    processes: int = Field(default=256, gt=0)  # threads included
    output_kb: int = Field(default=1024, gt=0)


class ScoringSettings(_SettingsTable):
    scheme: Literal["points", "balanced"] = "points"
    pass_weight: float = Field(default=1, ge=0)
    break_weight: float = Field(default=1, ge=0)
    break_once: bool = False  # a breaking case earns one point, however many programs it breaks
    min_cases: int = Field(default=15, ge=0)
    grade: Literal["total", "staff_passed"] = "total"  # the column that goes to Canvas
    max_cases: int | None = Field(default=None, gt=0)
    out_of: float | None = Field(default=None, gt=0)
    late_penalty: float | None = Field(default=None, ge=0, le=1)  # fraction of the grade per day
    short_suite_penalty: float = Field(default=0, ge=0, le=1)  # fraction of the grade for no cases
    grace_minutes: float = Field(default=0, ge=0, le=24 * 60)
    free_late_days: int = Field(default=0, ge=0, le=1000)  # for each student, over all rounds
    regression_weight: float = Field(default=0, ge=0)  # grade points for each regression case
    weights: dict[str, Annotated[float, Field(ge=0)]] = {}  # staff case weights, by pattern

    def can_earn_grade(self, penalized_days: int) -> bool:
        """Return whether work that is `penalized_days` beyond the free late days earns anything."""
        return penalized_days <= 0 or (
            self.late_penalty is not None and penalized_days * self.late_penalty < 1
        )


class CommandSettings(_SettingsTable):
    build: str | None = None
    run: str | None = None


class EntrantSettings(CommandSettings):
    sees_referee: bool = False
    at_fault: bool = False  # attribute apparent sandbox or machine errors to the program
    commit: str | None = None  # a commit id, tag or branch to grade, whatever the deadlines select


class AdjustmentSettings(_SettingsTable):
    grade: float  # added to the grade
    reason: str = ""


class RuledAnswer(_SettingsTable):
    answer: str | int
    files: str | None = None  # a digest of the files that the upheld author expects


Ruling = str | int | RuledAnswer


class Settings(CommandSettings):
    title: str = "Tournament"
    kind: str = DEFAULT_KIND
    staff: tuple[str, ...] = ("instructor",)
    reference: tuple[str, ...] = ()  # entrants' names
    validator: str | None = None  # a directory that contains a program
    generator: str | None = None  # a directory that contains a program
    checker: str | None = None  # a directory that contains a program
    folder: str = ""  # the working directory for build and run, relative to each submission
    provide: str | None = None  # a directory of staff files, copied over each submission
    planted: str | None = None  # a directory of programs with known bugs
    hidden: tuple[str, ...] = ()  # patterns of staff cases that are never shown
    reveal: Literal["all", "counts"] = "all"
    roster: str | None = None
    repo: str | None = None  # repository URL template, with {username}, {id} or {group}
    moodle_worksheet: str | None = None  # Moodle's grading worksheet, to be filled in
    encoding: str | None = None  # of a roster or worksheet that is not Unicode
    timezone: ZoneInfo | None = None  # precedes the deadlines, whose validator reads it
    deadline: AwareDatetime | None = None
    tests_deadline: AwareDatetime | None = None
    extensions: dict[str, Annotated[float, Field(ge=0, le=1000)]] = {}  # days, by student
    adjustments: dict[str, AdjustmentSettings] = {}  # by student
    path: tuple[str, ...] = ()  # prepended to programs' PATH; readable, with their dependencies
    grant: tuple[str, ...] = ()  # more paths that programs may read and execute
    env: dict[str, str] = {}
    build_network: bool = False  # builds, never launches, may download dependencies
    unsupported: tuple[str, ...] = ()  # toolchains that this course does not offer
    limits: LimitSettings = LimitSettings()
    scoring: ScoringSettings = ScoringSettings()
    rulings: dict[Annotated[str, Field(pattern=f"^{CASE_ID_PATTERN}$")], Ruling] = {}
    entrants: dict[str, EntrantSettings] = {}

    @field_validator("reference", mode="before")
    @classmethod
    def _wrap_string_in_list(cls, value: object) -> object:
        return [*filter(None, [value])] if isinstance(value, str) else value

    @field_validator("deadline", "tests_deadline", mode="before")
    @classmethod
    def _apply_timezone(cls, value: object, info: ValidationInfo) -> object:
        if isinstance(value, datetime) and not value.tzinfo:
            return value.replace(tzinfo=info.data.get("timezone"))
        return value

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, encoding: str | None) -> str | None:
        try:
            return encoding and iana_name(codecs.lookup(encoding).name)
        except LookupError, ValueError:
            raise ValueError(
                f'unknown encoding {encoding!r}; use a name such as "cp1251" or "shift_jis"'
            ) from None

    def get_tool_directories(self) -> list[str]:
        """Return the directories of the course's own programs, which are not entrants."""
        return [path for path in (self.validator, self.checker, self.generator) if path]

    def apply_kind_defaults(self, kind: type[Kind]) -> Settings:
        """Return a copy with the defaults that depend on `kind` and on other settings."""
        staff = self.staff if "staff" in self.model_fields_set else get_default_staff(kind)
        staff = tuple(dict.fromkeys([*staff, *self.reference]))
        scoring = self.scoring
        if kind.answer_source is AnswerSource.COURSE and not self.reference:
            # Without a reference, students' tests can't be scored, so none are required.
            grade = scoring.grade if "grade" in scoring.model_fields_set else "staff_passed"
            scoring = scoring.model_copy(update={"grade": grade, "min_cases": 0})
        resolved = self.model_copy(update={"staff": staff, "scoring": scoring})
        if "staff" not in self.model_fields_set:  # intake checks whether it was set explicitly
            resolved.model_fields_set.discard("staff")
        return resolved


def get_default_staff(kind: Kind | type[Kind]) -> tuple[str, ...]:
    """Return the default staff names, which are roles: instructor and starter suite author."""
    return (*Settings().staff, *filter(None, [kind.naming.starter]))
