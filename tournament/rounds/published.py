"""The public part of the publication history, which lets `check` recognise copies."""

import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from tournament.core.errors import UsageError
from tournament.core.text import MAX_FILE_BYTES
from tournament.grading.vetting.copies import PublicationHistory

HISTORY_FILENAME = "published.json"  # in all-rounds.zip


@dataclass(frozen=True)
class _PublicHistory:
    """The field names are JSON keys, and have the meaning of `PublicationHistory`'s."""

    published: dict[str, dict[str, str]]
    owners: dict[str, list[str]]
    names: list[str]  # of every entrant on the site


def serialize_public_history(history: PublicationHistory, public_names: Mapping[str, str]) -> bytes:
    """Return the digests of the published cases, with their owners under `public_names`."""
    owners = {
        digest: sorted(
            public_names[name] for name in public_names.keys() & history.owners.get(digest, ())
        )
        for digest in history.published
    }
    fields = {
        "published": history.published,
        "owners": owners,
        "names": sorted(public_names.values()),
    }
    return json.dumps(fields, sort_keys=True).encode()


def read_public_history(archive_path: Path, name: str) -> PublicationHistory:
    """Return the history in all-rounds.zip. Raise UsageError if it has no entrant `name`."""
    try:
        with zipfile.ZipFile(archive_path) as archive, archive.open(HISTORY_FILENAME) as file:
            record = TypeAdapter(_PublicHistory).validate_json(file.read(MAX_FILE_BYTES))
    except (OSError, zipfile.BadZipFile, KeyError, ValueError) as error:
        raise UsageError(
            f"--published: {archive_path} is not a site's all-rounds.zip; download it again"
        ) from error
    if name not in record.names:
        raise UsageError(f"--published needs --name with your name on the site; it has no {name!r}")
    return PublicationHistory(record.published, record.owners)
