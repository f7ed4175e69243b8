from dataclasses import replace

import pytest

import tournament
from tests.classroom import write_files
from tests.end_to_end.documented_examples import get_failed_verdicts
from tournament.cli.testing import run_tests
from tournament.core.case import Status
from tournament.course.intake.files import scan_tree
from tournament.course.intake.suites import find_suite_files
from tournament.kinds.inline.directives import extract_directives
from tournament.kinds.inline.kind import Inline, InlineSettings

SAMPLE = Inline.sample_class()["."]


@pytest.fixture
def read_cases(tmp_path_factory):
    def read_cases(files, **settings):
        kind = Inline(InlineSettings(**settings))
        class_directory = write_files(tmp_path_factory.mktemp("class"), {"secret.out": "another's"})
        suite_files = scan_tree(write_files(class_directory / "suite", files)).files
        return [
            case
            for file in find_suite_files(suite_files, kind.naming, [])
            for case in kind.read(file)
        ]

    return read_cases


@pytest.mark.parametrize(
    ("text", "stdin", "claimed"),
    [
        ("print 1\n", b"", ""),
        ("//INPUT: a \nx // note CHECK:1\n// INPUT:b\n// CHECK: 2\n", b" a \nb", "1\n 2"),
        ("// CHECK:\n// CHECK:1\n// CHECK:", b"", "\n1\n"),
        ('print "CHECK:1" // no directive\n', b"", ""),
        ("// CHECK:INPUT:// x\n", b"", "INPUT:// x"),
        ("// INPUT_FILE: ../in/a.ins\n// CHECK_FILE:a.out\n", b"\xff\n", "1\n2\n"),
    ],
)
@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16")])
def test_directives(read_cases, text, stdin, claimed, newline, encoding):
    files = {"t/a.in": text, "t/a.out": "1\n2\n"}
    encoded_files = {
        name: content.replace("\n", newline).encode(encoding) for name, content in files.items()
    }
    (case,) = read_cases(encoded_files | {"in/a.ins": b"\xff\n"})
    assert (case.input.stdin, case.claimed) == (stdin, claimed)


def test_a_program_gets_the_source_without_its_name_or_its_answer(read_cases):
    text = "# CHECK:7\nprint(7)  # CHECK:8\n# so\n# CHECK:9\n"
    (case,) = read_cases(
        {"tests/secret.py": text, "tests/x.out": ""}, comment="#", inputs="tests/*"
    )
    assert case.input.files == (("tournament-case/case.py", b"#\nprint(7)  #\n# so\n"),)
    assert case.input.env == (("CASE", "tournament-case/case.py"),)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("\n// CHECK_FILE:../secret.out", "a.in, line 2: CHECK_FILE names '../secret.out', which"),
        ("// INPUT_FILE:/etc/passwd", "a.in, line 1: INPUT_FILE names '/etc/passwd', which"),
        ("// CHECK:1\n// CHECK_EMPTY:", "a.in, line 2: a test with CHECK_EMPTY can have no"),
        ("// CHECK:1\n// CHECK_FILE:a.in", "a.in, line 2: a test with CHECK_FILE can have no"),
    ],
)
def test_malformed_cases(read_cases, text, reason):
    (case,) = read_cases({"a.in": text})
    assert case.status is Status.MALFORMED and case.reason.startswith(reason)


@pytest.mark.parametrize("expected", ["", "\n", " a\n\nCHECK:b ", "a\rb", "\0\udcff"])
@pytest.mark.parametrize("inputs", ["*.c", "tests/*"])
def test_a_published_case_reads_back_the_same(read_cases, expected, inputs):
    (case,) = read_cases({"tests/a.c": "// INPUT:1\nx // CHECK:2\n\n// CHECK:3"}, inputs=inputs)
    case = replace(case, expected=expected, title="a-9" * 40)
    (reloaded_case,) = read_cases(
        Inline(InlineSettings(inputs=inputs)).publish("s", [case], True), inputs=inputs
    )
    assert (reloaded_case.input, reloaded_case.claimed, reloaded_case.title) == (
        case.input,
        expected,
        case.title,
    )


@pytest.mark.slow
def test_the_sample_class(tmp_path):
    results = tournament.run(SAMPLE, out=tmp_path / "out")
    assert len(results.cases) == 12 and not any(case.disputed for case in results.cases)
    assert get_failed_verdicts(results) == {
        "instructor": {},
        "careful": {},
        "rounds-down": {"careful/negative-dividend": "wrong", "careful/negative-divisor": "wrong"},
        "reads-lines": {"careful/two-on-a-line": "crash", "rounds-down/empty-line": "crash"},
    }


def test_testing_runs_inline_cases(tmp_path, capsys):
    write_files(
        tmp_path, {"a.in": "echo 1 # CHECK:1\n# CHECK:", "b.in": "cat # INPUT:2\n# CHECK:3"}
    )
    assert run_tests(["sh", str(tmp_path), "--kind", "inline", "--comment", "#"]) == 1
    stdout_text = capsys.readouterr().out
    assert (
        stdout_text.startswith("FAIL b.in: expected '3', got '2'")
        and "1 of 2 passed" in stdout_text
    )


def test_blank_lines_after_the_last_directive_are_ignored():
    plain, spaced = (
        extract_directives(f"1 print\n// CHECK:1\n{line_suffix}", "//")[0]
        for line_suffix in ("", "\n \n")
    )
    assert plain == spaced == "1 print\n"
