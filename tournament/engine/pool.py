"""Local worker processes, and the slots that limit how many of them use the CPU concurrently."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections import deque
from multiprocessing.connection import Connection

import psutil

from tournament.engine.messages import LaunchRequest, ProgramJob, RequestBatch, Workload
from tournament.process.execution_config import ResourceLimits

MAX_BLOCKED_WORKERS = 48


class ExecutorClosedError(Exception):
    """The executor is shutting down."""


class WorkerProcess:
    """The coordinator's handle to a worker process."""

    def __init__(self) -> None:
        self.job_key = ""
        self.workload: Workload | None = None
        self.has_slot = False
        batch_read_fd, batch_write_fd = os.pipe()
        report_read_fd, report_write_fd = os.pipe()
        self._batch_pipe = Connection(batch_write_fd, readable=False)
        self.report_pipe = Connection(report_read_fd, writable=False)
        try:
            # -P: never import from the working directory, which may contain a student's files.
            # New session: only the coordinator gets Ctrl-C; the worker cleans up on pipe EOF.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "tournament.engine.worker"],
                stdin=batch_read_fd,
                stdout=report_write_fd,
                start_new_session=True,
            )
        finally:
            os.close(batch_read_fd)
            os.close(report_write_fd)

    def send_batch(
        self, requests: list[LaunchRequest], job: ProgramJob, workload: Workload, machine: str
    ) -> None:
        """Send a batch, omitting a job or workload already sent. A dead worker gives EOF later."""
        new_workload = None if workload is self.workload else workload
        new_job = job if new_workload or job.key != self.job_key else None
        self.job_key, self.workload = job.key, workload
        with contextlib.suppress(OSError):
            self._batch_pipe.send(RequestBatch(requests, new_job, new_workload, machine))

    def stop(self) -> None:
        self._batch_pipe.close()
        self.report_pipe.close()

    def join(self) -> None:
        self._process.wait()


class WorkerPool:
    """Each acquired worker holds a slot. A worker whose launch blocks releases its slot early."""

    def __init__(self, slot_count: int, max_loaded_programs: int = 0) -> None:
        """Up to `max_loaded_programs` workers are started before one is given another program."""
        self._max_loaded_programs = max_loaded_programs
        self.is_closed = False
        self._slot_count = self._free_slot_count = slot_count
        self._blocked_count = 0
        self._max_blocked: int | None = None
        self._pending_slot_releases: deque[WorkerProcess] = deque()  # blocked beyond `_max_blocked`
        self._workers: list[WorkerProcess] = []
        self._idle_workers: list[WorkerProcess] = []
        self._waiters: deque[object] = deque()
        self._condition = threading.Condition()

    def acquire_worker(self, key: str, block: bool) -> WorkerProcess | None:
        """Acquire a worker, FIFO. If `block` is false, return None instead of waiting."""
        with self._condition:
            if not block and (self._waiters or not self._free_slot_count):
                return None
            self._waiters.append(token := object())
            self._condition.wait_for(
                lambda: self.is_closed or (self._free_slot_count and self._waiters[0] is token)
            )
            self._waiters.remove(token)
            self._condition.notify_all()
            if self.is_closed:
                raise ExecutorClosedError
            worker = self._get_idle_worker(key)
            self._free_slot_count -= 1
            worker.has_slot = True
            return worker

    def release_slot(self, worker: WorkerProcess, limits: ResourceLimits) -> None:
        """Release the slot of a blocked `worker`, once memory and disk allow another launch."""
        with self._condition:
            if self._max_blocked is None:
                self._max_blocked = min(
                    _compute_max_launches(limits) - self._slot_count, MAX_BLOCKED_WORKERS
                )
            if worker.has_slot:
                self._pending_slot_releases.append(worker)
                self._release_pending_slot()

    def retain_slot(self, worker: WorkerProcess) -> bool:
        """Cancel a pending slot release after a launch ends. Return whether `worker` has a slot."""
        with self._condition:
            if worker in self._pending_slot_releases:
                self._pending_slot_releases.remove(worker)
            return worker.has_slot

    def release_worker(self, worker: WorkerProcess, is_reusable: bool = True) -> None:
        with self._condition:
            if self.retain_slot(worker):
                self._free_slot_count += 1
            else:
                self._blocked_count -= 1
                self._release_pending_slot()
            if is_reusable and not self.is_closed:
                self._idle_workers.append(worker)
            else:
                worker.stop()
            self._condition.notify_all()

    def close(self) -> None:
        """Stop idle workers and wait for all to exit. Acquired workers stop when released."""
        with self._condition:
            self.is_closed = True
            while self._idle_workers:
                self._idle_workers.pop().stop()
            self._condition.notify_all()
        for worker in self._workers:
            worker.join()

    def _release_pending_slot(self) -> None:
        if self._pending_slot_releases and self._blocked_count < (self._max_blocked or 0):
            self._pending_slot_releases.popleft().has_slot = False
            self._blocked_count += 1
            self._free_slot_count += 1
            self._condition.notify_all()

    def _get_idle_worker(self, key: str) -> WorkerProcess:
        """Return an idle worker, preferably one with the program `key` loaded, or a new one."""
        worker = next((idle for idle in self._idle_workers if idle.job_key == key), None)
        if not worker and (
            not self._idle_workers or len(self._workers) < self._max_loaded_programs
        ):
            self._workers.append(WorkerProcess())
            return self._workers[-1]
        worker = worker or self._idle_workers[0]
        self._idle_workers.remove(worker)
        return worker


def _compute_max_launches(limits: ResourceLimits) -> int:
    """Return how many launches fit in available memory and disk if each reaches `limits`."""
    memory = psutil.virtual_memory().available
    with contextlib.suppress(OSError, ValueError), open("/sys/fs/cgroup/memory.max") as limit:
        memory = min(memory, int(limit.read()) // 2)  # half of the container's limit
    disk = shutil.disk_usage(tempfile.gettempdir()).free
    return min(memory // limits.memory_bytes, disk // (2 * limits.disk_bytes))
