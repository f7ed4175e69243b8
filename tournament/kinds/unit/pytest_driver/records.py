"""The driver's side of the protocol that `tournament.kinds.unit.protocol` defines."""

from __future__ import annotations

import base64
from collections import defaultdict
from collections.abc import Iterable, Iterator

MAX_TESTS = 1000


class Job:
    """One suite to compile, discover or run."""

    def __init__(self, command: str, records: defaultdict[str, list[list[bytes]]]) -> None:
        self.command = command
        timeouts, memory_bytes, is_trusted = (records[name][0] for name in _SETTING_RECORDS)
        self.import_timeout_seconds, self.test_timeout_seconds = map(float, timeouts)
        self.memory_bytes = int(memory_bytes[0])
        self.seed = int(records["seed"][0][0])
        self.is_trusted = is_trusted == [b"1"]
        self.files = {path.decode(): content for path, content in records["file"]}
        self.code = {path.decode(): content for path, content in records["code"]}
        self.test_files = [path.decode() for (path,) in records["test-file"]]
        self.test_keys = [key.decode() for (key,) in records["test"]]
        self.skipped_indexes = {int(index) for (index,) in records["skip"]}
        # The public names of each of the reference's modules. A list is empty until discovery.
        self.interface = {
            module.decode(): [name.decode() for name in names]
            for module, *names in records["interface"]
        }


_SETTING_RECORDS = ("timeouts", "memory", "trusted")


def iter_jobs(lines: Iterable[bytes]) -> Iterator[Job]:
    records: defaultdict[str, list[list[bytes]]] = defaultdict(list)
    for line in lines:
        name, *fields = line.rstrip(b"\n").split(b" ")
        if name in (b"compile", b"discover", b"run"):
            yield Job(name.decode(), records)
            records = defaultdict(list)
        else:
            records[name.decode()].append([base64.b64decode(field) for field in fields])


def format_event(nonce: bytes, name: str, *fields: object) -> bytes:
    """Return one line of output. It starts with a newline, in case other text precedes it."""
    values = (f if isinstance(f, bytes) else str(f).encode(errors="replace") for f in fields)
    return b" ".join([b"\n" + nonce, name.encode(), *map(base64.b64encode, values)]) + b"\n"
