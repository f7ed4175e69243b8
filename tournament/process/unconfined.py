"""Run the user's own program on many tests, without a sandbox."""

import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Generator, Iterable
from dataclasses import replace
from functools import cache
lazy from concurrent.futures import ThreadPoolExecutor  # slow to import, and seldom needed

from tournament.core.errors import UsageError
from tournament.core.observation import TerminationReason
from tournament.process import memory_checkers
from tournament.process.launcher import Launch, LaunchOutcome, Supervisor, run_launch

LaunchFunction = Callable[[Launch], LaunchOutcome]


class _CancellableSupervisor(Supervisor):
    """Forwards Ctrl-C, which reaches no program directly since each has its own session."""

    def __init__(self) -> None:
        self.cancel_event = threading.Event()

    def check_limits(self, pid: int, elapsed_seconds: float) -> TerminationReason | None:
        return TerminationReason.TIME if self.cancel_event.is_set() else None


def find_program(name: str) -> str:
    """Return the path of the executable `name`, searching the current directory, then PATH."""
    local_path = os.path.join(os.curdir, name)
    if not os.path.isfile(local_path):
        if resolved_path := shutil.which(name):
            return resolved_path
        if os.path.isdir(name):
            raise UsageError(f"{name}: is a directory, not a program")
        search_description = "" if os.sep in name else " in the current directory or on PATH"
        raise UsageError(f"{name}: no such program{search_description}")
    if not os.access(local_path, os.X_OK):
        raise UsageError(f"{name}: is not executable; if it is a program, try chmod +x")
    return local_path


def run_tests_in_order[Item, Result](
    run_test: Callable[[Item, LaunchFunction], Result], items: Iterable[Item], job_count: int
) -> Generator[Result]:
    """Yield each item's test result, in input order. Closing the generator kills running tests."""
    with tempfile.TemporaryDirectory(prefix="tournament-") as directory:
        inherited_env = dict(os.environ)

        @cache
        def get_log_directory(thread_id: int) -> str:
            """Return a thread's own directory for the logs of sanitizers and Valgrind."""
            return tempfile.mkdtemp(dir=directory)

        def run_program(launch: Launch) -> LaunchOutcome:
            log_directory = get_log_directory(threading.get_ident())
            env = memory_checkers.add_log_variables(launch.env or inherited_env, log_directory)
            uses_sanitizer = _is_sanitized(launch.executable or launch.argv[0])
            with memory_checkers.guard_sanitizer(uses_sanitizer):
                return run_launch(replace(launch, env=env), supervisor)

        supervisor = _CancellableSupervisor()
        if job_count == 1:
            yield from (run_test(item, run_program) for item in items)
            return
        pool = ThreadPoolExecutor(job_count)
        try:
            yield from pool.map(lambda item: run_test(item, run_program), items)
        finally:
            supervisor.cancel_event.set()
            pool.shutdown(cancel_futures=True)


@cache
def _is_sanitized(program: str) -> bool:
    try:
        with open(shutil.which(program) or program, "rb") as file:
            return bool(memory_checkers.SANITIZER_PATTERN.search(file.read()))
    except OSError:  # the launch reports it
        return False
