"""Store each round's programs and verdicts, and compare the next round's programs with them."""

import logging
import tempfile
import zipfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from tournament.core.case import Case
from tournament.core.entrant import Entrant, RoundChanges
from tournament.core.errors import Fault
from tournament.core.filenames import make_slug
from tournament.core.staging import link_or_copy
from tournament.core.verdict import Verdict
from tournament.course.course import Course
from tournament.course.intake.entrants import read_submission
from tournament.course.intake.files import iter_program_files
from tournament.course.settings import EntrantSettings, Settings
from tournament.engine.engine import Engine
from tournament.grading.late_commits import run_other_programs
from tournament.grading.results import ProgramResult, Results
from tournament.grading.vetting.case_digests import hash_case_answer
from tournament.rounds.matching import RoundIndex, list_rounds_before_run
from tournament.rounds.records import read_record, write_record
from tournament.rounds.stored import Round

_logger = logging.getLogger(__name__)

_PROGRAMS_DIRECTORY = "programs"
_PROGRAMS_FILENAME = "programs.json"
_PASSED, _FAILED, _UNJUDGED = "P", "F", "U"


@dataclass(frozen=True)
class _StoredProgram:
    """The field names of this class and of `_ProgramsRecord` are JSON keys."""

    archive: str  # a file name in `_PROGRAMS_DIRECTORY`
    build: str | None  # the settings, as they applied to its author
    run: str | None
    verdicts: str  # a letter for each of the round's cases


@dataclass(frozen=True)
class _ProgramsRecord:
    case_keys: list[str]
    programs: dict[str, _StoredProgram]  # by student


def store_programs(round_directory: Path, results: Results, rounds_directory: Path) -> None:
    """Store the students' programs and verdicts, sharing the archives in `rounds_directory`."""
    existing_paths = {
        path.name: path for path in rounds_directory.glob(f"*/{_PROGRAMS_DIRECTORY}/*")
    }
    (round_directory / _PROGRAMS_DIRECTORY).mkdir(mode=0o700)
    programs = {}
    for entrant in results.entrants:
        result = results.program_results.get(entrant.name)
        if entrant.is_staff or not (entrant.program and result and result.files_digest):
            continue
        programs[entrant.name] = program = _describe_program(entrant.name, result, results.settings)
        path = round_directory / _PROGRAMS_DIRECTORY / program.archive
        if path.exists():  # two students have the same files
            continue
        if path.name in existing_paths:
            link_or_copy(existing_paths[path.name], path)
            continue
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for name, file in iter_program_files(entrant.program):
                archive.write(file, name.encode(errors="replace").decode())
    record = _ProgramsRecord(list(map(_get_case_key, results.cases)), programs)
    write_record(round_directory / _PROGRAMS_FILENAME, asdict(record))


def add_round_changes(
    results: Results,
    course: Course,
    engine: Engine,
    rounds_directory: Path,
    rounds: Sequence[Round],
    round_name: str | None,
) -> Results:
    """Return `results` with `round_changes` for each student whose previous program is stored."""
    if not (earlier_rounds := list_rounds_before_run(round_name, rounds, course.settings)):
        return results
    previous_round = earlier_rounds[-1]
    directory = rounds_directory / make_slug(previous_round.name)
    if not (directory / _PROGRAMS_FILENAME).exists():  # stored by an earlier release
        return results
    record = read_record(directory / _PROGRAMS_FILENAME, _ProgramsRecord)
    index_by_key = {key: index for index, key in enumerate(record.case_keys)}
    stored_indexes = [index_by_key.get(_get_case_key(case), -1) for case in results.cases]
    round_index = RoundIndex(previous_round)

    def compare_entrant(entrant: Entrant) -> Entrant:
        result = results.program_results.get(entrant.name)
        names = (round_index.find_name(entrant.name, member) for member in entrant.members)
        program = next((record.programs[name] for name in names if name in record.programs), None)
        if entrant.is_staff or not (result and program):
            return entrant
        # Index -1, for a case that the previous round lacked, selects the appended letter.
        before = np.array([*program.verdicts, _UNJUDGED])[stored_indexes]
        after = np.array(list(_encode_verdicts(result)), dtype=str)
        own_indexes = [
            index
            for index, case in enumerate(results.cases)
            if case.suite == entrant.name and after[index] == _PASSED
        ]
        regression_indexes, problems = [], entrant.problems
        is_unchanged = previous_round.folder == course.settings.folder and program == replace(
            _describe_program(entrant.name, result, course.settings), verdicts=program.verdicts
        )
        if own_indexes and not is_unchanged:
            settings = course.settings.model_copy(update={"folder": previous_round.folder})
            previous_result = _run_stored_program(
                replace(course, settings=settings),
                engine,
                results,
                entrant,
                program,
                directory,
                own_indexes,
            )
            if previous_result:
                regression_indexes = [
                    own_indexes[index] for index in previous_result.failed_indexes
                ]
            if not previous_result or previous_result.fault:
                problems += (
                    f'the program of round "{previous_round.name}" could not be fully judged, so '
                    "regression cases may be missing",
                )
        _logger.info("%r: %d regression cases", entrant.name, len(regression_indexes))
        changes = RoundChanges(
            previous_round.name,
            tuple(regression_indexes),
            tuple(np.flatnonzero((before == _FAILED) & (after == _PASSED)).tolist()),
            tuple(np.flatnonzero((before == _PASSED) & (after == _FAILED)).tolist()),
        )
        return replace(entrant, round_changes=changes, problems=problems)

    return replace(results, entrants=list(map(compare_entrant, results.entrants)))


def _run_stored_program(
    course: Course,
    engine: Engine,
    results: Results,
    entrant: Entrant,
    program: _StoredProgram,
    round_directory: Path,
    case_indexes: Sequence[int],
) -> ProgramResult | None:
    """Run `program`, the previous one of `entrant`, on `case_indexes` with its stored commands."""
    archive = round_directory / _PROGRAMS_DIRECTORY / program.archive
    if not zipfile.is_zipfile(archive):
        raise Fault(f"{archive}: missing or damaged; restore it, or rerun that round")
    commands = {"build": program.build, "run": program.run}
    tables = course.settings.entrants
    table = tables.get(entrant.name, EntrantSettings()).model_copy(update=commands)
    settings = course.settings.model_copy(
        update={**commands, "entrants": tables | {entrant.name: table}}
    )
    with tempfile.TemporaryDirectory(prefix="tournament-") as scratch_directory:
        stored = read_submission(
            archive, settings, course.kind.naming, Path(scratch_directory), course.base_directory
        )
        version = replace(
            entrant, program=stored.program, inferred_commands=stored.inferred_commands
        )
        cases = [results.cases[index] for index in case_indexes]
        return run_other_programs(
            replace(course, settings=settings), [version], cases, results, engine
        ).get(entrant.name)


def _describe_program(name: str, result: ProgramResult, settings: Settings) -> _StoredProgram:
    overrides = settings.entrants.get(name, EntrantSettings())
    return _StoredProgram(
        f"{result.files_digest}.zip",
        settings.build if overrides.build is None else overrides.build,
        settings.run if overrides.run is None else overrides.run,
        _encode_verdicts(result),
    )


def _encode_verdicts(result: ProgramResult) -> str:
    conditions = [result.verdicts == Verdict.PASS, result.verdicts >= Verdict.WRONG]
    return "".join(np.select(conditions, [_PASSED, _FAILED], _UNJUDGED).tolist())


def _get_case_key(case: Case) -> str:
    """Return a key that is equal for cases with the same input and expected answer."""
    return case.id + hash_case_answer(case)
