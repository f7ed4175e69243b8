"""Load the course's word list, and provide it to programs as a resource."""

import re
from pathlib import Path

from rules import lexicon
from tournament.core.errors import UsageError
from tournament.core.kind import Resource
from tournament.core.text import read_text

_ADVICE = (
    "First set TOURNAMENT_WORDS to the course's word list. If it has none of its own:\n"
    'export TOURNAMENT_WORDS="$(run-stdin-test --words-path)"'
)


def load_words(path: Path) -> frozenset[str]:
    try:
        return lexicon.load_words(path)
    except lexicon.WordListError as error:
        raise UsageError(str(error)) from error


def build_resource(path: Path) -> Resource:
    """Return the referee's words as a resource, one per line, whatever the format of `path`."""
    content = (
        path.read_bytes()
        if path == lexicon.get_default_words_path()
        else _normalize_word_list(path)
    )
    return Resource("TOURNAMENT_WORDS", "words.txt", content, _ADVICE)


def _normalize_word_list(path: Path) -> bytes:
    """Return the words in `path`, sorted, one per line, in the file's predominant letter case."""
    words = sorted(load_words(path))
    uppercase_words = set(words).intersection(re.findall("[A-Z]+", read_text(path)))
    text = "\n".join([*words, ""])
    return (text.lower() if 2 * len(uppercase_words) < len(words) else text).encode()
