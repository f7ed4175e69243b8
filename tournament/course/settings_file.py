"""Load `tournament.toml`, and report errors with their line numbers."""

import dataclasses
import difflib
import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from tournament.core.errors import UsageError
from tournament.core.kind import AnswerSource, Kind
from tournament.core.text import read_text
from tournament.course.kinds import DEFAULT_KIND, find_kind, list_kind_names
from tournament.course.settings import CASE_ID_PATTERN, LimitSettings, ScoringSettings, Settings

MAX_SETTINGS_BYTES = 1 << 20
_TOP_LEVEL_LOCATION = "above the first [table]"


def load_settings(path: Path, required: bool) -> tuple[Settings, type[Kind], Any]:
    """Return the common settings, the kind that they select, and that kind's settings."""
    text, values = _read_toml(path) if required or path.exists() else ("", {})
    try:
        kind = find_kind(str(values.get("kind", DEFAULT_KIND)))
    except UsageError as error:
        raise UsageError(_add_error_location(path, text, ["kind"], str(error))) from error
    kind_values = {name: values.pop(name) for name in _list_setting_names(kind) if name in values}
    try:
        settings = Settings.model_validate(values)
        kind_settings = TypeAdapter(kind.settings_type).validate_python(kind_values)
    except ValidationError as error:
        messages = (
            _format_validation_error(path, text, kind, details) for details in error.errors()
        )
        raise UsageError("\n".join(dict.fromkeys(messages))) from error
    if settings.reference and kind.answer_source is AnswerSource.REFEREE:
        message = f"the kind {kind.name} has a referee, which decides"
        raise UsageError(_add_error_location(path, text, ["reference"], message))
    return settings, kind, kind_settings


def _read_toml(path: Path) -> tuple[str, dict[str, Any]]:
    try:
        if path.stat().st_size > MAX_SETTINGS_BYTES:
            raise UsageError(f"{path}: larger than the limit of {MAX_SETTINGS_BYTES >> 20} MB")
        text = read_text(path)
        return text, tomllib.loads(text)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        typographic_match = re.search("[\u201c\u201d\u2018\u2019\xa0]", text)
        hint = (
            "; retype any curly quotes or no-break spaces as plain ones"
            if typographic_match
            else ""
        )
        raise UsageError(f"{path}: not valid TOML: {error}{hint}") from error


def _list_setting_names(kind: type[Kind]) -> list[str]:
    return [field.name for field in dataclasses.fields(kind.settings_type)]


def _format_validation_error(path: Path, text: str, kind: type[Kind], details: ErrorDetails) -> str:
    keys = [part for part in details["loc"] if isinstance(part, str)]
    message = details["msg"].removeprefix("Value error, ")
    if details["type"] == "extra_forbidden":
        message = "no such setting" + _format_suggestion(keys, kind)
    elif details["type"] == "string_pattern_mismatch":
        message = "name a case by its 12-character id from cases.csv"
    elif details["type"].startswith(("timezone", "datetime")):
        message = "expected a date, a time and a time zone, as in 2027-02-04T12:00:00-06:00"
    elif details["type"] == "zoneinfo_str":
        message = f'unknown time zone {details["input"]!r}; use a name such as "America/Chicago"'
    elif details["type"] == "model_type" and keys[0] == "adjustments":
        message = 'expected a table, such as { grade = 5, reason = "regrade" }'
    elif details["type"] == "tuple_type":
        message = 'expected a list, such as ["one", "another"]'
    return _add_error_location(path, text, keys, message)


def _add_error_location(path: Path, text: str, keys: list[str], message: str) -> str:
    """Return `message` prefixed with `path` and, if found in `text`, the line that sets `keys`."""
    for depth, key in reversed(list(enumerate(keys))):
        key_pattern = re.compile(rf"[^#]*?(?<![\w-]){re.escape(key)}[\"']?[ \t]*[=\]]")
        table_keys: list[str] = []
        for line_number, line in enumerate(text.split("\n"), 1):
            if header_match := re.match(r"\s*\[+([^\]]+)\]+\s*(#|$)", line):
                table_keys = [part.strip(" \"'") for part in header_match[1].split(".")]
            # A key may be in its own table, or be dotted or inline in an enclosing table.
            is_enclosing_table = table_keys == keys[: min(len(table_keys), depth + 1)]
            if is_enclosing_table and (table_keys or keys[0] in line) and key_pattern.match(line):
                return f"{path}, line {line_number}: {key}: {message}"
    return ": ".join(filter(None, [str(path), ".".join(keys), message]))


def _format_suggestion(keys: list[str], kind: type[Kind]) -> str:
    """Return a hint to append to the error for the unknown setting `keys`, or ""."""
    *tables, key = keys
    if re.fullmatch(CASE_ID_PATTERN, key):
        return "; a ruling goes under [rulings]"
    names_by_location = {
        _TOP_LEVEL_LOCATION: [*Settings.model_fields, *_list_setting_names(kind)],
        "under [limits]": LimitSettings.model_fields,
        "under [scoring]": ScoringSettings.model_fields,
    }
    location_by_name = {
        name: location for location, names in names_by_location.items() for name in names
    }
    defining_kinds = [
        name for name in list_kind_names() if key in _list_setting_names(find_kind(name))
    ]
    if defining_kinds and key not in location_by_name:
        return f" for the kind {kind.name}; it is for {' and '.join(defining_kinds)}"
    close_matches = difflib.get_close_matches(key.lower(), location_by_name, n=1)
    if close_matches and close_matches[0] in ("limits", "scoring", "rulings", "extensions"):
        return f"; did you mean [{close_matches[0]}]?"
    if not close_matches:
        return ""
    actual_location, expected_location = (
        f"under [{tables[0]}]" if tables else _TOP_LEVEL_LOCATION,
        location_by_name[close_matches[0]],
    )
    if close_matches[0] == key:
        return f" here; it goes {expected_location}"
    return (
        f"; did you mean {close_matches[0]}?"
        if expected_location == actual_location
        else f"; did you mean {close_matches[0]}, {expected_location}?"
    )
