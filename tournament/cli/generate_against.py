"""`tournament generate --against`, for every kind but Scrabble, which has a faster search."""

import contextlib
import os
import posixpath
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tournament.cli.progress import show_progress
from tournament.core.case import Case
from tournament.core.entrant import ENTRY_POINT
from tournament.core.errors import UsageError
from tournament.core.kind import AnswerSource, Kind
from tournament.course.course import Course
from tournament.course.execution_config import build_execution_config
from tournament.course.intake.entrants import read_submission
from tournament.engine.engine import Engine
from tournament.engine.executor import LocalExecutor
from tournament.engine.store import Store
from tournament.grading.check.partial_course import drop_missing_directories, load_staff_programs
from tournament.grading.fuzzing.campaign import FuzzOptions, check_fuzzable
from tournament.grading.fuzzing.case_factory import write_files
from tournament.grading.fuzzing.own_program import fuzz_own_program
from tournament.grading.fuzzing.results import FuzzResults
from tournament.report.feedback.failure_text import format_failure
from tournament.report.fuzz.files import publish_cases

_SUITE_NAME = "generated-case"


def search_own_program(
    course: Course, program_path: Path, reference: Path | None, options: FuzzOptions
) -> FuzzResults:
    """Build and fuzz the submission at `program_path`, without a sandbox, as `check` runs it."""
    if not program_path.exists():
        raise UsageError(f"--against: {program_path}: no such file or directory")
    directory = program_path.parent if program_path.name == ENTRY_POINT else program_path
    course, missing_settings = drop_missing_directories(course)
    if not (course.base_directory / (course.settings.generator or "")).exists():
        course = replace(course, settings=course.settings.model_copy(update={"generator": None}))
    if "checker" in missing_settings:
        raise UsageError("the course's checker is not here, so outputs can't be judged")
    with contextlib.ExitStack() as stack:
        temp_path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tournament-")))
        course, staff = load_staff_programs(course, reference, missing_settings, temp_path)
        if course.kind.answer_source is AnswerSource.COURSE and not staff.references:
            raise UsageError("--against needs a correct program to compare with: --reference DIR")
        check_fuzzable(course)
        settings, naming = course.settings, course.kind.naming
        entrant = read_submission(directory, settings, naming, temp_path, course.base_directory)
        if not entrant.program:
            raise UsageError(f"--against: {program_path} contains no program; name its directory")
        if not entrant.suite_files:  # a source file, whose tests are in the working directory
            author = read_submission(Path(), settings, naming, temp_path, course.base_directory)
            entrant = replace(entrant, suite_files=author.suite_files)
        store = stack.enter_context(contextlib.closing(Store(":memory:")))
        executor = stack.enter_context(contextlib.closing(LocalExecutor(1)))
        config = build_execution_config(course, use_sandbox=False)
        engine = Engine(store, executor, config, stack.enter_context(show_progress()))
        return fuzz_own_program(course, engine, entrant, staff.references, options)


def check_output_path(kind: Kind, output_path: Path) -> None:
    """Raise UsageError unless `output_path` can be a new test file of `kind`."""
    if kind.naming.get_input_stem(output_path.as_posix()) is None:
        raise UsageError(f"{output_path}: a test file is named {kind.naming.input_pattern}")
    if os.path.lexists(output_path):
        raise UsageError(f"{output_path} already exists; name a new file")


def write_case(kind: Kind, case: Case, output_path: Path | None) -> Iterator[str]:
    """Write the test file of `case` to `output_path` or stdout. Yield remarks for the user."""
    files = publish_cases(kind, _SUITE_NAME, [case], titles=False)
    name = next(name for name in files if kind.naming.get_input_stem(name) is not None)
    if output_path is None:
        sys.stdout.buffer.write(files[name])
        if len(files) > 1:
            yield "With --out FILE, the answer and any arguments and files are saved too."
        return
    stem = kind.naming.get_input_stem(name) or ""
    new_stem = kind.naming.get_input_stem(output_path.as_posix()) or ""

    def rename_file(path: str) -> str:
        """Give `path` the new stem, unless the test file refers to it by its present name."""
        if path != name and posixpath.basename(path).encode() in files[name]:
            return (output_path.parent / path).as_posix()
        return output_path.as_posix() if path == name else path.replace(stem, new_stem, 1)

    contents = {rename_file(path): content for path, content in files.items()}
    for path, content in contents.items():
        if os.path.lexists(path) and Path(path).read_bytes() != content:
            raise UsageError(f"{path} already exists; name a new file")
    write_files(Path(), contents)
    yield f"Wrote {', '.join(contents)}."


def describe_finding(kind: Kind, fuzz: FuzzResults) -> Iterator[str]:
    _, case, (verdict, observation), _ = fuzz.findings[0]
    yield f"Found with seed {fuzz.seed}: {verdict.label}"
    yield from format_failure(kind, case, verdict, observation)
    if not fuzz.is_validated:
        yield "There is no validator here, so check that the assignment allows this input."
