"""Enforce resource limits on all the processes of a launch together. Needs a dedicated worker."""

import contextlib
import os
import resource
import stat
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from tournament.core.observation import TerminationReason
from tournament.process.execution_config import ResourceLimits
from tournament.process.launcher import MAXRSS_UNIT_BYTES, Launch, Supervisor
from tournament.process.workspace import Workspace

HELPER_PIDS: set[int] = set()  # the worker's own children, which belong to no launch
IDLE_FACTOR = 2  # a launch may be idle for this many times its CPU limit
_SAMPLES_PER_DISK_CHECK = 4
# An idle launch is sampled less often. If its processes have used no CPU time, nothing can have
# changed. If they have used a negligible amount, as a JVM's timers do, little can.
_IDLE_SAMPLE_INTERVAL_SECONDS = 1.0
_LOW_CPU_SAMPLE_INTERVAL_SECONDS = 0.25
_NEGLIGIBLE_CPU_SECONDS = 0.002
_MAX_INTERVAL_SECONDS = (
    1.0  # a longer gap means that the worker was suspended, not the program idle
)


@dataclass(frozen=True)
class WatchdogHooks:
    """Callbacks through which the worker stays responsive during a launch."""

    # Extra descriptors to monitor, each with a callback for when it is readable.
    descriptor_callbacks: Mapping[int, Callable[[], None]] = field(default_factory=dict)
    # Called at each check, with the seconds for which the launch has been continuously idle.
    on_check: Callable[[float], None] = lambda waiting: None


class Watchdog(Supervisor):
    """Supervises one launch. Time spent waiting for a core counts against no limit."""

    def __init__(
        self,
        supervisor: Supervisor,
        limits: ResourceLimits,
        workspace: Workspace,
        hooks: WatchdogHooks,
    ) -> None:
        self.has_changed_files = False
        self.cpu_seconds = 0.0  # as of the latest sample
        self.process_group_id = supervisor.process_group_id
        self.startup_cpu_seconds = supervisor.startup_cpu_seconds
        self._supervisor = supervisor
        self._limits = limits
        self._workspace = workspace
        self._hooks = hooks
        self._cpu_by_pid: dict[int, float] = {}
        self._total_idle_seconds = self._consecutive_idle_seconds = self._last_check_time = (
            self._last_sample_time
        ) = 0.0
        self._sample_count = 0
        self._cpu_clocks: dict[int, float] = {}  # CPU time by pid, if the launch is idle
        self._is_busy = False

    def spawn(
        self, launch: Launch, stdin: int, stdout: int, stderr: int
    ) -> subprocess.Popen[bytes]:
        return self._supervisor.spawn(launch, stdin, stdout, stderr)

    def get_descriptor_callbacks(self) -> Mapping[int, Callable[[], None]]:
        return {**self._hooks.descriptor_callbacks, **self._supervisor.get_descriptor_callbacks()}

    def is_busy(self) -> bool:
        return self._is_busy

    def check_limits(self, pid: int, elapsed_seconds: float) -> TerminationReason | None:
        interval_seconds = min(elapsed_seconds - self._last_check_time, _MAX_INTERVAL_SECONDS)
        self._last_check_time = elapsed_seconds
        if not self._is_still_idle(elapsed_seconds - self._last_sample_time):
            self._last_sample_time = elapsed_seconds
            if limit := self._sample_usage(pid, interval_seconds):
                return limit
        self._total_idle_seconds += 0 if self._is_busy else interval_seconds
        self._consecutive_idle_seconds = (
            0 if self._is_busy else self._consecutive_idle_seconds + interval_seconds
        )
        self._hooks.on_check(self._consecutive_idle_seconds)
        cpu_limit_seconds = self._limits.cpu_seconds
        if (
            self.startup_cpu_seconds + self.cpu_seconds > cpu_limit_seconds
            or self._total_idle_seconds > cpu_limit_seconds * IDLE_FACTOR
        ):
            return TerminationReason.TIME
        return None

    def exclude_idle_time(self, elapsed_seconds: float) -> None:
        """Do not count the time from the last check until `elapsed_seconds` as idle."""
        self._last_check_time = elapsed_seconds

    def require_sample(self) -> None:
        """Make the next check measure the launch, even if it has used no CPU time."""
        self._cpu_clocks = {}

    def _is_still_idle(self, seconds_since_sample: float) -> bool:
        """Return whether the launch is still idle, so that the next sample can be skipped.

        This costs one system call per process of the launch; a sample scans all on the machine.
        """
        if not self._cpu_clocks or not (clocks := _read_cpu_clocks(self._cpu_clocks)):
            return False
        if clocks == self._cpu_clocks:
            return seconds_since_sample < _IDLE_SAMPLE_INTERVAL_SECONDS
        used_cpu_seconds = sum(clocks.values()) - sum(self._cpu_clocks.values())
        return (
            used_cpu_seconds < _NEGLIGIBLE_CPU_SECONDS
            and seconds_since_sample < _LOW_CPU_SAMPLE_INTERVAL_SECONDS
        )

    def _sample_usage(self, pid: int, interval_seconds: float) -> TerminationReason | None:
        """Measure every process of the launch. Return the exceeded limit, other than time."""
        members = list_launch_processes(pid, self.process_group_id)
        if len(members) > self._limits.process_count:
            return TerminationReason.PROCESSES
        thread_count = memory_bytes = 0
        cpu_seconds = 0.0
        for member in members:
            with contextlib.suppress(psutil.Error), member.oneshot():
                times = member.cpu_times()
                self._cpu_by_pid[member.pid] = times.user + times.system
                cpu_seconds += (
                    times.user + times.system + times.children_user + times.children_system
                )
                thread_count += member.num_threads()
                memory_bytes += member.memory_info().rss
        if thread_count > self._limits.process_count:
            return TerminationReason.PROCESSES
        if memory_bytes > self._limits.memory_bytes:
            memory_bytes = _measure_proportional_memory(members) + _measure_fork_server_share(
                self._supervisor.fork_server_pid
            )
        if memory_bytes > self._limits.memory_bytes:
            return TerminationReason.MEMORY
        self._sample_count += 1
        if self._sample_count % _SAMPLES_PER_DISK_CHECK == 0:
            deleted_file_bytes = sum(_measure_deleted_files(members).values())
            if self._workspace.detect_changes()[1] + deleted_file_bytes > self._limits.disk_bytes:
                return TerminationReason.DISK
        # Children that nobody waited for are missing from the first figure.
        cpu_seconds = max(cpu_seconds, sum(self._cpu_by_pid.values()), self.cpu_seconds)
        self._is_busy = cpu_seconds - self.cpu_seconds > interval_seconds / 2 or any(
            map(is_runnable, members)
        )
        self.cpu_seconds = cpu_seconds
        self._cpu_clocks = (
            {} if self._is_busy else _read_cpu_clocks(member.pid for member in members)
        )
        return None

    def finish_launch(self, usage: resource.struct_rusage) -> TerminationReason | None:
        _reap_orphans(self.process_group_id)
        self.cpu_seconds = max(self.cpu_seconds, usage.ru_utime + usage.ru_stime)
        self.has_changed_files, growth_bytes = self._workspace.detect_changes()
        # Checked here too, so that a verdict doesn't depend on whether a sample saw the peak.
        peak_memory_bytes = usage.ru_maxrss * MAXRSS_UNIT_BYTES
        if (
            peak_memory_bytes > self._limits.memory_bytes
            and peak_memory_bytes > _read_inherited_peak_memory() * 1.05
        ):
            return TerminationReason.MEMORY
        return TerminationReason.DISK if growth_bytes > self._limits.disk_bytes else None


