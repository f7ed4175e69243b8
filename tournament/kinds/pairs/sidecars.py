"""The optional sidecar files of X.in: X.args, X.files/, X.status and X.outputs/."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tournament.core.case import CASE_DIRECTORY, Case, Files, Input, SuiteFile
from tournament.core.comparison import quote_text
from tournament.core.errors import UsageError
from tournament.core.suite_files import Naming
from tournament.core.text import (
    as_plain_data,
    as_plain_text,
    decode_output,
    encode_output,
    read_bytes,
)

SUFFIXES = (".args", ".status", ".files/", ".outputs/")
MAX_ARGUMENT_BYTES = 100_000  # slightly below Linux's limit
MAX_FILE_COUNT = 200  # per .files/ or .outputs/ directory
MAX_DIRECTORY_BYTES = 10 << 20
MAX_EXIT_STATUS = 255


@dataclass(frozen=True)
class SidecarFiles:
    args: tuple[str, ...]
    files: Files
    exit_status: int | None
    outputs: Files

    def build_input(self, stdin: bytes) -> Input:
        return Input(stdin, self.args, self.files, collect=tuple(name for name, _ in self.outputs))

    def get_identity_suffix(self) -> str:
        """Return the suffix for `Input.identity`. Frozen: rulings store case ids hashed from it."""
        if self.exit_status is None and not self.outputs:
            return ""
        return ascii((self.exit_status, [name for name, _ in self.outputs]))


def read_sidecars(file: SuiteFile, naming: Naming, is_exact: bool) -> SidecarFiles:
    """Read the sidecars of `file`. Raise UsageError, naming the sidecar, if one is invalid."""
    stems = [posixpath.basename(stem) for stem in naming.list_auxiliary_stems(file.whole_name)]
    label_stem = naming.list_auxiliary_stems(file.label)[-1]

    def read_lines(suffix: str) -> list[str] | None:
        names = (f"{stem}{suffix}{extra_suffix}" for stem in stems for extra_suffix in ("", ".txt"))
        if path := next(filter(None, map(file.beside, names)), None):
            text = decode_output(as_plain_text(read_bytes(path, label_stem + suffix)))
            return text.removesuffix("\n").split("\n") if text else []
        return None

    def read_directory(suffix: str) -> Files:
        paths = next(filter(None, (file.folder_beside(stem + suffix) for stem in stems)), {})
        return _read_files(paths, label_stem + suffix, is_exact)

    return SidecarFiles(
        _parse_arguments(read_lines(".args") or [], f"{label_stem}.args"),
        read_directory(".files"),
        _parse_exit_status(read_lines(".status"), f"{label_stem}.status"),
        read_directory(".outputs"),
    )


def publish_sidecars(stem: str, case: Case) -> dict[str, bytes]:
    """Return the contents of the sidecar files of `case`, keyed by paths starting with `stem`."""
    files = {f"{stem}.files/{name}": content for name, content in case.input.files}
    files |= {f"{stem}.outputs/{name}": content for name, content in case.expected_files}
    if case.input.args:
        files[f"{stem}.args"] = encode_output("".join(f"{arg}\n" for arg in case.input.args))
    if case.exit_status is not None:
        files[f"{stem}.status"] = b"%d\n" % case.exit_status
    return files


def _parse_arguments(lines: Sequence[str], label: str) -> tuple[str, ...]:
    """Return the arguments in a .args file, one per line. Raise UsageError if it is invalid."""
    if any("\0" in line for line in lines):
        raise UsageError(f"{label}: not a text file")
    # The kernel also counts an 8-byte pointer and a NUL terminator per argument.
    if sum(len(encode_output(line)) + 9 for line in lines) > MAX_ARGUMENT_BYTES:
        raise UsageError(f"{label}: larger than the limit of {MAX_ARGUMENT_BYTES:,} bytes")
    # Trailing empty lines are far more likely added by an editor than meant as empty arguments.
    argument_count = max((number for number, line in enumerate(lines, 1) if line), default=0)
    return tuple(lines[:argument_count])


def _parse_exit_status(lines: Sequence[str] | None, label: str) -> int | None:
    if lines is None:
        return None
    text = " ".join(lines).strip()
    if not re.fullmatch("[0-9]{1,3}", text) or int(text) > MAX_EXIT_STATUS:
        requirement = f"an exit status from 0 to {MAX_EXIT_STATUS} is wanted"
        raise UsageError(f"{label}, line 1: {requirement}, not {quote_text(text)}")
    return int(text)


def _read_files(paths: Mapping[str, Path], label: str, is_exact: bool) -> Files:
    """Read the files in `paths`, normalizing text unless `is_exact`, and enforce the limits."""
    if len(paths) > MAX_FILE_COUNT:
        raise UsageError(f"{label}: more than the limit of {MAX_FILE_COUNT} files")
    files, total_bytes = [], 0
    for name, path in paths.items():
        if name.partition("/")[0].casefold() == CASE_DIRECTORY:
            raise UsageError(f"{label}/{CASE_DIRECTORY}: that name is reserved")
        content = read_bytes(path, f"{label}/{name}")
        if (total_bytes := total_bytes + len(content)) > MAX_DIRECTORY_BYTES:
            raise UsageError(f"{label}: larger than the limit of {MAX_DIRECTORY_BYTES >> 20} MB")
        files.append((name, content if is_exact else as_plain_data(content)))
    return tuple(files)
