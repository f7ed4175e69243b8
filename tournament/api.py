"""The Python API. The `tournament run` command calls `run` and prints a summary."""

import contextlib
import importlib
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Literal

from tournament.core.errors import UsageError
from tournament.course.course import Course, load_course
from tournament.course.execution_config import build_execution_config
from tournament.course.intake.entrants import Submissions, read_class
from tournament.course.package_kind import PackageStaff
from tournament.course.planted import add_planted_programs
from tournament.engine.engine import Engine
from tournament.engine.executor import Executor, LocalExecutor, count_cores
from tournament.engine.progress import Progress, ignore_progress
from tournament.engine.store import open_store
from tournament.grading.diagnosis.debug_runs import ErrorLocator
from tournament.grading.fuzzing.bugs import Baseline
from tournament.grading.fuzzing.campaign import FuzzOptions, check_fuzzable, run_campaign
from tournament.grading.late_commits import run_with_late_commits
from tournament.grading.package_timeout import apply_package_timeout
from tournament.grading.results import Results
from tournament.rounds.allowances import apply_allowances
from tournament.rounds.finished import check_assignment_directory, find_finished_round
from tournament.rounds.history import read_publication_history
from tournament.rounds.loading import load_rounds
from tournament.rounds.records import ROUNDS_DIRECTORY
from tournament.rounds.regressions import add_round_changes
from tournament.rounds.stored import check_round_name
lazy from tournament.report.fuzz.files import check_points_unchanged, write_fuzz_directory
lazy from tournament.report.write import is_anonymous, write_reports

AnyPath = str | PathLike[str]
# These take a second to import and are needed last, so a thread imports them while programs run.
_DEFERRED_MODULES = ("pandas", "matplotlib.figure")
MAX_JOBS = 1024
MAX_FUZZ_CASES = 100_000


def run(
    class_path: AnyPath = ".",
    *,
    out: AnyPath = "results",
    config: AnyPath | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    words: AnyPath | None = None,
    isolate: Literal["suite"] | None = None,
    no_cache: bool = False,
    no_sandbox: bool = False,
    round: str | None = None,
    reopen: bool = False,
    anonymous: bool | None = None,
    scheduler: str | None = None,
    progress: Progress = ignore_progress,
) -> Results:
    """Run every test on every program, write the reports into `out`, and return the results.

    The keywords mirror the command's options. Raise UsageError for invalid settings or input, and
    Fault for an infrastructure failure. If any case is unjudged, `results.complete` is False.
    """
    out = Path(out)
    with _open_tournament(
        class_path,
        out,
        config,
        jobs,
        timeout,
        words,
        isolate,
        no_sandbox,
        round,
        scheduler,
        progress,
        no_cache=no_cache,
        reopen=reopen,
    ) as (_, engine, results):
        engine.prune_store()
        progress("Writing reports", 0, 1)
        write_reports(results, out, round, is_anonymous(out, anonymous))
    return results


def fuzz(
    class_path: AnyPath = ".",
    *,
    out: AnyPath = "results",
    cases: int = 1000,
    seed: int = 0,
    config: AnyPath | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    words: AnyPath | None = None,
    isolate: Literal["suite"] | None = None,
    no_sandbox: bool = False,
    round: str | None = None,
    scheduler: str | None = None,
    progress: Progress = ignore_progress,
) -> Results:
    """Like `run`, but also run the programs on `cases` generated inputs, and set `results.fuzz`.

    Raise UsageError if `out` has other points than the class gives now.
    """
    if not 1 <= cases <= MAX_FUZZ_CASES:
        raise UsageError(f"--cases must be between 1 and {MAX_FUZZ_CASES:,}, got {cases}")
    out = Path(out)

    def check_course(course: Course) -> None:
        check_fuzzable(course)
        rounds = load_rounds(out, course.kind, course.settings.scoring)
        if round and round not in [stored_round.name for stored_round in rounds]:
            raise UsageError(f"--round: {out} has no round {round!r}; `tournament run` adds one")

    with _open_tournament(
        class_path,
        out,
        config,
        jobs,
        timeout,
        words,
        isolate,
        no_sandbox,
        round,
        scheduler,
        progress,
        check_course=check_course,
    ) as (course, engine, results):
        check_points_unchanged(results, out)
        baseline = Baseline(results.entrants, results.cases, results.program_results)
        fuzz_results = run_campaign(course, engine, baseline, FuzzOptions(cases, seed))
        locator = ErrorLocator(course, engine, results.entrants, results.cases)
        fuzz_results = locator.annotate_findings(fuzz_results)
        results = replace(results, fuzz=fuzz_results, launches=engine.launch_count)
        progress("Writing reports", 0, 1)
        write_reports(results, out, round, is_anonymous(out, None))
        write_fuzz_directory(out, course.kind, fuzz_results)
    return results


