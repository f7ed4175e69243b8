"""Divide a submission into its suite (tests, helpers and data) and its implementation."""

import fnmatch
import posixpath
import re
from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import override

from tournament.core.case import Case, SuiteFile
from tournament.core.code_files import may_be_loaded
from tournament.core.suite_files import Naming
from tournament.core.text import as_plain_data, decode_output, decode_text, normalize_newlines
from tournament.core.text import read_bytes as read_limited_bytes
from tournament.course.intake.archives import is_archive
from tournament.course.intake.files import is_source_file, read_head
from tournament.course.intake.suites import MAX_SUITE_BYTES
from tournament.course.programs import ProgramSource
lazy from tournament.grading.vetting.patterns import matches_pattern

_TEST_DIRECTORY = re.compile(r"(^|/)(src/)?tests?/", re.IGNORECASE)
_HELPER_NAME = re.compile(r"(^|_)(test|helper|fixture)|Test|Helper|Fixture")
_BUILD_OUTPUT = re.compile(r"(^|/)(target|build|out|site-packages)/")
_WORD = re.compile(r"[\w.-]+")


@dataclass(frozen=True)
class UnitTestNaming(Naming):
    """Test files are those whose path ends with a match of one of `patterns`."""

    answer_suffix: str | None = None
    has_library_programs: bool = True
    patterns: tuple[str, ...] = ()

    @property
    @override
    def input_pattern(self) -> str:
        return " or ".join(self.patterns)

    @override
    def get_input_stem(self, name: str) -> str | None:
        parts = name.split("/")
        for pattern in self.patterns if name.endswith(self.input_suffix) else ():
            tail = "/".join(parts[-pattern.count("/") - 1 :])
            if fnmatch.fnmatchcase(tail, pattern):
                return posixpath.splitext(name)[0]
        return None

    def is_suite_source(self, name: str) -> bool:
        """Return whether `name` can only be test code, and so is no part of an implementation."""
        is_test_code = _TEST_DIRECTORY.search(name) or posixpath.basename(name) == "conftest.py"
        return self.is_test_file(name) or bool(is_test_code and name.endswith(self.input_suffix))


@dataclass(frozen=True)
class LibrarySource(ProgramSource):
    """A program without its tests, and without files that its source never names.

    A test could otherwise recognise a program by the files in its directory.
    """

    naming: UnitTestNaming = UnitTestNaming()

    @override
    def _filter_submitted_paths(self, provided_paths: dict[str, Path]) -> dict[str, Path]:
        provided_names = {posixpath.basename(name) for name in provided_paths} - {"__init__.py"}
        paths = {
            name: path
            for name, path in super()._filter_submitted_paths(provided_paths).items()
            if not (self.naming.is_suite_source(name) or _TEST_DIRECTORY.search(name))
            and posixpath.basename(name) not in provided_names  # whatever its layout
            and not any(part.startswith(".") for part in name.split("/"))
        }
        sources = {n: path for n, path in paths.items() if n.endswith(self.naming.input_suffix)}
        sources = {n: p for n, p in sources.items() if not _BUILD_OUTPUT.search(n)} or sources
        texts = [decode_output(read_head(path, MAX_SUITE_BYTES)) for path in sources.values()]
        return sources | {name: paths[name] for name in _select_data_files(paths, texts)}


class SuiteSources:
    """The files of one author's submission from which a suite is selected."""

    def __init__(
        self, suite_files: Sequence[SuiteFile], naming: UnitTestNaming, excluded: Container[str]
    ) -> None:
        """`excluded` has the base names of the reference's files, which are never helpers."""
        self._naming = naming
        self._excluded = excluded
        self._paths: dict[str, Path] = {}
        self.test_files: dict[str, SuiteFile] = {}  # by path relative to the project's root
        roots = [_find_project_root(file.whole_name) for file in suite_files]
        self._root = root = posixpath.commonpath(roots) or "."
        for file in suite_files:
            self.test_files.setdefault(posixpath.relpath(file.whole_name, root), file)
        for neighbours in {id(file.neighbours): file.neighbours for file in suite_files}.values():
            self._paths |= neighbours.list_files(root)

    def list_matching_files(self, patterns: Sequence[str]) -> list[str]:
        """Return the files, of any type, that the patterns of the setting `hidden` match."""
        return [
            name
            for name, path in self._paths.items()
            for file in [SuiteFile(name, path, name=posixpath.join(self._root, name))]
            if any(matches_pattern(file, Case(name, 1, name), pattern) for pattern in patterns)
        ]

    def read_source(self, name: str) -> str:
        """Return the text of the source file `name`, whatever its encoding and line endings."""
        path = self.test_files[name].path if name in self.test_files else self._paths[name]
        return normalize_newlines(decode_text(read_limited_bytes(path, name)))

    def select_files(self, tests: Mapping[str, str], omitted: Collection[str]) -> dict[str, bytes]:
        """Return the sources `tests` with the helpers and data that they name, but `omitted`."""
        sources = dict(tests)
        candidates = [name for name in self._list_helpers() if name not in omitted]
        while True:
            words = {"conftest", *re.findall(r"\w+", "\n".join(sources.values()))} - {"__init__"}
            helpers = [n for n in candidates if n not in sources and Path(n).stem in words]
            if not helpers:
                break
            sources |= {name: self.read_source(name) for name in helpers}
        data_names = _select_data_files(self._paths.keys() - omitted, list(sources.values()))
        return {name: text.encode(errors="replace") for name, text in sources.items()} | {
            name: as_plain_data(read_limited_bytes(self._paths[name], name)) for name in data_names
        }

    def _list_helpers(self) -> list[str]:
        """Return the sources that are test code. Helpers are published, so none is in a program."""
        names = [name for name in self._paths if name.endswith(self._naming.input_suffix)]
        helpers = list(filter(self._naming.is_suite_source, names))
        other_names = [name for name in names if name not in helpers]
        if candidates := [n for n in other_names if _HELPER_NAME.search(posixpath.basename(n))]:
            texts = (self.read_source(name) for name in other_names if name not in candidates)
            program_words = set(re.findall(r"\w+", "\n".join(texts)))
            helpers += [name for name in candidates if Path(name).stem not in program_words]
        return [name for name in helpers if posixpath.basename(name) not in self._excluded]


def _find_project_root(test_name: str) -> str:
    match = _TEST_DIRECTORY.search(test_name)
    return test_name[: match.start()] if match else posixpath.dirname(test_name)


def _select_data_files(names: Collection[str], source_texts: Sequence[str]) -> list[str]:
    """Return the `names` that are no code, and that a string in `source_texts` names.

    A directory is selected whole only if none of its files is named.
    """
    strings = re.findall(r""""[^"\n]*"|'[^'\n]*'""", "\n".join(source_texts))
    words = set(_WORD.findall(" ".join(strings)))
    paths = [
        Path(name)
        for name in sorted(names)
        if not (is_source_file(name) or may_be_loaded(name) or is_archive(name))
        and not _BUILD_OUTPUT.search(name)
        and not is_source_file(posixpath.splitext(name)[0])  # a backup, such as list.py.bak
    ]
    named_paths = {path for path in paths if path.name in words}
    named_parents = {path.parent for path in named_paths}
    return [
        path.as_posix()
        for path in paths
        if path in named_paths or (path.parent.name in words and path.parent not in named_parents)
    ]
