"""Recognize test files by name, pair them with answer files, and sort them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

_INPUT_OUTPUT_WORDS = re.compile(r"in(puts?)?|out(puts?)?|expected|answers?")


@dataclass(frozen=True)
class Naming:
    """How a kind's files are named. A file's stem is the part that pairs it with its answers.

    A pattern is a prefix, a * and a suffix. It matches the end of a path, at any directory depth.
    """

    input_suffix: str = ".in"
    answer_suffix: str | None = ".out"  # None if test files contain their own answers
    starter: str = ""  # the name of the suite that every student receives, if any
    input_prefix: str = ""
    answer_prefix: str = ""
    spare_answer_suffix: str | None = None  # the fallback if no file has `answer_suffix`
    # Suffixes of a case's auxiliary files. A suffix that ends in / denotes a directory.
    companion_suffixes: tuple[str, ...] = ()
    # Whether tests import a program's files, which end in `input_suffix`, instead of starting it.
    has_library_programs: bool = False

    def with_patterns(self, inputs: str | None, answers: str | None = None) -> Naming:
        """Return a copy with these patterns; None keeps one. Raise ValueError if one is invalid."""
        naming = self
        if inputs is not None:
            prefix, suffix = _split_pattern("inputs", inputs)
            naming = replace(naming, input_prefix=prefix, input_suffix=suffix)
        if answers is not None:
            prefix, suffix = _split_pattern("answers", answers)
            naming = replace(
                naming, answer_prefix=prefix, answer_suffix=suffix, spare_answer_suffix=None
            )
        if naming.input_pattern.casefold() == naming.answer_pattern.casefold():
            raise ValueError(f"inputs and answers can't both be {naming.input_pattern}")
        return naming

    @property
    def input_pattern(self) -> str:
        return self.format_input_name("*")

    @property
    def answer_pattern(self) -> str:
        return "" if self.answer_suffix is None else self.format_answer_name("*")

    def format_input_name(self, wildcard: str) -> str:
        return f"{self.input_prefix}{wildcard}{self.input_suffix}"

    def format_answer_name(self, wildcard: str) -> str:
        return f"{self.answer_prefix}{wildcard}{self.answer_suffix}"

    def derive_answer_name(self, name: str) -> str:
        """Return the default answer file name for the input file `name`."""
        match = _compile_pattern(self.input_prefix, self.input_suffix).fullmatch(name)
        if not match:
            return name
        if self.input_prefix:
            return match["above"] + self.format_answer_name(match["star"])
        directory, wildcard = posixpath.split(match["star"])
        return posixpath.join(directory, self.format_answer_name(wildcard))

    def get_input_stem(self, name: str) -> str | None:
        """Return the stem of `name`, or None if it is not an input file."""
        stem = _match_stem(name, self.input_prefix, self.input_suffix)
        if stem is None or self._is_auxiliary(name, stem):
            return None
        # If both patterns match, as *.txt and *.out.txt can, the one with the shorter stem wins.
        answer_stem = self._match_answer_stem(name)
        return None if answer_stem is not None and len(answer_stem) < len(stem) else stem

    def get_answer_stem(self, name: str) -> str | None:
        """Return the stem of `name`, or None if it is not an answer file."""
        stem = self._match_answer_stem(name)
        if stem is None or self._is_auxiliary(name, stem) or self.get_input_stem(name) is not None:
            return None
        return stem

    def is_fallback_answer(self, name: str) -> bool:
        return _match_stem(name, self.answer_prefix, self.answer_suffix) is None

    def get_auxiliary_stem(self, name: str) -> str | None:
        """Return X for an auxiliary file such as X.args or X.files/data, or else None."""
        if not self.companion_suffixes:
            return None
        match = _compile_auxiliary_pattern(self.companion_suffixes).search(name)
        return name[: match.start()] if match else None

    def list_auxiliary_stems(self, name: str) -> list[str]:
        """Return the stems that the auxiliary files of `name` may have: 3-in or 3 for 3-in.json."""
        full_stem = posixpath.splitext(name)[0]
        wildcard = posixpath.basename(self.get_input_stem(name) or full_stem)
        return list(dict.fromkeys([full_stem, posixpath.join(posixpath.dirname(name), wildcard)]))

    def is_test_file(self, name: str) -> bool:
        stem_getters = (self.get_input_stem, self.get_answer_stem, self.get_auxiliary_stem)
        return any(get_stem(name) is not None for get_stem in stem_getters)

    def is_starter(self, name: str) -> bool:
        first_part = posixpath.basename(name).lower().partition(".")[0]
        return bool(self.starter) and first_part == self.starter

    def _match_answer_stem(self, name: str) -> str | None:
        primary_stem = _match_stem(name, self.answer_prefix, self.answer_suffix)
        return (
            _match_stem(name, "", self.spare_answer_suffix)
            if primary_stem is None
            else primary_stem
        )

    def _is_auxiliary(self, name: str, stem: str) -> bool:
        """Return whether `name` is auxiliary, unless a pattern explicitly selects its suffix."""
        auxiliary_stem = self.get_auxiliary_stem(name)
        selected_suffixes = {self.input_suffix, self.answer_suffix} & set(self.companion_suffixes)
        return auxiliary_stem is not None and not (
            selected_suffixes and auxiliary_stem.endswith(posixpath.basename(stem))
        )


def _split_pattern(setting: str, pattern: str) -> tuple[str, str]:
    """Return the prefix and suffix around the * in `pattern`. Errors name `setting`."""
    parts = pattern.replace("\\", "/").removeprefix("./").removeprefix("**/").split("*")
    if len(parts) != 2 or not any(parts) or re.search(r"[?\[\0]", pattern):
        raise ValueError(
            f'{setting}: "{pattern}" must be a name with one * and no other wildcard, '
            'such as "*-in.json" or "input/*.txt"'
        )
    if {"", ".", ".."} & set("*".join(parts).split("/")):
        raise ValueError(f'{setting}: "{pattern}" must name files inside a suite')
    return parts[0], parts[1]


def _match_stem(name: str, prefix: str, suffix: str | None) -> str | None:
    """Return `name` without `prefix` and `suffix`, or None. Ignore case and Notepad's .txt."""
    match = None if suffix is None else _compile_pattern(prefix, suffix).fullmatch(name)
    return match["above"] + match["star"] if match else None


