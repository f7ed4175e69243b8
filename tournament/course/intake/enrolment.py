"""Match submissions to the roster, which supplies their names, IDs and groups."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

from tournament.core.entrant import Member
from tournament.core.errors import UsageError
from tournament.course.intake.contents import have_identical_files
from tournament.course.intake.names import has_staff_identifier
from tournament.course.intake.raw_submission import RawSubmission, merge_group_copies
from tournament.course.roster import RosterEntry, format_group_name
from tournament.course.settings import SETTINGS_FILENAME, Settings

_LookupKey = tuple[str, str]  # (identifier type, value)
_RosterMatch = tuple[
    RawSubmission, list[RosterEntry]
]  # a submission and its owners' roster entries


class _RosterIndex:
    """Finds students by any of their IDs, or by name."""

    def __init__(self, students: Sequence[RosterEntry]) -> None:
        self._students_by_key = defaultdict[_LookupKey, list[RosterEntry]](list)
        self.students_by_group = defaultdict[str, list[RosterEntry]](list)
        for student in students:
            for key in set(_iter_index_keys(student)):
                self._students_by_key[key].append(student)
            if group := _normalize_name(student.group):
                self.students_by_group[group].append(student)

    def find_student(self, member: Member, is_directory: bool = False) -> RosterEntry | None:
        """Return the student with the most reliable matching key, or None unless it is unique."""
        for key in _iter_lookup_keys(member, is_directory):
            candidates = [
                student
                for student in self._students_by_key.get(key, ())
                if not _have_conflicting_ids(student.member, member)
            ]
            if candidates:
                return candidates[0] if len(candidates) == 1 else None
        return None

    def find_group(self, name: str, is_directory: bool) -> list[RosterEntry]:
        names = _list_name_suffixes(name) if is_directory else [name]
        return next(
            filter(
                None,
                (self.students_by_group.get(_normalize_name(candidate)) for candidate in names),
            ),
            [],
        )


def merge_participants(
    students: Sequence[RosterEntry], participants: Sequence[tuple[Member, str]]
) -> list[RosterEntry]:
    """Return `students` merged with the participant IDs and teams from Moodle's worksheet."""
    roster_index = _RosterIndex(students)
    updated_students = {student: student for student in students}
    for member, team in participants:
        student = roster_index.find_student(member)
        if student is None or updated_students[student].member.moodle_id:
            student = RosterEntry(member)
        merged_member = _merge_members(student.member, member)
        updated_students[student] = replace(
            student, member=merged_member, group=student.group or team
        )
    return list(updated_students.values())


def apply_roster(
    submissions: Sequence[RawSubmission],
    git_matches: Sequence[_RosterMatch],
    students: Sequence[RosterEntry],
    settings: Settings,
    warnings: list[str],
) -> list[RawSubmission]:
    """Return all submissions with their roster names, plus an empty one per absent student."""
    roster_index = _RosterIndex(students)
    collected_owners = {
        owner for submission, owners in git_matches if not submission.is_absent for owner in owners
    }
    unmatched: list[RawSubmission] = []
    matches: list[_RosterMatch] = []
    for submission in submissions:
        submission, owners = _identify_owners(submission, roster_index)
        if submission.may_be_staff and submission.name in settings.staff:
            _check_staff_name_conflict(submission, owners, settings)
            unmatched.append(submission)
        elif not owners:
            if not has_staff_identifier(submission, settings.staff):
                warnings.append(
                    f"{submission.origin}: matches no one student or group on the roster"
                )
            unmatched.append(submission)
        elif collected_owners.issuperset(owners):
            warnings.append(
                f"{submission.origin}: not read, as the roster gives a repository instead"
            )
        else:
            matches.append((submission, owners))
    matched_owners = {owner for _, owners in matches for owner in owners}
    matches += [
        (git_submission, owners)
        for git_submission, owners in git_matches
        if not git_submission.is_absent or matched_owners.isdisjoint(owners)
    ]
    matches = _merge_group_submissions(matches, roster_index, warnings)
    submission_counts = Counter(owner for _, owners in matches for owner in owners)
    for student in (student for student, count in submission_counts.items() if count > 1):
        origins = " and ".join(
            submission.origin for submission, owners in matches if student in owners
        )
        warnings.append(f"{origins} are both {student.label}'s, and each gets a grade; remove one")
    placeholders = [
        RawSubmission(
            student.label,
            source="roster",
            members=(student.member,),
            is_absent=True,
            problems=("on the roster, but nothing was handed in",),
            origin=student.label,
        )
        for student in students
        if student not in submission_counts
    ]
    student_placeholders = [
        submission
        for submission in placeholders
        if not has_staff_identifier(submission, settings.staff)
    ]
    return [*unmatched, *(_apply_roster_name(*match) for match in matches), *student_placeholders]


def _identify_owners(submission: RawSubmission, roster_index: _RosterIndex) -> _RosterMatch:
    """Return the submission with roster data merged into its members, and their roster entries."""
    is_directory = not submission.source
    members = [
        replace(submitter, name=submission.name) if is_directory else submitter
        for submitter in submission.members
    ]
    first_member = members[0]
    team = roster_index.find_group(submission.name, is_directory) if len(members) == 1 else []
    if team and submission.source == "moodle":  # the ID is the team's, and may equal a student's
        members = [student.member for student in team]
        return replace(
            submission, members=tuple(members), moodle_group=first_member.moodle_id
        ), team
    roster_entries = [roster_index.find_student(member, is_directory) for member in members]
    if team and not any(roster_entries):
        members = [student.member for student in team]
        if first_member.canvas_id and not any(member.canvas_id for member in members):
            members[0] = replace(
                members[0], canvas_id=first_member.canvas_id
            )  # Canvas grades them all
        return replace(submission, members=tuple(members)), team
    if not any(roster_entries):
        return submission, []
    merged_members = (
        _merge_members(roster_entry.member, submitter) if roster_entry else submitter
        for submitter, roster_entry in zip(members, roster_entries, strict=True)
    )
    return replace(submission, members=tuple(merged_members)), [
        roster_entry for roster_entry in roster_entries if roster_entry
    ]


