"""Extract a zip or tar archive within limits, writing nothing outside a new directory."""

import bz2
import gzip
import lzma
import os
import posixpath
import re
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

from tournament.core.errors import Fault
from tournament.course.intake.files import (
    GENERATED_DIRECTORY_MARKERS,
    MAX_DEPTH,
    MAX_FILES,
    MAX_SUBMISSION_BYTES,
    TOO_DEEP_MESSAGE,
    TOO_LARGE_MESSAGE,
    create_temporary_directory,
    is_ignored_name,
    read_head,
)

_ARCHIVE_SUFFIX_PATTERN = re.compile(
    r"\.(zip|tar|tgz|tbz2?|txz|tar(-\d+)?\.(gz|bz2|xz)|7z|rar)$", re.IGNORECASE
)
_ARCHIVE_ERRORS = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    ValueError,
    OverflowError,
    RuntimeError,
)
_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_LISTING_LIMIT_FACTOR = 8  # multiplies the limits while listing, which counts ignored files too
_MAX_LINK_TARGET_BYTES = 4096
_UTF8_FLAG = 0x800
_DOUBLE_BYTE_PATTERN = re.compile(rb"[\x81-\x9f\xe0-\xfc][\x40-\xfc]")


@dataclass(frozen=True)
class ExtractionLimits:
    """The maximum total size and number of files to extract."""

    max_bytes: int
    max_files: int

    def __str__(self) -> str:
        return f"the limit of {self.max_bytes >> 20:,} MB and {self.max_files:,} files"


SUBMISSION_LIMITS = ExtractionLimits(MAX_SUBMISSION_BYTES, MAX_FILES)
CLASS_LIMITS = ExtractionLimits(16 << 30, 2_000_000)


class ArchiveError(Exception):
    """The archive can't be extracted at all."""


@dataclass(frozen=True)
class ArchiveOmission:
    """An archive member that was not extracted."""

    name: str  # the member's path; empty if the reason applies to the entire archive
    reason: str
    may_be_required: bool = True  # whether a program might not work without it


@dataclass(frozen=True)
class _ArchiveMember:
    name: str
    size: int
    mode: int
    open: Callable[[], IO[bytes] | None]
    link_target: str = ""


def is_archive(name: str) -> bool:
    return bool(_ARCHIVE_SUFFIX_PATTERN.search(name))


def strip_archive_suffix(name: str) -> str:
    return _ARCHIVE_SUFFIX_PATTERN.sub("", name)


def extract_archive(
    archive: Path, scratch_directory: Path, limits: ExtractionLimits
) -> tuple[Path, list[ArchiveOmission]]:
    """Extract `archive` into a new directory. Return that directory and the skipped members."""
    directory = create_temporary_directory(scratch_directory)
    omissions: list[ArchiveOmission] = []
    with ExitStack() as stack:
        try:
            members = _list_members(_open_members(archive, stack), limits)
        except _ARCHIVE_ERRORS as error:
            raise ArchiveError(
                f"not a zip or tar archive that can be read ({_describe_error(error)})"
            ) from error
        members = _select_within_limits(_filter_members(members, omissions), limits, omissions)
        # Create symlinks last, so that no file is written through one.
        for member in sorted(members, key=lambda member: stat.S_ISLNK(member.mode)):
            try:
                _extract_member(member, directory)
            except _ARCHIVE_ERRORS as error:
                if (
                    isinstance(error, OSError)
                    and shutil.disk_usage(directory).free < member.size + 1
                ):
                    raise Fault(
                        f"no disk space in {scratch_directory} to extract {archive.name}"
                    ) from error
                omissions.append(
                    ArchiveOmission(member.name, f"can't be unpacked ({_describe_error(error)})")
                )
    return directory, omissions


def list_zip_names(archive: Path) -> list[str]:
    """Return a zip's member names, which are cheap to list, or [] for any other file."""
    try:
        with zipfile.ZipFile(archive) as zip_file:
            return zip_file.namelist()
    except _ARCHIVE_ERRORS:
        return []


def _describe_error(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error) or "it is cut short"


