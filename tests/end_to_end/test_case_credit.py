"""Repeats, copies, ownership, planted programs and grades, on small classes of shell scripts."""

import io
import re
import shutil
import zipfile
from pathlib import Path

import pytest

import tournament
from tests.classroom import (
    format_opening_case,
    make_class,
    make_scrabble_program,
    read_csv_records,
    write_files,
)
from tests.report.factories import read_site_text

pytestmark = pytest.mark.slow

SQUARING_SCRIPT = "#!/bin/sh\nread n; echo $((n * n))\n"
DOUBLING_SCRIPT = "#!/bin/sh\nread n; echo $((n + n))\n"
PAIRS_SETTINGS = 'kind = "pairs"\nreference = "instructor"\n'
RELEASE_DIRECTORY = Path(__file__).with_name("release")


class TermHarness:
    """A class directory and its results directory, with methods to edit and run the class."""

    def __init__(self, root):
        self.class_directory, self.output_directory = root / "class", root / "out"
        self.write_program("instructor", SQUARING_SCRIPT)

    def write_program(self, name, script):
        write_files(self.class_directory, {f"implementations/{name}/run-stdin-test": script})

    def replace_suite(self, name, *inputs):
        shutil.rmtree(self.class_directory / "suites" / name, ignore_errors=True)
        self.add_suite_files(name, {f"{number}.in": text for number, text in enumerate(inputs, 1)})

    def add_suite_files(self, name, files):
        write_files(self.class_directory / "suites" / name, files)

    def run_class(self, settings=PAIRS_SETTINGS, **options):
        write_files(self.class_directory, {"tournament.toml": settings})
        return tournament.run(self.class_directory, **{"out": self.output_directory} | options)

    def run_and_get_statuses(self, settings=PAIRS_SETTINGS, **options):
        suites = self.run_class(settings, **options).suites
        return {name: " ".join(case.status for case in cases) for name, cases in suites.items()}

    def read_suite_archive(self):
        with zipfile.ZipFile(self.output_directory / "site/suites/all.zip") as archive:
            return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture
def term(tmp_path):
    return TermHarness(tmp_path)


def test_the_same_tokens_are_a_duplicate_unless_other_programs_fail_them(term):
    term.write_program("doubles", DOUBLING_SCRIPT)
    term.write_program("hates-tabs", "#!/bin/sh\ngrep -v '\t' | { read n; echo $((n * n)); }\n")
    term.replace_suite("instructor", "3\n", "3\n", "3 \n")
    term.replace_suite("pads", "7\n", "7 \n", " 7\n", "7\t\n", "\t7\n", "3  \n", "8\n", "9\n")
    results = term.run_class(PAIRS_SETTINGS + "[scoring]\nmax_cases = 3")
    statuses = "counts repeated repeated counts repeated copied counts surplus"
    assert [case.status for case in results.suites["pads"]] == statuses.split()
    assert results.standings.loc[["pads", "instructor"], "cases"].tolist() == [3, 3]
    assert results.standings.loc["pads", "broke"] == 3 + 1
    assert "same words as case 4" in (term.output_directory / "feedback/pads.txt").read_text()


def test_duplicate_detection_compares_the_tokens_of_arguments_and_files(term):
    term.write_program("instructor", "#!/bin/sh\nread n < data; echo $((n * $1))\n")
    for number, (argument, data) in enumerate([(2, "7"), (2, " 7"), (3, "7"), (2, "8")]):
        files = {".in": "", ".args": f"{argument}\n", ".files/data": f"{data}\n"}
        term.add_suite_files(
            "author", {f"{number}{suffix}": text for suffix, text in files.items()}
        )
    assert term.run_and_get_statuses() == {"author": "counts repeated counts counts"}


