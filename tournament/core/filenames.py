"""File names for names that students chose."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection

# Names that the site uses, and Windows device names.
_RESERVED_NAME = re.compile(
    r"all|all-rounds|index|(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE
)
# Neither pattern allows "--", which marks a slug that ends in a hash.
_PLAIN_SLUG = re.compile(r"[a-z0-9]+([-_][a-z0-9]+)*")
_PORTABLE_NAME = re.compile(r"(?!.*--)\w([\w .,'()-]*[\w)])?")
_MAX_NAME_LENGTH = 60
# Latin letters that Unicode does not decompose. static/common.js has the same table, for searches.
_ASCII_BY_LETTER = str.maketrans(
    dict(zip("øłđðħ\u0131ŧßæœþ", "o l d d h i t ss ae oe th".split(), strict=True))
)


def make_slug(name: str) -> str:
    """Return a unique, URL-safe, lower-case ASCII slug that depends only on `name`.

    Stored directories are named this way, so the result for a name must never change.
    """
    return _build_slug(name, name)


def make_url_slug(name: str) -> str:
    """Return a slug for the site. Unlike `make_slug`, it transliterates letters such as ø and Ł."""
    return _build_slug(
        name, unicodedata.normalize("NFKD", name).lower().translate(_ASCII_BY_LETTER)
    )


def _build_slug(name: str, spelling: str) -> str:
    """Return `name` if it is a valid slug, or else the ASCII words of `spelling` and a hash."""
    if _is_valid_name(name, _PLAIN_SLUG):
        return name
    ascii_name = unicodedata.normalize("NFKD", spelling).encode("ascii", "ignore").decode().lower()
    stem = "-".join(re.findall("[a-z0-9]+", ascii_name[:_MAX_NAME_LENGTH])) or "x"
    digest = hashlib.blake2b(name.encode(errors="surrogatepass"), digest_size=5).hexdigest()
    return f"{stem}--{digest}"


def make_readable_filenames(names: Collection[str]) -> dict[str, str]:
    """Map each name to itself if it is unique and valid on any file system, or else to its slug."""
    folded_counts = Counter(map(_normalize_name, names))
    return {
        name: name
        if _is_valid_name(name, _PORTABLE_NAME) and folded_counts[_normalize_name(name)] == 1
        else make_slug(name)
        for name in names
    }


def _is_valid_name(name: str, pattern: re.Pattern[str]) -> bool:
    return (
        len(name) <= _MAX_NAME_LENGTH
        and bool(pattern.fullmatch(name))
        and not _RESERVED_NAME.fullmatch(name)
    )


def _normalize_name(name: str) -> str:
    return unicodedata.normalize("NFKD", name.upper().casefold())
