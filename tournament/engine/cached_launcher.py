"""Run one program's launches through the store, executing only the cache misses."""

import array
import contextlib
import hashlib
import logging
import math
import time
from collections.abc import Collection, Iterable, Iterator, Sequence

from tournament.course.programs import ProgramSource
from tournament.engine.executor import Executor
from tournament.engine.messages import BuildResult, LaunchRequest, ProgramJob, Workload
from tournament.engine.store import Store
from tournament.process.launcher import LaunchOutcome

_logger = logging.getLogger(__name__)


class BuildFailedError(Exception):
    """The program failed to build, so it cannot be launched."""


class CachedLauncher:
    def __init__(
        self,
        store: Store,
        executor: Executor,
        machines: Collection[str],
        workload: Workload,
        digests: Sequence[bytes],
        key: str,
        program: ProgramSource,
        program_name: str,
    ) -> None:
        """`digests` has one digest for each input of `workload`, and `key` identifies `program`."""
        self.program_name = program_name  # for log messages
        self.launch_count = 0  # cache misses
        self.used_ids = array.array("q")  # ids in the store
        self.progress: tuple[float, int, int] | None = None  # start time, completed, total
        self._store = store
        self._machines = set(machines)
        self._workload = workload
        self._digests = digests
        self._key = key
        self._program = program
        self._ids_by_digest: dict[bytes, int] | None = None
        self._last_launch_seconds: dict[tuple[int, ...], int] = {}
        self.build = store.get_build(key, machines, with_content=False)
        self._session = executor.open_session(workload, key, self._load_job)

    def __call__(self, requests: Sequence[LaunchRequest]) -> Iterator[LaunchOutcome]:
        return self.read_outcomes(self.get_launch_ids(requests))

    def read_outcomes(self, launch_ids: Iterable[int]) -> Iterator[LaunchOutcome]:
        """Yield the stored outcome for each of `launch_ids`. This also works after `close`."""
        return self._store.read_outcomes(launch_ids)

    def get_launch_ids(self, requests: Sequence[LaunchRequest]) -> list[int]:
        """Return the store ids of `requests`, launching as needed. Build even if it is empty."""
        if self._ids_by_digest is None:
            self._ids_by_digest = (
                self._store.get_launch_ids(self._key, self._machines) if self.build else {}
            )
        digests = [self._hash_request(request) for request in requests]
        missing = {
            r: d for r, d in zip(requests, digests, strict=True) if d not in self._ids_by_digest
        }
        self._check_built()
        if missing or self.build is None:
            self._launch_missing(missing, self._ids_by_digest)
        ids = [self._ids_by_digest[digest] for digest in digests]
        self.used_ids.extend(ids)
        return ids

    def close(self) -> None:
        self._session.release_worker()
        del (
            self._session,
            self._ids_by_digest,
            self._last_launch_seconds,
        )  # a large class has thousands of these

    def _launch_missing(self, missing: dict[LaunchRequest, bytes], ids: dict[bytes, int]) -> None:
        self._wait_for_next_second(missing)
        start_time, completed_count = time.monotonic(), 0
        self.progress = start_time, completed_count, len(missing)
        # A resident JVM is restarted between a visible case and a hidden one.
        requests = sorted(missing, key=self._workload.has_hidden_input)
        with contextlib.closing(self._session.launch(requests)) as results:
            for machine, outcomes, build, log_messages in results:
                for message in log_messages:
                    _logger.info("%r: %s", self.program_name, message)
                if build:
                    self._save_build(build)
                if not outcomes:
                    continue
                keyed_outcomes = [(missing[request], outcome) for request, outcome in outcomes]
                ids |= self._store.put_launches(self._key, machine, keyed_outcomes)
                second = int(time.time())
                self._last_launch_seconds |= {request.inputs: second for request, _ in outcomes}
                self.launch_count += len(outcomes)
                completed_count += len(outcomes)
                self.progress = start_time, completed_count, len(missing)
        self.progress = None
        self._check_built()

    def _wait_for_next_second(self, requests: Collection[LaunchRequest]) -> None:
        """Delay a repeated launch until the next second, so that a time-seeded program varies."""
        now = time.time()
        repeated = (request.inputs for request in requests if request.attempt > 1)
        if any(self._last_launch_seconds.get(inputs) == int(now) for inputs in repeated):
            self._session.release_worker()
            time.sleep(math.ceil(now) - now + 0.02)  # time() in C lags by up to a kernel tick

    def _save_build(self, build: BuildResult) -> None:
        self._store.put_build(self._key, build)
        self._machines.add(build.machine)
        self.build = self._store.get_build(self._key, self._machines, with_content=False)

    def _check_built(self) -> None:
        if self.build and self.build.files is None:
            raise BuildFailedError

    def _load_job(self) -> ProgramJob:
        build = self._store.get_build(self._key, self._machines, with_content=True)
        return ProgramJob(
            self._key, self._program.program_config, self._program.build_bundle(), build
        )

    def _hash_request(self, request: LaunchRequest) -> bytes:
        inputs = b"".join([self._digests[input_index] for input_index in request.inputs])
        parameters = repr((tuple(request.options), request.attempt)).encode()
        return hashlib.sha256(inputs + parameters).digest()[:16]
