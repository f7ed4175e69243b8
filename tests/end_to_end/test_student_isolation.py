"""One student's submission never lowers a classmate's grade and never aborts the run."""

import pytest

import tournament
from tests.classroom import read_csv_records, write_files
from tests.end_to_end.documented_examples import get_failed_verdicts

pytestmark = pytest.mark.slow

SETTINGS = 'kind = "pairs"\nrun = "sh main.sh"\nreference = "instructor"\n'
DOUBLING_SCRIPT = "read n; echo $((n * 2))\n"
HANGS_ON_NEGATIVES_SCRIPT = "read n; [ $n -ge 0 ] || exec sleep 5; echo $((n * 2))\n"


@pytest.fixture
def run_class(tmp_path):
    def write_and_run_class(programs, files, settings=""):
        files = files | {f"implementations/{n}/main.sh": text for n, text in programs.items()}
        write_files(tmp_path / "class", files | {"tournament.toml": SETTINGS + settings})
        return tournament.run(tmp_path / "class", out=tmp_path / "out")

    return write_and_run_class


@pytest.mark.parametrize("hanging_program", ["classmate", "instructor", "validator"])
def test_timeouts_on_one_suite_do_not_skip_other_suites(run_class, hanging_program):
    negatives = [*range(-1, -7, -1), *range(-1000, -1060, -1)]
    files = {f"suites/author/{n}.in": f"{n}\n" for n in negatives}
    files |= {"suites/instructor/a.in": "100\n", "validator/run-stdin-test": DOUBLING_SCRIPT}
    programs = {"classmate": DOUBLING_SCRIPT, "instructor": DOUBLING_SCRIPT}
    if hanging_program == "validator":
        files["validator/run-stdin-test"] = HANGS_ON_NEGATIVES_SCRIPT
    else:
        programs[hanging_program] = HANGS_ON_NEGATIVES_SCRIPT
    results = run_class(programs, files, 'validator = "validator"\n[limits]\ntimeout = 0.1')
    assert results.standings.loc["classmate", "staff_passed"] == 1


def test_a_reference_that_always_hangs_stops_the_run(run_class):
    files = {f"suites/{name}/{n}.in": f"{name} {n}\n" for name in "ab" for n in range(11)}
    with pytest.raises(tournament.UsageError, match="the reference timed out on each of 20"):
        run_class(
            {"instructor": "exec sleep 5", "a": DOUBLING_SCRIPT}, files, "[limits]\ntimeout = 0.1"
        )


def test_a_missing_file_may_have_a_toolchains_name(run_class):
    files = {"suites/instructor/a.in": "", "suites/instructor/a.args": "no-such-file"}
    files |= {"suites/author/a.in": "", "suites/author/a.args": "mlton"}
    files |= {f"suites/{name}/a.status": "1" for name in ("instructor", "author")}
    results = run_class({"instructor": 'cat "$1"', "wrong-status": 'cat "$1"; exit 0'}, files)
    assert results.complete
    assert get_failed_verdicts(results)["wrong-status"] == {
        "instructor/a": "wrong",
        "author/a": "wrong",
    }


def test_a_case_earns_nothing_from_build_artifacts_or_a_file_name_on_stdin(run_class, tmp_path):
    cat_script = "read name; cat $name 2> /dev/null || echo missing\n"
    files = {"implementations/builds/Makefile": "all:\n\techo secret > test; mkdir out\n"}
    files["implementations/documents/NOTES.md"] = "secret\n"
    for name in ("test", "out", "data"):
        files |= {f"suites/author/{name}.in": f"{name}\n"}
        files |= {f"suites/author/{name}.files/{name}": "brought\n"}
    files["suites/author/absent.in"] = "NOTES.md\n"
    programs = dict.fromkeys(["instructor", "builds", "documents", "plain", "bare"], cat_script)
    results = run_class(programs, files, '[scoring]\nscheme = "balanced"')
    assert {name: failed for name, failed in get_failed_verdicts(results).items() if failed} == {
        "builds": {"author/out": "unjudged", "author/test": "unjudged"},
        "documents": {"author/absent": "unjudged"},
    }
    assert set(results.standings.loc[list(programs), "defence"]) == {100}
    assert not any(b"secret" in page.read_bytes() for page in tmp_path.glob("out/site/*/*"))


def test_students_who_share_a_bug_cannot_outvote_a_staff_case(run_class):
    buggy_template = "read n; [ $n = 7 ] && n=0; echo $((n * 2)) # {}\n"
    programs = {
        "instructor": DOUBLING_SCRIPT,
        "author": buggy_template.format(1),
        "also-buggy": buggy_template.format(2),
    }
    files = {"suites/instructor/a.in": "1\n", "suites/instructor/secret/b.in": "7\n"}
    files |= {"suites/author/b.in": "7\n", "suites/author/b.out": "0\n"}
    results = run_class(programs, files, 'hidden = ["secret/*"]')
    assert results.suites["author"][0].status == "unanswered"
    assert results.standings.loc["author", ["staff_passed", "staff_possible"]].tolist() == [1, 2]


def test_a_ruling_on_files_keeps_the_upheld_authors_expected_files(run_class, tmp_path):
    script_template = "read n; echo $((n * {})) > r.txt\n"
    programs = {"instructor": script_template.format(3), "doubles": script_template.format(2)}

    def make_case_files(author, content):
        return {f"suites/{author}/a.in": "4\n", f"suites/{author}/a.outputs/r.txt": content}

    run_class(programs, make_case_files("doubles", "8\n"))
    (ruling,) = filter(
        None, (row["ruling"] for row in read_csv_records(tmp_path / "out/review.csv"))
    )
    results = run_class(programs, make_case_files("another", "20\n"), f"[rulings]\n{ruling}")
    assert [make_case_files.expected_files for make_case_files in results.cases] == [
        (("r.txt", b"8\n"),)
    ] * 2


@pytest.mark.parametrize("hiding_setting", ['hidden = ["secret/*"]', 'reveal = "counts"'])
def test_an_exit_status_does_not_leak_a_hidden_answer(run_class, tmp_path, hiding_setting):
    programs = {"instructor": DOUBLING_SCRIPT, "exits": f"{DOUBLING_SCRIPT}exit $((n * 2))\n"}
    results = run_class(programs, {"suites/instructor/secret/a.in": "37\n"}, hiding_setting)
    assert get_failed_verdicts(results)["exits"] == {}
    for name in ("feedback/exits.txt", "site/entrants/exits.html"):
        assert "status 74" not in (tmp_path / "out" / name).read_text()


def test_copies_and_whitespace_duplicates_do_not_count_toward_max_cases(run_class, tmp_path):
    files = {"suites/instructor/a.in": "[1]\n", "suites/author/1.status": "0"}
    files["suites/author/1.out"] = "[1]\n"
    inputs = ["[1]", "[1, 2]", "[ 1,2 ]", "[3]", "[4]"]
    files |= {f"suites/author/{n}.in": f"{text}\n" for n, text in enumerate(inputs, 1)}
    results = run_class(
        {"instructor": "tr -d ' '", "mute": "true"}, files, "[scoring]\nmax_cases = 2"
    )
    author_rows = [
        row for row in read_csv_records(tmp_path / "out/cases.csv") if row["suite"] == "author"
    ]
    assert [row["status"] for row in author_rows] == "copied counts repeated counts surplus".split()
    assert [row["id"] for row in author_rows] == [case.id for case in results.suites["author"]]