def _open_members(archive: Path, stack: ExitStack) -> Iterator[_ArchiveMember]:
    """Detect the format by content and return the members.

    The suffix is unreliable: students rename archives to pass an upload form's check.
    """
    magic = read_head(archive, tarfile.BLOCKSIZE)
    if _is_tar_header(magic):  # it starts with a filename, which may match any signature
        magic = b""
    if magic.startswith((b"7z", b"Rar!")):
        raise ArchiveError("a 7z or RAR archive, which can't be read; use zip or tar")
    if magic.startswith(b"PK"):
        return _iter_zip_members(stack.enter_context(zipfile.ZipFile(archive)))
    opener = next(
        (
            decompressor
            for signature, decompressor in _DECOMPRESSORS.items()
            if magic.startswith(signature)
        ),
        open,
    )
    stream = cast(IO[bytes], _SizeLimitedReader(stack.enter_context(opener(archive, "rb"))))
    return _iter_tar_members(stack.enter_context(tarfile.TarFile(fileobj=stream)), stream)


def _is_tar_header(block: bytes) -> bool:
    try:
        tarfile.TarInfo.frombuf(block, "utf-8", "surrogateescape")
    except tarfile.HeaderError:
        return False
    return True


class _SizeLimitedReader:
    """Rejects reads over 1 MB: tarfile loads an extended header of any declared size at once."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.seek, self.tell, self.seekable = stream.seek, stream.tell, stream.seekable

    def read(self, size: int) -> bytes:
        if not 0 <= size <= 1 << 20:
            raise tarfile.ReadError("a header is larger than 1 MB")
        return self._stream.read(size)


def _iter_zip_members(archive: zipfile.ZipFile) -> Iterator[_ArchiveMember]:
    def open_member(info: zipfile.ZipInfo) -> IO[bytes]:
        if info.flag_bits & 1:
            raise zipfile.BadZipFile("it needs a password")
        # zipfile doesn't bound the memory that the other methods take.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile("its compression method is not deflate")
        return archive.open(info)

    for info in archive.infolist():
        name = _decode_zip_name(info)
        mode = info.external_attr >> 16
        file_type = stat.S_IFLNK if stat.S_ISLNK(mode) else stat.S_IFREG
        file_type = stat.S_IFDIR if name.endswith("/") else file_type
        yield _ArchiveMember(
            name, info.file_size, file_type | mode & 0o777, partial(open_member, info)
        )


def _decode_zip_name(info: zipfile.ZipInfo) -> str:
    """Return the member's decoded path, replacing the backslashes that PowerShell writes."""
    name = info.filename
    if not info.flag_bits & _UTF8_FLAG and not name.isascii():
        try:
            name = name.encode("cp437").decode()  # macOS writes UTF-8 and doesn't set the flag
        except UnicodeError:
            # In Shift-JIS, the second byte of a character may be 0x5C, a backslash.
            name_bytes = _DOUBLE_BYTE_PATTERN.sub(
                _replace_trailing_backslash, name.encode("cp437", "replace")
            )
            name = name_bytes.decode("cp437")
    return name.replace("\\", "/")


def _replace_trailing_backslash(match: re.Match[bytes]) -> bytes:
    is_valid_character = "\ufffd" not in match[0].decode("cp932", "replace")
    return match[0].replace(b"\\", b"_") if is_valid_character else match[0]


def _iter_tar_members(archive: tarfile.TarFile, stream: IO[bytes]) -> Iterator[_ArchiveMember]:
    for info in archive:
        link_target = info.linkname
        if info.islnk():
            link_target = posixpath.relpath(f"/{link_target}", posixpath.dirname(f"/{info.name}"))
        file_type = stat.S_IFREG if info.isreg() else stat.S_IFDIR if info.isdir() else stat.S_IFIFO
        file_type = stat.S_IFLNK if info.issym() or info.islnk() else file_type
        opener = partial(archive.extractfile, info)
        yield _ArchiveMember(
            info.name, abs(info.size), file_type | info.mode & 0o777, opener, link_target
        )
    # tarfile treats a corrupt header as the end, and the checksum is verified only at EOF.
    if stream.read(1 << 20).strip(b"\0"):
        raise tarfile.ReadError("it is damaged")