@cache
def _compile_pattern(prefix: str, suffix: str) -> re.Pattern[str]:
    parent_regex = "(?:.*/)?" if prefix else ""
    wildcard_regex = ".*?" if prefix[-1:] in ("", "/") else "[^/]*?"
    txt_suffix_regex = r"(?:\.txt)?" if suffix else ""
    regex = (
        f"(?P<above>{parent_regex}){re.escape(prefix)}"
        f"(?P<star>{wildcard_regex}){re.escape(suffix)}{txt_suffix_regex}"
    )
    return re.compile(regex, re.IGNORECASE | re.DOTALL)


@cache
def _compile_auxiliary_pattern(suffixes: tuple[str, ...]) -> re.Pattern[str]:
    alternatives = (re.escape(s) + ("" if s.endswith("/") else r"(?:\.txt)?$") for s in suffixes)
    return re.compile("|".join(alternatives), re.IGNORECASE)


def get_natural_sort_key(name: str) -> tuple[list[str | int], str]:
    """Return a sort key that orders digit sequences numerically, so that 2 precedes 10."""
    parts = re.split(r"([0-9]{1,30})", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def pair_answers(
    inputs: Mapping[str, str], answers: Mapping[str, str], naming: Naming
) -> dict[str, str]:
    """Call `pair_files`, ignoring a fallback answer file such as X.ans if X.out exists."""
    primary_stems = {stem for name, stem in answers.items() if not naming.is_fallback_answer(name)}
    eligible_answers = {
        n: s
        for n, s in answers.items()
        if s not in primary_stems or not naming.is_fallback_answer(n)
    }
    return pair_files(inputs, eligible_answers)


def pair_files(inputs: Mapping[str, str], answers: Mapping[str, str]) -> dict[str, str]:
    """Return the answer file name for each input file name. Both arguments map names to stems.

    Stems are compared under increasingly loose normalizations. Only one-to-one matches are paired.
    """
    pairs: dict[str, str] = {}
    for normalize in (str, str.casefold, _strip_input_output_words, _get_casefolded_basename):
        paired_answers = set(pairs.values())
        groups = defaultdict[str, tuple[list[str], list[str]]](lambda: ([], []))
        for name in inputs.keys() - pairs.keys():
            groups[normalize(inputs[name])][0].append(name)
        for name in answers.keys() - paired_answers:
            groups[normalize(answers[name])][1].append(name)
        for input_group, answer_group in groups.values():
            if len(input_group) == len(answer_group) == 1:
                pairs[input_group[0]] = answer_group[0]
    return pairs


def _strip_input_output_words(path: str) -> str:
    """Return a key that is equal for paths such as easy/inputs/1 and easy/expected/1."""
    directory, name = posixpath.split(path.casefold())
    return f"{_INPUT_OUTPUT_WORDS.sub('', directory)}/{name}"


def _get_casefolded_basename(path: str) -> str:
    return posixpath.basename(path).casefold()
