"""A SQLite cache of builds and launches. It stores no verdicts or other derived data."""

import contextlib
import fcntl
import json
import os
import sqlite3
import threading
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from tournament.core.entrant import RESULTS_MARKER
from tournament.core.errors import Fault, UsageError
from tournament.core.observation import TerminationReason
from tournament.engine.messages import BuildResult
from tournament.process.bundle import BundleFile
from tournament.process.launcher import LaunchOutcome

SCHEMA_VERSION = 2
_SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
BEGIN;
CREATE TABLE builds (
    program TEXT PRIMARY KEY, machine TEXT, log TEXT, succeeded INTEGER, folder BLOB, seconds REAL
);
CREATE TABLE built (program TEXT, path BLOB, mode INTEGER, mtime INTEGER, content BLOB);
CREATE INDEX built_by_program ON built (program);
CREATE TABLE launches (
    id INTEGER PRIMARY KEY, program TEXT, request BLOB, machine TEXT, ending TEXT, status INTEGER,
    seconds REAL, warm INTEGER, stdout BLOB, stderr BLOB, files TEXT
);
CREATE INDEX launches_by_program ON launches (program);
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""
_COSTLY_WARM = 2  # in the `warm` column, where 0 is cold and 1 is warm
_READ_CHUNK_BYTES = 1 << 18
_MIN_COMPRESSED_BYTES = 500  # below this size, compression would noticeably slow a short launch


class Store:
    """Thread-safe. Each write is committed immediately."""

    def __init__(self, path: Path | str) -> None:
        self._lock = threading.Lock()
        self._db = sqlite3.connect(path, check_same_thread=False)
        version = self._db.execute("PRAGMA user_version").fetchone()[0]
        if version > SCHEMA_VERSION:
            self._db.close()
            raise UsageError(f"{path} was written by a later release of tournament: upgrade")
        if 0 < version < SCHEMA_VERSION:  # discard a cache in an older format
            self._db.close()
            os.unlink(path)
            self._db = sqlite3.connect(path, check_same_thread=False)
        self._db.execute("PRAGMA locking_mode = EXCLUSIVE")  # lets WAL work on network disks
        if version < SCHEMA_VERSION:
            self._db.executescript(_SCHEMA)
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = NORMAL")

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def get_build(
        self, program: str, machines: Collection[str], with_content: bool
    ) -> BuildResult | None:
        """Return the cached build of `program` if it was made on one of `machines`, or None."""
        with self._lock:
            query = "SELECT machine, log, succeeded, folder, seconds FROM builds WHERE program = ?"
            row = self._db.execute(query, (program,)).fetchone()
            if row is None or row[0] not in machines:
                return None
            columns = f"path, mode, mtime, {'content' if with_content else 'zeroblob(0)'}"
            query = f"SELECT {columns} FROM built WHERE program = ? ORDER BY rowid"
            rows = self._db.execute(query, (program,)).fetchall()
        machine, log, succeeded, directory, duration_seconds = row
        files = tuple(BundleFile(os.fsdecode(path), *rest) for path, *rest in rows)
        return BuildResult(
            log, files if succeeded else None, machine, os.fsdecode(directory), duration_seconds
        )

    def put_build(self, program: str, build: BuildResult) -> None:
        columns = (build.machine, build.log, build.files is not None, os.fsencode(build.directory))
        rows = ((program, os.fsencode(file.path), *file[1:]) for file in build.files or ())
        with self._lock, self._db:
            self._db.execute(
                "REPLACE INTO builds VALUES (?, ?, ?, ?, ?, ?)",
                (program, *columns, build.duration_seconds),
            )
            self._db.execute("DELETE FROM built WHERE program = ?", (program,))
            self._db.executemany("INSERT INTO built VALUES (?, ?, ?, ?, ?)", rows)

    def get_launch_ids(self, program: str, machines: Collection[str]) -> dict[bytes, int]:
        """Return the ids of the launches of `program` on `machines`, keyed by request digest."""
        query = "SELECT request, machine, id FROM launches WHERE program = ?"
        with self._lock:
            rows = self._db.execute(query, (program,)).fetchall()
        return {request: id for request, machine, id in rows if machine in machines}

    def put_launches(
        self, program: str, machine: str, outcomes: Sequence[tuple[bytes, LaunchOutcome]]
    ) -> dict[bytes, int]:
        """Insert (request digest, outcome) pairs, and return the new ids by request digest."""
        rows = [
            (program, request, machine, *_serialize_outcome(outcome))
            for request, outcome in outcomes
        ]
        with self._lock, self._db:
            first_id = self._db.execute("SELECT ifnull(max(id), 0) + 1 FROM launches").fetchone()[0]
            numbered = [(id, *row) for id, row in enumerate(rows, first_id)]
            self._db.executemany(f"INSERT INTO launches VALUES ({', '.join('?' * 11)})", numbered)
        return {request: id for id, (request, _) in enumerate(outcomes, first_id)}

    def read_outcomes(self, ids: Iterable[int]) -> Iterator[LaunchOutcome]:
        """Yield the outcome for each of `ids`, reading in chunks to bound memory use."""
        query = "SELECT ending, status, seconds, warm, stdout, stderr, files FROM launches"
        remaining_ids = iter(ids)
        while True:
            rows, size = [], 0
            with self._lock:  # lock once per chunk: locking per row would cause contention
                for id in remaining_ids:
                    rows.append(row := self._db.execute(f"{query} WHERE id = ?", (id,)).fetchone())
                    size += sum(len(part or "") for part in row[-3:])
                    if size > _READ_CHUNK_BYTES:
                        break
            if not rows:
                return
            yield from map(_deserialize_outcome, rows)

    def delete_all_except(self, programs: Iterable[str], launch_ids: Iterable[int]) -> None:
        """Delete all builds except those of `programs`, and all launches except `launch_ids`."""
        with self._lock, self._db:
            self._db.execute("CREATE TEMP TABLE kept (value PRIMARY KEY) WITHOUT ROWID")
            for values in (programs, launch_ids):
                self._db.executemany("REPLACE INTO kept VALUES (?)", ((value,) for value in values))
            self._db.execute("DELETE FROM builds WHERE program NOT IN kept")
            self._db.execute("DELETE FROM built WHERE program NOT IN kept")
            self._db.execute("DELETE FROM launches WHERE id NOT IN kept")
            self._db.execute("DROP TABLE kept")


