import sys
from dataclasses import replace

import pytest

from tournament.cli.pvcheck import dispatch_command
from tournament.core.case import Status, SuiteFile
from tournament.kinds.pvcheck.kind import Pvcheck

EXAMPLE = Pvcheck.sample_class()["."]
KIND = Pvcheck()


@pytest.fixture
def read_cases(tmp_path):
    def read_cases(text):
        (tmp_path / "a.test").write_text(text)
        return KIND.read(SuiteFile("a.test", tmp_path / "a.test"))

    return read_cases


def test_a_case_contains_stdin_arguments_and_files(read_cases):
    [case] = read_cases(
        "# note\n[.TEST]\nname\n[.INPUT]\n1\n[.ARGS]\n-v\n.FILE\n[.FILE]\nx\n[A]\n2\n"
    )
    [(name, content)] = case.input.files
    assert (case.input.stdin, case.input.args, content) == (b"1\n", ("-v", name), b"x\n")
    assert (case.title, case.line, case.claimed) == ("name", 2, "[A]\n2\n")


def test_only_what_the_program_can_see_makes_a_new_case(read_cases):
    tests = ["[A]\n1", "[B]\n2", "[.FILE]\nunnamed\n[A]", "[.ARGS]\nx\n[A]", "[.INPUT]\nx\n[A]"]
    identities = [case.identity for case in read_cases("".join(f"[.TEST]\n{t}\n" for t in tests))]
    assert [identities.index(identity) for identity in identities] == [0, 0, 0, 3, 4]


def test_the_answer_keeps_the_named_sections_their_order_rule_and_precision(read_cases):
    [case] = read_cases("[.SECTIONS]\nA unordered\n[A]\nx 0.3\ny 0.7\n[B]\n3.14\n")
    answer = KIND.answer(case, "[DEBUG]\n9\n[A]\ny 0.6667\nx 0.3333\n[B]\n3.14159\n")
    assert KIND.accepts(answer, "[B]\n3.142\n[A]\nx 0.33\ny 0.7\n")
    assert not KIND.accepts(answer, "[B]\n3.15\n[A]\nx 0.33\ny 0.7\n")


@pytest.mark.parametrize(
    ("claimed", "actual", "expected"),
    [
        ("1.0 5", "1.04 6", "1.0 6"),
        ("9.99", "3.14159", "3.14"),
        ("1\n2", "1", "1"),
        ("1", "1 2\n3", "1 2\n3"),
        ("v[i] = 3", "v[i] = 4", "v[i] = 4"),
    ],
)
def test_the_reference_corrects_the_author(read_cases, claimed, actual, expected):
    [case] = read_cases(f"[A]\n{claimed}\n")
    output = f"[A]\n{actual}\n"
    assert not KIND.accepts(case.claimed, output)
    assert KIND.answer(case, output) == f"[A]\n{expected}\n"
    assert KIND.accepts(f"[A]\n{expected}\n", output)


@pytest.mark.parametrize(
    ("claimed", "actual", "expected", "out_of_tolerance"),
    [
        ("2.50", "2.5", "2.50", "2.54"),
        ("3.00", "3", "3.00", "3.04"),
        ("9.99", "2.5", "2.50", "2.54"),
        ("9.99", "3", "3.00", "3.04"),
        ("9.999", "25e-2", "0.250", "0.254"),
    ],
)
@pytest.mark.parametrize("options", ["", "[.SECTIONS]\nA unordered\n"])
def test_the_test_states_the_decimal_places(
    read_cases, options, claimed, actual, expected, out_of_tolerance
):
    [case] = read_cases(f"{options}[A]\n{claimed}\n")
    answer = KIND.answer(case, f"[A]\n{actual}\n")
    assert KIND.shown_answer(answer) == f"[A]\n{expected}\n"
    assert KIND.accepts(answer, f"[A]\n{actual}\n")
    assert KIND.accepts(answer, f"[A]\n{expected}\n")
    assert not KIND.accepts(answer, f"[A]\n{out_of_tolerance}\n")


def test_a_wrong_unordered_line_keeps_its_precision(read_cases):
    [case] = read_cases("[.SECTIONS]\nA unordered\n[A]\nx 9.9\ny 0.7\n")
    answer = KIND.answer(case, "[A]\ny 0.6667\nx 0.3333\n")
    assert KIND.accepts(answer, "[A]\nx 0.33\ny 0.67\n")


