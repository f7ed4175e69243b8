"""A program's files as an immutable value that can be hashed, stored, sent and written to disk."""

import hashlib
import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from tournament.core.entrant import ENTRY_POINT, MAKEFILES

# Submitted files get fixed mtimes, so that only their content matters. Compiled files are older
# than the sources, so that make rebuilds what was compiled on the student's machine.
_SOURCE_MTIME_NS = 1_700_000_000 * 10**9
_COMPILED_MTIME_NS = _SOURCE_MTIME_NS - 3600 * 10**9
_COMPILED_MAGIC = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"MZ\x90", b"!<arch>\n")


class BundleFile(NamedTuple):
    path: str
    mode: int  # st_mode, including the file type: regular file, directory or symlink
    mtime_ns: int
    content: bytes  # for a symlink, its target


Bundle = tuple[BundleFile, ...]


def from_submission(files: Iterable[tuple[str, Path]]) -> Bundle:
    """Return a bundle of the (relative path, source path) pairs in `files`.

    Undoes what archives and Windows do to scripts: every file gets its execute bit, and scripts
    lose their BOM and CRLF line endings.
    """
    bundle = []
    for name, path in files:
        content = path.read_bytes()
        if _is_script(name, content):
            content = content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
        is_compiled = content.startswith(_COMPILED_MAGIC) or name.endswith((".o", ".jar"))
        mtime = _COMPILED_MTIME_NS if is_compiled else _SOURCE_MTIME_NS
        bundle.append(BundleFile(name, stat.S_IFREG | 0o755, mtime, content))
    return tuple(bundle)


def is_unmodified(stat_result: os.stat_result) -> bool:
    """Return whether a submitted file still has the mtime that `from_submission` gave it."""
    return stat_result.st_mtime_ns in (_SOURCE_MTIME_NS, _COMPILED_MTIME_NS)


def _is_script(name: str, content: bytes) -> bool:
    has_script_name = name.rpartition("/")[2] in (ENTRY_POINT, *MAKEFILES) or name.endswith(".sh")
    return (
        has_script_name or content.startswith((b"#!", b"\xef\xbb\xbf#!"))
    ) and b"\0" not in content


def from_directory(directory: str) -> Bundle:
    """Return a bundle of everything under `directory`. Symlinks are stored, never followed."""
    bundle = []
    for path, stat_result in walk_tree(directory):
        if stat.S_ISREG(stat_result.st_mode):
            os.chmod(path, stat_result.st_mode & 0o777 | stat.S_IRUSR)
            content = Path(path).read_bytes()
        elif stat.S_ISLNK(stat_result.st_mode):
            content = os.fsencode(os.readlink(path))
        elif stat.S_ISDIR(stat_result.st_mode):
            content = b""
        else:
            continue
        bundle.append(
            BundleFile(
                path[len(directory) + 1 :], stat_result.st_mode, stat_result.st_mtime_ns, content
            )
        )
    return tuple(bundle)


def walk_tree(directory: str) -> Iterator[tuple[str, os.stat_result]]:
    """Yield (path, lstat result) for each descendant, parents first. Skips deleted entries."""
    pending_directories = [directory]
    while pending_directories:
        try:
            entries = list(os.scandir(pending_directories.pop()))
        except FileNotFoundError, NotADirectoryError:
            continue
        for entry in entries:
            try:
                stat_result = entry.stat(follow_symlinks=False)
            except FileNotFoundError:
                continue
            if stat.S_ISDIR(stat_result.st_mode):
                pending_directories.append(entry.path)
            yield entry.path, stat_result


def write_bundle(bundle: Bundle, directory: str) -> None:
    """Create the files, directories and symlinks of `bundle` under `directory`."""
    for file in bundle:
        path = os.path.join(directory, file.path)
        os.makedirs(path if stat.S_ISDIR(file.mode) else os.path.dirname(path), exist_ok=True)
        if stat.S_ISLNK(file.mode):
            os.symlink(file.content, path)
        elif stat.S_ISREG(file.mode):
            with open(path, "xb") as output_file:
                output_file.write(file.content)
            os.chmod(path, file.mode & 0o777)
            os.utime(path, ns=(file.mtime_ns, file.mtime_ns))


def compute_digest(bundle: Bundle) -> bytes:
    """Return the SHA-256 digest of the bundle's paths and contents."""
    hasher = hashlib.sha256()
    for file in bundle:
        hasher.update(f"{file.path!a} {len(file.content)}\n".encode())
        hasher.update(file.content)
    return hasher.digest()
