"""The base class of the watchdogs on both sides of an interaction."""

import subprocess
from typing import Any

from tournament.process.launcher import Launch
from tournament.process.watchdog import Watchdog


class PipeWatchdog(Watchdog):
    """Starts the process with `pipes` as its stdin and stdout, instead of the launcher's."""

    def __init__(self, pipes: tuple[int, int], *args: Any) -> None:
        super().__init__(*args)
        self._pipes = pipes

    def spawn(
        self, launch: Launch, stdin: int, stdout: int, stderr: int
    ) -> subprocess.Popen[bytes]:
        return super().spawn(launch, *self._pipes, stderr)