def _serialize_outcome(outcome: LaunchOutcome) -> tuple[object, ...]:
    files = [(name, content.decode("latin-1")) for name, content in outcome.files]
    return (
        *(outcome.termination.value, outcome.status, outcome.duration_seconds),
        _COSTLY_WARM if outcome.is_costly else outcome.is_warm,
        *(
            _pack_bytes(outcome.stdout),
            _pack_bytes(outcome.stderr),
            json.dumps(files) if files else None,
        ),
    )


def _deserialize_outcome(row: tuple[Any, ...]) -> LaunchOutcome:
    termination, status, duration_seconds, warm, stdout, stderr, files = row
    pairs = json.loads(files) if files else ()
    return LaunchOutcome(
        TerminationReason(termination),
        status,
        _unpack_bytes(stdout),
        _unpack_bytes(stderr),
        duration_seconds,
        files=tuple((name, content.encode("latin-1")) for name, content in pairs),
        is_warm=bool(warm),
        is_costly=warm == _COSTLY_WARM,
    )


def _pack_bytes(data: bytes) -> bytes:
    """Return `data` with a one-byte tag: b"z" if compressed with zlib, b"-" if stored raw."""
    return b"-" + data if len(data) < _MIN_COMPRESSED_BYTES else b"z" + zlib.compress(data, 1)


def _unpack_bytes(data: bytes) -> bytes:
    return zlib.decompress(data[1:]) if data.startswith(b"z") else data[1:]


@contextlib.contextmanager
def open_store(output_directory: Path) -> Iterator[Store]:
    """Create and lock the results directory and yield its store. Reject other non-empty paths."""
    marker = output_directory / RESULTS_MARKER
    if (
        output_directory.exists()
        and not marker.exists()
        and (not output_directory.is_dir() or any(output_directory.iterdir()))
    ):
        raise UsageError(
            f"{output_directory} exists and is not a results directory; name another with --out"
        )
    try:
        output_directory.mkdir(
            mode=0o700, parents=True, exist_ok=True
        )  # students may share this machine
        lock = marker.open("a")
    except OSError as error:
        raise UsageError(f"can't write to {output_directory}: {error.strerror}") from error
    path = output_directory / "store.sqlite"
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(
                f"another run is using {output_directory}; wait for it, or use --out"
            ) from None
        try:
            with contextlib.closing(Store(path)) as store:
                yield store
        except sqlite3.OperationalError as error:
            raise Fault(f"{path}: {error}") from error
        except (sqlite3.DatabaseError, zlib.error) as error:
            raise Fault(f"{path} is damaged ({error}); delete it to run all again") from error
