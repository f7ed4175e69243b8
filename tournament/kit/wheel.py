"""Pack the running version as a wheel, so that students install exactly the course's version."""

import base64
import hashlib
import io
from importlib import metadata
from pathlib import Path

import tournament
from tournament.report.site.archive import write_zip

_PACKAGES = ("tournament", "rules")
_EXCLUDED_DIRECTORIES = {"__pycache__", "sample"}  # a sample class includes its reference
_WHEEL_METADATA = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def build_wheel() -> tuple[str, bytes]:
    """Return the wheel's file name and content."""
    distribution = metadata.distribution("tournament")
    stem = f"tournament-{distribution.version}"
    root = Path(tournament.__file__).parents[1]
    files = {
        path.relative_to(root).as_posix(): path.read_bytes()
        for package in _PACKAGES
        for path in sorted((root / package).rglob("*"))
        if path.is_file() and _EXCLUDED_DIRECTORIES.isdisjoint(path.relative_to(root).parts)
    }
    for name in ("METADATA", "entry_points.txt"):
        files[f"{stem}.dist-info/{name}"] = (distribution.read_text(name) or "").encode()
    files[f"{stem}.dist-info/WHEEL"] = _WHEEL_METADATA.encode()
    record = "".join(
        f"{name},sha256={_hash_for_record(content)},{len(content)}\n"
        for name, content in files.items()
    )
    files[f"{stem}.dist-info/RECORD"] = f"{record}{stem}.dist-info/RECORD,,\n".encode()
    buffer = io.BytesIO()
    write_zip(buffer, files)
    return f"{stem}-py3-none-any.whl", buffer.getvalue()


def _hash_for_record(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
