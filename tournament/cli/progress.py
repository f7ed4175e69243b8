"""Progress on stderr: a bar on a terminal, and a periodic line anywhere else."""

import contextlib
import sys
import threading
import time
from collections.abc import Iterator

lazy from rich.console import Console
lazy from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeElapsedColumn
lazy from rich.progress import Progress as Bar

from tournament.core.safe_text import escape_unprintable
from tournament.engine.progress import Progress

PROGRESS_LINE_SECONDS = 30
_FIRST_STAGE = "Reading submissions"


def show_progress() -> contextlib.AbstractContextManager[Progress]:
    return _draw_progress_bar() if sys.stderr.isatty() else _print_progress_lines()


@contextlib.contextmanager
def _print_progress_lines() -> Iterator[Progress]:
    """Print from a thread, so that lines also appear during a stage that reports rarely."""
    latest_line = _FIRST_STAGE
    is_finished = threading.Event()

    def update_line(stage: str, completed: float, total: int, detail: str = "") -> None:
        nonlocal latest_line
        latest_line = ", ".join(filter(None, [f"{stage}: {completed:,.0f} of {total:,}", detail]))

    def print_periodically() -> None:
        while not is_finished.wait(PROGRESS_LINE_SECONDS):
            print(
                time.strftime("%H:%M:%S"),
                escape_unprintable(latest_line),
                file=sys.stderr,
                flush=True,
            )

    threading.Thread(target=print_periodically, daemon=True).start()
    try:
        yield update_line
    finally:
        is_finished.set()


@contextlib.contextmanager
def _draw_progress_bar() -> Iterator[Progress]:
    columns = (
        *("{task.description}", BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn()),
        TextColumn("{task.fields[detail]}", markup=False),  # contains untrusted entrant names
    )
    console = Console(stderr=True)
    with Bar(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task(_FIRST_STAGE, total=None, detail="")
        yield lambda stage, completed, total, detail="": bar.update(
            task,
            description=stage,
            completed=completed,
            total=total,
            detail=escape_unprintable(detail),
        )