def test_a_section_that_the_reference_does_not_print_is_never_demanded(read_cases):
    [case] = read_cases("[A]\n1\n[MINE]\n")
    assert KIND.answer(case, "[A]\n1\n") == "[A]\n1\n"
    assert KIND.answer(case, "[B]\n1\n") is None


def test_output_that_is_not_text_is_no_answer(read_cases):
    [case] = read_cases("[A]\ncaff\n")
    assert KIND.answer(case, "[A]\ncaff\udce8\n") is None


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "holds no test"),
        ("[.TEST]\n[.INPUT]\n1\n", "expects no section"),
        ("[A]\n1\n[.INPUT] 5\n", "line 3: [.INPUT] is read as text"),
    ],
)
def test_malformed_cases(read_cases, text, reason):
    [case] = read_cases(text)
    assert (case.status, case.identity) == (Status.MALFORMED, "")
    assert reason in case.reason


def test_a_malformed_header_invalidates_only_its_own_test(read_cases):
    cases = read_cases("[.TEST]\n[A]\n[.TEST]\n[A]\n[B] # note\n[.TEST]\n[A]\n")
    assert [case.counts for case in cases] == [True, False, True]


def test_a_malformed_shared_header_invalidates_every_test(read_cases):
    cases = read_cases("[.SECTIONS] A unordered\n[.TEST]\n[A]\n[.TEST]\n[A]\n")
    assert [case.counts for case in cases] == [False, False]


def test_difference():
    assert KIND.difference("[A]\n1\n2\n3\n[B]\n[C]\n", "[A]\n1\n5\n[C]\n") == [
        "[A] line 2 is wrong: expected '2', got '5' (and 1 more)",
        "[B] is missing",
    ]


@pytest.mark.parametrize("titles", [False, True])
def test_published_tests_read_back_the_same(read_cases, titles):
    text = (EXAMPLE / "suites/careful.test").read_text()
    cases = [replace(case, expected=case.claimed) for case in read_cases(text)]
    published = KIND.publish("s", cases, titles)["s.test"].decode()
    reloaded = read_cases(published)
    assert [(c.input, c.claimed) for c in reloaded] == [(c.input, c.expected) for c in cases]
    assert ("capitals" in published) == titles


@pytest.mark.parametrize("title", ["a, b (published)", "#1 first", "[SUM]", "[.A] b", "v[i]"])
def test_a_published_name_contains_the_full_title(read_cases, title):
    [case] = read_cases("[A]\n1\n")
    published = KIND.publish("s", [replace(case, title=title, expected=case.claimed)], True)
    [reloaded] = read_cases(published["s.test"].decode())
    assert reloaded.title.endswith(title)
    assert reloaded.claimed == case.claimed


@pytest.mark.parametrize(
    ("name", "failed"), [("instructor", 0), ("careful", 0), ("ignores-case", 2), ("whole-mean", 2)]
)
def test_the_example_programs_do_what_their_names_say(tmp_path, name, failed):
    program = EXAMPLE / "implementations" / name / "main.py"
    arguments = ["-f", EXAMPLE / "suites/careful.test", "-l", tmp_path / "log", sys.executable]
    assert dispatch_command([*map(str, arguments), str(program)]) == failed


@pytest.mark.parametrize(
    ("output", "expected_text"),
    [
        ("1.04 3.0 4.0 5.0 6.0", "missing line: expected '2.0'"),
        ("1 9 2 3 4 5 6", "line 2 is unexpected: got '9'"),
        ("2.01 3.01 4.01 5.01 7", "missing line: expected '1.0' (and 1 more)"),
        ("1 3 2 4 5 6", "line 2 is wrong: expected '2.0', got '3' (and 1 more)"),
    ],
)
def test_a_missing_or_extra_line_does_not_make_the_later_lines_wrong(output, expected_text):
    expected, output = (
        "\n".join(["[A]", *text.split()]) for text in ("1.0 2.0 3.0 4.0 5.0 6.0", output)
    )
    assert Pvcheck().difference(expected, output) == [f"[A] {expected_text}"]
