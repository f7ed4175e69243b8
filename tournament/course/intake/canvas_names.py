"""Parse the filenames in a Canvas download: NAME[_LATE]_USER_ATTACHMENT_FILE."""

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

_NUMBER_PATTERN = r"[1-9][0-9]{0,19}"
_SUFFIX_PATTERN = rf"_(?:(?P<attachment>{_NUMBER_PATTERN})_(?P<file>.+)|(?:text|link)\.html)"
_ANONYMOUS_PATTERN = re.compile(
    rf"(?P<name>)(?P<late>LATE_)?anon_(?P<user>[A-Za-z0-9]{{5}}){_SUFFIX_PATTERN}"
)
_NAMED_PATTERN = re.compile(
    rf"(?P<name>[^. ]*?)_(?P<late>LATE_|late_)?(?P<user>{_NUMBER_PATTERN}){_SUFFIX_PATTERN}"
)
# Like _NAMED_PATTERN, but the first number is part of the name, as in the group Team_1.
_NUMBERED_NAME_PATTERN = re.compile(
    rf"(?P<name>[^. ]*?_{_NUMBER_PATTERN})_(?P<late>)(?P<user>{_NUMBER_PATTERN}){_SUFFIX_PATTERN}"
)
_MAX_GROUP_NUMBER = 99


@dataclass(frozen=True)
class Upload:
    path: Path
    name: str
    user_id: str
    attachment_id: int  # 0 for text or a link
    filename: str
    is_late: bool
    is_anonymous: bool  # if true, `user_id` is an alias, and may equal another user's ID


def matches_entry_name(name: str) -> bool:
    return bool(_parse_filename(Path(name)))


def parse_uploads(paths: Sequence[Path]) -> list[Upload]:
    """Return an `Upload` for each file in `paths` that has a Canvas filename."""
    parses_per_file = [
        parses for path in paths if (parses := _parse_filename(path)) and path.is_file()
    ]
    unambiguous = [parses[0] for parses in parses_per_file if len(parses) == 1]
    ambiguous = [(parses[0], parses[1]) for parses in parses_per_file if len(parses) > 1]
    uploads = unambiguous + _resolve_ambiguous_parses(ambiguous, unambiguous)
    # An attachment is one file, so hw_2027_10_a.zip and hw_2027_10_b.zip are not from Canvas.
    filenames_by_attachment = defaultdict[tuple[str, int], set[str]](set)
    for upload in uploads:
        filenames_by_attachment[upload.user_id, upload.attachment_id].add(upload.filename)
    return [
        upload
        for upload in uploads
        if len(filenames_by_attachment[upload.user_id, upload.attachment_id]) == 1
    ]


def _parse_filename(path: Path) -> list[Upload]:
    """Return the 0, 1 or 2 possible parses of the filename, the one with the shorter name first.

    team_1_104_900_a.zip has two: 900_a.zip from user 1, or a.zip from team_1, user 104.
    """
    short_match = _ANONYMOUS_PATTERN.fullmatch(path.name) or _NAMED_PATTERN.fullmatch(path.name)
    if not short_match:
        return []
    long_match = _NUMBERED_NAME_PATTERN.fullmatch(path.name)
    is_ambiguous = (
        long_match
        and not short_match["late"]
        and long_match["name"] == f"{short_match['name']}_{short_match['user']}"
    )
    return [
        Upload(
            path,
            match["name"],
            match["user"],
            int(match["attachment"] or 0),
            match["file"] or "",
            bool(match["late"]),
            match.re is _ANONYMOUS_PATTERN,
        )
        for match in ((short_match, long_match) if long_match and is_ambiguous else (short_match,))
    ]


def _resolve_ambiguous_parses(
    ambiguous: list[tuple[Upload, Upload]], unambiguous: list[Upload]
) -> list[Upload]:
    """Return the likelier parse of each `ambiguous` pair, based on the rest of the download."""
    known_students = {(upload.name, upload.user_id) for upload in unambiguous}
    attachment_ids = [upload.attachment_id for upload in unambiguous if upload.attachment_id]
    median_attachment_id = statistics.median(attachment_ids) if attachment_ids else 0
    user_ids_by_name, filenames_by_attachment = (
        defaultdict[str, set[str]](set),
        defaultdict[int, set[str]](set),
    )
    for short_parse, _ in ambiguous:
        user_ids_by_name[short_parse.name].add(short_parse.user_id)
        filenames_by_attachment[short_parse.attachment_id].add(short_parse.filename)

    def has_numbered_name(short_parse: Upload, long_parse: Upload) -> bool:
        if (short_parse.name, short_parse.user_id) in known_students or (
            long_parse.name,
            long_parse.user_id,
        ) in known_students:
            return (short_parse.name, short_parse.user_id) not in known_students
        if (
            len(filenames_by_attachment[short_parse.attachment_id]) > 1
        ):  # an attachment ID identifies only one file
            return True
        if (
            median_attachment_id and long_parse.attachment_id
        ):  # a class's attachment IDs have similar magnitudes
            return abs(math.log(long_parse.attachment_id / median_attachment_id)) < abs(
                math.log(short_parse.attachment_id / median_attachment_id)
            )
        if (
            0 < long_parse.attachment_id < short_parse.attachment_id
            and long_parse.attachment_id <= _MAX_GROUP_NUMBER
        ):
            return False  # a file such as 1_tests.in
        return (
            len(user_ids_by_name[short_parse.name]) > 1
            or int(short_parse.user_id) <= _MAX_GROUP_NUMBER
        )

    return [
        long_parse if has_numbered_name(short_parse, long_parse) else short_parse
        for short_parse, long_parse in ambiguous
    ]
