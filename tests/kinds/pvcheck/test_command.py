import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tournament.core.text import MAX_FILE_BYTES

SINGLE_SECTION = "[A]\n1\n"
MAIN = [sys.executable, "-c", "from tournament.cli.pvcheck import main; main()"]


@pytest.mark.slow
def test_the_status_counts_failures_up_to_254(run_test_file):
    assert run_test_file(SINGLE_SECTION + "[.TEST]\n" * 3, program=["true"]).status == 3
    assert run_test_file(SINGLE_SECTION + "[.TEST]\n" * 256, program=["true"]).status == 254


def test_a_missing_file_and_a_missing_test(run_test_file):
    for flag in ("-f", "-c"):
        report = run_test_file(SINGLE_SECTION, SINGLE_SECTION, flag, "absent")
        assert (report.status, report.out) == (1, "pvcheck: absent: No such file or directory\n")
    assert [
        run_test_file(SINGLE_SECTION, SINGLE_SECTION, "-T", number).status for number in "012"
    ] == [2, 0, 2]


def test_bare_and_shortened_flags_after_the_program(run_pvcheck):
    Path("pvcheck.test").write_text("[A]\n")
    report = run_pvcheck(
        "run", "echo", "[A]", "--form", "json", "-t", "-L", "-T", "-c", "-l", "-v", "-e"
    )
    assert (report.status, len(report.tests)) == (0, 1)


def test_each_run_appends_a_line_to_the_log_in_the_home_directory(run_test_file):
    run_test_file(SINGLE_SECTION, SINGLE_SECTION)
    report = run_test_file(SINGLE_SECTION, "", "-F", "json")
    _, second = Path(".pvcheck.log").read_text().splitlines()
    assert json.loads(second) == json.loads(report.out)


def test_arguments_and_the_temporary_file(run_test_file):
    test = "[.ARGS]\n a 'b' \n.FILE\n[.FILE]\ndata\n"
    [result] = run_test_file(
        test, "", "-F", "json", shell_code='echo "$1"; echo "$2"; cat "$2"'
    ).tests
    word, path, content = result["output"].splitlines()
    assert (word, content, result["command_line"][-1]) == ("a 'b'", "data", "<temp.file>")
    assert path.endswith(".pvcheck.tmp")
    assert not Path(path).exists()


def test_jobs_run_together_and_report_in_order(run_test_file):
    # The first test can finish only after the second has started.
    test = "[A]\n[.TEST]\nwaits\n[.ARGS]\nr\n[.TEST]\nsignals\n[.ARGS]\nw\n"
    shell_code = 'if [ "$1" = r ]; then cat pipe; else echo > pipe; fi'
    subprocess.run(["mkfifo", "pipe"], check=True)
    report = run_test_file(test, "[A]\n", "-j", "2", "-F", "json", shell_code=shell_code)
    assert (report.status, [test["title"] for test in report.tests]) == (0, ["waits", "signals"])


@pytest.mark.parametrize("level", range(5))
def test_each_verbosity_adds_to_the_last(run_test_file, level):
    test = "[.TEST]\ntitle\n[.INPUT]\n1\n2\n3\n4\n5\nsixth\n[A]\n1\n[B]\n[C]\n"
    out = run_test_file(test, "[A]\n2\n[C]\n", "-v", str(level)).out
    facts = ["expected '1', got '2'", "B: missing section", "C: OK", "title", "sixth"]
    assert [fact for fact in facts if fact in out] == facts[: level + 1]
    assert ("(2 more lines)" in out) == (level == 3)


def test_errors_past_the_limit_are_counted(run_test_file):
    test, output = "[A]\n1\n1\n1\n", "[A]\n2\n2\n2\n"
    assert run_test_file(test, output).out.count("is wrong") == 3
    out = run_test_file(test, output, "-e", "3").out
    assert (out.count("is wrong"), "not listed: 1" in out) == (2, True)


def test_right_lines_but_too_few(run_test_file):
    assert "too few" in run_test_file("[A]\n1\n2\n", SINGLE_SECTION, "-v", "1").out
    assert "too few" not in run_test_file("[A]\n3\n2\n", SINGLE_SECTION, "-v", "1").out


def test_colour_is_applied_and_escape_sequences_in_data_are_escaped(run_test_file):
    assert "\x1b[32mA: OK" in run_test_file(SINGLE_SECTION, SINGLE_SECTION, "-C", "YES").out
    assert (
        "\x1b"
        not in run_test_file("[.TEST]\n\x1b[2J\n" + SINGLE_SECTION, "[A]\n\x1b[2J\n", "-v", "4").out
    )


def test_a_title_is_no_formula_in_csv(run_test_file):
    assert (
        "\r\n'=1+1,0,100.00\r\n"
        in run_test_file("[.TEST]\n=1+1\n" + SINGLE_SECTION, SINGLE_SECTION, "-F", "csv").out
    )


def test_a_header_with_text_after_it_gets_a_warning(run_test_file):
    report = run_test_file("[.INPUT]\n1\n[A] # the sum\n1\n")
    assert "pvcheck.test, line 3: [A] is read as text" in report.err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_other_encodings_and_newlines_are_accepted(run_test_file, encoding, newline):
    text = "[.INPUT]\n[A]x\ncaffè\n[A]\ncaffè\n".replace("\n", newline)
    assert run_test_file(text.encode(encoding), shell_code="cat").status == 0


def test_input_past_the_limits_is_refused(run_test_file):
    assert "larger than the limit" in run_test_file(b"\n" * (MAX_FILE_BYTES + 1)).out
    assert "pass the limit" in run_test_file("[A]\n" + "x" * 200_000 + "\n[.TEST]" * 2000).out
    assert "line 2: holds a NUL byte" in run_test_file("[.ARGS]\nan argument with \0 in it\n").out


def test_info_and_export(run_pvcheck):
    Path("t").write_text("[.TEST]\na b.c\n[.FILE]\n2\n[.INPUT]\n1\n" + "[.TEST]\n" * 9)
    lines = run_pvcheck("info", "t").out.splitlines()
    assert (lines[0], lines[-1]) == (" 1 a b.c", "10 Test-10")
    assert [run_pvcheck("export", number, "t").status for number in ("1", "2", "11")] == [0, 1, 2]
    assert Path("a_b.c.dat").read_text() == "1\n2\n"
    Path("t").write_text("[.INPUT]\n")
    assert (run_pvcheck("info", "t").out, run_pvcheck("export", "1", "t").status) == (
        "1 NoName\n",
        0,
    )
    assert Path("NoName.dat").read_text() == ""


def test_the_commands_import_nothing_heavy():
    code = "import sys, tournament.cli.pvcheck, tournament.cli.testing; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "numpy", "pydantic", "jinja2", "typer"} & set(loaded)


def test_a_fault_is_one_line(tmp_path):
    (tmp_path / "pvcheck.test").write_text(SINGLE_SECTION)
    argv = [*MAIN, "-l", ".", "true"]
    process = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)
    assert (process.returncode, len(process.stderr.splitlines())) == (1, 1)


def test_an_ascii_locale_changes_nothing(tmp_path):
    (tmp_path / "pvcheck.test").write_bytes("[.TEST]\ncittà\n[.ARGS]\nè\n[A]\nè\n".encode())
    argv = [*MAIN, "-l", "log", "-F", "csv", "printf", "[A]\\n%s"]
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"}
    assert "città,0,100.00" in subprocess.check_output(argv, cwd=tmp_path, env=ascii_only).decode()
