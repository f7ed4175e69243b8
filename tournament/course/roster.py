"""The roster: who is in the class, their groups and their repositories."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tournament.core.entrant import Member
from tournament.core.errors import UsageError
from tournament.course.settings import SETTINGS_FILENAME, Settings
from tournament.course.spreadsheet import read_rows

# Normalized headings for each field. If a roster has several for one field, the first is used.
_HEADINGS_BY_FIELD = {
    "name": "name fullname studentname student displayname",
    "first": "firstname givenname first forename",
    "last": "lastname surname familyname last",
    "id": "sisuserid orgdefinedid studentid sid idnumber studentnumber id",
    "email": "email emailaddress mail studentemail",
    "username": "username sisloginid login loginid netid",
    "git_username": "githubusername github gitlabusername",
    "identifier": "identifier rosteridentifier",
    "repo": "repo repository repourl repositoryurl studentrepositoryurl giturl cloneurl git url",
    "group": "group team groupname teamname",
    "role": "role",
}
_KNOWN_HEADINGS = {
    heading for headings in _HEADINGS_BY_FIELD.values() for heading in headings.split()
}
_NULL_VALUES = {"-", "--", "?", "n/a", "none", "null", "tbd", "#n/a"}
_NON_STUDENT_NAMES = {
    "points possible",
    "student, test",
    "total",
}  # rows that Canvas or a spreadsheet adds
_STAFF_ROLE_PATTERN = re.compile(r"teach|instruct|assistant|observer|^h?ta$", re.IGNORECASE)
_SCIENTIFIC_NOTATION_PATTERN = re.compile(r"[0-9][.,][0-9]+E\+[0-9]+", re.IGNORECASE)
_PLACEHOLDER_PATTERN = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True)
class RosterEntry:
    member: Member
    group: str = ""
    repo: str = ""
    logins: tuple[str, ...] = ()  # other identifiers that the student's directory may be named by
    line_number: int = field(default=0, compare=False)

    @property
    def label(self) -> str:
        """The name, or else the first available identifier. It may be private."""
        member = self.member
        repo_name = self.repo.rstrip("/").rpartition("/")[2].removesuffix(".git")
        candidates = (
            member.name,
            *self.logins,
            member.username,
            member.email,
            member.id,
            repo_name,
        )
        return next(filter(None, candidates), "")


def load_configured_roster(settings: Settings, base_directory: Path) -> list[RosterEntry]:
    """Return the entries of the configured roster, or [] if `settings.roster` is unset."""
    if settings.repo and not settings.roster:
        raise UsageError(
            f'{SETTINGS_FILENAME}: repo: needs a roster too, as in roster = "roster.csv"'
        )
    return (
        read_roster(base_directory / settings.roster, settings.repo, settings.encoding)
        if settings.roster
        else []
    )


def read_roster(
    path: Path, repo_template: str | None = None, encoding: str | None = None
) -> list[RosterEntry]:
    """Parse the roster at `path`. `repo_template` supplies the URL for rows that have no repo."""
    rows = read_rows(
        path, lambda cells: len(_KNOWN_HEADINGS & set(map(_normalize_heading, cells))), encoding
    )
    if not rows:
        raise UsageError(
            f"{path}, line 1: no headings; a roster needs some of name, id, email, repo and group"
        )
    headings = [_normalize_heading(cell) for cell in rows[0].cells]
    if duplicate_heading := next(
        (
            heading
            for heading in headings
            if heading in _KNOWN_HEADINGS and headings.count(heading) > 1
        ),
        None,
    ):
        raise UsageError(
            f"{path}, line {rows[0].line_number}: two columns are headed {duplicate_heading}"
        )
    students = []
    for row in rows[1:]:
        if list(map(_normalize_heading, row.cells)) == headings:
            continue
        cells = dict(zip(headings, map(_clean_cell, row.cells), strict=True))
        try:
            student = _parse_roster_entry(cells, repo_template)
        except ValueError as error:
            raise UsageError(f"{path}, line {row.line_number}: {error}") from None
        if student:
            students.append(replace(student, line_number=row.line_number))
    if not students:
        raise UsageError(f"{path}, line {rows[0].line_number}: no students below the headings")
    students = list(dict.fromkeys(students))
    _check_unique_identifiers(path, students)
    return _fill_group_repos(students)


def _normalize_heading(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.casefold())


def _clean_cell(cell: str) -> str:
    """Normalize whitespace and strip spreadsheet text markers. Return "" for a null value."""
    cell = re.sub(r'^="(.*)"$|^\'(?=[0-9])', r"\1", " ".join(cell.replace("\u200b", "").split()))
    return "" if cell.casefold() in _NULL_VALUES else cell


def _parse_roster_entry(cells: Mapping[str, str], repo_template: str | None) -> RosterEntry | None:
    """Return the entry for one row, or None if the row does not describe a student."""
    fields = {
        field_name: next(filter(None, map(cells.get, headings.split())), "")
        for field_name, headings in _HEADINGS_BY_FIELD.items()
    }
    name = fields["name"] or f"{fields['first']} {fields['last']}".strip()
    if name.casefold() in _NON_STUDENT_NAMES or (
        _STAFF_ROLE_PATTERN.search(fields["role"]) and not fields["repo"]
    ):
        return None
    is_canvas_export = not cells.keys().isdisjoint(("sisuserid", "sisloginid")) and (
        "student" in cells or cells.keys() >= {"lastname", "firstname", "section"}
    )
    is_brightspace_export = not cells.keys().isdisjoint(("orgdefinedid", "endoflineindicator"))
    if is_canvas_export and (fields["first"], fields["last"]) == ("Test", "Student"):
        return None
    if is_canvas_export and fields["name"].count(",") == 1:
        name = " ".join(reversed([part.strip() for part in name.split(",")]))
    identifier = fields["identifier"]  # from GitHub Classroom: an ID, an email address or a login
    username = fields["username"].removeprefix("#")  # Brightspace puts a # before IDs
    member = Member(
        name,
        id=_parse_id(
            fields["id"] or (identifier if re.fullmatch(r"\w*[0-9]\w*", identifier) else "")
        ),
        email=fields["email"]
        or next((candidate for candidate in (identifier, username) if "@" in candidate), ""),
        username=username,
        canvas_id=_parse_id(cells.get("id", "")) if is_canvas_export else "",
        brightspace_id=_parse_id(cells.get("orgdefinedid", "")),
        brightspace_username=username if is_brightspace_export else "",
    )
    logins = tuple(filter(None, (fields["git_username"], identifier)))
    repo = fields["repo"]
    if repo_template and not repo:
        values = {"username": fields["git_username"] or username, "id": member.id}
        repo = _expand_repo_template(repo_template, values | {"group": fields["group"]})
    student = RosterEntry(member, fields["group"], repo, logins)
    return student if any(map(str.isalnum, student.label)) else None


def _parse_id(cell: str) -> str:
    if _SCIENTIFIC_NOTATION_PATTERN.fullmatch(cell):
        raise ValueError(f"a spreadsheet has rounded the ID {cell}; save that column as text")
    return re.sub(r"^#|(?<=[0-9])\.0+$", "", cell)


def _expand_repo_template(template: str, values: Mapping[str, str]) -> str:
    """Return `template` with `values` substituted, or "" if a required value is empty."""
    placeholders = _PLACEHOLDER_PATTERN.findall(template)
    if not placeholders or not set(placeholders) <= values.keys():
        raise UsageError(f"{SETTINGS_FILENAME}: repo: must use {{username}}, {{id}} or {{group}}")
    # Git hosts replace other characters with hyphens. A value must not alter the directory or host.
    sanitized_values = {
        name: re.sub(r"[^\w.-]+", "-", values[name]).strip(".-") for name in placeholders
    }
    return (
        _PLACEHOLDER_PATTERN.sub(lambda match: sanitized_values[match[1]], template)
        if all(sanitized_values.values())
        else ""
    )


def _check_unique_identifiers(path: Path, students: Sequence[RosterEntry]) -> None:
    students_by_identifier: dict[tuple[str, str], RosterEntry] = {}
    for student in students:
        for identifier_type, value in (
            ("ID", student.member.id),
            ("address", student.member.email),
        ):
            first_student = students_by_identifier.setdefault(
                (identifier_type, value.casefold()), student
            )
            if value and first_student is not student:
                raise UsageError(
                    f"{path}, line {student.line_number}: the {identifier_type} {value} is also "
                    f"on line "
                    f"{first_student.line_number}; keep one row for each student"
                )


def _fill_group_repos(students: list[RosterEntry]) -> list[RosterEntry]:
    """Return `students` with each missing repo set to the group's, if it has exactly one."""
    repos_by_group = defaultdict[str, set[str]](set)
    for student in students:
        if student.group and student.repo:
            repos_by_group[student.group].add(student.repo)
    return [
        replace(student, repo=min(repos_by_group[student.group]))
        if not student.repo and len(repos_by_group[student.group]) == 1
        else student
        for student in students
    ]


def format_group_name(students: Sequence[RosterEntry]) -> str:
    """Return the name for a joint submission: the common group, or else the members' labels."""
    groups = {student.group for student in students}
    if len(students) > 1 and len(groups) == 1 and (group := groups.pop()):
        return f"Group {group}" if group.isdigit() else group
    return " & ".join(sorted(student.label for student in students))
