"""Mutants and reductions keep the structure that the examples share."""

import json
import re
from random import Random

import pytest

from tournament.core.case import Case, Input
from tournament.grading.fuzzing.bugs import select_cover
from tournament.grading.fuzzing.dictionary import collect_literals
from tournament.grading.fuzzing.input_mutator import InputMutator, replace_main_text
from tournament.grading.fuzzing.text_mutator import TextMutator


def generate_mutants(examples, count=150, dictionary=()):
    mutator, random = TextMutator(examples, dictionary), Random(1)
    return [
        mutator.mutate_text(random.choice(examples), random.choice(examples), random)
        for _ in range(count)
    ]


def is_counted_line(text):
    count, *values = map(int, text.split())
    return count == len(values)


def is_three_integers(text):
    return re.fullmatch(r"-?\d+ -?\d+ -?\d+", text)


def is_matrix(text):
    header, *rows = text.removesuffix("\n").split("\n")
    row_count, column_count = map(int, header.split())
    widths = [len(row.split()) for row in rows]
    return 0 in (row_count, column_count) or widths == [column_count] * row_count


def is_script(text):
    return all(re.fullmatch(r"add -?\d+|print|pop|", line) for line in text.splitlines())


def is_json_record(text):
    record = json.loads(text)
    types = {key: type(value) for key, value in record.items()}
    return types == {"name": str, "ids": list, "ok": bool} and all(
        type(item) is int for item in record["ids"]
    )


@pytest.mark.parametrize(
    ("examples", "is_valid", "min_valid_fraction"),
    [
        (["3\n1 2 3\n", "2\n5 7\n", "1\n9\n"], is_counted_line, 1),
        (["3 4 2 3", "2 5 7"], is_counted_line, 1),
        (["2 3 3", "6 1 2", "10 -1 -8", "7 20 7"], is_three_integers, 1),
        (["2 3\n1 2 3\n4 5 6\n", "1 2\n7 8\n", "3 1\n1\n2\n3\n"], is_matrix, 0.95),
        (["add 5\nprint\n", "add 1\nadd 2\npop\nprint\n"], is_script, 0.9),
        (
            ['{"name": "a\\"b", "ids": [1, 2], "ok": true}', '{"name":"q r","ids":[3],"ok":false}'],
            is_json_record,
            1,
        ),
    ],
)
def test_mutants_and_reductions_keep_the_structure(examples, is_valid, min_valid_fraction):
    mutants = generate_mutants(examples)
    assert len(set(mutants)) > len(mutants) / 3
    assert sum(map(bool, map(is_valid, mutants))) >= min_valid_fraction * len(mutants)
    reductions = list(TextMutator(examples).iter_reductions(examples[0]))
    assert reductions
    assert all(map(is_valid, reductions))


def test_each_keyword_is_tried_alone_on_zero_and_both_signs():
    examples = ["85 12 * 7 +\n", "30 26 3 min neg +\n", "41 9 min\n"]
    mutants = set(generate_mutants(examples, 2000, dictionary=["sign"]))
    assert mutants >= {f"{n} {keyword}\n" for n in (-1, 0, 1) for keyword in ("neg", "sign")}


def test_the_dictionary_has_strings_integers_and_alternatives(tmp_path):
    (tmp_path / "main.c").write_text('if (a||b) run("push", "||", 400); puts("two words");')
    (tmp_path / "validate.py").write_text('re.fullmatch(r"(peek|pop)", text)')
    assert collect_literals([tmp_path]) == ["push", "||", "400", "peek", "pop"]


def test_mutants_include_the_edge_cases_that_no_example_has():
    mutants = generate_mutants(["3\n11 25 37\n", "2\n50 70\n"], 400, dictionary=["4000"])
    lists = [list(map(int, text.split()[1:])) for text in mutants]
    assert {0, 1} <= set(map(len, lists))
    assert max(map(len, lists)) >= 50
    assert any(len(values) > 1 and len(set(values)) == 1 for values in lists)
    assert any(len(values) > 1 and max(values) < 0 for values in lists)
    assert {0, 26, 4000} <= {value for values in lists for value in values}


@pytest.mark.parametrize("text", ["\n", " ", "0", "[]", '"', "(,)", "é\\", "1\n\n\n", '""', "-"])
def test_a_degenerate_example_is_mutated_and_reduced_without_an_exception(text):
    assert all(isinstance(mutant, str) for mutant in generate_mutants([text], 40))
    assert all(len(other) <= len(text) + 1 for other in TextMutator([text]).iter_reductions(text))


def test_arguments_and_files_change_but_options_and_file_names_do_not():
    case = Case("", 1, input=Input(b"", ("--top", "3", "a.txt"), (("a.txt", b"1 2\n"),)))
    mutator, random = InputMutator([case]), Random(1)
    inputs = [mutator.mutate_input(case, case, random) for _ in range(40)]
    assert {(i.args[0], i.args[2], i.files[0][0], i.stdin) for i in inputs} == {
        ("--top", "a.txt", "a.txt", b"")
    }
    assert len({int(case_input.args[1]) for case_input in inputs}) > 5
    assert len({case_input.files for case_input in inputs}) > 5


def test_a_generated_text_replaces_a_source_file_rather_than_stdin():
    assert replace_main_text(Input(b"old"), "new") == Input(b"new")
    source_input = Input(b"data", files=(("tournament-case/case.c", b"old"),))
    assert replace_main_text(source_input, "new") == Input(
        b"data", files=(("tournament-case/case.c", b"new"),)
    )


def test_the_cover_has_every_item_once_and_prefers_cheap_keys():
    sets = {"large": {1, 2, 3}, "first": {1, 2}, "redundant": {2}, "last": {2, 3}}
    cover = select_cover(sets, lambda key: 10 if key == "large" else 1)
    assert cover == {"first": {1, 2}, "last": {3}}