def read_cpu_clock(pid: int) -> float:
    """Return the exact CPU seconds of all threads of process `pid`. Linux only."""
    return time.clock_gettime(~pid << 3 | 2)  # as clock_getcpuclockid


def _read_cpu_clocks(pids: Iterable[int]) -> dict[int, float]:
    """Return exact CPU seconds by pid, or {} if a process is gone or the system is not Linux."""
    if sys.platform != "linux":
        return {}
    try:
        return {pid: read_cpu_clock(pid) for pid in pids}
    except OSError:
        return {}


def _read_inherited_peak_memory() -> int:
    """Return this process's peak memory in bytes, at which a child's peak starts on Linux."""
    if sys.platform != "linux":
        return 0
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024


def _reap_orphans(group_id: int | None) -> None:
    """Kill and reap the launch's orphans, which Linux has reparented to the worker."""
    with contextlib.suppress(ChildProcessError):
        while group_id:  # none could leave it, so all have been killed
            os.waitpid(-group_id, 0)
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                # Once an orphan is killed, its own children are reparented in turn.
                orphans = [p for p in psutil.Process().children() if p.pid not in HELPER_PIDS]
                if not orphans:
                    return
                for orphan in orphans:
                    with contextlib.suppress(psutil.Error):
                        for process in (orphan, *orphan.children(recursive=True)):
                            process.kill()
                time.sleep(0.001)


def list_launch_processes(leader_pid: int, group_id: int | None) -> list[psutil.Process]:
    """Return the processes in `group_id` but its leader, or else in `leader_pid`'s session."""
    members = []
    for pid in psutil.pids():
        try:
            if pid and (
                os.getpgid(pid) == group_id != pid if group_id else os.getsid(pid) == leader_pid
            ):
                members.append(psutil.Process(pid))
        except OSError, psutil.Error:
            continue
    return members


def is_runnable(process: psutil.Process) -> bool:
    try:
        # On Linux each thread has a state of its own, and Java's first thread only waits.
        thread_ids = [thread.id for thread in process.threads()] if sys.platform == "linux" else []
        return any(
            psutil.Process(thread_id).status() == "running"
            for thread_id in thread_ids or [process.pid]
        )
    except psutil.NoSuchProcess:  # it was running a moment ago
        return True
    except psutil.Error:
        return False


def _measure_proportional_memory(members: list[psutil.Process]) -> int:
    """Return the total PSS in bytes. Slower than summing RSS, but counts shared pages once."""
    total_bytes = 0
    for member in members:
        with contextlib.suppress(psutil.Error):
            try:
                usage = member.memory_full_info()
                total_bytes += getattr(usage, "pss", usage.uss)
            except psutil.AccessDenied:
                total_bytes += member.memory_info().rss
    return total_bytes


def _measure_fork_server_share(fork_server_pid: int | None) -> int:
    """Return the bytes of shared pages that PSS attributes to the fork server."""
    if fork_server_pid:
        with contextlib.suppress(psutil.Error):
            usage = psutil.Process(fork_server_pid).memory_full_info()
            return int(getattr(usage, "pss", usage.uss) - usage.uss)
    return 0


def _measure_deleted_files(members: list[psutil.Process]) -> dict[int, int]:
    """Return sizes by inode of files that are open but deleted, which no directory walk finds."""
    sizes = {}
    for member in members:
        with contextlib.suppress(OSError):
            for descriptor in list(os.scandir(f"/proc/{member.pid}/fd")):
                with contextlib.suppress(OSError):
                    stat_result = descriptor.stat()
                    if stat.S_ISREG(stat_result.st_mode) and stat_result.st_nlink == 0:
                        sizes[stat_result.st_ino] = stat_result.st_blocks * 512
    return sizes
