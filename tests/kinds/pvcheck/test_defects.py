"""One regression test for each defect of pvcheck 0.1.6."""

import json
import os
import shutil
import subprocess
from itertools import permutations
from pathlib import Path

import psutil
import pytest

from tournament.core.errors import Fault

SINGLE_SECTION = "[A]\n1\n"
TWO_TESTS = "[.TEST]\nfirst\n[A]\n1\n[.TEST]\nsecond\n[B]\n2\n"
needs_valgrind = pytest.mark.skipif(
    not (shutil.which("valgrind") and shutil.which("gcc")), reason="needs valgrind and gcc"
)


def compile_c(body):
    source = f'#include <stdio.h>\n#include <stdlib.h>\nint main(void) {{ puts("[A]"); {body} }}'
    subprocess.run(["gcc", "-w", "-xc", "-", "-o", "main"], input=source.encode(), check=True)
    return ["./main"]


def test_status_of_a_single_test(run_test_file):
    assert run_test_file(TWO_TESTS, SINGLE_SECTION, "-T", "1").status == 0
    assert run_test_file(TWO_TESTS, SINGLE_SECTION, "-T", "2").status == 1


def test_unordered_lines_pass_whenever_a_full_pairing_exists(run_test_file):
    for expected in permutations(["3.1\n", "3.14\n"]):
        for actual in permutations(["3.1\n", "3.14\n"]):
            test = "[.SECTIONS]\nA unordered\n[A]\n" + "".join(expected)
            assert run_test_file(test, "[A]\n" + "".join(actual)).status == 0


def test_csv_has_a_code_for_the_output_limit(run_test_file):
    assert (
        run_test_file(SINGLE_SECTION, SINGLE_SECTION, "-F", "csv", "-L", "1").out
        == "TEST,CODE,A\r\n,5,0\r\nTOTAL,,0.00\r\n"
    )


@pytest.mark.parametrize(
    ("output_command", "message"),
    [
        ("yes | head -c 100000000", "TOO MANY OUTPUT LINES"),
        ("yes | head -c 100000000 >&2", "TOO MANY OUTPUT LINES"),
        ("head -c 100000000 /dev/zero", "TOO MUCH OUTPUT (over 8 MB)"),
    ],
)
def test_excessive_output_is_stopped_at_the_limit(run_test_file, output_command, message):
    [test] = run_test_file(
        SINGLE_SECTION, "", "-F", "json", shell_code=f"{output_command}; touch finished"
    ).tests
    assert test["error_message"] == message
    assert not Path("finished").exists()


def test_a_timeout_kills_child_processes(run_test_file):
    report = run_test_file(
        SINGLE_SECTION, "", "-t", "0.5", shell_code="sleep 20 & echo $! > child; wait"
    )
    assert "TIMEOUT" in report.out
    try:
        child = psutil.Process(int(Path("child").read_text()))
        if child.status() != psutil.STATUS_ZOMBIE:
            psutil.wait_procs([child], timeout=2)
        assert child.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        pass


@pytest.mark.parametrize(
    ("program", "reason"),
    [("plain", "not executable"), ("folder", "directory"), ("bare", "#!"), ("crlf", "line ends")],
)
def test_a_program_that_cannot_start_fails_each_test(run_test_file, program, reason):
    Path("folder").mkdir()
    for name, text, mode in [("plain", "", 0o644), ("bare", "echo\n", 0o755)]:
        Path(name).write_text(text)
        Path(name).chmod(mode)
    Path("crlf").write_bytes(b"#!/bin/sh\r\n")
    Path("crlf").chmod(0o755)
    report = run_test_file(TWO_TESTS, "", "-F", "json", program=[f"./{program}"])
    assert report.status == 2
    assert [reason in test["error_message"] for test in report.tests] == [True, True]


def test_a_directory_as_test_file_or_log(run_test_file):
    Path("folder").mkdir()
    report = run_test_file(SINGLE_SECTION, SINGLE_SECTION, "-f", "folder")
    assert (report.status, report.out) == (1, "pvcheck: folder: Is a directory\n")
    with pytest.raises(Fault, match="cannot open the log folder: Is a directory"):
        run_test_file(SINGLE_SECTION, SINGLE_SECTION, "-l", "folder")


def test_a_latin_1_test_file(run_test_file):
    assert run_test_file("# però\n[A]\ncaffè\n".encode("latin-1"), "[A]\ncaffè\n").status == 0


