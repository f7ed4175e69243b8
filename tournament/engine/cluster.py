"""Send launches to a Dask cluster, whose workers share no file system with the coordinator."""

import contextlib
import dataclasses
import functools
import hashlib
import itertools
import logging
import pickle
import threading
import time
import warnings
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from importlib.metadata import version
from typing import Any

import distributed

from tournament.core.errors import Fault, SandboxUnavailableError
from tournament.engine import cluster_worker
from tournament.engine.executor import Executor, ExecutorSession
from tournament.engine.messages import CompletedLaunches, LaunchRequest, ProgramJob, Workload
from tournament.engine.pool import ExecutorClosedError
from tournament.process.execution_config import ExecutionConfig

CONNECT_TIMEOUT_SECONDS = 5
WORKER_TIMEOUT_SECONDS = 600  # a batch queue may be slow to start the first worker
_MAX_TASKS = 2048
_REQUESTS_PER_TASK = 100
_MAX_INLINE_BYTES = 100_000
_MAX_WORKER_LOSSES = 10
_POLL_SECONDS = 2


class _DaskClient(distributed.Client):
    def __del__(self) -> None:
        """Do nothing: Dask's finalizer spends 10 s closing an unopened connection, then fails."""


@dataclasses.dataclass
class _Affinity:
    """Keeps a program's consecutive tasks close, so that they find it loaded on a worker."""

    priority: int = 0
    worker_address: str | None = None  # where its latest task ran


class ClusterExecutor(Executor):
    def __init__(self, address: str) -> None:
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        client_class: Any = _DaskClient  # it has no type annotations
        try:
            with warnings.catch_warnings(action="ignore"):  # versions are checked below
                self._client = client_class(
                    address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False
                )
        except (OSError, ValueError, RuntimeError) as error:
            raise Fault(f"can't reach a Dask scheduler at {address}: {error}") from error
        except (TypeError, KeyError, AttributeError) as error:  # another protocol version
            raise _make_version_fault(
                f"the scheduler at {address} has another ({error})"
            ) from error
        self._version_checked_workers: set[str] = set()  # workers' addresses
        self._check_versions()
        self.thread_pool = ThreadPoolExecutor(_MAX_TASKS)
        self._uploads: dict[str, Any] = {}  # by content hash; a future keeps its data on a worker
        self._upload_lock = threading.Lock()
        self._sandbox_faults: dict[str, Fault] = {}
        self._is_closed = False
        self._next_poll_time = 0.0
        self.priorities = itertools.count(0, -1)  # programs that start earlier finish first

    def get_concurrency(self) -> int:
        # Oversubscribe the threads: some programs are in transit, or between two rounds.
        return min(4 * sum(self._wait_for_workers().values()) + 32, _MAX_TASKS)

    def get_machine_fingerprints(self, execution_config: ExecutionConfig) -> set[str]:
        self._wait_for_workers()
        replies = self._client.run(
            cluster_worker.get_machine_fingerprints,
            pickle.dumps(execution_config),
            on_error="return",
        )
        if not any(isinstance(reply, set) for reply in replies.values()):
            raise Fault(
                f"no worker can run tournament; install it there: {[*replies.values()][:1]}"
            )
        return set().union(*(reply for reply in replies.values() if isinstance(reply, set)))

    def open_session(
        self, workload: Workload, key: str, load_job: Callable[[], ProgramJob]
    ) -> ExecutorSession:
        return _ClusterSession(self, workload, load_job)

    def close(self) -> None:
        self._is_closed = True
        self.thread_pool.shutdown(wait=False, cancel_futures=True)
        self._client.close()

    def run_requests(
        self, workload: Workload, job: bytes, affinity: _Affinity, requests: list[LaunchRequest]
    ) -> list[CompletedLaunches]:
        """Run `requests` and return the results, retrying on another worker after a `Fault`."""
        worker_faults = dict(self._sandbox_faults)
        loss_count = 0
        while loss_count < _MAX_WORKER_LOSSES:
            eligible_workers = (
                self._wait_for_workers().keys() - worker_faults.keys() if worker_faults else None
            )
            if eligible_workers is not None and not eligible_workers:
                raise min(
                    worker_faults.values(),
                    key=lambda fault: isinstance(fault, SandboxUnavailableError),
                )
            try:
                address, reply = self._run_task(
                    _serialize_workload(workload), job, requests, eligible_workers, affinity
                )
            except CancelledError, distributed.KilledWorker, OSError:
                self._wait_for_workers()
                loss_count += 1
                continue
            if not isinstance(reply, Fault):
                affinity.worker_address = address
                return reply
            worker_faults[address] = type(reply)(f"on the worker {address}, {reply}")
            if isinstance(reply, SandboxUnavailableError):
                self._sandbox_faults[address] = worker_faults[address]
        raise Fault("the cluster kept losing the workers that ran it")

    def _run_task(
        self,
        workload: bytes,
        job: bytes,
        requests: list[LaunchRequest],
        workers: set[str] | None,
        affinity: _Affinity,
    ) -> tuple[str, list[CompletedLaunches] | Fault]:
        """Run one task on any of `workers` (None for all). Return its address and reply."""
        arguments = (
            self._upload_content(workload),
            self._upload_content(job),
            pickle.dumps(requests),
        )
        future = self._client.submit(
            cluster_worker.run_requests,
            cluster_worker.get_package_version(),
            *arguments,
            pure=False,
            workers=workers or affinity.worker_address,
            allow_other_workers=bool(affinity.worker_address and not workers),
            priority=affinity.priority,
            fifo_timeout=0,
        )
        while True:
            try:
                address, reply = future.result(_POLL_SECONDS)
                return address, pickle.loads(reply)
            except TimeoutError:
                if workers is None and time.monotonic() < self._next_poll_time:
                    continue  # another waiting task has just checked on the cluster
                connected_workers = self._wait_for_workers()
                self._next_poll_time = time.monotonic() + _POLL_SECONDS / 2
                if workers is not None and workers.isdisjoint(connected_workers):
                    raise CancelledError from None
            except (ImportError, pickle.PickleError) as error:
                raise Fault(f"a worker can't run tournament; install it there: {error}") from error

    def _upload_content(self, content: bytes) -> Any:
        """Upload `content` unless the cluster already has it, and return its future.

        Small `content` is returned as it is, to travel with each task: an upload costs more.
        """
        if len(content) <= _MAX_INLINE_BYTES:
            return content
        key = f"tournament-{self._client.id}-{_hash_content(content)}"
        with self._upload_lock:
            if key not in self._uploads or self._uploads[key].status != "finished":
                self._wait_for_workers()
                try:
                    self._uploads |= self._client.scatter({key: content}, direct=False)
                except KeyError:  # the destination worker has just disconnected
                    raise CancelledError from None
            return self._uploads[key]

    def _wait_for_workers(self) -> dict[str, int]:
        """Wait until the cluster has a worker. Return the thread counts by worker address."""
        deadline = time.monotonic() + WORKER_TIMEOUT_SECONDS
        while not (workers := self._get_thread_counts()):
            if time.monotonic() > deadline:
                raise Fault(f"the cluster has had no worker for {WORKER_TIMEOUT_SECONDS} s")
            time.sleep(0.2)
        if not self._version_checked_workers.issuperset(workers):
            self._check_versions()
        return workers

    def _check_versions(self) -> None:
        """Raise Fault on a Dask version mismatch, which would make workers die silently."""
        versions = self._client.get_versions()
        for name, info in {"the scheduler": versions["scheduler"], **versions["workers"]}.items():
            if (remote_version := info["packages"]["distributed"]) != version("distributed"):
                raise _make_version_fault(f"{name} has {remote_version}")
        self._version_checked_workers |= versions["workers"].keys()

    def _get_thread_counts(self) -> dict[str, int]:
        if self._is_closed:
            raise ExecutorClosedError
        if self._client.status == "running":
            with contextlib.suppress(OSError):
                return dict(self._client.nthreads())
        raise Fault("the connection to the Dask scheduler was lost; run again to resume")


