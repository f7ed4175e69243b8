"""`tournament watch`."""

import contextlib
import os
import signal
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from tournament.cli import collect, deliver
from tournament.cli.options import (
    Anonymous,
    ConfigFile,
    Jobs,
    NoSandbox,
    ResultsDirectory,
    RoundName,
    Scheduler,
    Words,
)
from tournament.core.errors import Fault, UsageError
from tournament.core.safe_text import escape_unprintable
lazy from tournament import api
lazy from tournament.course.course import Course
lazy from tournament.course.git.collect import CollectionResult
lazy from tournament.course.git.deliver import DeliveryStatus
lazy from tournament.grading.results import Results
lazy from tournament.rounds.finished import check_round_is_current
lazy from tournament.rounds.loading import load_rounds
lazy from tournament.watch import IterationResult, Watcher

MAX_INTERVAL_SECONDS = 24 * 3600


def watch(
    class_path: collect.ClassDirectory = Path(),
    out: ResultsDirectory = Path("results"),
    every: Annotated[
        float, typer.Option(metavar="S", help="Seconds from the start of one pass to the next.")
    ] = 60,
    publish: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="Run after each new site, whose path is in $SITE."),
    ] = None,
    push: deliver.Push = False,
    once: Annotated[bool, typer.Option("--once", help="Make one pass, as from cron.")] = False,
    jobs: Jobs = None,
    words: Words = None,
    config: ConfigFile = None,
    no_sandbox: NoSandbox = False,
    round_name: RoundName = None,
    anonymous: Anonymous = None,
    scheduler: Scheduler = None,
) -> None:
    """Collect, run what changed, replace the site and deliver, until Ctrl-C.

    It watches the roster's repositories and the class directory.

    Example: tournament watch --push --publish 'rsync -a --delete "$SITE"/ host:www/'
    """
    if not 0 < every <= MAX_INTERVAL_SECONDS:
        raise UsageError(
            f"--every must be > 0 and <= {MAX_INTERVAL_SECONDS} seconds, got {every:g}"
        )
    log = _WatchLog()

    def reload_course() -> Course:
        return collect.load_class_course(class_path, config, words)

    def run_once() -> bool:
        if round_name:
            course = reload_course()
            rounds = load_rounds(out, course.kind, course.settings.scoring)
            check_round_is_current(round_name, rounds, course.settings)
        results = api.run(
            class_path,
            out=out,
            config=config,
            jobs=jobs,
            words=words,
            no_sandbox=no_sandbox,
            round=round_name,
            anonymous=anonymous,
            scheduler=scheduler,
        )
        log.log_run(results, out)
        return results.complete

    reload_course()  # fail fast on invalid settings, while the instructor is still present
    watcher = Watcher(class_path, out, reload_course, run_once, publish, push, log.log_collection)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.unraisablehook = _resend_interrupt
    if not once:
        log.print_line(f"Watching {class_path.absolute()}, every {every:g} s. Ctrl-C stops.")
    with contextlib.suppress(KeyboardInterrupt):
        while True:
            start_time = time.time()
            pass_result = watcher.run_iteration()
            log.log_pass(pass_result)
            if once:
                raise typer.Exit(int(pass_result.has_failed))
            time.sleep(watcher.compute_delay(every, start_time, time.time()))
    log.print_line("Stopped.")


def _resend_interrupt(unraisable: sys.UnraisableHookArgs) -> None:
    """Resend a KeyboardInterrupt that Python discarded in a finalizer, so that `watch` stops."""
    if unraisable.exc_type is KeyboardInterrupt:
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGTERM)).start()
    else:
        sys.__unraisablehook__(unraisable)


class _WatchLog:
    """Prints events. A persistent problem is printed once, so an idle watch is silent."""

    def __init__(self) -> None:
        self._problems: dict[str, list[str]] = {}

    def print_line(self, line: str) -> None:
        print(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {escape_unprintable(line)}", flush=True)

    def log_collection(self, course: Course, collected: Sequence[CollectionResult]) -> None:
        for result in collected:
            if result.has_new_commits:
                self.print_line(next(collect.describe_collection(result, course)))
        failed = [result for result in collected if result.history.error]
        self._print_new_problems(
            "collect", [next(collect.describe_collection(result, course)) for result in failed]
        )

    def log_run(self, results: Results, output_directory: Path) -> None:
        notes = [f"{e.name}: {problem}" for e in results.entrants for problem in e.problems]
        self._print_new_problems("run", [*notes, *results.warnings])
        self._print_new_problems(
            "judge",
            [
                f"{name} is unjudged: {results.program_results[name].fault}. "
                "It is tried again hourly, after a change to the class, and on a restart."
                for name in results.unjudged_names
            ],
        )
        state = "" if results.complete else f" PROVISIONAL: {len(results.unjudged_names)} unjudged."
        self.print_line(
            f"Replaced {output_directory / 'site'}, launches: {results.launches:,}.{state}"
        )

    def log_pass(self, pass_result: IterationResult) -> None:
        if pass_result.has_published:
            self.print_line("Published.")
        if any(delivery.status is DeliveryStatus.PUSHED for delivery in pass_result.deliveries):
            self.print_line(f"Feedback: {deliver.format_status_counts(pass_result.deliveries)}.")
        failed = [
            delivery
            for delivery in pass_result.deliveries
            if delivery.status is DeliveryStatus.FAILED
        ]
        self._print_new_problems(
            "deliver",
            [f"Feedback for {deliver.describe_delivery(delivery)}" for delivery in failed],
        )
        self._print_new_problems(
            "pass", [f"Will try again: {_describe_error(error)}" for error in pass_result.errors]
        )

    def _print_new_problems(self, step: str, problems: list[str]) -> None:
        previous = set(self._problems.get(step, ()))
        for problem in problems:
            if problem not in previous:
                self.print_line(problem)
        self._problems[step] = problems


def _describe_error(error: Exception) -> str:
    return str(error) if isinstance(error, UsageError | Fault | OSError) else repr(error)
