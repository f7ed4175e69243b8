"""Tests of the private feedback files. Their replay commands run in a real shell."""

import shutil
import subprocess
from dataclasses import replace

from tests.report.factories import (
    BLANK,
    HORN,
    OFF_BOARD,
    SCRABBLE,
    make_pairs_case,
    make_pairs_results,
    make_results,
    make_scrabble_case,
    make_scrabble_results,
    replace_program_result,
)
from tournament.core.entrant import Entrant
from tournament.core.observation import FailureDetails, Observation
from tournament.core.verdict import Verdict
from tournament.grading.diagnosis.groups import add_failure_groups
from tournament.kinds.pairs.kind import Pairs
from tournament.report.feedback.files import list_feedback_files, write_feedback_files

AUTHOR, SUBJECT = Entrant("author", is_staff=True), Entrant("subject")


def run_shell_command(command, directory):
    return subprocess.run(
        ["sh", "-c", command], cwd=directory, capture_output=True, timeout=20
    ).stdout


def generate_feedback(results, output_directory, name="subject"):
    program_results = add_failure_groups(
        results.kind, results.entrants, results.cases, results.program_results
    )
    write_feedback_files(
        output_directory / "feedback", replace(results, program_results=program_results), {}
    )
    return (output_directory / "feedback" / f"{name}.txt").read_text()


def read_all_text(output_directory):
    return "".join(path.read_text() for path in output_directory.rglob("*") if path.is_file())


def extract_replay_command(feedback_text):
    return feedback_text.partition("  replay:")[2].partition("\n")[2]


def make_failure_results(kind, cases, failure_by_number):
    """Return results in which SUBJECT fails `cases` as in `failure_by_number` (1-based keys)."""
    failures = {("author", number): failure for number, failure in failure_by_number.items()}
    return make_results(kind, [AUTHOR, SUBJECT], {"author": cases}, {"subject": failures})


def test_feedback_includes_private_details(tmp_path):
    text = generate_feedback(
        replace_program_result(make_scrabble_results(), "crashes", notes=("\x1b[2J",)),
        tmp_path,
        "crashes",
    )
    for part in ("problem", "advice", "build log", "stderr"):
        assert f"private {part}" in text
    assert "killed by signal 11" in text
    assert "\x1b" not in text
    feedback_by_name = {path.stem: path.read_text() for path in (tmp_path / "feedback").iterdir()}
    assert "Case 2 (tests.in, line 40) is unfair: it needs two Zs" in feedback_by_name["correct"]
    assert "gives a blank in the play the value of its letter" in feedback_by_name["Counts Blanks"]
    assert "3 passed" in feedback_by_name["correct"] and "= 7 points" in feedback_by_name["correct"]
    assert "private" not in feedback_by_name["correct"]


def test_the_command_replays_the_failure(tmp_path):
    text = generate_feedback(make_scrabble_results(), tmp_path, "Counts Blanks")
    assert run_shell_command(extract_replay_command(text), tmp_path) == BLANK.input.stdin


def test_an_order_dependent_failure_replays_every_case_of_its_launch(tmp_path):
    results = make_failure_results(SCRABBLE, [HORN, BLANK, OFF_BOARD], {2: "0"})
    launch_cases = {1: results.cases[:2]}
    text = generate_feedback(
        replace_program_result(results, "subject", launch_cases=launch_cases), tmp_path
    )
    assert "number 2 of the 2 cases" in text
    assert (
        run_shell_command(extract_replay_command(text), tmp_path)
        == HORN.input.stdin + BLANK.input.stdin
    )


def test_a_bug_is_shown_once_by_its_smallest_case_and_a_single_crash_is_shown_too(tmp_path):
    cases = [make_pairs_case(b"7 " * (50 - n) + b"\n", f"{n + 2}\n") for n in range(50)]
    failure_by_number = {n + 1: f"Sum: {n + 2}\n" for n in range(49)} | {50: Verdict.CRASH}
    text = generate_feedback(make_failure_results(Pairs(), cases, failure_by_number), tmp_path)
    assert text.count("  replay:") == 2
    assert "prompt, banner or label. (49 failures)" in text
    assert "* author, case 49: wrong" in text
    assert "private stderr" in text


