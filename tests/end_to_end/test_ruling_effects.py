"""The predicted effect of each ruling, against a run in which that ruling is made."""

import pytest

import tournament
from tests.classroom import write_files
from tournament.grading.review.ruling_effects import RulingSimulator
from tournament.report.staff.ruling_lists import list_applied_rulings, list_ruling_options

pytestmark = pytest.mark.slow

SETTINGS = 'kind = "pairs"\nreference = "instructor"\n[scoring]\nmin_cases = 0\n[rulings]\n'
LONG_ANSWER = "x" * 21_000


def make_program(shell_cases=""):
    return f"#!/bin/sh\nread n\ncase $n in {shell_cases} *) echo $n;; esac\n"


def get_scores(results):
    students = results.standings[~results.standings["staff"]]
    return {name: (row["total"], row["rank"]) for name, row in students.iterrows()}


def summarize_effect(effect):
    return {c.name: ((c.old_score, c.old_rank), (c.new_score, c.new_rank)) for c in effect.changes}


def test_each_suggested_ruling_has_its_predicted_effect(tmp_path):
    """The author disputes both cases. On case 2, most programs outvote the reference."""
    programs = {
        "instructor": make_program(),
        "author": make_program(f"1) echo {LONG_ANSWER};; 2) echo two;;"),
        "agrees": make_program("2) echo two;;"),
        "agrees-too": make_program("2) echo two;; 1) exit 3;;"),
        "correct": make_program(),
    }
    files = {f"implementations/{name}/run-stdin-test": text for name, text in programs.items()}
    for name, claimed in (("author/1", LONG_ANSWER), ("author/2", "two"), ("correct/3", "3")):
        files |= {f"suites/{name}.in": f"{name[-1]}\n", f"suites/{name}.out": f"{claimed}\n"}
    class_directory = write_files(tmp_path / "class", files)

    def run_with_ruling(line):
        (class_directory / "tournament.toml").write_text(f"{SETTINGS}{line}\n")
        return tournament.run(class_directory, out=tmp_path / "results")

    results = run_with_ruling("")
    old_scores, simulator = get_scores(results), RulingSimulator(results)
    options = {
        (item.case.number, option.label): option
        for item in results.review_items
        if item.case
        for option in list_ruling_options(simulator, item)
    }
    assert len(options) == 6
    assert all(len(option.line) < 80 for option in options.values())
    # The author's case 1 stops breaking "agrees-too", and two programs lose a pass.
    assert options[1, "Strike it"].effect.moved_points == 3
    for (number, label), option in options.items():
        ruled_results = run_with_ruling(option.line)
        actual_changes = {
            name: (old_scores[name], score)
            for name, score in get_scores(ruled_results).items()
            if score != old_scores[name]
        }
        assert summarize_effect(option.effect) == actual_changes, (number, label)
        assert number not in [item.case.number for item in ruled_results.review_items if item.case]
        (ruling,) = list_applied_rulings(RulingSimulator(ruled_results), ruled_results)
        is_upheld = label == "Uphold its author"
        assert list(ruling.failing_references) == ["instructor"] * is_upheld
        assert any("instructor fails" in text for text in ruled_results.warnings) == is_upheld
        if is_upheld and number == 1:
            assert summarize_effect(ruling.effect) == actual_changes

    write_files(class_directory, {"suites/author/1.out": "changed\n"})
    (warning,) = run_with_ruling(options[1, "Uphold its author"].line).warnings
    assert "changes nothing" in warning
