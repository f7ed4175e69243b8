"""Assignments tested by pairs of files: NAME.in on stdin, NAME.out on stdout."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import override

from tournament.core.case import Case, Status, SuiteFile
from tournament.core.comparison import Comparison
from tournament.core.errors import UsageError
from tournament.core.kind import Kind
from tournament.core.suite_files import Naming
from tournament.core.text import as_plain_text, decode_output, encode_output, read_bytes
from tournament.core.titles import derive_title, iter_published_stems
from tournament.kinds.pairs import sidecars

_NAMING = Naming(spare_answer_suffix=".ans", companion_suffixes=sidecars.SUFFIXES)


@dataclass(frozen=True)
class PairsSettings(Comparison):
    inputs: str | None = None  # file patterns that override *.in, and *.out or *.ans
    answers: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _NAMING.with_patterns(self.inputs, self.answers)


class Pairs(Kind):
    name = "pairs"
    settings_type = PairsSettings
    settings: PairsSettings
    naming = _NAMING

    def __init__(self, settings: PairsSettings | None = None, home: Path = Path()) -> None:
        super().__init__(settings, home)
        self.naming = _NAMING.with_patterns(self.settings.inputs, self.settings.answers)

    @classmethod
    @override
    def sample_class(cls) -> dict[str, Path]:
        return {".": Path(__file__).with_name("sample")}

    @override
    def describe_test_format(self) -> str:
        naming = self.naming
        return (
            f"A case is two files. `{naming.format_input_name('NAME')}` is sent to the program's "
            f"stdin, and `{naming.format_answer_name('NAME')}` is the output that you expect. "
            f"Outputs are compared as `{self.settings.compare}`. Beside them, `NAME.args` may hold "
            "arguments, `NAME.status` an exit status, `NAME.files/` files for the program to read "
            "and `NAME.outputs/` files that it must write."
        )

    @override
    def read(self, file: SuiteFile) -> list[Case]:
        title = derive_title(file, self.naming)
        try:
            stdin = self._read_content(file.path, file.label)
            sidecar_files = sidecars.read_sidecars(
                file, self.naming, is_exact=self.settings.compare == "exact"
            )
            # With an expected file or exit status, a missing answer file means empty stdout.
            default_claimed = (
                "" if sidecar_files.outputs or sidecar_files.exit_status is not None else None
            )
            claimed = (
                self._read_claimed_output(file, file.answers) if file.answers else default_claimed
            )
            has_conflict = self._has_conflicting_answers(file)
        except UsageError as error:
            return [Case(file.label, 1, title, status=Status.MALFORMED, reason=str(error))]
        if has_conflict:
            reason = (
                f"{file.label} has both a .out and a .ans file, which differ; remove one, or have "
                "the setting answers name one"
            )
            return [
                Case(file.label, 1, title, status=Status.MALFORMED, reason=reason, doubt=reason)
            ]
        case_input = sidecar_files.build_input(stdin)
        case = Case(
            file.label,
            1,
            title,
            case_input,
            case_input.identity() + sidecar_files.get_identity_suffix(),
            claimed,
            exit_status=sidecar_files.exit_status,
            claimed_files=sidecar_files.outputs,
            expected_files=sidecar_files.outputs,
        )
        return [case]

    @override
    def answer(self, case: Case, output: str) -> str | None:
        return None if self.settings.get_answer_error(output) else output

    @override
    def accepts(self, expected: str, output: str) -> bool:
        return self.settings.accepts(expected, output)

    @override
    def difference(self, expected: str, output: str) -> list[str]:
        return self.settings.describe_difference(expected, output)

    @override
    def publish(self, name: str, cases: Sequence[Case], titles: bool) -> dict[str, bytes]:
        files = {}
        for stem, case in iter_published_stems(cases, titles):
            input_name = self.naming.format_input_name(stem)
            files[input_name] = case.input.stdin
            files[self.naming.format_answer_name(stem)] = encode_output(case.expected or "")
            files |= sidecars.publish_sidecars(posixpath.splitext(input_name)[0], case)
        return {f"{name}/{path}": content for path, content in files.items()}

    def _has_conflicting_answers(self, file: SuiteFile) -> bool:
        """Return whether X.ans contradicts X.out. In a Kattis package, X.out may be wrong."""
        suffix = self.naming.spare_answer_suffix
        stem = posixpath.basename(self.naming.get_input_stem(file.whole_name) or "")
        if not (suffix and file.answers and (spare_path := file.beside(stem + suffix))):
            return False
        answers = (self._read_content(path, file.label) for path in (spare_path, file.answers))
        return spare_path != file.answers and not self.accepts(*map(decode_output, answers))

    def _read_claimed_output(self, file: SuiteFile, answer_path: Path) -> str:
        """Return the text of the answer file. Raise UsageError if it is unreadable or invalid."""
        # An upload's file name on disk contains its author's ID, so it must not be the label.
        label = self.naming.format_answer_name(derive_title(file, self.naming))
        if file.label.endswith(file.path.name) or not file.name:
            label = answer_path.name
        claimed = decode_output(self._read_content(answer_path, label))
        if validation_error := self.settings.get_answer_error(claimed):
            raise UsageError(f"{label}: {validation_error}")
        return claimed

    def _read_content(self, path: Path, label: str) -> bytes:
        content = read_bytes(path, label)
        return content if self.settings.compare == "exact" else as_plain_text(content)