def test_other_sections_are_another_test_unless_the_same_programs_fail_both(term):
    term.write_program("instructor", "#!/bin/sh\nprintf '[SUM]\\n3\\n[MAX]\\n2\\n[MIN]\\n1\\n'\n")
    term.write_program("wrong-max", "#!/bin/sh\nprintf '[SUM]\\n3\\n[MAX]\\n9\\n[MIN]\\n1\\n'\n")
    format_test = "[.TEST]\nt\n[.INPUT]\n{}\n[{}]\n{}\n\n".format

    def format_section_tests(stdin):
        return (
            format_test(stdin, "SUM", 3)
            + format_test(stdin, "MAX", 2)
            + format_test(stdin, "MIN", 1)
        )

    staff_suite = format_test("2 1", "SUM", 3) + format_section_tests("1 2 0")
    write_files(
        term.class_directory,
        {
            "suites/instructor.test": staff_suite,
            "suites/author.test": format_section_tests("1 2") + format_section_tests("2 1"),
        },
    )
    assert term.run_and_get_statuses(PAIRS_SETTINGS.replace("pairs", "pvcheck")) == {
        "author": "counts counts repeated copied counts copied",
        "instructor": "counts counts counts counts",
    }


def test_only_a_students_text_gets_a_final_newline_and_its_id_is_unchanged(term):
    term.write_program("instructor", "#!/bin/sh\nwc -c\n")
    term.replace_suite("instructor", "5")
    term.replace_suite("author", "7", "", b"\0\1")
    suites = term.run_class().suites
    cases = [*suites["instructor"], *suites["author"]]
    assert [case.expected for case in cases] == ["1\n", "2\n", "0\n", "2\n"]
    assert "final newline" in (term.output_directory / "feedback/author.txt").read_text()
    term.replace_suite("instructor", "7")
    assert term.run_class().suites["instructor"][0].id == suites["author"][0].id


def test_a_student_case_that_equals_a_hidden_case_does_not_reveal_it(term):
    term.add_suite_files("instructor", {"secret/1.in": "41\n", "secret/2.in": "4321\n"})
    term.replace_suite("lucky", "41\n")
    settings = PAIRS_SETTINGS + 'hidden = ["secret/*"]\n'
    for name in ("one", "two"):
        assert term.run_and_get_statuses(settings, round=name)["lucky"] == "counts"
    assert {name.partition("/")[0] for name in term.read_suite_archive()} == {"lucky"}
    term.replace_suite("later", "4321\n")
    assert term.run_and_get_statuses(settings, round="three")["later"] == "counts"


@pytest.mark.parametrize("setting", ['hidden = ["secrt/*"]', 'scoring.weights = { "secrt/*" = 2 }'])
def test_a_pattern_that_matches_nothing_stops_the_run(term, setting):
    term.add_suite_files("instructor", {"secret/1.in": "41\n"})
    with pytest.raises(tournament.UsageError, match=r"secrt/.*secret/1\.in"):
        term.run_class(PAIRS_SETTINGS + setting)


def test_a_published_case_is_credited_to_its_first_submitters(term):
    term.replace_suite("first", "5\n", "6\n")
    term.replace_suite("same-round", "5\n")
    term.run_class(round="one")
    term.replace_suite("second", "7\n")  # submitted late, possibly after the site was published
    term.replace_suite("same-round", "5\n", "6\n")
    assert "copied" not in str(term.run_and_get_statuses(round="one"))

    term.replace_suite("first", "6\n")
    term.replace_suite("copier", "\n  5", "8\n", "7\r\n")
    term.replace_suite("second", "7\n", "8\n")
    term.replace_suite("instructor", "6\n")  # the staff adopt a student's case
    expected = {
        "copier": "copied counts copied",
        "first": "counts",
        "instructor": "counts",
        "same-round": "counts counts",
        "second": "counts counts",
    }
    for name in ("two", "two", None, "three"):
        assert term.run_and_get_statuses(round=name) == expected
    assert 'round "one" published it' in (term.output_directory / "feedback/copier.txt").read_text()


def test_a_round_that_shows_only_counts_publishes_nothing(term):
    term.replace_suite("first", "5\n")
    term.run_class(PAIRS_SETTINGS + 'reveal = "counts"', round="practice")
    assert not list(term.output_directory.rglob("*.zip"))
    term.replace_suite("second", "5\n")
    for name in ("one", None):
        assert term.run_and_get_statuses(round=name) == {"first": "counts", "second": "counts"}


