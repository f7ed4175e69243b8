"""Small private JSON files that persist across runs, each with a format version."""

import json
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from tournament.core.errors import UsageError

FORMAT_VERSION = 1
# Paths relative to the results directory.
ROUNDS_DIRECTORY = "rounds"
KEYS_DIRECTORY = "keys"
ALIAS_REGISTRY_PATH = f"{KEYS_DIRECTORY}/aliases.json"


def read_record[Record](path: Path, record_type: type[Record]) -> Record:
    """Read `path` as a `record_type`. Raise `UsageError` if it is invalid or in another format."""
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT_VERSION:
            raise UsageError(
                f"{path}: unsupported format {stored['format']}; this version reads format "
                f"{FORMAT_VERSION}"
            )
        return TypeAdapter(record_type).validate_python(stored)
    except (OSError, ValueError, KeyError, TypeError) as error:
        # Starting from an empty record would silently lose a round, or change every alias.
        raise UsageError(f"{path}: missing or damaged; restore the file, or remove it") from error


def write_record(path: Path, fields: dict[str, Any]) -> None:
    """Write `fields` and the format version to `path` as JSON. A new file gets mode 0600."""
    path.touch(mode=0o600)
    path.write_text(json.dumps({"format": FORMAT_VERSION, **fields}) + "\n", encoding="ascii")