class _ClusterSession(ExecutorSession):
    def __init__(
        self, cluster: ClusterExecutor, workload: Workload, load_job: Callable[[], ProgramJob]
    ) -> None:
        self._cluster = cluster
        self._workload = workload
        self._load_job = load_job
        self._job: ProgramJob | None = None
        self._affinity = _Affinity()

    def launch(self, requests: Sequence[LaunchRequest]) -> Generator[CompletedLaunches]:
        starts = range(0, len(requests) or 1, _REQUESTS_PER_TASK)
        tasks = [list(requests[start : start + _REQUESTS_PER_TASK]) for start in starts]
        if self._job is None:
            self._job = self._load_job()
            self._affinity.priority = next(self._cluster.priorities)
        job = self._job
        if job.build is None:  # the first task builds the program, and the others reuse the build
            for completed in self._cluster.run_requests(
                self._workload, pickle.dumps(job), self._affinity, tasks.pop(0)
            ):
                job = self._job = dataclasses.replace(job, build=job.build or completed.build)
                yield completed
        if not tasks or job.build is None or job.build.files is None:
            return
        if len(tasks) > 1:  # these should spread over the cluster
            self._affinity.worker_address = None
        run_requests = functools.partial(
            self._cluster.run_requests, self._workload, pickle.dumps(job), self._affinity
        )
        futures = [self._cluster.thread_pool.submit(run_requests, task) for task in tasks]
        for future in as_completed(futures):
            yield from future.result()

    def release_worker(self) -> None:
        """Do nothing: a cluster session holds no worker between calls."""


def _make_version_fault(remote_description: str) -> Fault:
    local_version = version("distributed")
    return Fault(
        f"Dask's versions differ: this machine has distributed {local_version}, and "
        f"{remote_description}. "
        f"On every machine, run: pip install distributed=={local_version}"
    )


@functools.lru_cache(maxsize=1)  # the workload is large, and the same for every task of a stage
def _serialize_workload(workload: Workload) -> bytes:
    return pickle.dumps(workload)


@functools.lru_cache(maxsize=4)
def _hash_content(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