def _list_members(
    members: Iterator[_ArchiveMember], limits: ExtractionLimits
) -> list[_ArchiveMember]:
    """Return `members` as a list, or raise `BadArchive` if they far exceed `limits`.

    The check is incremental, because listing a compressed tar decompresses it.
    """
    listed_members: list[_ArchiveMember] = []
    total_bytes = 0
    for member in members:
        listed_members.append(member)
        total_bytes += member.size + len(member.name) + len(member.link_target)
        if (
            total_bytes > limits.max_bytes * _LISTING_LIMIT_FACTOR
            or len(listed_members) > limits.max_files * _LISTING_LIMIT_FACTOR
        ):
            raise ArchiveError(f"holds far more than {limits}")
    return listed_members


def _filter_members(
    members: list[_ArchiveMember], omissions: list[ArchiveOmission]
) -> list[_ArchiveMember]:
    """Return the members to extract, and append unsafe or unsupported ones to `omissions`."""
    generated_directories = {
        posixpath.dirname(member.name)
        for member in members
        if posixpath.basename(member.name) in GENERATED_DIRECTORY_MARKERS
    }
    selected_members = []
    for member in members:
        parts = member.name.split("/")
        if any(map(is_ignored_name, parts)):
            continue
        if member.name.startswith("/") or ".." in parts:
            omissions.append(
                ArchiveOmission(member.name, "leads outside the archive", may_be_required=False)
            )
        elif len(parts) > MAX_DEPTH + 2:
            omissions.append(ArchiveOmission("/".join(parts[: MAX_DEPTH + 1]), TOO_DEEP_MESSAGE))
        elif stat.S_ISFIFO(member.mode):
            omissions.append(
                ArchiveOmission(member.name, "not a regular file", may_be_required=False)
            )
        elif not any(
            # Skip a virtual environment's libraries. Its marker makes `scan_tree` skip the rest.
            part.lower() in ("lib", "lib64") and "/".join(parts[:depth]) in generated_directories
            for depth, part in enumerate(parts)
        ):
            selected_members.append(member)
    return selected_members


def _select_within_limits(
    members: list[_ArchiveMember], limits: ExtractionLimits, omissions: list[ArchiveOmission]
) -> list[_ArchiveMember]:
    """Return the members within `limits`. The largest are dropped first, to retain the tests."""
    total_bytes = 0
    retained_indexes: set[int] = set()
    for index in sorted(range(len(members)), key=lambda index: members[index].size):
        member = members[index]
        total_bytes += member.size
        if member.size > MAX_SUBMISSION_BYTES:
            omissions.append(ArchiveOmission(member.name, TOO_LARGE_MESSAGE))
        elif total_bytes > limits.max_bytes or len(retained_indexes) >= limits.max_files:
            omissions.append(ArchiveOmission("", f"holds more than {limits}"))
            break
        else:
            retained_indexes.add(index)
    return [members[index] for index in sorted(retained_indexes)]


def _extract_member(member: _ArchiveMember, directory: Path) -> None:
    path = directory / member.name
    if stat.S_ISDIR(member.mode):
        path.mkdir(parents=True, exist_ok=True)
        return
    if stat.S_ISLNK(member.mode) and os.path.realpath(path.parent) != str(path.parent):
        raise ValueError("its folder is a link")
    path.parent.mkdir(parents=True, exist_ok=True)
    if member.link_target and stat.S_ISLNK(member.mode):
        path.symlink_to(member.link_target)
        return
    with cast(IO[bytes], member.open()) as content:
        if stat.S_ISLNK(member.mode):
            path.symlink_to(os.fsdecode(content.read(_MAX_LINK_TARGET_BYTES)))
            return
        try:
            with path.open("wb") as file:
                shutil.copyfileobj(content, file, 1 << 16)
        except _ARCHIVE_ERRORS:
            if path.is_file():
                path.unlink()  # a truncated test file must not be scored
            raise
    path.chmod(0o755 if member.mode & 0o100 else 0o644)
