"""Remove personal data from text that is published on the site."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from tournament.core.entrant import Entrant, Member

REDACTION_MARK = "▒▒▒"
_MIN_ID_LENGTH = 4  # a shorter ID is indistinguishable from a score
_MAX_NAME_WORDS = 5  # words

_EMAIL = r"(?<![\w.+%-])[\w.+%-]+@[\w-]+(?:\.[\w-]+)*"
_PATH_PART = r"[^\s/\\'\"<>|]+"
# A directory name may contain spaces, as in /home/First Last/x, if another component follows.
_PATH = (
    r"(?:(?<![\w/.)\]])(?:~\w*|\.\.?|file:/*)?/(?=[^\W\d]|\.)(?!\w+>)"  # not a closing tag
    r"|/(?=(?:home|Users|tmp|var|mnt)/)|(?<!\w)[A-Za-z]:[\\/]+)"
    rf"(?:{_PATH_PART}(?: {_PATH_PART}){{0,3}}[/\\]+)*{_PATH_PART}/?"
)
_EMAIL_OR_PATH = re.compile(f"{_EMAIL}|{_PATH}")
_WORD = re.compile(r"(?:[^\W\d_]|[\u0300-\u036f])+")  # an accent may be a combining character
_TOKEN = re.compile(r"[^\W_]+")
_DIGITS = re.compile(r"\d+")
_LONG_NUMBER = re.compile(r"\d{6,}")


def extract_words(text: str) -> list[str]:
    """Return the runs of letters in `text`, case-folded and without accents."""
    if not text.isascii():
        parts = unicodedata.normalize("NFKD", text)
        text = "".join(part for part in parts if not unicodedata.combining(part))
    return _WORD.findall(text.casefold())


def list_entrant_names(entrant: Entrant) -> list[str]:
    """Return the name of `entrant`, and its members' names and usernames."""
    member_names = (name for member in entrant.members for name in (member.name, member.username))
    return [entrant.name, *filter(None, member_names)]


def _collect_member_ids(members: Iterable[Member]) -> set[str]:
    return {
        member_id.casefold()
        for member in members
        for member_id in member.ids
        if len(member_id) >= _MIN_ID_LENGTH
    }


class Scrubber:
    """Redacts paths, email addresses, the IDs of `entrants` and `hidden_names` from text."""

    def __init__(self, entrants: Sequence[Entrant], hidden_names: Iterable[str]) -> None:
        members = [member for entrant in entrants for member in entrant.members]
        self._emails = {member.email.casefold() for member in members if member.email}
        ids = _collect_member_ids(members)
        self._ids = {member_id for member_id in ids if _TOKEN.fullmatch(member_id)}
        self._punctuated_ids = [
            re.compile(re.escape(member_id), re.IGNORECASE) for member_id in sorted(ids - self._ids)
        ]
        # Concatenate every rotation of a name's words, so "last first" also matches "firstlast".
        names = [parts for parts in map(extract_words, hidden_names) if len("".join(parts)) > 2]
        self._names = {
            "".join(name_words[offset:] + name_words[:offset])
            for name_words in names
            for offset in range(len(name_words))
        }
        self._name_prefixes = self._names.union(*names)

    def scrub_output(self, text: str, public_text: str = "") -> str:
        """Return `text` with paths, emails and IDs redacted, unless `public_text` contains them."""

        def redact_address(match: re.Match[str]) -> str:
            return match[0] if match[0] in public_text else REDACTION_MARK

        def redact_token(match: re.Match[str]) -> str:
            return (
                REDACTION_MARK
                if self._is_id(match[0]) and match[0] not in public_text
                else match[0]
            )

        text = _EMAIL_OR_PATH.sub(redact_address, text)
        for pattern in self._punctuated_ids:
            text = pattern.sub(REDACTION_MARK, text)
        has_id = self._ids and any(map(self._is_id, set(_TOKEN.findall(text))))
        return _TOKEN.sub(redact_token, text) if has_id else text

    def scrub_prose(self, text: str) -> str:
        """Scrub a student's title or message, including long numbers, which may be unknown IDs."""
        return self.redact_names(_LONG_NUMBER.sub(REDACTION_MARK, self.scrub_output(text)))

    def scrub_message(self, text: str) -> str:
        """Scrub a message from the course or this tool, keeping long numbers, which are not IDs."""
        return self.redact_names(self.scrub_output(text))

    def redact_names(self, text: str) -> str:
        """Return `text` with each hidden name redacted, preferring the longest match."""
        if not self._names or self._name_prefixes.isdisjoint(extract_words(text)):
            return text
        matches = list(_WORD.finditer(text))
        folded_words = ["".join(extract_words(match[0])) for match in matches]
        segments, offset = [], 0
        for start_index, match in enumerate(matches):
            if match.start() < offset or folded_words[start_index] not in self._name_prefixes:
                continue
            for end_index in range(
                min(start_index + _MAX_NAME_WORDS, len(matches)), start_index, -1
            ):
                if "".join(folded_words[start_index:end_index]) in self._names:
                    segments += [text[offset : match.start()], REDACTION_MARK]
                    offset = matches[end_index - 1].end()
                    break
        return "".join([*segments, text[offset:]])

    def contains_personal_data(self, text: str, author: Entrant) -> bool:
        """Return whether `text` contains an ID of `author`, or any class member's email address."""
        text = text.casefold()
        if "@" in text and any(email in text for email in self._emails):
            return True
        id_patterns = map(re.escape, _collect_member_ids(author.members))
        return any(re.search(rf"(?<!\d){id_pattern}(?!\d)", text) for id_pattern in id_patterns)

    def _is_id(self, token: str) -> bool:
        return token.casefold() in self._ids or not self._ids.isdisjoint(_DIGITS.findall(token))


def redact_unlisted_words(text: str, allowed_words: set[str]) -> str:
    """Return `text` with every word that is not in `allowed_words` redacted.

    This is an allowlist because no list of names could cover how people sign their work.
    """

    def redact_word(match: re.Match[str]) -> str:
        return (
            match[0]
            if all(part in allowed_words for part in extract_words(match[0]))
            else REDACTION_MARK
        )

    return text if allowed_words.issuperset(extract_words(text)) else _WORD.sub(redact_word, text)
