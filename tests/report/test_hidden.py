"""No file that students receive reveals a hidden case or a planted program."""

import re

import pytest

import tournament
from tests import classroom
from tests.report.factories import read_file_tree, read_site_text

pytestmark = pytest.mark.slow

ECHO_SCRIPT = 'input=$(head -c 20000); echo "$input" "$@"; echo "$input" "$@" >&2\n'
REFERENCE_SCRIPT = "read word; echo '[A]'; echo \"answer-to-$word\"\n"
# Each secret case name, title, input, argument and answer contains "quux", or is the play ZA or QI.
SECRET_PATTERN = re.compile(r"(?i)quux\w*|\(8 8 Z\) \(8 9 A\)|\(8 8 Q\) \(8 9 I\)")


def format_pvcheck_test(word):
    return f"[.TEST]\n{word}\n[.ARGS]\n{word}\n[.INPUT]\n{word}\n[A]\nanswer-to-{word}\n"


FILES_BY_KIND = {
    "pairs": {
        "instructor/main.sh": REFERENCE_SCRIPT,
        "instructor/tests/shown.in": "visible\n",
        "instructor/tests/secret/quuxname.in": "quuxinput\n",
        "instructor/tests/secret/quuxname.args": "quuxargument\n",
        "instructor/tests/secret/quuxname.files/quuxfile": "quuxcontent\n",
        "instructor/tests/secret/quuxname.out": "quuxclaim\n",
        "instructor/tests/secret/quuxrepeat-1.in": "quuxrepeated\n",
        "instructor/tests/secret/quuxrepeat-2.in": "quuxrepeated\n",
        "echoes/tests/own.in": "pupil\n",
    },
    "pvcheck": {
        "instructor/main.sh": REFERENCE_SCRIPT,
        "instructor/tests/shown.test": format_pvcheck_test("visible"),
        "instructor/tests/secret/quuxname.test": format_pvcheck_test("quuxinput"),
        "instructor/tests/secret/quuxmalformed.test": "[.TEST]\nquuxtitle\n",
        "echoes/tests/own.test": format_pvcheck_test("pupil"),
    },
    "scrabble": {
        "instructor/tests/shown.in": "# visible\n" + classroom.format_opening_case("AT"),
        "instructor/tests/secret/quuxname.in": "# quuxtitle\n"
        + "".join(map(classroom.format_opening_case, ["ZA", "QI", "ZA"])),
        "echoes/tests/own.in": "# pupil\n" + classroom.format_opening_case("GO"),
        # Answers every case of a launch with the last case's play.
        "tells/main.sh": "plays=$(grep '^('); echo \"$plays\" >&2\n"
        'echo "$plays" | while read _; do echo "$plays" | tail -n 1; done\n',
    },
}


def run_class(directory, kind, settings, extra_files=None, **options):
    reference = "" if kind == "scrabble" else 'reference = "instructor"'
    toml = f'kind = "{kind}"\nrun = "sh main.sh"\n{reference}\n{settings}\n'
    files = (
        FILES_BY_KIND[kind]
        | {"echoes/main.sh": ECHO_SCRIPT, "tournament.toml": toml}
        | (extra_files or {})
    )
    classroom.write_files(directory / "class", files)
    return tournament.run(directory / "class", out=directory / "out", jobs=1, **options)


def read_student_visible_text(output_directory):
    feedback = read_file_tree(output_directory / "feedback").items()
    return read_site_text(output_directory) + "".join(
        f"{name}\n{data.decode()}" for name, data in feedback
    )


@pytest.mark.parametrize("kind", FILES_BY_KIND)
def test_hidden_cases_score_and_students_get_only_a_count(tmp_path, kind):
    run_class(tmp_path, kind, 'hidden = ["secret/*"]', round="One")
    results = run_class(tmp_path, kind, 'hidden = ["secret/*"]', round="Two")
    hidden_count = 1 if kind == "pvcheck" else 3
    assert results.standings.loc["echoes", "staff_possible"] >= 1 + hidden_count
    output_directory = tmp_path / "out"
    student_visible_text = read_student_visible_text(output_directory)
    assert (
        "rounds/one" in student_visible_text
        and "visible" in student_visible_text
        and "pupil" in student_visible_text
    )
    assert SECRET_PATTERN.findall(student_visible_text) == []
    for file in ("site/entrants/echoes.html", "feedback/echoes.txt"):
        assert f"failed {hidden_count} hidden case" in (output_directory / file).read_text()
    assert "quuxname" in (output_directory / "staff/index.html").read_text()


@pytest.mark.parametrize("kind", FILES_BY_KIND)
def test_reveal_counts_shows_no_case(tmp_path, kind):
    results = run_class(tmp_path, kind, 'reveal = "counts"')
    output_directory = tmp_path / "out"
    (
        output_directory / "feedback/instructor.txt"
    ).unlink()  # private to the instructor, whose files it names
    student_visible_text = read_student_visible_text(output_directory)
    assert SECRET_PATTERN.findall(student_visible_text) == []
    assert re.findall(r"visible|pupil|\(8 8 [A-Z]\)", student_visible_text) == []
    page = (output_directory / "site/entrants/echoes.html").read_text()
    assert f"It failed {len(results.cases)} cases" in page


def test_planted_programs_are_only_counted(tmp_path):
    planted = {"planted/quuxbug/main.sh": "read word; [ $word = pupil ] && word=quuxoutput\n"}
    planted["planted/quuxbug/main.sh"] += "echo '[A]'; echo \"answer-to-$word\"\n"
    settings = 'hidden = ["secret/*"]\nplanted = "planted"'
    run_class(tmp_path, "pairs", settings, planted, round="One")
    run_class(tmp_path, "pairs", settings, planted, round="Two", anonymous=True)
    student_visible_text = read_student_visible_text(tmp_path / "out")
    assert SECRET_PATTERN.findall(student_visible_text) == []
    assert "It caught 1 of 1 planted program." in student_visible_text
    assert "quuxbug" in (tmp_path / "out/staff/index.html").read_text()