@contextlib.contextmanager
def _open_tournament(
    class_path: AnyPath,
    out: Path,
    config: AnyPath | None,
    jobs: int | None,
    timeout: float | None,
    words: AnyPath | None,
    isolate: Literal["suite"] | None,
    no_sandbox: bool,
    round: str | None,
    scheduler: str | None,
    progress: Progress,
    *,
    no_cache: bool = False,
    reopen: bool = False,
    check_course: Callable[[Course], None] = lambda course: None,
) -> Iterator[tuple[Course, Engine, Results]]:
    """Run the tournament, and yield its results while `out` is locked and the engine is open."""
    if round is not None and not round.strip():
        raise UsageError(f"--round must be a non-blank name, got {round!r}")
    if reopen and round is None:
        raise UsageError("--reopen needs --round, with the name of the round to reopen")
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise UsageError(f"--jobs must be between 1 and {MAX_JOBS}, got {jobs}")
    if isolate not in (None, "suite"):
        raise UsageError(f'--isolate must be "suite", got {isolate!r}')
    with contextlib.ExitStack() as stack:
        class_context = open_class(Path(class_path), out, config, timeout, words, round, reopen)
        course, submissions, private_directories = stack.enter_context(class_context)
        check_course(course)
        if not any(e.program or (e.suite_files and not e.is_staff) for e in submissions.entrants):
            empty_class_message = f"{class_path}: found no program, and no student's tests"
            raise UsageError("\n".join([empty_class_message, *submissions.warnings[:5]]))
        for entrant in submissions.entrants:
            if entrant.program and out.resolve().is_relative_to(entrant.program.resolve()):
                raise UsageError(f"{out} is inside {entrant.name}'s submission; use --out")
        execution_config = build_execution_config(course, not no_sandbox, private_directories)
        store = stack.enter_context(open_store(out))
        executor = (
            _create_cluster_executor(scheduler)
            if scheduler
            else LocalExecutor(jobs or count_cores())
        )
        stack.callback(executor.close)
        import_thread = stack.enter_context(ThreadPoolExecutor(1))
        for module_name in _DEFERRED_MODULES:
            import_thread.submit(importlib.import_module, module_name)
        engine = Engine(store, executor, execution_config, progress, bool(isolate), not no_cache)
        course, submissions = apply_package_timeout(course, submissions, engine)
        rounds = load_rounds(out, course.kind, course.settings.scoring, submissions.entrants)
        history = read_publication_history(out, rounds, round, submissions.entrants)
        submissions = apply_allowances(submissions, course.settings, rounds, round, reopen)
        results = run_with_late_commits(course, submissions, engine, history)
        results = add_round_changes(results, course, engine, out / ROUNDS_DIRECTORY, rounds, round)
        locator = ErrorLocator(course, engine, results.entrants, results.cases)
        program_results = locator.annotate_groups(results.program_results)
        results = replace(results, program_results=program_results, launches=engine.launch_count)
        yield course, engine, results


@contextlib.contextmanager
def open_class(
    class_path: Path,
    output_directory: Path,
    config: AnyPath | None = None,
    timeout: float | None = None,
    words: AnyPath | None = None,
    round: str | None = None,
    reopen: bool = False,
    is_staff_only: bool = False,
) -> Iterator[tuple[Course, Submissions, list[Path]]]:
    """Yield the course, its submissions, and the directories to hide from programs.

    Files extracted from archives are deleted when the context exits. If `is_staff_only`, the
    roster is ignored, and the class may have no submission yet.
    """
    directory = class_path if class_path.is_dir() else class_path.parent
    kind_options = {"words": None if words is None else Path(words)}
    course = load_course(directory, None if config is None else Path(config), timeout, kind_options)
    if course.validator and not course.validator.is_dir():
        raise UsageError(f"validator: {course.validator} is not a directory")
    finished_round = None
    if round:
        rounds = load_rounds(output_directory, course.kind, course.settings.scoring)
        check_round_name(round, rounds)
        if not reopen and (finished_round := find_finished_round(round, rounds)):
            check_assignment_directory(round, finished_round, course.settings)
    with tempfile.TemporaryDirectory(prefix="tournament-") as temp_path:
        temp_directory = Path(temp_path)
        ignored_paths = [output_directory, *course.get_configured_paths()]
        package_staff = PackageStaff()
        if course.package:
            package_staff = course.package.read_staff(course.settings, temp_directory)
        roster_overrides = {"roster": None, "moodle_worksheet": None} if is_staff_only else {}
        submissions = read_class(
            class_path,
            course.settings.model_copy(update=roster_overrides),
            course.kind.naming,
            temp_directory,
            ignored_paths,
            course.base_directory,
            finished_round,
            package_staff,
            may_be_empty=is_staff_only,
        )
        yield (
            course,
            add_planted_programs(course, submissions, temp_directory),
            [directory, output_directory, temp_directory, *submissions.private_paths],
        )


def _create_cluster_executor(address: str) -> Executor:
    try:
        from tournament.engine.cluster import ClusterExecutor
    except ImportError as error:
        raise UsageError(
            '--scheduler needs the extra "cluster": pip install ".[cluster]"'
        ) from error
    return ClusterExecutor(address)