def test_a_student_keeps_their_cases_under_a_new_name(term):
    def submit_suites(**id_by_name):
        shutil.rmtree(term.class_directory / "suites", ignore_errors=True)
        roster = "".join(f"{name},{id}\n" for name, id in id_by_name.items())
        write_files(term.class_directory, {"roster.csv": f"name,id\n{roster}"})
        for name in id_by_name:
            term.replace_suite(name, "5\n")

    settings = PAIRS_SETTINGS + 'roster = "roster.csv"'
    submit_suites(before=7001)
    term.run_class(settings, round="one")
    submit_suites(after=7001, other=7002)
    assert term.run_and_get_statuses(settings, round="two") == {
        "after": "counts",
        "other": "copied",
    }
    assert [
        (row["name"], row["one"], row["two"])
        for row in read_csv_records(term.output_directory / "term-gradebook.csv")
    ] == [
        ("after", "0", "0"),
        ("other", "", "0"),
    ]


@pytest.mark.parametrize(
    ("kind", "anonymous"),
    [("scrabble", True), ("pairs", True), ("pvcheck", False), ("inline", False)],
)
def test_a_downloaded_case_earns_nothing_in_a_new_results_directory(
    term, tmp_path, kind, anonymous
):
    settings = f'kind = "{kind}"\n' + 'reference = "instructor"\n' * (kind != "scrabble")
    term.write_program("instructor", "#!/bin/sh\nprintf '[A]\\n1'\n")
    case_files = {
        "scrabble": {"1.in": f"# An opening\n{format_opening_case('AT')}"},
        "pairs": {"1.in": "5"},
        "pvcheck": {"1.test": "[.TEST]\nt\n[.ARGS]\n.FILE\n[.FILE]\nx y\n[.INPUT]\n5\n[A]\n1\n"},
        "inline": {"1.in": "print(1) // CHECK:wrong\n// INPUT:5\n"},
    }[kind]
    term.add_suite_files("Søren 2_b", case_files)
    term.run_class(settings, anonymous=anonymous)
    download = term.read_suite_archive()
    assert ("soren" in str(download).lower()) != anonymous
    term.add_suite_files("copier", download)
    term.add_suite_files("Søren 2_b", download)
    for output_directory in (term.output_directory, tmp_path / "new"):
        statuses = term.run_and_get_statuses(settings, out=output_directory)
        assert statuses["copier"] == "copied"
        assert statuses["Søren 2_b"].split().count("counts") == 1
    shutil.rmtree(term.class_directory / "suites/Søren 2_b")
    term.add_suite_files("Søren 2_b", download)
    assert term.run_and_get_statuses(settings)["Søren 2_b"] == "counts"


def test_a_download_marker_applies_only_to_its_original_case(term):
    term.replace_suite("author", "5\n")
    term.run_class()
    (name,) = (Path(name).name for name in term.read_suite_archive() if name.endswith(".in"))
    term.add_suite_files("edits", {name: "6\n"})
    term.add_suite_files("renames", {name.replace("author", "renames"): "5\n"})
    assert term.run_and_get_statuses() == {
        "author": "counts",
        "edits": "counts",
        "renames": "copied",
    }


def test_rounds_that_were_stored_as_pages_count_as_earlier_rounds(tmp_path):
    with zipfile.ZipFile(RELEASE_DIRECTORY / "results.zip") as archive:
        archive.extractall(tmp_path / "out")
    class_directory = shutil.copytree(RELEASE_DIRECTORY / "scrabble", tmp_path / "class")
    shutil.copy(tmp_path / "out/site/suites/all.in", class_directory / "suites/copier.in")
    results = tournament.run(class_directory, out=tmp_path / "out", round="Week 3")
    assert results.standings["cases"].to_dict().items() >= {("copier", 0), ("right", 2)}
    gradebook = {row["name"]: row for row in read_csv_records(tmp_path / "out/term-gradebook.csv")}
    assert [gradebook["right"][f"Week {week}"] for week in (1, 2, 3)] == ["1", "3", "3"]


def make_word_document():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("[Content_Types].xml", "")
        archive.writestr("word/document.xml", "5")
    return content.getvalue()


