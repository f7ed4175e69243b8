"""The interface through which the engine executes launches, and its local implementation."""

import dataclasses
import hashlib
import os
import sys
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Sequence
from multiprocessing.connection import wait

from tournament.core.errors import Fault
from tournament.engine.messages import (
    CompletedLaunches,
    LaunchRequest,
    ProgramJob,
    WorkerReport,
    Workload,
)
from tournament.engine.pool import ExecutorClosedError, WorkerPool, WorkerProcess
from tournament.process.execution_config import ExecutionConfig
from tournament.process.fingerprint import compute_fingerprint

_POLL_SECONDS = 0.05
_SCALE_OUT_DELAY_SECONDS = 0.25  # each extra worker costs a workspace and a program start-up
_INPUTS_PER_BATCH = 128
_EXTRA_CONCURRENT_PROGRAMS = (
    16  # concurrent programs beyond the slot count, since some launches block
)


class ExecutorSession(ABC):
    """The launches of one program. Each session is used by one thread."""

    @abstractmethod
    def launch(self, requests: Sequence[LaunchRequest]) -> Generator[CompletedLaunches]:
        """Build the program if necessary, then yield the outcomes of `requests` in any order."""

    @abstractmethod
    def release_worker(self) -> None:
        """Release any worker that the session holds between calls of `launch`."""


class Executor(ABC):
    @abstractmethod
    def get_concurrency(self) -> int: ...

    @abstractmethod
    def get_machine_fingerprints(self, execution_config: ExecutionConfig) -> set[str]:
        """Return the fingerprints of the machines that are currently available."""

    @abstractmethod
    def open_session(
        self, workload: Workload, key: str, load_job: Callable[[], ProgramJob]
    ) -> ExecutorSession:
        """Return a session for the program `key`. `load_job` is called lazily, to save memory."""

    @abstractmethod
    def close(self) -> None:
        """Shut down. Active sessions raise `ExecutorClosedError`."""


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class LocalExecutor(Executor):
    def __init__(self, slot_count: int, max_loaded_programs: int = 0) -> None:
        self._slot_count = slot_count
        self._pool = WorkerPool(slot_count, max_loaded_programs)
        self._fingerprint: tuple[ExecutionConfig, str] | None = None

    def get_concurrency(self) -> int:
        return self._slot_count + _EXTRA_CONCURRENT_PROGRAMS

    def get_machine_fingerprints(self, execution_config: ExecutionConfig) -> set[str]:
        if self._fingerprint is None or self._fingerprint[0] is not execution_config:
            description = compute_fingerprint(execution_config).encode(errors="backslashreplace")
            self._fingerprint = execution_config, hashlib.sha256(description).hexdigest()[:16]
        return {self._fingerprint[1]}

    def open_session(
        self, workload: Workload, key: str, load_job: Callable[[], ProgramJob]
    ) -> ExecutorSession:
        (machine,) = self.get_machine_fingerprints(workload.execution_config)
        return _LocalSession(self._pool, workload, machine, key, load_job)

    def close(self) -> None:
        self._pool.close()


class _LocalSession(ExecutorSession):
    """Holds one worker between calls, to keep the program loaded. Adds more if slots are free."""

    def __init__(
        self,
        pool: WorkerPool,
        workload: Workload,
        machine: str,
        key: str,
        load_job: Callable[[], ProgramJob],
    ) -> None:
        self._pool = pool
        self._workload = workload
        self._machine = machine
        self._key = key
        self._load_job = load_job
        self._job: ProgramJob | None = None
        self._held_worker: WorkerProcess | None = None
        self._queued_requests: deque[LaunchRequest] = deque()
        self._active_batches: dict[WorkerProcess, deque[LaunchRequest]] = {}
        self._worker_crash_count = 0

    def launch(self, requests: Sequence[LaunchRequest]) -> Generator[CompletedLaunches]:
        self._queued_requests = deque(requests)
        start_time = time.monotonic()
        try:
            if not requests and (worker := self._acquire_worker(start_time)):
                self._send_batch(worker)
            while self._queued_requests or self._active_batches:
                while self._queued_requests and (worker := self._acquire_worker(start_time)):
                    self._send_batch(worker)
                workers_by_pipe = {worker.report_pipe: worker for worker in self._active_batches}
                ready = wait(list(workers_by_pipe), _POLL_SECONDS)
                for pipe, worker in workers_by_pipe.items():
                    if pipe in ready and (completed := self._receive_report(worker)):
                        yield completed
                if self._pool.is_closed:
                    raise ExecutorClosedError
                if self._active_batches and not self._queued_requests:
                    self.release_worker()
        finally:
            while self._active_batches:
                self._pool.release_worker(self._active_batches.popitem()[0], is_reusable=False)

    def release_worker(self) -> None:
        if self._held_worker:
            self._pool.release_worker(self._held_worker)
            self._held_worker = None

    def _acquire_worker(self, start_time: float) -> WorkerProcess | None:
        """Return the held worker or wait for a first one. Add more only if worth the setup time."""
        if self._held_worker:
            worker, self._held_worker = self._held_worker, None
            return worker
        if not self._active_batches:
            return self._pool.acquire_worker(self._key, block=True)
        build = self._job.build if self._job else None
        if build is None:
            return None
        setup_seconds = _SCALE_OUT_DELAY_SECONDS + (
            build.duration_seconds if build.directory else 0
        )
        should_scale_out = time.monotonic() - start_time > setup_seconds
        return self._pool.acquire_worker(self._key, block=False) if should_scale_out else None

    def _send_batch(self, worker: WorkerProcess) -> None:
        """Send `worker` at most half of a long queue, leaving requests for a second worker."""
        self._active_batches[worker] = batch = deque[LaunchRequest]()
        self._job = self._job or self._load_job()
        if self._job.build is None:
            worker.job_key = ""  # resend the job, so that the worker reports its build again
        remaining_capacity = min(max(len(self._queued_requests) // 2, 8), _INPUTS_PER_BATCH)
        while self._queued_requests and remaining_capacity > 0:
            batch.append(self._queued_requests.popleft())
            remaining_capacity -= len(batch[-1].inputs)
        worker.send_batch(list(batch), self._job, self._workload, self._machine)

    def _receive_report(self, worker: WorkerProcess) -> CompletedLaunches | None:
        """Process one report from `worker`. If it died, requeue its batch and return None."""
        batch = self._active_batches[worker]
        try:
            report: WorkerReport | Fault = worker.report_pipe.recv()
        except EOFError, OSError:
            self._queued_requests += self._active_batches.pop(worker)
            self._pool.release_worker(worker, is_reusable=False)
            self._worker_crash_count += 1
            if self._worker_crash_count > 1:
                raise Fault("its worker process died twice") from None
            return None
        if isinstance(report, Fault):
            raise report
        assert self._job
        if report.build:
            self._job = dataclasses.replace(self._job, build=report.build)
        outcomes = [(batch.popleft(), outcome) for outcome in report.outcomes]
        self._queued_requests.extendleft(batch.pop() for _ in range(report.requeued_count))
        if self._job.build and self._job.build.files is None:
            self._queued_requests.clear()
        if report.is_blocked:
            self._pool.release_slot(worker, self._workload.execution_config.run_limits)
        if report.is_finished:
            del self._active_batches[worker]
            if self._pool.retain_slot(worker) and not self._held_worker:
                self._held_worker = worker
            else:
                self._pool.release_worker(worker)
        return CompletedLaunches(self._machine, outcomes, report.build, report.log_messages)