def test_a_byte_order_mark_before_a_comment(run_test_file):
    [test] = run_test_file("\ufeff# see [B]\n" + SINGLE_SECTION, SINGLE_SECTION, "-F", "json").tests
    assert list(test["sections"]) == ["A"]


def test_invalid_utf_8_in_the_output_matches_nothing(run_test_file):
    report = run_test_file("[A]\ncaff\n", b"[A]\ncaff\xe8\n")
    assert report.status == 1
    assert "got 'caff\\xe8'" in report.out


@pytest.mark.parametrize("text", ["", "# only a comment\n"])
def test_an_empty_file(run_test_file, text):
    report = run_test_file(text)
    assert report.status == 1
    assert "pvcheck.test: holds no test" in report.out


def test_a_test_with_nothing_expected(run_test_file):
    for shell_code, status, counts in [("", 0, ["2", "0", "0"]), ("exit 1", 2, ["0", "0", "2"])]:
        report = run_test_file("[.TEST]\n[.TEST]\n", shell_code=shell_code)
        assert (report.status, report.out.split()[-4:]) == (status, ["<program>", *counts])


def test_brackets_inside_a_line_of_a_test_file(run_test_file):
    text = "[.TEST]\nset v[i]\n[.INPUT]\nv[i] = 3\n[.FILE]\nw[j] = 4\n"
    [test] = run_test_file(text, "", "-F", "json").tests
    assert (test["title"], test["input_text"]) == ("set v[i]", "v[i] = 3\n")
    assert (test["file_text"], test["sections"]) == ("w[j] = 4\n", {})


def test_brackets_inside_an_expected_line(run_test_file):
    test = "[A]\nv[i] = 3\n[B]\n1\n"
    assert run_test_file(test, "[A]\nv[i] = 99\n[B]\n1\n").status == 1
    assert run_test_file(test, "[A]\nv[i] = 3\nEnter n: [B]\n1\n").status == 0


def test_comments_and_blank_lines_never_reach_the_program(run_test_file):
    text = "[.INPUT]\na\n\n# b\nc\n[.ARGS]\n.FILE\n[.FILE]\n\nd\n #e\n"
    [test] = run_test_file(text, "", "-F", "json", shell_code='cat - "$1"').tests
    assert test["output"] == "a\nc\nd\n"


@pytest.mark.parametrize(
    ("expected", "actual"),
    [("10", "1_0"), ("10", "\u0661\u0660"), ("10.0", "1_0.0"), ("10.0", "\u0661\u0660")],
)
def test_numbers_use_ascii_digits_alone(run_test_file, expected, actual):
    assert run_test_file(f"[A]\n{expected}\n", f"[A]\n{actual}\n").status == 1


@pytest.mark.parametrize(("name", "file"), [("x/y", "x_y"), ("../up", ".._up"), ("/no/x", "_no_x")])
def test_export_stays_in_the_current_directory(run_pvcheck, name, file):
    Path("t").write_text(f"[.TEST]\n{name}\n[.INPUT]\n1\n")
    assert run_pvcheck("export", "1", "t").status == 0
    assert Path(f"{file}.dat").read_text() == "1\n"


def test_html_escapes_everything(run_test_file):
    page = run_test_file(
        '[.TEST]\n"q" <u>\n[.INPUT]\n<s>\n[A]\n<i>\n', "[A]\n<b>\n", "-F", "html"
    ).out
    for tag in "usib":
        assert f"<{tag}>" not in page
        assert f"&lt;{tag}&gt;" in page
    assert '"q"' not in page


def test_html_when_the_first_execution_fails(run_test_file):
    report = run_test_file(TWO_TESTS, "", "-F", "html", "-l", "log", shell_code="exit 3")
    assert (report.status, report.out.count("ERROR CODE 3")) == (2, 2)
    assert report.out.endswith("</html>\n")
    assert len(json.loads(Path("log").read_text())["tests"]) == 2


def test_html_when_tests_expect_different_sections(run_test_file):
    report = run_test_file(TWO_TESTS, "[A]\n1\n[B]\n2\n", "-F", "html")
    assert (report.status, report.out.count("100.00"), report.out.count("<td></td>")) == (0, 2, 2)


def test_html_shows_stderr_and_what_a_missing_section_should_hold(run_test_file):
    page = run_test_file(
        "[A]\nwanted\n", "", "-F", "html", shell_code="printf 'a%s' '<clue>' >&2"
    ).out
    assert "a&lt;clue&gt;</pre>" in page
    assert "<pre>wanted</pre>" in page


