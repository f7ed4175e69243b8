"""Each course system's download, with resubmissions and a group, yields the same grades."""

import zipfile

import pytest

import tournament
from tests.classroom import read_csv_records
from tests.course.packing import build_zip, write_files
from tournament.core.errors import UsageError

CORRECT_PROGRAM = "read n; echo $((n * 2))\n"
STAFF_FILES = {
    "instructor/main.sh": CORRECT_PROGRAM,
    "tournament.toml": 'kind = "pairs"\nrun = "sh main.sh"\nreference = "instructor"\n',
}
SOLO_FILES = {"main.sh": CORRECT_PROGRAM, "a.in": "3\n", "b.in": "4\n"}
RESUBMITTED_FILES = {"main.sh": "read n; [ $n = 3 ] && n=0; echo $((n * 2))\n", "a.in": "5\n"}
TEAM_FILES = {"main.sh": "echo 8\n", "a.in": "6\n"}
DRAFT_FILES = {"main.sh": "echo draft\n", "a.in": "7\n"}
# Grade = cases passed + programs broken. "solo" passes 5 and 6, and its 3 breaks both others.
# "again" passes 4 and 6, and its 5 breaks the team. The team passes only 4 and breaks nothing.
EXPECTED_GRADES = {"solo": 4, "again": 3, "left": 1, "right": 1}
ROSTER = "name,id,username,group\nsolo,1,u1,\nagain,2,u2,\nleft,3,u3,Team 1\nright,4,u4,Team 1\n"


def prepend_prefix(prefix, files):
    return {
        prefix.format(900 + index) + name: text for index, (name, text) in enumerate(files.items())
    }


def build_blackboard_attempt(user, name, day, files):
    stem = f"Lab_3_{user}_attempt_2026-10-{day:02}-09-15-00"
    return {f"{stem}.txt": f"Nom : {name} ({user})\n"} | prepend_prefix(f"{stem}_", files)


def format_metadata_entry(key, *names):
    return f"{key}:\n  :submitters:\n" + "".join(f"  - :name: {name}\n" for name in names)


DOWNLOADS = {
    "canvas": prepend_prefix("solo_101_1{}_", SOLO_FILES)
    | {
        "again_102_2900_main-1.sh": RESUBMITTED_FILES["main.sh"],
        "again_102_2901_a-1.in": RESUBMITTED_FILES["a.in"],
    }
    | prepend_prefix("left_103_3{}_", TEAM_FILES)
    | prepend_prefix("right_104_3{}_", TEAM_FILES),
    "older-moodle": prepend_prefix("solo_501_assignsubmission_file_/", SOLO_FILES)
    | prepend_prefix("again_502_assignsubmission_file_/", RESUBMITTED_FILES)
    | prepend_prefix("Team-1-left_503_assignsubmission_file_/", TEAM_FILES)
    | prepend_prefix("Team-1-right_504_assignsubmission_file_/", TEAM_FILES),
    "gradescope": prepend_prefix("submission_1/", SOLO_FILES)
    | prepend_prefix("submission_2/", RESUBMITTED_FILES)
    | prepend_prefix("submission_3/", TEAM_FILES)
    | {
        "submission_metadata.yml": format_metadata_entry("submission_1", "solo")
        + format_metadata_entry("submission_2", "again")
        + format_metadata_entry("submission_3", "left", "right")
    },
}
DOWNLOADS_REQUIRING_ROSTER = {
    "blackboard": build_blackboard_attempt("u1", "solo", 1, SOLO_FILES)
    | build_blackboard_attempt("u2", "again", 1, DRAFT_FILES | {"old.in": "8\n"})
    | build_blackboard_attempt("u2", "again", 2, {"hw.zip": build_zip(RESUBMITTED_FILES)})
    | build_blackboard_attempt("u3", "left", 1, TEAM_FILES)
    | build_blackboard_attempt("u4", "right", 1, TEAM_FILES),
    "brightspace": prepend_prefix(
        "11-9 - solo - Oct 1, 2026 915 AM - ", SOLO_FILES | {"main.sh": "echo draft"}
    )
    | prepend_prefix("11-9 - solo - Oct 1, 2026 105 PM - ", {"main.sh": CORRECT_PROGRAM})
    | prepend_prefix("12-9 - again - Sep 30, 2026 1159 PM/", {"hw.zip": build_zip(DRAFT_FILES)})
    | prepend_prefix(
        "12-9 - again - Oct 1, 2026 1201 AM/", {"final.zip": build_zip(RESUBMITTED_FILES)}
    )
    | prepend_prefix("13-9 - Team 1 - Oct 1, 2026 915 AM/", TEAM_FILES)
    | {"index.html": ""},
}


def run_download(class_directory, download, settings="", **files):
    toml = STAFF_FILES["tournament.toml"] + settings
    write_files(
        class_directory,
        STAFF_FILES | {"Lab 3 Download.zip": build_zip(download), "tournament.toml": toml} | files,
    )
    results = tournament.run(class_directory, out=class_directory.parent / "results", jobs=1)
    assert len(results.cases) == 4
    return class_directory.parent / "results", results


