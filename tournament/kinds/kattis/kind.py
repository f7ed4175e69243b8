"""A Kattis problem package supplies the staff's cases, validators and programs."""

import copy
import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import override

from tournament.core.case import Case, Input, Status, SuiteFile
from tournament.core.entrant import KIT_SUBDIRECTORY, Entrant
from tournament.core.errors import UsageError
from tournament.core.kind import Diagnoser, ExitPolicy, Kind, Mismatch
from tournament.core.suite_files import Naming
from tournament.core.text import as_plain_text, decode_output, encode_output, read_bytes
from tournament.core.titles import derive_title, iter_published_stems
from tournament.course.execution_config import find_missing_toolchains
from tournament.course.package_kind import InputValidator, PackageKind, PackageStaff, TimeoutRule
from tournament.course.programs import ProgramSource
from tournament.course.settings import SETTINGS_FILENAME, Settings
from tournament.grading.judging.checker_protocol import ACCEPT_STATUS
from tournament.kinds.kattis import programs
from tournament.kinds.kattis.default_validator import DefaultValidator
from tournament.kinds.kattis.diagnoser import TranscriptDiagnoser
from tournament.kinds.kattis.interactive_delivery import InteractiveDelivery
from tournament.kinds.kattis.metadata import CaseConfig
from tournament.kinds.kattis.package import SAMPLE, SECRET, Package, PackageCase
from tournament.kinds.kattis.programs import UnsupportedProgramError
from tournament.kinds.kattis.submissions import (
    ACCEPTED,
    ExampleSubmission,
    iter_submissions,
    select_reference,
)

SUITE_NAME = "problem/data"  # no student's name has a slash
_TRANSCRIPT_LEGEND = [
    "Only the validator reads the input. In the transcript, < marks its lines and > the program's.",
    "A line reaches the validator only when the program flushes its output.",
]
_NO_REFERENCE = f"{ACCEPTED}/"  # as in a student's copy of the package


@dataclass(frozen=True)
class KattisSettings:
    problem: str = "problem"  # the package's directory