def test_html_shows_what_was_printed_before_a_timeout(run_test_file):
    page = run_test_file(
        SINGLE_SECTION, "got this far\n", "-F", "html", "-t", "0.5", shell_code="sleep 5"
    ).out
    assert "got this far" in page


def test_html_numbers_expected_and_actual_unordered_lines_separately(run_test_file):
    test = "[.SECTIONS]\nA unordered\n[A]\nlost\nx\ny\n"
    page = run_test_file(test, "[A]\ny\nstray\nx\n", "-F", "html").out
    assert "<td>1</td><td><code>lost</code>" in page
    assert "<td>2</td><td><code>stray</code>" in page


def test_a_sanitizer_report_fails_the_test_and_says_so(run_test_file):
    report = "==7==ERROR: LeakSanitizer: detected memory leaks"
    result = run_test_file(SINGLE_SECTION, SINGLE_SECTION, shell_code=f"echo '{report}' >&2")
    assert result.status == 1
    assert "MEMORY_ERROR" in result.out


def test_html_quotes_a_surplus_line(run_test_file):
    assert (
        "<code>surplus</code>"
        in run_test_file(SINGLE_SECTION, SINGLE_SECTION + "surplus\n", "-F", "html").out
    )


@pytest.mark.parametrize(("output", "counts"), [(SINGLE_SECTION, "0 2 0"), ("[A]\n2\n", "0 0 2")])
def test_the_worst_outcome_wins_in_the_summary(run_test_file, output, counts):
    report = run_test_file("[A]\n1\n[B]\n[.TEST]\n[.TEST]\n", output)
    assert report.out.split()[-4:] == ["<program>", *counts.split()]


def test_csv_keeps_sections_named_test_and_code(run_test_file):
    rows = run_test_file("[TEST]\n[CODE]\n", "[TEST]\n", "-F", "csv").out.splitlines()
    assert rows[:2] == ["TEST,CODE,TEST,CODE", ",0,100.00,MISS"]


@pytest.mark.slow
@needs_valgrind
def test_valgrind_checks_every_test_despite_a_config(run_test_file):
    Path("config").write_text("[.TEST]\n[A]\n")
    program = compile_c('puts("[VALGRIND]\\n[B]"); malloc(5);')
    report = run_test_file(
        "[.TEST]\n[A]\n", "", "-V", "-c", "config", "-F", "json", program=program
    )
    assert report.status == 2
    for test in report.tests:
        in_use, usage = test["sections"]["VALGRIND"]["generated"]
        assert "in use at exit: 5 bytes" in in_use
        assert "total heap usage" in usage


@needs_valgrind
def test_valgrind_reports_a_memory_error(run_test_file):
    report = run_test_file(
        "[A]\n", "", "-V", program=compile_c("int *p = malloc(4); p[1] = 1; free(p);")
    )
    assert report.status == 1
    assert "ERROR SUMMARY: 1 errors" in report.out


@pytest.mark.slow
@needs_valgrind
def test_valgrind_names_an_absent_program_and_its_lines_do_not_count(run_test_file):
    [test] = run_test_file(SINGLE_SECTION, "", "-V", "-F", "json", program=["./absent"]).tests
    assert test["error_message"] == "FAILED TO RUN THE FILE './absent' (the file does not exist)"
    assert run_test_file("[A]\n", "", "-V", "-L", "1", program=compile_c("")).status == 0


def test_absent_valgrind_is_named(run_test_file, monkeypatch):
    monkeypatch.setenv("PATH", os.getcwd())
    with pytest.raises(Fault, match="needs valgrind"):
        run_test_file(SINGLE_SECTION, SINGLE_SECTION, "-V")


def test_only_the_first_word_selects_a_command(run_pvcheck):
    Path("pvcheck.test").write_text("[A]\n")
    assert run_pvcheck("echo", "[A]", "info").status == 0


@pytest.mark.parametrize(
    "flag", [("-t", "-1"), ("-t", "nan"), ("-e", "0"), ("-L", "x"), ("-v", "5")]
)
def test_a_bad_flag_value(run_pvcheck, flag):
    report = run_pvcheck(*flag, "true")
    assert report.status == 2
    assert f"error: argument {flag[0]}" in report.err
    assert flag[1] in report.err.splitlines()[-1]
    assert os.listdir() == []


def test_an_absolute_test_file(run_test_file):
    path = os.path.abspath("pvcheck.test")
    assert (
        json.loads(run_test_file(SINGLE_SECTION, SINGLE_SECTION, "-F", "json", "-f", path).out)[
            "test_file"
        ]
        == path
    )
