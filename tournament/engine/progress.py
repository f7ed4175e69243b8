"""The progress callback, and estimates of the remaining time."""

import time
from collections.abc import Mapping
from typing import Protocol

_DETAIL_DELAY_SECONDS = 2


class Progress(Protocol):
    def __call__(self, stage: str, completed: float, total: int, detail: str = "") -> None: ...


def ignore_progress(stage: str, completed: float, total: int, detail: str = "") -> None:
    pass


def format_eta(
    start_time: float,
    completed_count: int,
    remaining_count: int,
    active_launches: Mapping[str, tuple[float, int, int]],
) -> str:
    """Return a progress detail that names the slowest program and estimates the remaining time.

    `completed_count` and `remaining_count` count programs. `active_launches` maps the name of each
    running program to (start time, completed launches, total launches).
    """
    now = time.monotonic()
    remaining_seconds = {
        name: (now - launch_start) * (total_launches - completed_launches) / completed_launches
        for name, (launch_start, completed_launches, total_launches) in active_launches.items()
        if completed_launches and now - launch_start > _DETAIL_DELAY_SECONDS
    }
    estimate = max(
        [
            (now - start_time) * remaining_count / completed_count if completed_count else 0,
            *remaining_seconds.values(),
        ]
    )
    parts = []
    if active_launches and (remaining_seconds or remaining_count == len(active_launches)):
        name = max(
            active_launches,
            key=lambda name: (remaining_seconds.get(name, 0), -active_launches[name][0]),
        )
        launch_start, completed_launches, total_launches = active_launches[name]
        if now - launch_start > _DETAIL_DELAY_SECONDS:
            parts.append(
                f"waiting for {name or 'it'} ({completed_launches:,} of {total_launches:,} "
                f"launches done)"
            )
    if estimate >= 1 and now - start_time > _DETAIL_DELAY_SECONDS:
        parts.append(
            f"about {estimate:.0f} s left"
            if estimate < 100
            else f"about {estimate / 60:.0f} min left"
        )
    return ", ".join(parts)