def _check_staff_name_conflict(
    submission: RawSubmission, owners: Sequence[RosterEntry], settings: Settings
) -> None:
    """Raise `UsageError` if a default staff name also matches a student, who would get no grade."""
    is_explicit_staff = (
        "staff" in settings.model_fields_set or submission.name in settings.reference
    )
    if owners and submission.program is not None and not is_explicit_staff and not owners[0].repo:
        raise UsageError(
            f"{submission.origin} is treated as staff by name, but it also matches "
            f"{owners[0].label} "
            "on the roster. If it is a student's, name it after their ID or address. If not, list "
            f'it in {SETTINGS_FILENAME}: staff = ["{submission.name}"], with any other staff.'
        )


def _merge_group_submissions(
    matches: list[_RosterMatch], roster_index: _RosterIndex, warnings: list[str]
) -> list[_RosterMatch]:
    """Return `matches` with a group's identical submissions merged into one for all members."""
    matches_by_group = defaultdict[str, list[_RosterMatch]](list)
    for match in matches:
        groups = {_normalize_name(owner.group) for owner in match[1]}
        matches_by_group[groups.pop() if len(groups) == 1 else ""].append(match)
    merged_matches = matches_by_group.pop("", [])
    matched_owners = {owner for _, owners in matches for owner in owners}
    for group, group_matches in matches_by_group.items():
        copies = [submission for submission, _ in group_matches]
        if len(copies) > 1 and not have_identical_files(copies):
            warnings.append(
                f"the group {group_matches[0][1][0].group} handed in different work "
                f"({', '.join(copy.origin for copy in copies[:5])}), so each is graded on its own"
            )
            merged_matches += group_matches
            continue
        remaining_students = [
            student
            for student in roster_index.students_by_group[group]
            if student not in matched_owners
        ]
        group_submission = merge_group_copies(copies, copies[0].name)
        members = (*group_submission.members, *(student.member for student in remaining_students))
        owners = list(dict.fromkeys(owner for _, owners in group_matches for owner in owners))
        merged_matches.append(
            (replace(group_submission, members=members), owners + remaining_students)
        )
    return merged_matches


def _apply_roster_name(submission: RawSubmission, owners: list[RosterEntry]) -> RawSubmission:
    has_names = all(owner.member.name for owner in owners) and len(owners) >= len(
        submission.members
    )
    name = format_group_name(owners) if has_names else submission.name
    return replace(submission, name=name, source=submission.source or "roster", may_be_staff=False)


def _merge_members(preferred: Member, fallback: Member) -> Member:
    return replace(
        fallback, **{field_name: value for field_name, value in asdict(preferred).items() if value}
    )


def _have_conflicting_ids(first: Member, second: Member) -> bool:
    """Return whether both members have a Canvas or Moodle ID, and the IDs differ."""
    pairs = ((first.canvas_id, second.canvas_id), (first.moodle_id, second.moodle_id))
    return any(first_id and second_id and first_id != second_id for first_id, second_id in pairs)


def _iter_index_keys(student: RosterEntry) -> Iterator[_LookupKey]:
    """Yield the keys under which `student` is indexed."""
    member = student.member
    yield from (("canvas", member.canvas_id), ("moodle", member.moodle_id))
    logins = (member.id, member.email, member.username, *student.logins)
    yield from (("login", login.casefold()) for login in logins)
    yield "mailbox", member.email.partition("@")[0].casefold()
    # Each rotation of the name's words: Canvas writes Ann Smith as smithann.
    words = [word for part in re.split(r"[\s,]+", member.name) if (word := _normalize_name(part))]
    yield from (("name", "".join(words[offset:] + words[:offset])) for offset in range(len(words)))


def _iter_lookup_keys(member: Member, is_directory: bool) -> Iterator[_LookupKey]:
    """Return the lookup keys for `member`, the most reliable first.

    A course system's internal ID is not used as a student ID, though it may equal one.
    """
    is_student_id = is_directory or member.username or member.email
    keys = [("canvas", member.canvas_id), ("moodle", member.moodle_id)]
    keys += [("login", login) for login in (member.email, member.id if is_student_id else "")]
    keys.append(("mailbox", member.username))
    for name in _list_name_suffixes(member.name) if is_directory else [member.name]:
        keys += [("login", name), ("mailbox", name)] if is_directory else []
        keys.append(("name", _normalize_name(name)))
    if "-" in member.name and member.moodle_id:  # an older Moodle's TEAM-MEMBER
        keys += [("name", _normalize_name(name)) for name in _list_name_suffixes(member.name)]
    return ((key_type, value.casefold()) for key_type, value in keys if value)


def _list_name_suffixes(name: str) -> list[str]:
    """Return `name` and its suffixes after each - or _, to match COURSE-ASSIGNMENT-USERNAME."""
    return [name, *(name[match.end() :] for match in re.finditer("[-_]", name))]


def _normalize_name(text: str) -> str:
    """Return the alphanumeric characters of `text`, case-folded and without accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