class Kattis(PackageKind):
    name = "kattis"
    settings_type = KattisSettings
    settings: KattisSettings
    naming = Naming(answer_suffix=".ans", spare_answer_suffix=".out")
    exit_policy = ExitPolicy.ZERO

    def __init__(self, settings: KattisSettings | None = None, home: Path = Path()) -> None:
        super().__init__(settings, home)
        directory = home / self.settings.problem
        if not directory.is_dir():
            raise UsageError(
                f"{SETTINGS_FILENAME}: problem: {directory} is not a directory; name the one that "
                "contains problem.yaml, after extracting any archive"
            )
        self._package = package = Package(directory)
        self.is_interactive = package.metadata.is_interactive
        self._cases_by_path = {case.path: case for case in package.cases}
        self._configs_by_name = {case.name: case.config for case in package.cases}
        self._checker_args = package.get_checker_args(package.student_config)
        self._submissions: list[ExampleSubmission] = []
        self._missing_toolchains: set[str] = set()

    @classmethod
    @override
    def sample_class(cls) -> dict[str, Path]:
        return {".": Path(__file__).with_name("sample")}

    @override
    def own_files(self) -> Sequence[Path]:
        return [self._package.directory]

    # Cases.

    @override
    def describe_test_format(self) -> str:
        answer = (
            "" if self.is_interactive else ", and `NAME.ans` may hold the answer that you expect"
        )
        return (
            f"A case is a file `NAME.in` in the problem's input format{answer}. The problem's "
            f"statement and samples are in `{KIT_SUBDIRECTORY}/{self._package.directory.name}/`."
        )

    @override
    def list_public_files(self, public_cases: Collection[Case]) -> dict[str, Path]:
        return self._package.list_public_files({case.file for case in public_cases})

    @override
    def read(self, file: SuiteFile) -> list[Case]:
        if package_case := self._cases_by_path.get(file.path):
            return [self._package_cases[package_case.name]]
        title = derive_title(file, self.naming)
        try:
            stdin = as_plain_text(read_bytes(file.path, file.label))
            # An interactor trusts its answer file, and no validator checks a student's.
            claimed = "" if self.is_interactive else None
            if file.answers and not self.is_interactive:
                claimed = _read_answer(file.answers, f"the answer to {file.label}")
        except UsageError as error:
            return [Case(file.label, 1, title, status=Status.MALFORMED, reason=str(error))]
        case_input = Input(stdin, self._package.student_config.args)
        case = Case(file.label, 1, title, case_input, case_input.identity(), claimed)
        return [replace(case, checker_args=self._checker_args)]

    @property
    @override
    def starters(self) -> Sequence[Case]:
        return [case for case in self._package_cases.values() if not case.hidden]

    @override
    def is_package_case(self, case: Case) -> bool:
        original = self._package_cases.get(case.file) if case.suite == SUITE_NAME else None
        return original is not None and original.input == case.input

    @override
    def publish(self, name: str, cases: Sequence[Case], titles: bool) -> dict[str, bytes]:
        files = {}
        for stem, case in iter_published_stems(cases, titles):
            files[f"{stem}.in"] = case.input.stdin
            files |= {f"{stem}.files/{path}": content for path, content in case.input.files}
            if not self.is_interactive:
                files[f"{stem}.ans"] = encode_output(case.expected or "")
        return {f"{name}/{path}": content for path, content in files.items()}

    @functools.cached_property
    def _package_cases(self) -> dict[str, Case]:
        return {case.name: self._read_package_case(case) for case in self._package.cases}

    def _read_package_case(self, package_case: PackageCase) -> Case:
        """Return the case. Raise UsageError if it is malformed: omitting it would change grades."""
        name, path, config = package_case
        answer_path, files_directory = path.with_suffix(".ans"), path.with_suffix(".files")
        paths = programs.list_program_files(files_directory) if files_directory.is_dir() else {}
        files = tuple((key, read_bytes(value, str(value))) for key, value in paths.items())
        case_input = Input(as_plain_text(read_bytes(path, str(path))), config.args, files)
        answer = _read_answer(answer_path, str(answer_path))
        return Case(
            name,
            1,
            path.stem,
            case_input,
            case_input.identity(),
            claimed=answer,
            expected=answer,
            checker_args=self._package.get_checker_args(config),
            hidden=not name.startswith(f"{SAMPLE}/"),
        )

    # Judging.

    @override
    def bind_case(self, case: Case) -> Kind:
        if case.checker_args == self._checker_args:
            return self
        kind = copy.copy(self)
        kind._checker_args = case.checker_args
        return kind

    @override
    def answer(self, case: Case, output: str) -> str | None:
        return "" if self.is_interactive else output

    @override
    def accepts(self, expected: str, output: str) -> bool:
        return self._get_default_validator().accepts(expected, output)

    @override
    def difference(self, expected: str, output: str) -> list[str]:
        if self._package.output_validators:
            return []
        return self._get_default_validator().describe_difference(expected, output)

    @override
    def mismatches(self, expected: str, output: str) -> Sequence[Mismatch]:
        return [] if self.is_interactive else super().mismatches(expected, output)

    @override
    def diagnoser(self, cases: Sequence[Case]) -> Diagnoser | None:
        return TranscriptDiagnoser(self, cases) if self.is_interactive else None

    @override
    def shown_answer(self, expected: str) -> str:
        return "a transcript that the validator accepts" if self.is_interactive else expected

    @override
    def explain(self, case: Case) -> list[str]:
        return list(_TRANSCRIPT_LEGEND) if self.is_interactive else []

    def _get_default_validator(self) -> DefaultValidator:
        args = () if self._package.output_validators else self._checker_args
        return DefaultValidator.parse_args(args)

    # Staff programs.

    @override
    def apply_package_defaults(self, settings: Settings) -> Settings:
        self._missing_toolchains = find_missing_toolchains(settings, self.home)
        limits = self._package.metadata.limits
        package_limits = {
            "timeout": limits.time_limit,
            "build_timeout": limits.compilation_time,
            "memory_mb": limits.memory,
            "output_kb": limits.output << 10,
        }
        changes = {
            key: value
            for key, value in package_limits.items()
            if value and key not in settings.limits.model_fields_set
        }
        hidden = (*settings.hidden, f"{SECRET}/*")
        settings = settings.model_copy(
            update={"limits": settings.limits.model_copy(update=changes), "hidden": hidden}
        )
        if self.is_interactive:
            if settings.checker:
                raise UsageError(f"{SETTINGS_FILENAME}: checker: the problem is interactive")
            (path,) = self._package.output_validators
            self.delivery = InteractiveDelivery(self._load_output_validator(path, settings))
        self._submissions = list(
            iter_submissions(self._package.directory / "submissions", self._missing_toolchains)
        )
        if "reference" in settings.model_fields_set:
            return settings
        reference = select_reference(self._submissions) or _NO_REFERENCE
        return settings.model_copy(update={"reference": (reference,)})

    @override
    def get_timeout_rule(self, settings: Settings) -> TimeoutRule | None:
        if "timeout" in settings.limits.model_fields_set:
            return None
        metadata, limits = self._package.metadata, self._package.metadata.limits
        return TimeoutRule(
            [submission.name for submission in self._submissions if submission.is_accepted],
            list(self._package_cases.values()),
            limits.time_multiplier
            if metadata.is_legacy
            else limits.time_multipliers.ac_to_time_limit,
            limits.time_resolution,
        )

    @override
    def read_staff(self, settings: Settings, scratch_directory: Path) -> PackageStaff:
        directory = self._package.directory
        if not any(case.hidden for case in self._package_cases.values()):
            raise UsageError(f"{directory / 'data' / SECRET}: there is no file named *.in")
        warnings = [
            f"{submission.path} is left out: {submission.unsupported_reason}"
            for submission in self._submissions
            if not submission.commands
        ]
        if _NO_REFERENCE in settings.reference:
            message = (
                f"{directory / 'submissions' / ACCEPTED}: no submission can be run as the "
                f"reference; add one, or set reference in {SETTINGS_FILENAME}"
            )
            raise UsageError("\n".join([message, *warnings]))
        if not settings.validator:
            warnings += self._load_input_validators(settings)[1]
        suite_files = tuple(
            SuiteFile(case.name, case.path, name=case.name) for case in self._package.cases
        )
        suite = Entrant(SUITE_NAME, suite_files=suite_files, is_staff=True)
        entrants = [suite, *self.read_programs(settings, scratch_directory)]
        return PackageStaff(entrants, warnings, [directory])

    @override
    def read_programs(self, settings: Settings, scratch_directory: Path) -> list[Entrant]:
        return [
            submission.create_entrant(scratch_directory)
            for submission in self._submissions
            if submission.commands
        ]

    @override
    def prepare_program(self, entrant: Entrant, program: ProgramSource) -> ProgramSource:
        config, commands = program.program_config, entrant.inferred_commands
        if commands and any(entrant.name == submission.name for submission in self._submissions):
            # The course's build and run are written for students' files.
            config = replace(config, build_command=commands.build, run_command=commands.run)
        return programs.add_included_files(
            replace(program, program_config=config),
            self._package.directory / "include",
            self._package.metadata,
            is_inferred=commands == (config.build_command, config.run_command),
        )

    @override
    def list_validators(self, settings: Settings) -> list[InputValidator]:
        return self._load_input_validators(settings)[0]

    @override
    def list_checkers(self, settings: Settings) -> dict[str, ProgramSource]:
        paths = () if self.is_interactive else self._package.output_validators
        return {
            f"the output validator {path.name}": self._load_output_validator(path, settings)
            for path in paths
        }

    def _load_validator(self, path: Path, settings: Settings) -> ProgramSource:
        return programs.load_validator(
            path, self._package.metadata, settings, self._missing_toolchains
        )

    def _load_output_validator(self, path: Path, settings: Settings) -> ProgramSource:
        try:
            return self._load_validator(path, settings)
        except UnsupportedProgramError as error:
            raise UsageError(f"{path} can't be run: {error}") from error

    def _load_input_validators(self, settings: Settings) -> tuple[list[InputValidator], list[str]]:
        """Return the validators that can be run, and warnings. Raise UsageError if none can."""
        if not self._package.input_validators:
            return [], [f"{self._package.directory} has no input validator, so any input is valid"]
        validators, warnings = [], []
        for path in self._package.input_validators:
            try:
                program = self._load_validator(path, settings)
            except UnsupportedProgramError as error:
                warnings.append(f"{path} can't be run: {error}")
                continue
            title = f"the input validator {path.name}"
            get_args = functools.partial(self._get_input_validator_args, path)
            validators.append(InputValidator(title, program, (ACCEPT_STATUS,), get_args))
        if not validators:
            advice = f"No input validator is left; add one, or set validator in {SETTINGS_FILENAME}"
            raise UsageError("\n".join([*warnings, advice]))
        return validators, warnings

    def _get_input_validator_args(self, validator_path: Path, case: Case) -> tuple[str, ...]:
        if validator_path.suffix == ".ctd":  # the language has no arguments
            return ()
        config: CaseConfig = self._package.student_config
        if case.suite == SUITE_NAME:
            config = self._configs_by_name.get(case.file, config)
        return (*config.get_input_validator_args(validator_path), *case.input.args)


def _read_answer(path: Path, label: str) -> str:
    return decode_output(as_plain_text(read_bytes(path, label)))
