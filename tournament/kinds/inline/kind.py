"""Compiler and interpreter courses: a case is one source file, whose path is in $CASE."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import override

from tournament.core.case import CASE_DIRECTORY, Case, Input, Status, SuiteFile
from tournament.core.comparison import CompareMode, Comparison, quote_text
from tournament.core.errors import UsageError
from tournament.core.kind import Kind
from tournament.core.observation import Observation
from tournament.core.suite_files import Naming
from tournament.core.text import (
    as_plain_data,
    as_plain_text,
    decode_output,
    encode_output,
    read_bytes,
)
from tournament.core.titles import derive_title, iter_published_stems
from tournament.kinds.inline import directives
from tournament.kinds.inline.directives import CHECK, CHECK_EMPTY, INPUT, Directive
from tournament.kinds.inline.error_messages import is_same_error

CASE_PATH_VARIABLE = "CASE"
MAX_FILE_BYTES = 10 << 20
_SUFFIX_BY_STREAM = {INPUT: ".ins", CHECK: ".out"}
_NAMING = Naming(answer_suffix=None, companion_suffixes=tuple(_SUFFIX_BY_STREAM.values()))


@dataclass(frozen=True)
class InlineSettings(Comparison):
    compare: CompareMode = "exact"
    inputs: str | None = None  # file pattern that overrides *.in
    comment: str = "//"

    def __post_init__(self) -> None:
        super().__post_init__()
        _NAMING.with_patterns(self.inputs)
        if self.comment.split() != [self.comment]:
            raise ValueError(
                'comment: expected a comment prefix without whitespace, such as "#", '
                f"got {self.comment!r}"
            )


class Inline(Kind):
    name = "inline"
    settings_type = InlineSettings
    settings: InlineSettings
    naming = _NAMING
    line_based_input = False

    def __init__(self, settings: InlineSettings | None = None, home: Path = Path()) -> None:
        super().__init__(settings, home)
        self.naming = _NAMING.with_patterns(self.settings.inputs)

    @classmethod
    @override
    def sample_class(cls) -> dict[str, Path]:
        return {".": Path(__file__).with_name("sample")}

    @override
    def describe_test_format(self) -> str:
        return (
            f"A case is a source file named like `{self.naming.format_input_name('NAME')}`. Each "
            f"comment `{self.settings.comment} INPUT:text` adds a line to the program's stdin, and "
            f"each `{self.settings.comment} CHECK:text` a line to the output that you expect."
        )

    @override
    def read(self, file: SuiteFile) -> list[Case]:
        title = derive_title(file, self.naming)
        try:
            text = decode_output(as_plain_text(read_bytes(file.path, file.label)))
            source, file_directives = directives.extract_directives(text, self.settings.comment)
            stdin, claimed = (
                _read_stream_content(file, stream, file_directives) for stream in (INPUT, CHECK)
            )
            for directive in file_directives:
                if directive.stream == CHECK_EMPTY and claimed:
                    raise UsageError(
                        f"{file.label}, line {directive.line}: "
                        f"a test with {CHECK_EMPTY} can have no other {CHECK} line"
                    )
            if validation_error := self.settings.get_answer_error(decode_output(claimed)):
                raise UsageError(f"{file.label}: its expected output is {validation_error}")
        except UsageError as error:
            return [Case(file.label, 1, title, status=Status.MALFORMED, reason=str(error))]
        path = f"{CASE_DIRECTORY}/case{self._get_source_extension(file)}"
        case_input = Input(
            stdin, files=((path, encode_output(source)),), env=((CASE_PATH_VARIABLE, path),)
        )
        return [
            Case(file.label, 1, title, case_input, case_input.identity(), decode_output(claimed))
        ]

    @override
    def answer(self, case: Case, output: str) -> str | None:
        return None if self.settings.get_answer_error(output) else output

    @override
    def accepts(self, expected: str, output: str) -> bool:
        return self.settings.accepts(expected, output)

    @override
    def accepts_error(self, expected: str, observed: Observation) -> bool | None:
        if observed.output and not observed.stderr:  # as when the command ends with 2>&1
            return None
        return is_same_error(expected, observed.stderr)

    @override
    def difference(self, expected: str, output: str) -> list[str]:
        return self.settings.describe_difference(expected, output)

    @override
    def publish(self, name: str, cases: Sequence[Case], titles: bool) -> dict[str, bytes]:
        files, comment_prefix = {}, self.settings.comment
        for stem, case in iter_published_stems(cases, titles):
            ((source_path, source),) = case.input.files
            path = f"{name}/{self.naming.format_input_name(stem)}"
            if not self.naming.input_suffix:
                path += posixpath.splitext(source_path)[1]
            streams = {INPUT: case.input.stdin, CHECK: encode_output(case.expected or "")}
            for stream, content in streams.items():
                lines = directives.format_directives(stream, content, comment_prefix)
                if lines is None:
                    sidecar_name = stem + _SUFFIX_BY_STREAM[stream]
                    files[posixpath.join(posixpath.dirname(path), sidecar_name)] = content
                    lines = f"{comment_prefix} {stream}_FILE:{sidecar_name}\n"
                source += encode_output(lines)
            files[path] = source
        return files

    def _get_source_extension(self, file: SuiteFile) -> str:
        """Return the source file's extension, from which compilers infer the language.

        The rest of the name is dropped, because a program could use it to identify the case.
        """
        name = f"case{self.naming.input_suffix}" if self.naming.input_suffix else file.whole_name
        extension = posixpath.splitext(name)[1]
        return extension if extension[1:].isalnum() else ""


def _read_stream_content(
    file: SuiteFile, stream: str, file_directives: Sequence[Directive]
) -> bytes:
    """Return the data of `stream`, from its inline directives or from the file they reference.

    Raise UsageError if the file is missing, too large, or combined with other directives.
    """
    stream_directives = [directive for directive in file_directives if directive.stream == stream]
    file_directive = next(
        (directive for directive in stream_directives if directive.is_file_reference), None
    )
    if not file_directive:
        return encode_output("\n".join(directive.text for directive in stream_directives))
    location = f"{file.label}, line {file_directive.line}"
    if len(stream_directives) > 1:
        raise UsageError(f"{location}: a test with {stream}_FILE can have no other {stream} line")
    name = file_directive.text.strip()
    if not (path := file.beside(name)):
        raise UsageError(
            f"{location}: {stream}_FILE names {quote_text(name)}, which is not in the suite"
        )
    content = read_bytes(path, f"{location}: {name}")
    if len(content) > MAX_FILE_BYTES:
        raise UsageError(
            f"{location}: {name} is larger than the limit of {MAX_FILE_BYTES >> 20} MB"
        )
    return as_plain_data(content)
