"""The functions that run inside a Dask worker. They forward launches to a `LocalExecutor`."""

import functools
import pickle
import threading
from importlib.metadata import version

import distributed

from tournament.core.errors import Fault
from tournament.engine.executor import LocalExecutor
from tournament.engine.messages import CompletedLaunches, ProgramJob, Workload

# Between a program's tasks, others run. Extra workers keep it loaded, with its fork server.
_EXTRA_WORKER_COUNT = 2
_startup_lock = threading.Lock()


@functools.cache  # each task needs it, and reading the metadata takes milliseconds
def get_package_version() -> str:
    return version("tournament")


def get_machine_fingerprints(execution_config: bytes) -> set[str]:
    return LocalExecutor(1).get_machine_fingerprints(pickle.loads(execution_config))


def run_requests(
    coordinator_version: str, workload: bytes, job: bytes, requests: bytes
) -> tuple[str, bytes]:
    """Run the pickled `requests`. Return this worker's address and the pickled results or Fault."""
    worker = distributed.get_worker()
    reply: list[CompletedLaunches] | Fault
    if coordinator_version != get_package_version():
        return worker.address, pickle.dumps(
            Fault(f"tournament is at {get_package_version()}, not {coordinator_version}")
        )
    program: ProgramJob = pickle.loads(job)
    with _startup_lock:
        executor = _get_executor(worker.state.nthreads)
        session = executor.open_session(
            _deserialize_workload(workload), program.key, lambda: program
        )
    try:
        reply = list(session.launch(pickle.loads(requests)))
    except Fault as fault:
        reply = fault
    finally:
        session.release_worker()
    return worker.address, pickle.dumps(reply)


@functools.cache
def _get_executor(slot_count: int) -> LocalExecutor:
    return LocalExecutor(slot_count, slot_count + _EXTRA_WORKER_COUNT)


@functools.lru_cache(maxsize=1)
def _deserialize_workload(content: bytes) -> Workload:
    workload: Workload = pickle.loads(content)
    return workload
