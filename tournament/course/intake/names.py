"""Sanitize names and labels for publication, and assign each entrant a unique name."""

import hashlib
import posixpath
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from tournament.core.case import SuiteFile
from tournament.core.entrant import Entrant, Member
from tournament.core.safe_text import escape_unprintable
from tournament.course.intake.archives import strip_archive_suffix
from tournament.course.intake.raw_submission import RawSubmission
from tournament.course.settings import Settings

MAX_NAME_BYTES = 120
_MIN_ID_LENGTH = 4

_EMAIL_PATTERN = re.compile(r"(?<![\w.+-])([\w.+-]+)@[\w-]+(?:\.[\w-]+)+")
# Six or more digits are treated as a student ID, unless they end in 000.
_ID_PATTERN = re.compile(r"(?<![0-9])[0-9]{6,}(?<!000)(?![0-9])")
_UNSAFE_CHARACTER_PATTERN = re.compile(r'[/\\:*?"<>|]')


def infer_identity(submission: RawSubmission) -> RawSubmission:
    """Return the submission with the ID or email address in its name stored for the gradebook."""
    if submission.source:
        return submission
    id_match, email_match = (
        _ID_PATTERN.search(submission.name),
        _EMAIL_PATTERN.search(submission.name),
    )
    member = Member(id=id_match[0] if id_match else "", email=email_match[0] if email_match else "")
    return replace(submission, members=(member,))


def assign_names(
    submissions: Sequence[RawSubmission],
    settings: Settings,
    role_names: Sequence[str],
    warnings: list[str],
) -> list[tuple[str, bool]]:
    """Return (unique public name, is staff) for each submission."""
    reserved_names = {*settings.staff, *settings.reference}
    # Blackboard's IDs are usernames, and one may happen to be "instructor".
    staff_identifiers = [name for name in settings.staff if name not in role_names]
    staff_flags = [
        has_staff_identifier(submission, staff_identifiers) for submission in submissions
    ]
    preferred_names = [
        submission.name
        if submission.may_be_staff and submission.name in reserved_names
        else _sanitize_name(submission)
        for submission in submissions
    ]
    # Names that the instructor chose have priority. A name that students share is given to none
    # of them, so that it can't move from one to another between downloads.
    owner_index_by_name: dict[str, int] = {}
    for index in sorted(
        range(len(submissions)), key=lambda index: not submissions[index].may_be_staff
    ):
        submission, preferred_name = submissions[index], preferred_names[index]
        if (submission.may_be_staff and preferred_name == submission.name) or staff_flags[index]:
            owner_index_by_name.setdefault(preferred_name, index)
    name_counts = Counter(preferred_name.casefold() for preferred_name in preferred_names)
    name_counts.update(name.casefold() for name in reserved_names)
    used_names = set(name_counts)
    names = list(preferred_names)
    for index in sorted(
        range(len(submissions)), key=lambda index: _get_identity(submissions[index])
    ):
        submission, preferred_name = submissions[index], preferred_names[index]
        if preferred_name and (
            owner_index_by_name.get(preferred_name) == index
            or name_counts[preferred_name.casefold()] == 1
        ):
            continue
        names[index] = _add_unique_tag(
            preferred_name or "student", _get_identity(submission), used_names
        )
        if preferred_name:
            warnings.append(
                f"{submission.origin}: named {names[index]}, as {preferred_name} is not theirs "
                f"alone"
            )
    return [
        (name, name in settings.staff or is_listed)
        for name, is_listed in zip(names, staff_flags, strict=True)
    ]


def has_staff_identifier(submission: RawSubmission | Entrant, staff_names: Sequence[str]) -> bool:
    """Return whether `staff_names` has the only member's ID or email, which can't be spoofed."""
    member, *other_members = submission.members
    identifiers = {*member.ids, member.email} - {""}
    return bool(submission.source) and not other_members and not identifiers.isdisjoint(staff_names)


def sanitize_suite_labels(entrant: Entrant) -> Entrant:
    """Return `entrant` with IDs, email addresses and the common directory removed from its labels.

    The common directory often contains a username.
    """
    directories = [posixpath.dirname(file.label) for file in entrant.suite_files]
    # Staff labels retain their directories, which `hidden` and `weights` patterns may match.
    prefix_length = (
        len(posixpath.commonpath(directories)) if directories and not entrant.is_staff else 0
    )
    ids = [id for member in entrant.members for id in member.ids]
    files: list[SuiteFile] = []
    label_counts = Counter[str]()
    for file in entrant.suite_files:
        path, suffix = posixpath.splitext(
            escape_unprintable(file.label[prefix_length:].lstrip("/"))
        )
        parts = [_EMAIL_PATTERN.sub("", strip_archive_suffix(part)) for part in path.split("/")]
        path = "/".join(_remove_ids(part, ids) or "tests" for part in parts)
        label = path + suffix
        while label_counts[label]:
            label_counts[path + suffix] += 1
            label = f"{path} ({label_counts[path + suffix]}){suffix}"
        label_counts[label] += 1
        files.append(replace(file, label=label))
    return replace(entrant, suite_files=tuple(files))


def _sanitize_name(submission: RawSubmission) -> str:
    """Return the submission's name without IDs, email domains or unsafe characters."""
    # An alphabetic ID is often part of the person's name, and must not be removed from it.
    ids = [
        id
        for member in submission.members
        for id in member.ids
        if not (member.name and id.isalpha())
    ]
    name = _remove_ids(_EMAIL_PATTERN.sub(r"\1", submission.name), ids)
    name = "".join(character if character.isprintable() else " " for character in name)
    name = " ".join(_UNSAFE_CHARACTER_PATTERN.sub(" ", name).split()).lstrip(". ")
    name = name.encode()[:MAX_NAME_BYTES].decode(errors="ignore").strip()
    return "" if len(name) == 1 and name != submission.name else name  # e.g. the "s" of s1234567


def _remove_ids(text: str, ids: Sequence[str]) -> str:
    text = unicodedata.normalize("NFC", text)
    cleaned = text
    for student_id in (id for id in ids if len(id) >= _MIN_ID_LENGTH):
        cleaned = re.sub(rf"(?i)(?<![0-9]){re.escape(student_id)}(?![0-9])", "", cleaned)
    cleaned = _ID_PATTERN.sub("", cleaned)
    if cleaned == text:
        return text
    return re.sub(r"([-_ ])[-_ ]+", r"\1", cleaned.replace("()", "")).strip("-_ .")


def _get_identity(submission: RawSubmission) -> str:
    ids = [member.id for member in submission.members]
    emails = [member.email for member in submission.members]
    return next(
        ("; ".join(identifiers) for identifiers in (ids, emails) if any(identifiers)),
        submission.origin,
    )


def _add_unique_tag(name: str, identity: str, used_names: set[str]) -> str:
    """Return `name` with a unique tag, and add the result to `used_names`.

    The tag is two letters of the hash of `identity`: deterministic, but too short to reveal it.
    """
    digest = hashlib.blake2b(identity.encode(errors="replace")).digest()
    letters = "".join(string.ascii_lowercase[byte % 26] for byte in digest)
    tagged_name = f"{name} ({letters[:2]})"
    attempt = 1
    while tagged_name.casefold() in used_names:
        attempt += 1
        tagged_name = f"{name} ({letters[:2]}{attempt})"
    used_names.add(tagged_name.casefold())
    return tagged_name
