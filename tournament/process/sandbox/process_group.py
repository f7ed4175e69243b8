"""The process group that every launch of this worker joins, and that no process can leave."""

import subprocess
import sys

from tournament.core.errors import Fault

# A zombie child keeps the group alive between launches. The keeper process also kills the group if
# the worker is killed, which the worker can't do itself.
_KEEPER_SOURCE = """
import os
if (group := os.fork()) == 0:
    os.setpgid(0, 0)
    os._exit(0)
os.waitid(os.P_PID, group, os.WEXITED | os.WNOWAIT)
print(group, flush=True)
os.read(0, 1)
os.killpg(group, 9)
"""


class ProcessGroup:
    def __init__(self) -> None:
        self._keeper: subprocess.Popen[bytes] | None = None
        self._id = 0

    def get_id(self) -> int:
        """Return the process group's id, starting the keeper process if it is not running."""
        if self._keeper is None or self._keeper.poll() is not None:
            self._keeper = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _KEEPER_SOURCE],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                process_group=0,
            )
            assert self._keeper.stdout
            with self._keeper.stdout as keeper_stdout:
                self._id = int(keeper_stdout.readline() or 0)
        if not self._id:
            raise Fault("this machine could not start a process group")
        return self._id
