"""JSON data for the cards that static/card.js renders, on the site and on the staff page."""

import shlex
from pathlib import Path

from tournament.core.case import Case, Files, Input
from tournament.core.kind import Kind
from tournament.core.safe_text import escape_unprintable
from tournament.core.text import decode_output, is_binary
from tournament.report.formatting import format_count, truncate_text
from tournament.report.privacy.outputs import DisplayedOutput
from tournament.report.site.archive import write_zip
from tournament.report.site.highlighting import highlight_source

INPUTS_DIRECTORY = "inputs"  # for inputs that a page can't embed exactly
_MAX_TEXT_LENGTH = 8000
_MAX_FILE_LENGTH = 4000
_MAX_FILES = 10

JsonObject = dict[str, object]


def build_case_card(kind: Kind, case: Case, stem: str, root_directory: Path) -> JsonObject:
    """Return the card data of `case`, whose download name starts with `stem`.

    An input that the card can't embed exactly is written below `root_directory`.
    """
    case_input = case.input
    stdin = decode_output(case_input.stdin[: 4 * _MAX_TEXT_LENGTH + 8])
    displayed_input = _format_excerpt(stdin)
    if test := case.unit_test:
        return {
            "number": case.number,
            "title": escape_unprintable(case.title),
            "input": displayed_input,
            "source": highlight_source(displayed_input, test.language),
            "command": escape_unprintable(test.command),
        }
    is_exact = displayed_input == stdin
    download_name = f"{stem}.zip" if case_input.files else f"{stem}.in" if case_input.stdin else ""
    is_stored = bool(case_input.files) or not is_exact
    if is_stored:
        _write_input_download(root_directory / INPUTS_DIRECTORY, download_name, stem, case_input)
    card: JsonObject = {
        "number": case.number,
        "input": displayed_input,
        "command": _build_command_affixes(case_input, stem),
    }
    if case.expected is not None:
        card["expected"] = format_answer(kind, case.expected)
    return card | _drop_empty_fields(
        title=escape_unprintable(case.title),
        cut=not is_exact,
        interactive=kind.is_interactive,
        save=download_name,
        stored=is_stored,
        why=[] if case.expected is None else list(map(escape_unprintable, kind.explain(case))),
        args=_format_excerpt(shlex.join(case_input.args)),
        files=_build_file_previews(case_input.files),
        outputs=_build_file_previews(case.expected_files),
        status="" if case.exit_status is None else str(case.exit_status),
        ruled=case.ruled,
        disputed=case.disputed and not case.ruled,
    )


def format_answer(kind: Kind, answer: str) -> str:
    return _format_excerpt(kind.shown_answer(answer))


def build_output_card(displayed: DisplayedOutput) -> JsonObject:
    return _drop_empty_fields(
        text=displayed.text,
        difference=displayed.difference,
        withheld=displayed.withheld_reason,
        ending=displayed.termination,
        isRight=displayed.is_correct,
        linesSkipped=displayed.skipped_line_count,
        expected=displayed.expected,
    )


def _drop_empty_fields(**fields: object) -> JsonObject:
    return {key: value for key, value in fields.items() if value}


def _format_excerpt(text: str, max_length: int = _MAX_TEXT_LENGTH) -> str:
    return escape_unprintable(truncate_text(text, max_length))


def _build_file_previews(files: Files) -> list[tuple[str, str]]:
    """Return (name, content preview) pairs, plus one that lists the files past the limit."""

    def format_content(data: bytes) -> str:
        prefix = data[: 4 * _MAX_FILE_LENGTH + 8]
        if is_binary(prefix):
            return f"({format_count(len(data), 'byte')} of binary data)"
        return _format_excerpt(decode_output(prefix), _MAX_FILE_LENGTH)

    previews = [(_format_excerpt(name), format_content(data)) for name, data in files[:_MAX_FILES]]
    if omitted_names := [name for name, _ in files[_MAX_FILES:]]:
        previews.append(
            (f"and {len(omitted_names):,} more", _format_excerpt("\n".join(omitted_names)))
        )
    return previews


def _write_input_download(directory: Path, name: str, stem: str, case_input: Input) -> None:
    directory.mkdir(exist_ok=True)
    if case_input.files:
        stdin = {f"{stem}.in": case_input.stdin} if case_input.stdin else {}
        write_zip(directory / name, {**dict(case_input.files), **stdin})
    else:
        (directory / name).write_bytes(case_input.stdin)


def _build_command_affixes(case_input: Input, stem: str) -> tuple[str, str]:
    """Return the shell text that goes before and after the program's command to replay a case."""
    prefix_parts = [f"unzip -o {stem}.zip && "] if case_input.files else []
    prefix_parts += [f"export {name}={shlex.quote(value)} && " for name, value in case_input.env]
    suffix_parts = [
        *map(shlex.quote, case_input.args),
        "<",
        f"{stem}.in" if case_input.stdin else "/dev/null",
    ]
    return escape_unprintable("".join(prefix_parts)), escape_unprintable(
        " ".join(["", *suffix_parts])
    )