def test_rtf_and_word_files_are_detected(term):
    rtf_text = "{\\rtf1\\ansi 5}"
    term.add_suite_files(
        "author", {"1.in": rtf_text, "2.in": make_word_document(), "3.in": "5\n", "3.out": rtf_text}
    )
    first, second, third = term.run_class().suites["author"]
    assert "RTF" in first.reason and "Word" in second.reason
    assert third.counts and not third.disputed
    assert (
        "answers to 3.in is not used" in (term.output_directory / "feedback/author.txt").read_text()
    )
    term.write_program("instructor", "#!/bin/sh\nwc -w\n")
    term.add_suite_files("instructor", {"1.in": "{\\rtf1 text}\n", "1.out": "2\n"})
    assert term.run_class().suites["author"][0].counts  # the assignment is to read RTF


def test_planted_programs_are_unranked_targets_that_stay_secret(term):
    term.write_program("strong", f"{SQUARING_SCRIPT}# strong\n")
    term.replace_suite("strong", "2\n", "3\n")
    term.replace_suite("weak", "0\n")
    planted = {
        "adds-twice/run-stdin-test": DOUBLING_SCRIPT,
        "adds-twice/Bug.txt": "adds where it should multiply.\r\n\r\nFor staff.".encode("utf-16"),
        "weak/run-stdin-test": f"{SQUARING_SCRIPT}# never caught\n",
        "README.md": "Not a program.",
    }
    write_files(term.class_directory / "planted", planted)
    results = term.run_class(
        PAIRS_SETTINGS + 'planted = "planted"\nscoring.scheme = "balanced"', round="one"
    )
    assert {e.name: e.known_bug for e in results.entrants if e.is_planted} == {
        "adds-twice": "adds where it should multiply",
        "weak (planted)": "",
    }
    score_columns = results.standings[["broke", "caught", "targets", "balanced"]]
    assert score_columns.loc[["strong", "weak"]].to_numpy().tolist() == [
        [1, 1, 1, 100],
        [0, 0, 1, 0],
    ]
    assert [row["entrant"] for row in read_csv_records(term.output_directory / "scores.csv")] == [
        "strong",
        "weak",
    ]
    assert [c.suite for c in results.review_items if c.topic == "planted"] == ["weak (planted)"]
    feedback_text = "".join(
        path.read_text() for path in (term.output_directory / "feedback").glob("*.txt")
    )
    assert not re.search(
        "adds.twice|For staff", read_site_text(term.output_directory) + feedback_text
    )
    with pytest.raises(tournament.UsageError, match=r"planted: .*plnted"):
        term.run_class(PAIRS_SETTINGS + 'planted = "plnted"')


def test_plain_grading_ranks_by_weighted_staff_cases(term):
    term.write_program("right", SQUARING_SCRIPT)
    term.write_program("doubles", DOUBLING_SCRIPT)
    for name, n in (("small/a", 0), ("small/b", 2), ("large/a", 30)):
        term.add_suite_files("instructor", {f"{name}.in": f"{n}\n", f"{name}.out": f"{n * n}\n"})
    term.run_class('kind = "pairs"\n[scoring]\nweights = { "large/*" = 3 }\nout_of = 10')
    scores = (term.output_directory / "scores.csv").read_text().split()
    assert scores == ["rank,entrant,passed,broke,total", "1,right,3,0,5", "2,doubles,2,0,2"]
    assert [row["grade"] for row in read_csv_records(term.output_directory / "gradebook.csv")] == [
        "4",
        "10",
    ]


def test_the_scoring_example_in_the_api_docs(tmp_path, monkeypatch):
    programs = {
        "right": make_scrabble_program(),
        "misses-za": make_scrabble_program('if word == "ZA": score = 20'),
        "instructor": make_scrabble_program(after="# staff"),
    }
    suites = {"right": "AT ZA OX GO", "misses-za": "QI ZA", "tests-only": "ME", "instructor": "HI"}
    make_class(tmp_path / "class", programs, suites)
    page = (Path(__file__).parents[2] / "docs/how-to/custom-formula.md").read_text()
    (example,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    exec(example, {})
    assert {
        row["entrant"]: float(row["points"]) for row in read_csv_records(tmp_path / "points.csv")
    } == {
        "right": 2 * 3 + 1 / 4 + 10,  # misses-za fails a quarter of its suite
        "misses-za": 2 * (3 / 4 + 1 + 1),
        "tests-only": 0,
    }
