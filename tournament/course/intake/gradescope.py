"""Gradescope's "Export Submissions": numbered directories, and a file listing their submitters."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml

from tournament.core.entrant import Member
from tournament.core.errors import UsageError
from tournament.core.text import decode_text, read_text
from tournament.course.intake.archives import strip_archive_suffix
from tournament.course.intake.raw_submission import RawSubmission

METADATA_FILENAME = "submission_metadata.yml"
MAX_METADATA_BYTES = 256 << 20
MAX_NESTING_DEPTH = 200


_DIRECTORY_PATTERN = re.compile(r"submission_[0-9]+")
_Submitter = dict[str, str]


def matches_entry_name(name: str) -> bool:
    return name == METADATA_FILENAME or bool(
        _DIRECTORY_PATTERN.fullmatch(strip_archive_suffix(name))
    )


def parse_submissions(paths: Sequence[Path], warnings: list[str]) -> list[RawSubmission]:
    directories = {strip_archive_suffix(path.name): path for path in paths}
    submitters_by_key = _read_metadata(directories.pop(METADATA_FILENAME))
    submissions = []
    for key in sorted(directories.keys() | submitters_by_key.keys()):
        submitters = sorted(
            submitters_by_key.get(key, ()), key=lambda submitter: submitter.get("name", "")
        )
        names = [submitter.get("name", "") for submitter in submitters]
        problems = []
        if key not in directories:
            problems.append(f"{key} is in {METADATA_FILENAME} but not in the export")
        if not submitters:
            warnings.append(f"{key}: {METADATA_FILENAME} doesn't say whose it is")
        if len(submitters) > 1:
            warnings.append(f"{key}: {' and '.join(names)} are a group, and share one entry")
        submissions.append(
            RawSubmission(
                " & ".join(names),
                program=directories.get(key),
                tests=(directories[key],) if key in directories else (),
                source="gradescope",
                members=tuple(map(_to_member, submitters or [{}])),
                problems=tuple(problems),
                origin=key,
            )
        )
    return submissions


def _to_member(submitter: _Submitter) -> Member:
    return Member(submitter.get("name", ""), submitter.get("sid", ""), submitter.get("email", ""))


def _read_metadata(path: Path) -> dict[str, list[_Submitter]]:
    """Return the submitters in the metadata file at `path`, by submission directory name."""
    submitters_by_key = defaultdict[str, defaultdict[str, _Submitter]](lambda: defaultdict(dict))
    try:
        if path.stat().st_size > MAX_METADATA_BYTES:
            raise UsageError(
                f"{METADATA_FILENAME}: larger than the limit of {MAX_METADATA_BYTES >> 20} MB"
            )
        for key_path, value, line_number in _iter_scalars(read_text(path)):
            if len(key_path) == 4 and key_path[1] == "submitters":
                submitter = submitters_by_key[strip_archive_suffix(key_path[0])][key_path[2]]
                if key_path[3] in submitter:
                    raise UsageError(
                        f"{METADATA_FILENAME}, line {line_number}: {key_path[0]} is listed twice"
                    )
                submitter[key_path[3]] = value.strip()
    except OSError as error:
        raise UsageError(f"{METADATA_FILENAME}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        location = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UsageError(
            f"{METADATA_FILENAME}{location}: not valid YAML: {error.problem}"
        ) from error
    except (yaml.YAMLError, ValueError) as error:
        raise UsageError(f"{METADATA_FILENAME}: not valid YAML: {error}") from error
    if not submitters_by_key:
        raise UsageError(
            f"{METADATA_FILENAME}, line 1: names no submitters; export the submissions again"
        )
    return {key: list(members.values()) for key, members in submitters_by_key.items()}


def _iter_scalars(text: str) -> Iterator[tuple[list[str], str, int]]:
    """Yield (key path, value, line number) for each scalar in the YAML document `text`.

    The file contains every autograder run of the term, so it is streamed. Values remain strings,
    so that an ID such as 0123 is not parsed as octal.
    """
    key_path: list[str] = []
    node_counts: list[int] = []  # the number of nodes read in each open collection
    is_mapping_stack: list[bool] = []
    anchors: dict[str | None, str] = {}
    for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
        if isinstance(event, yaml.CollectionEndEvent):
            del key_path[-1], node_counts[-1], is_mapping_stack[-1]
        if not isinstance(event, yaml.NodeEvent):
            continue
        line_number = event.start_mark.line + 1 if event.start_mark else 0
        is_key = bool(key_path) and is_mapping_stack[-1] and node_counts[-1] % 2 == 0
        if key_path:
            node_counts[-1] += 1
            key_path[-1] = key_path[-1] if is_mapping_stack[-1] else str(node_counts[-1])
        if isinstance(event, yaml.CollectionStartEvent):
            if len(key_path) >= MAX_NESTING_DEPTH:
                raise UsageError(
                    f"{METADATA_FILENAME}, line {line_number}: nested deeper than "
                    f"{MAX_NESTING_DEPTH}"
                )
            key_path.append("")
            node_counts.append(0)
            is_mapping_stack.append(isinstance(event, yaml.MappingStartEvent))
            continue
        if isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = _decode_scalar(event) if len(key_path) <= 4 else ""
        value = anchors.get(event.anchor, "")
        if is_key:
            key_path[-1] = value.lstrip(":")  # Ruby writes its symbols as :name
        else:
            yield key_path, value, line_number


def _decode_scalar(event: yaml.ScalarEvent) -> str:
    if event.tag and event.tag.endswith("binary"):  # as Ruby writes some accented names
        return decode_text(base64.b64decode(event.value))
    return "" if not event.style and event.value in ("~", "null") else event.value
