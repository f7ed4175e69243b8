"""Keep the results up to date as a class changes: collect, run, publish and deliver."""

import contextlib
import gc
import hashlib
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tournament.core.errors import Fault
from tournament.course.course import Course
from tournament.course.git.collect import CollectionResult, collect_repositories
from tournament.course.git.deadlines import compute_cutoff
from tournament.course.git.deliver import (
    MANIFEST_FILE_NAME,
    DeliveryStatus,
    FeedbackDelivery,
    RepositoryFeedback,
    deliver_feedback,
)
from tournament.course.intake.files import is_generated_directory, is_ignored_name

PUBLISH_TIMEOUT_SECONDS = 600
# A remedy such as installing a compiler changes no file of the class.
PROVISIONAL_RETRY_SECONDS = 3600


@dataclass
class IterationResult:
    """The result of one iteration of the watch loop."""

    collected: Sequence[CollectionResult] = ()
    has_run: bool = False
    has_published: bool = False
    deliveries: Sequence[FeedbackDelivery] = ()
    errors: list[Exception] = field(default_factory=list)
    is_provisional: bool = False

    @property
    def has_failed(self) -> bool:
        has_fetch_error = any(item.history.error for item in self.collected)
        has_delivery_error = any(item.status is DeliveryStatus.FAILED for item in self.deliveries)
        return bool(self.errors) or self.is_provisional or has_fetch_error or has_delivery_error


@dataclass
class Watcher:
    class_path: Path
    output_directory: Path
    load_course: Callable[
        [], Course
    ]  # called on every iteration, since the settings may change too
    run_tournament: Callable[[], bool]  # returns whether the results are complete
    publish_command: str | None = None  # a shell command
    should_push: bool = False
    on_collected: Callable[[Course, Sequence[CollectionResult]], None] = lambda course, collected: (
        None
    )
    _course: Course | None = None
    _graded_fingerprint: object = None  # the class's fingerprint at the last run
    _retry_time: float | None = None  # monotonic; None unless the last run was provisional
    _needs_publish: bool = False
    _delivered_feedback: dict[str, RepositoryFeedback] = field(default_factory=dict)

    def run_iteration(self) -> IterationResult:
        """Run all steps once, recording exceptions. A failed step is retried on the next call."""
        result = IterationResult()
        for step in (
            self._collect_repositories,
            self._run_if_changed,
            self._publish_site,
            self._deliver_feedback,
        ):
            try:
                step(result)
            except Exception as error:
                result.errors.append(error)
                if step in (self._collect_repositories, self._run_if_changed):
                    break
        if result.has_run:
            gc.collect()  # a run's tables are large, and some are in reference cycles
        return result

    def compute_delay(self, interval_seconds: float, start_time: float, now: float) -> float:
        """Return the seconds until the next iteration, which is no later than the next deadline.

        Collecting at each deadline records which commits were on time.
        """
        settings = self._course and self._course.settings
        cutoffs = (
            [compute_cutoff(due, settings) for due in (settings.deadline, settings.tests_deadline)]
            if settings
            else []
        )
        upcoming_timestamps = [cutoff for cutoff in cutoffs if cutoff > start_time]
        return max(min([start_time + interval_seconds, *upcoming_timestamps]) - now, 0)

    def _collect_repositories(self, result: IterationResult) -> None:
        self._course = self.load_course()
        result.collected = collect_repositories(self._course)
        self.on_collected(self._course, result.collected)

    def _run_if_changed(self, result: IterationResult) -> None:
        assert self._course
        fingerprint = self._compute_fingerprint(
            self._course, result.collected
        )  # before the run, to miss no change
        if (
            fingerprint != self._graded_fingerprint
            or not (self.output_directory / "site").exists()
            or (self._retry_time is not None and time.monotonic() >= self._retry_time)
        ):
            self._graded_fingerprint = None  # in case the run raises
            is_complete = self.run_tournament()
            self._graded_fingerprint = fingerprint
            self._retry_time = None if is_complete else time.monotonic() + PROVISIONAL_RETRY_SECONDS
            result.has_run = self._needs_publish = True
        result.is_provisional = self._retry_time is not None

    def _publish_site(self, result: IterationResult) -> None:
        if self.publish_command and self._needs_publish:
            _run_publish_command(self.publish_command, self.output_directory / "site")
            result.has_published, self._needs_publish = True, False

    def _deliver_feedback(self, result: IterationResult) -> None:
        assert self._course
        if self.should_push and (self.output_directory / MANIFEST_FILE_NAME).exists():
            result.deliveries = deliver_feedback(
                self._course, self.output_directory, True, self._delivered_feedback
            )

    def _compute_fingerprint(self, course: Course, collected: Sequence[CollectionResult]) -> object:
        """Return a value that changes whenever any input of a run changes."""
        class_directory = self.class_path if self.class_path.is_dir() else self.class_path.parent
        local_repository_paths = [collection.repository.local_path for collection in collected]
        skipped_paths = {
            os.path.realpath(path)
            for path in (self.output_directory, *local_repository_paths)
            if path
        }
        roots = [class_directory, *course.get_configured_paths()]
        hasher = hashlib.blake2b()
        for path, stat_result in _walk_files(
            map(os.path.realpath, roots), skipped_paths, course.settings.staff
        ):
            hasher.update(repr((path, stat_result.st_size, stat_result.st_ctime_ns)).encode())
        history_states = [
            (len(history.commits), bool(history.error), history.refs, history.unmerged_branches)
            for history in (collection.history for collection in collected)
        ]
        return hasher.digest(), history_states, course.settings, course.kind.settings


def _walk_files(
    roots: Iterable[str], skipped_paths: set[str], staff_names: Sequence[str]
) -> Iterator[tuple[str, os.stat_result]]:
    """Yield (path, stat) for each file under `roots`, except this process's stdout and stderr."""
    log_stats = []
    for descriptor in (1, 2):
        with contextlib.suppress(OSError):
            log_stats.append(os.fstat(descriptor))
    stack = [(root, 0) for root in roots]
    while stack:
        path, depth = stack.pop()
        with contextlib.suppress(OSError):  # the path may have been deleted
            # Only symlinks to staff files are followed, and those have depth <= 2.
            is_followed = not os.path.islink(path) or (
                depth <= 2 and os.path.basename(path).partition(".")[0] in staff_names
            )
            if not (is_followed and os.path.isdir(path)):
                stat_result = os.stat(path, follow_symlinks=is_followed)
                if not any(os.path.samestat(stat_result, log_stat) for log_stat in log_stats):
                    yield path, stat_result
            elif path not in skipped_paths and not is_generated_directory(path):
                names = sorted(name for name in os.listdir(path) if not is_ignored_name(name))
                stack += [(os.path.join(path, name), depth + 1) for name in names]


def _run_publish_command(command: str, site_directory: Path) -> None:
    """Run `command` in a shell with $SITE set. Raise `Fault` on a timeout or a nonzero status."""
    env = os.environ | {"SITE": str(site_directory.absolute())}
    process = subprocess.Popen(
        command, shell=True, stdin=subprocess.DEVNULL, env=env, start_new_session=True
    )
    try:
        exit_status = process.wait(PUBLISH_TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        raise Fault(f"--publish timed out after {PUBLISH_TIMEOUT_SECONDS} seconds") from None
    finally:
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    if exit_status:
        raise Fault(f"--publish exited with status {exit_status}")