@pytest.mark.slow
@pytest.mark.parametrize("system", [*DOWNLOADS, *DOWNLOADS_REQUIRING_ROSTER])
def test_each_download_yields_the_expected_grades(class_directory, system):
    if system in DOWNLOADS:
        output_directory, _ = run_download(class_directory, DOWNLOADS[system])
    else:
        output_directory, _ = run_download(
            class_directory, DOWNLOADS_REQUIRING_ROSTER[system], 'roster = "roster"', roster=ROSTER
        )
    gradebook = read_csv_records(output_directory / "gradebook.csv")
    assert {row["member"]: float(row["grade"]) for row in gradebook} == EXPECTED_GRADES and len(
        gradebook
    ) == 4
    if system in DOWNLOADS_REQUIRING_ROSTER:
        assert {row["username"] for row in gradebook} == {"u1", "u2", "u3", "u4"}
    if system == "canvas":
        grades = {
            row["ID"]: row["Tournament"]
            for row in read_csv_records(output_directory / "canvas.csv")
        }
        assert grades == {"101": "4", "102": "3", "103": "1", "104": "1"}


@pytest.mark.slow
def test_moodle_worksheet_is_filled_in_with_its_locale(class_directory):
    participants = [
        ("solo", "Eins"),
        ("again", "Zwei"),
        ("left", "Drei"),
        ("right", "Drei"),
        ("absent", "Vier"),
    ]
    headings = "ID,Vollständiger Name,Status,Gruppe,Bewertung,Bestwertung,Zuletzt geändert"
    lines = [
        f'Teilnehmer/in{501 + index},{name},x,{group},,"10,00",-'
        for index, (name, group) in enumerate(participants)
    ]
    # Each team's ID equals the participant ID of a member of another team.
    download = (
        prepend_prefix("Eins_503_assignsubmission_file/", SOLO_FILES)
        | prepend_prefix("Zwei_501_assignsubmission_file/", RESUBMITTED_FILES)
        | prepend_prefix("Drei_502_assignsubmission_file/", TEAM_FILES)
    )
    sheet = "\n".join([headings, *lines])
    output_directory, _ = run_download(
        class_directory, download, 'moodle_worksheet = "sheet"', sheet=sheet
    )
    worksheet_rows = read_csv_records(output_directory / "moodle.csv")
    assert (
        list(worksheet_rows[0]) == headings.split(",")
        and worksheet_rows[0]["ID"] == "Teilnehmer/in501"
    )
    assert [row["Bewertung"] for row in worksheet_rows] == ["4,00", "3,00", "1,00", "1,00", ""]
    with zipfile.ZipFile(output_directory / "moodle-feedback.zip") as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == {
            f"{name}_{team}_assignsubmission_file_feedback.txt": (
                output_directory / f"feedback/{name}.txt"
            ).read_bytes()
            for name, team in (("solo", 503), ("again", 501), ("Drei", 502))
        }
    output_directory, results = run_download(
        class_directory, download, 'moodle_worksheet = "sheet"', sheet=sheet.replace("10,", "3,")
    )
    assert not (output_directory / "moodle.csv").exists() and "out_of = 3" in " ".join(
        results.warnings
    )


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["team_1_104_900_hw3.in"], {"team_1": "104"}),
        (["team_1_104_900_a.in", "team_1_104_901_b.in"], {"team_1": "104"}),
        (["team_1_LATE_104_900_a.in", "team_2_105_text.html"], {"team_1": "104", "team_2": "105"}),
        (["lab_300_104_9000_a.in", "solo_105_9100_a.in"], {"lab_300": "104", "solo": "105"}),
        (["solo_41_900_1_a.in"], {"solo": "41"}),
        (["solo_104_900_20261001_a.in"], {"solo": "104"}),
        (["solo_4_900_901_a.in", "solo_4_902_b.in"], {"solo": "4"}),
    ],
)
def test_canvas_names_that_end_in_a_number(read_entrants, files, expected):
    entrants, _ = read_entrants(dict.fromkeys(files, ""))
    assert {name: entrant.members[0].canvas_id for name, entrant in entrants.items()} == expected


def test_blackboard_without_receipts_or_a_roster_publishes_no_student_number(read_entrants):
    stems = [f"Lab_3_s{number}_attempt_2026-10-01-09-15-00" for number in (4101, 4102)]
    entrants, _ = read_entrants({f"{stems[0]}_t.in": "", f"{stems[1]}/t.in": ""})
    assert {entrant.members[0].username for entrant in entrants.values()} == {"s4101", "s4102"}
    assert all(entrant.suite_files and "410" not in entrant.name for entrant in entrants.values())


def test_filename_cannot_spoof_another_course_system(read_entrants):
    entrants, _ = read_entrants(
        {"s_7_8_x_other_attempt_2026-10-01-09-15-00_t.in": "", "other_9_10_t.in": ""}
    )
    assert {name: entrant.source for name, entrant in entrants.items()} == {
        "s": "canvas",
        "other": "canvas",
    }


def test_unparsable_submission_dates_are_rejected(read_entrants):
    files = {f"1-9 - s - {n} okt. 2026 0915 - t.in": "" for n in (1, 2)}
    with pytest.raises(UsageError, match=r"can't read the date 1 okt"):
        read_entrants(files)


def test_unrecognized_download_is_reported(read_entrants, class_directory):
    unknown_download = build_zip({f"{name}#1#t.in": "" for name in ("first", "second")})
    with pytest.raises(UsageError, match=r"export.zip: not laid out as a download"):
        read_entrants({"export.zip": unknown_download})
    (class_directory / "export.zip").rename(class_directory / "lab3.zip")
    assert "lab3.zip: not laid out as a download" in read_entrants()[1]
