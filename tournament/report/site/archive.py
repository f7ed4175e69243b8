"""Zip files for the site."""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO


def write_zip(path: Path | BinaryIO, files: Mapping[str, bytes]) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)  # a fixed timestamp makes the archive reproducible
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
