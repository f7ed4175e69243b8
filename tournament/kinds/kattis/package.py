"""The layout of a package: its type, its cases, and where its programs are."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tournament.core.errors import UsageError
from tournament.course.intake.files import is_document
from tournament.kinds.kattis.default_validator import DefaultValidator
from tournament.kinds.kattis.metadata import CaseConfig, ProblemMetadata, load_yaml
from tournament.kinds.kattis.programs import list_program_files

SAMPLE, SECRET = "sample", "secret"
_GROUP_FILE_NAMES = ("testdata.yaml", "test_group.yaml")
_VERSION = re.compile(r"legacy(-icpc)?|draft|(2023-07|2025-09)(-draft)?")
_SUPPORTED_WORDS = {
    "type": ("pass-fail", "interactive"),
    "validation": ("default", "custom", "interactive"),
}
# The name of each problem type that is refused, by the word that selects it.
_UNSUPPORTED_TYPES = {
    "score": "scoring",
    **{name: name for name in ("scoring", "multi-pass", "submit-answer", "file-output")},
}
_VALID_NAME = re.compile(r"[a-zA-Z0-9_][a-zA-Z0-9_.+-]*")

_PUBLIC_PATH = re.compile(
    r"problem\.yaml$|data/(.*/)?(testdata|test_group)\.yaml$"
    r"|((problem_)?statement|attachments|include|(input(_format)?|output)_validators?)/"
)


class PackageCase(NamedTuple):
    name: str  # relative to data/, such as secret/large/01.in
    path: Path
    config: CaseConfig


class Package:
    def __init__(self, directory: Path) -> None:
        """Raise UsageError if the package is malformed, or its type is not supported."""
        self.directory = directory
        self.metadata_path = directory / "problem.yaml"
        self.metadata = load_yaml(self.metadata_path, ProblemMetadata)
        self._check_type()
        self.output_validators = self._find_output_validators()
        self._check_output_validator_args(self.metadata.validator_flags, self.metadata_path)
        self.input_validators = [
            *list_programs(directory / "input_validators"),
            *list_programs(directory / "input_format_validators"),
        ]

    @cached_property
    def cases(self) -> list[PackageCase]:
        data_directory = self.directory / "data"
        config = self._read_group_config(data_directory, CaseConfig())
        return [
            case
            for name in (SAMPLE, SECRET)
            for case in self._iter_cases(data_directory / name, config)
        ]

    @cached_property
    def student_config(self) -> CaseConfig:
        """The configuration of students' cases: that of data/secret, or of its last group.

        A group's applies if data/secret has only groups. The last usually has the widest bounds.
        """
        config = self._read_group_config(self.directory / "data", CaseConfig())
        directory = self.directory / "data" / SECRET
        while True:
            config = self._read_group_config(directory, config)
            entries = list_entries(directory)
            groups = list(filter(Path.is_dir, entries))
            if not groups or any(path.suffix == ".in" for path in entries):
                return config
            directory = groups[-1]

    def list_public_files(self, case_names: Collection[str]) -> dict[str, Path]:
        """Return the files of a student's copy with the cases `case_names`, by relative path."""
        stems = tuple(f"data/{name.removesuffix('in')}" for name in case_names)
        return {
            f"{self.directory.resolve().name}/{name}": path
            for name, path in list_program_files(self.directory).items()
            if _PUBLIC_PATH.match(name) or name.startswith(stems)
        }

    def get_checker_args(self, config: CaseConfig) -> tuple[str, ...]:
        group_args = config.output_validator_args or config.output_validator_flags
        return (*self.metadata.validator_flags, *group_args)

    def _check_type(self) -> None:
        version = self.metadata.problem_format_version
        if not _VERSION.fullmatch(version):
            raise UsageError(
                f"{self.metadata_path}: problem_format_version: expected legacy, 2023-07 or "
                f"2025-09, got {version!r}"
            )
        for key, supported_words in _SUPPORTED_WORDS.items():
            for word in getattr(self.metadata, key):
                if word in _UNSUPPORTED_TYPES:
                    raise UsageError(
                        f"{self.metadata_path}: {key}: {_UNSUPPORTED_TYPES[word]} problems are not "
                        "supported, only pass-fail and interactive ones"
                    )
                if word not in supported_words:
                    expected = " or ".join(supported_words)
                    raise UsageError(
                        f"{self.metadata_path}: {key}: expected {expected}, got {word!r}"
                    )
        if list_programs(path := self.directory / "static_validator"):
            raise UsageError(f"{path}: static validators are not supported")

    def _find_output_validators(self) -> list[Path]:
        metadata, directory = self.metadata, self.directory / "output_validator"
        # The directory is itself the program, unless it holds nothing but programs' directories.
        paths = list_programs(directory)
        paths = paths if all(map(Path.is_dir, paths)) else [directory]
        paths += list_programs(self.directory / "output_validators")
        key = "validation" if metadata.is_legacy else "type"
        problem = ""
        if not paths and (metadata.is_interactive or "custom" in metadata.validation):
            problem = "requires an output validator, but the package has none"
        elif metadata.is_interactive and len(paths) > 1:
            problem = f"an interactive problem needs one output validator, not {len(paths)}"
        elif paths and metadata.is_legacy and "custom" not in metadata.validation:
            problem = f"must be custom, since the package has the output validator {paths[0].name}"
        if problem:
            raise UsageError(f"{self.metadata_path}: {key}: {problem}")
        return paths

    def _check_output_validator_args(
        self, args: tuple[str, ...], path: Path, key: str = "validator_flags"
    ) -> None:
        try:
            DefaultValidator.parse_args(() if self.output_validators else args)
        except ValueError as error:
            raise UsageError(f"{path}: {key}: {error}") from error

    def _read_group_config(self, directory: Path, parent: CaseConfig) -> CaseConfig:
        for name in _GROUP_FILE_NAMES:
            parent = self._read_config(directory / name, parent)
        return parent

    def _read_config(self, path: Path, parent: CaseConfig) -> CaseConfig:
        """Return `parent` updated with the keys of the file `path`, if it exists."""
        if not path.is_file():
            return parent
        config = load_yaml(path, CaseConfig, self.metadata)
        for key in ("output_validator_args", "output_validator_flags"):
            self._check_output_validator_args(getattr(config, key), path, key)
        return config.merge_with_parent(parent)

    def _iter_cases(self, directory: Path, parent: CaseConfig) -> Iterator[PackageCase]:
        config = self._read_group_config(directory, parent)
        for path in list_entries(directory):
            if path.is_dir():
                yield from () if path.suffix == ".files" else self._iter_cases(path, config)
            elif path.suffix == ".in":
                name = path.relative_to(self.directory / "data").as_posix()
                yield PackageCase(name, path, self._read_config(path.with_suffix(".yaml"), config))
            elif path.suffix == ".ans" and not path.with_suffix(".in").exists():
                raise UsageError(f"{path}: there is no {path.stem}.in for this answer file")


def list_entries(directory: Path) -> list[Path]:
    """Return the entries of `directory`, if it exists, except those that the format ignores."""
    try:
        paths = sorted(directory.iterdir()) if directory.is_dir() else []
    except OSError as error:
        raise UsageError(f"{directory}: {error.strerror}") from error
    return [path for path in paths if not path.name.startswith((".", "-"))]


def list_programs(directory: Path) -> list[Path]:
    """Return the files and directories in `directory`, except documents and editors' backups."""
    return [
        path
        for path in list_entries(directory)
        if _VALID_NAME.fullmatch(path.name) and (path.is_dir() or not is_document(path.name))
    ]
