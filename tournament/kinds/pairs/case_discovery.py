"""Find the cases in the directories passed to the `testing` command."""

from collections.abc import Iterable
from pathlib import Path

from tournament.core.case import SuiteFile
from tournament.core.errors import UsageError
from tournament.core.file_resolver import DiskFileResolver, is_hidden
from tournament.core.suite_files import Naming, get_natural_sort_key, pair_answers


def find_cases(
    input_directory: Path, answer_directory: Path, naming: Naming
) -> tuple[list[SuiteFile], list[str]]:
    """Return the cases, and a warning for each unpaired input or answer file.

    Subdirectories are searched if the top level has no case, as in an extracted archive.
    """
    top_level_result = _pair_files(
        input_directory,
        _list_file_names(input_directory),
        answer_directory,
        _list_file_names(answer_directory),
        naming,
    )
    if top_level_result[0]:
        return top_level_result
    input_names, answer_names = (
        _sort_naturally(DiskFileResolver().list_files(str(directory)))
        for directory in (input_directory, answer_directory)
    )
    return _pair_files(input_directory, input_names, answer_directory, answer_names, naming)


def _pair_files(
    input_directory: Path,
    input_names: list[str],
    answer_directory: Path,
    answer_names: list[str],
    naming: Naming,
) -> tuple[list[SuiteFile], list[str]]:
    """Pair `input_names` with `answer_names`; return the cases and the unpaired-file warnings."""
    input_stems = {
        name: stem for name in input_names if (stem := naming.get_input_stem(name)) is not None
    }
    if naming.answer_suffix is None:
        return [SuiteFile(name, input_directory / name) for name in input_stems], []
    answer_stems = {
        n: stem for n in answer_names if (stem := naming.get_answer_stem(n)) is not None
    }
    answer_by_input = pair_answers(input_stems, answer_stems, naming)
    if input_directory.samefile(answer_directory):
        input_names, answer_names = list(input_stems), list(answer_stems)
    else:  # a file that matches no pattern is paired with the answer file of the same name
        input_names, answer_names = (
            [name for name in file_names if naming.get_auxiliary_stem(name) is None]
            for file_names in (input_names, answer_names)
        )
        unpaired_answers = set(answer_names) - set(answer_by_input.values())
        answer_by_input = {
            name: name for name in input_names if name in unpaired_answers
        } | answer_by_input
    cases, input_warnings = [], []
    for name in input_names:
        file = SuiteFile(name, input_directory / name)
        if name in answer_by_input:
            cases.append(SuiteFile(name, file.path, answer_directory / answer_by_input[name]))
        elif _has_expected_status_or_files(file, naming):
            cases.append(file)
        else:
            answer_path = answer_directory / naming.derive_answer_name(name)
            input_warnings.append(f"{file.path} has no expected output: {answer_path} is missing")
    paired_answers = set(answer_by_input.values())
    paired_stems = {
        answer_stems.get(name) for name in paired_answers
    }  # no warning for X.ans if X.out is paired
    orphan_answers = (
        n
        for n in answer_names
        if n not in paired_answers and answer_stems.get(n, n) not in paired_stems
    )
    return cases, [
        *input_warnings,
        *(f"{answer_directory / name} has no input" for name in orphan_answers),
    ]


def _has_expected_status_or_files(file: SuiteFile, naming: Naming) -> bool:
    stems = [Path(stem).name for stem in naming.list_auxiliary_stems(file.whole_name)]
    return any(file.beside(f"{x}.status") or file.folder_beside(f"{x}.outputs") for x in stems)


def _list_file_names(directory: Path) -> list[str]:
    try:
        paths = [path for path in directory.iterdir() if not is_hidden(path.name)]
    except OSError as error:
        raise UsageError(f"{directory}: {error.strerror}") from error
    # Broken symlinks are listed so that they are reported. A pipe or a device might never hit EOF.
    return _sort_naturally(path.name for path in paths if path.is_file() or not path.exists())


def _sort_naturally(names: Iterable[str]) -> list[str]:
    return sorted(names, key=get_natural_sort_key)
