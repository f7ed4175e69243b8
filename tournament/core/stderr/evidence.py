"""Evidence records: lines that the harness appends to a launch's stderr or to a build log.

A record holds what a probe, the sandbox or a tool's log file showed. The launcher escapes the
prefix in a program's own text, so a program can't write one. The store caches it with the launch.
"""

from enum import StrEnum

_PREFIX = "[tournament] "


class EvidenceType(StrEnum):
    MISSING_COMMAND = "missing command"
    HIDDEN_FILE = "file hidden by the sandbox"
    DENIED_TMP_PATH = "denied without a mount namespace"
    DENIED_NETWORK = "network closed to the build"
    MEMORY_LOG = "memory checker"  # one line of a sanitizer's or Valgrind's log file


def format_evidence(evidence_type: EvidenceType, value: str) -> bytes:
    """Return the text to append to stderr: one record for each line of `value`."""
    records = "".join(f"{_PREFIX}{evidence_type}: {line}\n" for line in value.splitlines())
    return f"\n{records}".encode(errors="replace") if records else b""


def parse_evidence(stderr: str, evidence_type: EvidenceType) -> list[str]:
    """Return the values of the records of `evidence_type` in `stderr`."""
    prefix = f"{_PREFIX}{evidence_type}: "
    if prefix not in stderr:
        return []
    return [line.removeprefix(prefix) for line in stderr.split("\n") if line.startswith(prefix)]


def escape_evidence(program_text: bytes) -> bytes:
    """Return `program_text` with every record prefix altered, so that it holds no record."""
    return program_text.replace(_PREFIX.encode(), b"(tournament) ")