def test_a_long_input_is_attached_only_to_the_failing_students_feedback(tmp_path):
    case = make_pairs_case(b"long\n" * 10_000, "1\n")
    text = generate_feedback(make_pairs_results("2\n", case), tmp_path)
    files = list_feedback_files(tmp_path / "feedback", ["subject", "Writes Tests"])
    assert list(files["Writes Tests"]) == ["Writes Tests.txt"]
    student_directory = tmp_path / "home"
    for name, path in files["subject"].items():
        (student_directory / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, student_directory / name)
    shutil.rmtree(tmp_path / "feedback")
    assert run_shell_command(extract_replay_command(text), student_directory) == case.input.stdin


def test_a_hidden_case_is_only_counted(tmp_path):
    secret = make_pairs_case(
        b"SECRET input\n" * 2000, "SECRET answer", title="SECRET title", hidden=True
    )
    cases = [replace(secret, file="SECRET.in", ruled=True), make_pairs_case(b"1\n", "2\n")]
    text = generate_feedback(
        make_failure_results(Pairs(), cases, {1: "SECRET output", 2: "3\n"}), tmp_path
    )
    assert "1 hidden case" in text and "case 2: wrong" in text
    assert "SECRET" not in read_all_text(tmp_path)


def test_a_failure_in_a_launch_with_a_hidden_case_is_only_counted(tmp_path):
    results = make_failure_results(
        SCRABBLE, [replace(HORN, hidden=True), BLANK], {2: "echoed (8 6 H)"}
    )
    text = generate_feedback(
        replace_program_result(results, "subject", launch_cases={1: results.cases}), tmp_path
    )
    assert "1 case in a launch with hidden cases" in text
    assert "(8 6 H)" not in read_all_text(tmp_path)


def test_a_round_that_reveals_counts_shows_no_case(tmp_path):
    results = make_pairs_results(
        "SECRET output", make_pairs_case(b"SECRET\n", "SECRET", claimed="1", disputed=True)
    )
    results = replace(results, settings=results.settings.model_copy(update={"reveal": "counts"}))
    assert "It failed 1 case." in generate_feedback(results, tmp_path)
    assert "SECRET" not in read_all_text(tmp_path)


def test_a_memory_report_keeps_its_headline_and_stack_amid_other_text(tmp_path):
    report = (
        "==7==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x60\n"
        "    #0 0x55 in total /tmp/x/sum.c:12\nSUMMARY: AddressSanitizer: heap-buffer-overflow\n"
    )
    observation = Observation(status=1, stderr="debug\n" * 300 + report + "Shadow bytes\n" * 300)
    results = replace_program_result(
        make_pairs_results(Verdict.MEMORY_ERROR), "subject", observations=[observation]
    )
    text = generate_feedback(results, tmp_path)
    assert "heap-buffer-overflow on address" in text and "in total /tmp/x/sum.c:12" in text
    assert "at sum.c, line 12" in text


def test_a_checkers_message_for_the_student_is_shown_and_that_for_staff_is_not(tmp_path):
    observation = Observation(
        "8", failure_details=FailureDetails(("the path is not shortest",), "for staff only")
    )
    text = generate_feedback(
        replace_program_result(make_pairs_results("8"), "subject", observations=[observation]),
        tmp_path,
    )
    assert "the path is not shortest" in text and "for staff only" not in text


def test_a_suite_with_zero_based_coordinates_gets_a_hint(tmp_path):
    cases = [make_scrabble_case(f"(7 7 {a}) (7 8 {b})", "illegal") for a, b in ("AT", "GO", "ME")]
    results = make_results(SCRABBLE, [SUBJECT], {"subject": cases}, {})
    assert "counted from 0" in generate_feedback(results, tmp_path)
