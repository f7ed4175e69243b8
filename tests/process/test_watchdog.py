import subprocess
import sys

import psutil
import pytest

from tournament.core.observation import TerminationReason
from tournament.process import watchdog
from tournament.process.execution_config import ResourceLimits
from tournament.process.launcher import POLL_INTERVAL_SECONDS, Supervisor
from tournament.process.workspace import Workspace

WAIT_THEN_ALLOCATE_SOURCE = "input('waiting'); held = bytearray(b'x') * (60 << 20); input('grown')"


@pytest.fixture
def program():
    argv = [sys.executable, "-S", "-c", WAIT_THEN_ALLOCATE_SOURCE]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        argv, stdin=pipe, stdout=pipe, bufsize=0, start_new_session=True
    ) as process:
        process.stdout.read(100)
        while psutil.Process(process.pid).status() != "sleeping":
            pass
        yield process
        process.kill()


def create_watchdog(directory, idle_durations):
    limits = ResourceLimits(1, 50 << 20, 1 << 20, 10, 1 << 20)
    hooks = watchdog.WatchdogHooks(on_check=idle_durations.append)
    return watchdog.Watchdog(Supervisor(), limits, Workspace(str(directory), ()), hooks)


@pytest.mark.skipif(sys.platform != "linux", reason="needs other processes' CPU clocks")
def test_idle_launch_is_sampled_rarely_and_still_times_out(program, tmp_path, monkeypatch):
    samples, idle_durations, pids = [], [], psutil.pids
    monkeypatch.setattr(psutil, "pids", lambda: samples.append(1) or pids())
    monitor = create_watchdog(tmp_path, idle_durations)
    terminations = [
        monitor.check_limits(program.pid, tick * POLL_INTERVAL_SECONDS) for tick in range(1, 46)
    ]
    assert terminations[:39] == [None] * 39
    assert terminations[-1] is TerminationReason.TIME  # twice the limit of 1 s, spent waiting
    assert len(idle_durations) == 45
    assert len(samples) <= 5


def test_launch_that_resumes_is_sampled_at_the_next_check(program, tmp_path):
    monitor = create_watchdog(tmp_path, [])
    assert [
        monitor.check_limits(program.pid, tick * POLL_INTERVAL_SECONDS) for tick in (1, 2, 3)
    ] == [None] * 3
    program.stdin.write(b"\n")
    program.stdout.read(100)
    assert monitor.check_limits(program.pid, 4 * POLL_INTERVAL_SECONDS) is TerminationReason.MEMORY
