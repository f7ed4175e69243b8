"""The default `Mutator`: it treats stdin, each argument and each file of a case as a text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import override

from tournament.core.case import CASE_DIRECTORY, Case, Input
from tournament.core.mutator import Mutator
from tournament.core.text import decode_output, encode_output, is_binary
from tournament.grading.fuzzing.text_mutator import MAX_TEXT_LENGTH, TextMutator

_MAX_EXAMPLES = 200  # per part
_OPTION = re.compile("--?[A-Za-z]")

type _Part = tuple[str, int]  # "stdin", "argument" or "file", and its index


class InputMutator(Mutator):
    def __init__(self, examples: Sequence[Case], dictionary: Sequence[str] = ()) -> None:
        texts_by_part = defaultdict[_Part, list[str]](list)
        for case in examples:
            for part, text in _get_mutable_texts(case.input).items():
                texts_by_part[part].append(text)
        self._mutators = {
            part: TextMutator(texts[:: len(texts) // _MAX_EXAMPLES + 1], dictionary)
            for part, texts in texts_by_part.items()
        }

    @override
    def mutate_input(self, case: Case, donor: Case, random: Random) -> Input:
        texts, donor_texts = _get_mutable_texts(case.input), _get_mutable_texts(donor.input)
        if not (parts := [part for part in texts if part in self._mutators]):
            return case.input
        case_input = case.input
        if (
            donor.input.args
            and not (case_input.files or donor.input.files)
            and random.random() < 0.1
        ):
            return replace(case_input, args=donor.input.args)
        for part in dict.fromkeys(random.choices(parts, k=random.randint(1, 2))):
            donor_text = donor_texts.get(part, texts[part])
            text = self._mutators[part].mutate_text(texts[part], donor_text, random)
            case_input = _replace_text(case_input, part, text)
        return case_input

    @override
    def iter_reductions(self, case: Case) -> Iterator[Input]:
        for part, text in _get_mutable_texts(case.input).items():
            for reduced in self._mutators.get(part, TextMutator([text])).iter_reductions(text):
                yield _replace_text(case.input, part, reduced)


def replace_main_text(case_input: Input, text: str) -> Input:
    """Return `case_input` with `text` as its source file, else its stdin, else its first file."""
    for index, (name, _) in enumerate(case_input.files):
        if name.startswith(f"{CASE_DIRECTORY}/"):
            return _replace_text(case_input, ("file", index), text)
    part = "stdin" if case_input.stdin or not case_input.files else "file"
    return _replace_text(case_input, (part, 0), text)


def _get_mutable_texts(case_input: Input) -> dict[_Part, str]:
    """Return the non-empty texts of `case_input`, except options and the names of its files."""
    contents = {("stdin", 0): case_input.stdin}
    contents |= {("file", index): content for index, (_, content) in enumerate(case_input.files)}
    texts = {
        part: decode_output(content)
        for part, content in contents.items()
        if 0 < len(content) <= MAX_TEXT_LENGTH and not is_binary(content)
    }
    paths = [*(name for name, _ in case_input.files), *case_input.collect]
    for index, argument in enumerate(case_input.args):
        is_path = "/" in argument.strip("/") or any(
            path.partition("/")[0] in argument for path in paths
        )
        if argument and not (is_path or _OPTION.match(argument)):
            texts["argument", index] = argument
    return texts


def _replace_text(case_input: Input, part: _Part, text: str) -> Input:
    name, index = part
    if name == "stdin":
        return replace(case_input, stdin=encode_output(text))
    if name == "argument":
        arguments = list(case_input.args)
        arguments[index] = text.replace("\n", " ")
        return replace(case_input, args=tuple(arguments))
    files = list(case_input.files)
    files[index] = files[index][0], encode_output(text)
    return replace(case_input, files=tuple(files))
