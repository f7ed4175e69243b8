"""`tournament generate`."""

import os
import random
import sys
import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated, TextIO

import typer

from tournament.cli.options import ConfigFile, Words
from tournament.core.entrant import ENTRY_POINT
from tournament.core.errors import UsageError
from tournament.core.safe_text import escape_unprintable
lazy from tournament.cli import generate_against
lazy from tournament.course.course import Course, load_course
lazy from tournament.grading.fuzzing.campaign import FuzzOptions
lazy from tournament.kinds.scrabble.generate import (
    describe_failure,
    generate_random_positions,
    write_cases,
)
lazy from tournament.kinds.scrabble.kind import Scrabble
lazy from tournament.kinds.scrabble.search import FailureFinder
lazy from tournament.process.launcher import Launch
lazy from tournament.process.unconfined import find_program

DEFAULT_COUNT = 20
DEFAULT_SEARCH_COUNT = 20_000
DEFAULT_FUZZ_COUNT = 1000
MAX_CASES = 1_000_000


def generate(
    count: Annotated[
        int | None,
        typer.Option(
            "--count",
            "-n",
            metavar="N",
            min=1,
            max=MAX_CASES,
            help=(
                f"Cases to write (default {DEFAULT_COUNT}) or to try (default "
                f"{DEFAULT_FUZZ_COUNT}; in Scrabble, {DEFAULT_SEARCH_COUNT})."
            ),
        ),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="The same seed gives the same cases.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="NAME.in", help="A new file; NAME.out gets the answers.")
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="PROGRAM", help="Find and shrink a case that it gets wrong."),
    ] = None,
    reference: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A correct program, to compare PROGRAM with.")
    ] = None,
    seconds: Annotated[
        int, typer.Option(metavar="S", min=1, help="How long to search, and then to shrink.")
    ] = 60,
    timeout: Annotated[
        float | None, typer.Option(metavar="S", help="Seconds for each launch of PROGRAM.")
    ] = None,
    words: Words = None,
    config: ConfigFile = None,
) -> None:
    """Search for a case that your program fails or, in Scrabble, write cases from random games.

    With --against, the exit status is 1 if a failing case was found.

    Example: tournament generate --against ./run-stdin-test >> tests.in
    """
    course = load_course(Path(), config, timeout, {"words": words})
    kind, seed = course.kind, random.randrange(1_000_000) if seed is None else seed
    if not isinstance(kind, Scrabble):
        if against is None:
            raise UsageError(f"this course's kind is {kind.name}, so generate needs --against")
        options = FuzzOptions(count or DEFAULT_FUZZ_COUNT, seed, True, timeout_seconds=seconds)
        _fuzz_against_reference(course, Path(against), reference, out, options)
        return
    if reference:
        raise UsageError("--reference does not apply to this course's kind, scrabble")
    if out:
        _validate_output_path(out)
    count = count or (DEFAULT_COUNT if against is None else DEFAULT_SEARCH_COUNT)
    positions = generate_random_positions(kind.referee, seed, count)
    if against is None:
        written_count = _write_suite(partial(write_cases, positions, kind.referee), out)
        shortfall_note = "; the word list allows no more" if written_count < count else ""
        _print_status(f"Wrote {written_count} of {count} cases from seed {seed}{shortfall_note}.")
        return
    with tempfile.TemporaryDirectory() as temp_directory:
        finder = FailureFinder(
            _prepare_launch(against, course, temp_directory), kind.referee, kind.auditor
        )
        failure = finder.find_failure(positions, seconds)
    if failure is None:
        _print_status(f"{against} passed all {finder.tested_count} cases from seed {seed}.")
        return
    _write_suite(partial(write_cases, failure.positions, kind.referee), out)
    _print_status(f"Found with seed {seed}.", *describe_failure(failure, kind.referee))
    raise typer.Exit(1)


def _fuzz_against_reference(
    course: Course, program: Path, reference: Path | None, out: Path | None, options: FuzzOptions
) -> None:
    if out:
        generate_against.check_output_path(course.kind, out)
    fuzz = generate_against.search_own_program(course, program, reference, options)
    if not fuzz.findings:
        _print_status(f"{program} passed all {fuzz.tested_count} cases from seed {fuzz.seed}.")
        return
    remarks = list(generate_against.write_case(course.kind, fuzz.findings[0].case, out))
    _print_status(*generate_against.describe_finding(course.kind, fuzz), *remarks)
    raise typer.Exit(1)


def _validate_output_path(output_path: Path) -> None:
    if output_path.suffix.lower() != ".in":
        raise UsageError(f"{output_path}: the name of a test file ends in .in")
    if not output_path.parent.is_dir():
        raise UsageError(f"{output_path.parent}: no such directory")
    for path in (output_path, output_path.with_suffix(".out")):
        if os.path.lexists(path):
            raise UsageError(f"{path} already exists; name a new file (a suite may have several)")


def _prepare_launch(name: str, course: Course, temp_directory: str) -> Launch:
    """Return a launch of the program `name`, with its directory as cwd, as in a tournament."""
    if os.path.isdir(name) and not os.path.exists(os.path.join(name, ENTRY_POINT)):
        raise UsageError(f"{name}: no {ENTRY_POINT} in it; build it first, or name the file to run")
    path = os.path.abspath(
        find_program(os.path.join(name, ENTRY_POINT) if os.path.isdir(name) else name)
    )
    env = {**os.environ, **course.settings.env}
    for resource in course.kind.resources():
        env[resource.variable] = os.path.join(temp_directory, resource.name)
        Path(temp_directory, resource.name).write_bytes(resource.content)
    return Launch(
        [path], cwd=os.path.dirname(path), env=env, timeout_seconds=course.settings.limits.timeout
    )


def _write_suite(write_cases: Callable[[TextIO], list[str]], output_path: Path | None) -> int:
    """Write the cases to `out` or stdout, and with `out` their answers too. Return their count."""
    with (
        output_path.open("x", encoding="utf-8") if output_path else nullcontext(sys.stdout) as file
    ):
        answers = write_cases(file)
    if output_path:
        output_path.with_suffix(".out").write_text(
            "".join(f"{a}\n" for a in answers), encoding="utf-8"
        )
    return len(answers)


def _print_status(*lines: str) -> None:
    sys.stdout.flush()
    print(escape_unprintable("\n".join(lines)), file=sys.stderr)
