"""Derive case titles from file names, and published file names from titles."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from tournament.core.case import Case, SuiteFile
from tournament.core.suite_files import Naming

_MAX_TITLE_BYTES = 200
_PUBLISHED_STEM = re.compile(r"[0-9]+--(.+)")


def derive_title(file: SuiteFile, naming: Naming) -> str:
    # Intake strips possible student IDs from labels, so read a published title from the full name.
    match = _PUBLISHED_STEM.fullmatch(_get_base_stem(file.whole_name, naming))
    return match[1] if match else _get_base_stem(file.label, naming)


def _get_base_stem(name: str, naming: Naming) -> str:
    stem = naming.get_input_stem(name) if naming.input_suffix else None
    return posixpath.basename(stem or posixpath.splitext(name)[0])


def iter_published_stems(cases: Sequence[Case], include_titles: bool) -> Iterator[tuple[str, Case]]:
    """Yield (file stem, case) for each case with an answer. Stems are numbered, hence unique."""
    width = max(2, len(str(len(cases))))
    for number, case in enumerate(cases, 1):
        title = "".join(c if c.isalnum() else "-" for c in case.title[:_MAX_TITLE_BYTES])
        title = title.encode()[:_MAX_TITLE_BYTES].decode(errors="ignore")
        if case.expected is not None:
            yield f"{number:0{width}}{f'--{title}' if include_titles and title else ''}", case
