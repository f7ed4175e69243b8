"""The watermark that a download adds to each case's title: by-AUTHOR-case-NUMBER-CHECKSUM.

The author and number are for human readers. The checksum binds the watermark to the author's exact
name and to the input, so it is ignored on any other case. Anyone can forge a watermark, so it is
used only as evidence that a case was copied, never as proof of authorship.
"""

import functools
import hashlib
import re
from collections.abc import Iterable
from string import ascii_lowercase
from typing import NamedTuple

from tournament.core.case import Case
from tournament.core.text import encode_output

# In letters: digits could be mistaken for a student ID, and removed from a file name.
_HALF_CHECKSUM_LENGTH = 5
_WATERMARK = re.compile(
    rf"by-([a-z0-9-]{{0,80}}?)-?case-([0-9]{{1,6}})-([a-z]{{{2 * _HALF_CHECKSUM_LENGTH}}})"
)


class Watermark(NamedTuple):
    author: str  # as spelled in the site's URLs
    number: str
    checksum: str

    def matches_any_author(self, public_names: Iterable[str]) -> bool:
        return any(self.checksum.endswith(_hash_to_letters(name)) for name in public_names)


def format_watermarked_title(case: Case, author: str, digest: str) -> str:
    """Return the case's title with a watermark.

    `case.suite` must be the author's public name, and `digest` the digest of the case's input.
    """
    watermark = (
        f"by-{author}-case-{case.number}-{_hash_to_letters(digest)}{_hash_to_letters(case.suite)}"
    )
    return f"{watermark} {_WATERMARK.sub('', case.title).strip(' -')}".strip()


def find_watermark(case: Case, digest: str) -> Watermark | None:
    """Return the watermark in the case's title or file name that matches `digest`, or None."""
    if test := case.unit_test:  # a download has the watermarks in comments
        text = test.suite.files[test.path]
    else:
        text = encode_output(f"{case.title} {case.file}".lower())
    return _index_watermarks(text).get(_hash_to_letters(digest))


@functools.lru_cache(maxsize=8)  # the tests of one file are consecutive
def _index_watermarks(text: bytes) -> dict[str, Watermark]:
    """Return the first watermark in `text` for each hash of an input's digest."""
    watermarks = map(Watermark._make, reversed(_WATERMARK.findall(text.decode(errors="replace"))))
    return {watermark.checksum[:_HALF_CHECKSUM_LENGTH]: watermark for watermark in watermarks}


def _hash_to_letters(text: str) -> str:
    hashed = hashlib.blake2b(encode_output(text), digest_size=_HALF_CHECKSUM_LENGTH).digest()
    return "".join(ascii_lowercase[byte % len(ascii_lowercase)] for byte in hashed)
