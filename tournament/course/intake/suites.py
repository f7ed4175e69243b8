"""Find a submission's test files and their answer files."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from tournament.core.case import SuiteFile
from tournament.core.errors import UsageError
from tournament.core.file_resolver import IndexedFileResolver
from tournament.core.suite_files import Naming, get_natural_sort_key, pair_answers
from tournament.course.intake.files import read_head

MAX_SUITE_BYTES = 10 << 20

# Inputs to build tools, whose names also end in .in.
_BUILD_TEMPLATE_PATTERN = re.compile(
    r"(makefile|manifest|configure|doxyfile|requirements.*|.*\.(h|pc|cmake))"
)
_WORD_PROCESSOR_SUFFIXES = (".rtf", ".doc", ".docx", ".odt", ".pages")
_EXECUTABLE_MAGIC = (b"\x7fELF", b"\xcf\xfa\xed\xfe")


def find_suite_files(
    files: Mapping[str, Path], naming: Naming, problems: list[str]
) -> list[SuiteFile]:
    """Return the suite files in natural order, with any copy of the starter suite last."""
    input_stems = {
        name: stem
        for name in files
        if (stem := naming.get_input_stem(name)) is not None
        and not _BUILD_TEMPLATE_PATTERN.fullmatch(posixpath.basename(stem).lower())
    }
    answer_stems = {
        name: stem
        for name in files
        if (stem := naming.get_answer_stem(name)) is not None
        and not read_head(files[name], 4).startswith(_EXECUTABLE_MAGIC)  # a compiler's a.out
    }
    answer_by_input = pair_answers(input_stems, answer_stems, naming)
    for name in sorted(answer_stems.keys() - answer_by_input.values()):
        problems.append(
            f"{name}: no one {naming.input_pattern} file goes with these answers; left out"
        )

    def check_size(name: str) -> bool:
        if is_too_large := files[name].stat().st_size > MAX_SUITE_BYTES:
            limit_mb = MAX_SUITE_BYTES >> 20
            problems.append(f"{name}: larger than the limit of {limit_mb} MB for tests; left out")
        return not is_too_large

    suite, neighbours = [], IndexedFileResolver(files)
    for name in filter(check_size, sorted(input_stems, key=get_natural_sort_key)):
        answer_name = answer_by_input.get(name)
        answer_path = files[answer_name] if answer_name and check_size(answer_name) else None
        suite.append(SuiteFile(name, files[name], answer_path, name, neighbours))
    problems += _iter_unused_file_problems(files, input_stems, naming)
    return sorted(
        suite, key=lambda file: (naming.is_starter(file.label), _is_published_suite(file))
    )


def _iter_unused_file_problems(
    files: Iterable[str], input_stems: Mapping[str, str], naming: Naming
) -> Iterator[str]:
    """Yield a problem for each word-processor test file and each companion without an input."""
    known_stems = {stem for name in input_stems for stem in naming.list_auxiliary_stems(name)}
    for name in files:
        base_name, suffix = posixpath.splitext(name)
        companion_stem = naming.get_auxiliary_stem(name)
        if companion_stem is None and suffix.lower() in _WORD_PROCESSOR_SUFFIXES:
            if naming.is_test_file(base_name) and not naming.is_test_file(name):
                yield f"{name}: saved by a word processor; save it as plain text"
        elif (
            companion_stem is not None
            and naming.answer_suffix
            and input_stems
            and companion_stem not in known_stems
        ):
            orphan_name = companion_stem + name[len(companion_stem) :].partition("/")[0]
            yield f"{orphan_name}: no {naming.input_pattern} file goes with it; left out"


def _is_published_suite(file: SuiteFile) -> bool:
    return posixpath.basename(file.label).lower().partition(".")[0] == "all"


def resolve_suite_file(path: Path, naming: Naming) -> SuiteFile:
    """Return the `SuiteFile` for the user-specified `path`, paired with its answer file."""
    if not path.is_file():
        raise UsageError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
    # A pattern may include directories, so the answer file may be in a different one.
    name = path.absolute().as_posix()
    if naming.get_input_stem(name) is None:
        name = (path.absolute().parent / naming.format_input_name(path.name)).as_posix()
    stem = naming.get_input_stem(name) or name
    expected_answer_path = Path(naming.derive_answer_name(name))
    answer_candidates = {
        candidate.as_posix(): candidate
        for candidate in expected_answer_path.parent.glob("*")
        if (naming.get_answer_stem(candidate.as_posix()) or "").casefold() == stem.casefold()
        and candidate.is_file()
    }
    problems: list[str] = []
    suite_files = find_suite_files({**answer_candidates, name: path}, naming, problems)
    if not suite_files:
        raise UsageError(problems[-1] if problems else f"{path}: not a file of tests")
    return SuiteFile(str(path), path, suite_files[0].answers)
