import pytest

from tests.course.packing import build_zip
from tournament.core.entrant import Member
from tournament.core.errors import UsageError
from tournament.course.intake.files import iter_program_files

METADATA_FILENAME = "submission_metadata.yml"


def get_labels(entrant):
    return [file.label for file in entrant.suite_files]


def read_program_files(entrant):
    return {name: path.read_text() for name, path in iter_program_files(entrant.program)}


def format_metadata_entry(key, *submitters):
    lines = [
        f"  - :name: {name}\n    :sid: {sid}\n    :email: {sid}@x.edu\n" for name, sid in submitters
    ]
    return f"{key}:\n  :submitters:\n{''.join(lines)}"


def test_canvas_gives_id_lateness_and_plain_labels(read_entrants):
    entrants, _ = read_entrants(
        {"tardy_LATE_41_900_tests-2.in": "", "prompt_42_901_my_1_2_tests.in": ""}
    )
    assert [
        (entrant.name, entrant.members[0].id, entrant.is_late, entrant.source, get_labels(entrant))
        for entrant in entrants.values()
    ] == [
        ("prompt", "42", False, "canvas", ["my_1_2_tests.in"]),
        ("tardy", "41", True, "canvas", ["tests.in"]),
    ]


def test_canvas_strips_only_resubmission_suffixes(read_entrants):
    files = {
        "run-stdin-test-3": "python3 lab-1.py",
        "lab-1.py": "",
        "Main-2.java": "",
        "case-1.in": "",
        "case-2.in": "",
        "case-1.out": "",
    }
    entrants, _ = read_entrants(
        {f"s_7_{90 + index}_{name}": text for index, (name, text) in enumerate(files.items())}
    )
    assert read_program_files(entrants["s"]).keys() == {
        *("run-stdin-test", "lab-1.py", "Main.java", "case-1.in", "case-2.in", "case-1.out")
    }


def test_canvas_uses_the_latest_script(read_entrants):
    entrants, _ = read_entrants({"s_7_99_run-stdin-test": "old", "s_7_100_run-stdin-test-1": "new"})
    assert read_program_files(entrants["s"]) == {"run-stdin-test": "new"}


def test_canvas_anonymous_grading_and_text_entries(read_entrants):
    entrants, _ = read_entrants({"LATE_anon_aB3xZ_90_t.in": "", "typed_8_text.html": "<p>"})
    anonymous_entrant = next(
        entrant for entrant in entrants.values() if entrant.members[0].id == "aB3xZ"
    )
    assert (
        anonymous_entrant.is_late
        and "aB3xZ" not in anonymous_entrant.name
        and get_labels(anonymous_entrant) == ["t.in"]
    )
    assert "text or a link" in entrants["typed"].problems[0]


def test_dated_archives_are_not_one_canvas_student(read_entrants):
    entrants, _ = read_entrants(
        {f"hw_2027_10_{name}.zip": build_zip({"t.in": ""}) for name in ("a", "b")}
    )
    assert list(entrants) == ["hw_2027_10_a", "hw_2027_10_b"]


def test_moodle_directory_layouts(read_entrants):
    entrants, _ = read_entrants(
        {
            "Old Style_11_assignsubmission_file_/t.in": "",
            "Old Style_11_assignsubmission_onlinetext_/onlinetext.html": "",
            "Flat Style_12_assignsubmission_file_my_tests.in": "",
            "Only Text_13_assignsubmission_onlinetext/onlinetext.html": "",
        }
    )
    assert {
        name: (entrant.members[0].id, get_labels(entrant)) for name, entrant in entrants.items()
    } == {
        "Flat Style": ("12", ["my_tests.in"]),
        "Old Style": ("11", ["t.in"]),
        "Only Text": ("13", []),
    }
    assert "online text" in entrants["Only Text"].problems[0]


def test_gradescope_creates_an_entrant_for_every_submission(read_entrants):
    metadata = (
        format_metadata_entry("submission_1", ("Second", "0012"), ("First", "0034"))
        + format_metadata_entry("submission_2", ("Missing", "56"))
        + format_metadata_entry("submission_3", ("!binary QWNjZW50w6k=", "78"))
    )
    entrants, warnings = read_entrants(
        {METADATA_FILENAME: metadata, **{f"submission_{n}/t.in": "" for n in (1, 3, 4)}}
    )
    group = entrants["First & Second"]
    assert group.members == (
        Member("First", "0034", "0034@x.edu"),
        Member("Second", "0012", "0012@x.edu"),
    )
    assert "not in the export" in entrants["Missing"].problems[0]
    assert get_labels(entrants["Accenté"]) == ["t.in"]
    assert len(entrants) == 4
    assert "First and Second are a group" in warnings and "submission_4" in warnings


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ("submission_1:\n  :submitters:\n\t- x\n", "line 3: not valid YAML"),
        ("a: " + "[" * 5000, "line 1: .*nest"),
        ("", "names no submitters"),
        (
            format_metadata_entry("submission_1", ("A", "1")) * 2,
            "line 8: submission_1 is listed twice",
        ),
    ],
    ids=["tab", "deep", "empty", "twice"],
)
def test_bad_metadata_is_refused_with_its_cause(read_entrants, metadata, message):
    with pytest.raises(UsageError, match=message):
        read_entrants({METADATA_FILENAME: metadata, "submission_1/t.in": ""})


@pytest.mark.parametrize(
    "files",
    [
        {"instructor_5_6_t.in": ""},
        {"Instructor_5_assignsubmission_file/t.in": ""},
        {
            "submission_1/t.in": "",
            METADATA_FILENAME: format_metadata_entry("submission_1", ("robby", "5")),
        },
        {"students.zip": build_zip({"instructor/t.in": "", "other/t.in": ""}), "ta/t.in": ""},
    ],
)
def test_no_student_becomes_staff_by_name(read_entrants, files):
    entrants, warnings = read_entrants(files)
    assert not any(entrant.is_staff for entrant in entrants.values())
    assert not {"instructor", "robby"} & {name.lower() for name in entrants}
    assert "is not theirs alone" in warnings


def test_staff_in_a_download_are_listed_by_id(read_entrants):
    files = {"ta_55_6_t.in": "", "s_7_8_run-stdin-test": ""}
    entrants, warnings = read_entrants(files, staff=["55"], reference="ta")
    assert {name: entrant.is_staff for name, entrant in entrants.items()} == {
        "s": False,
        "ta": True,
    }
    assert not warnings


def test_duplicate_names_get_unique_stable_tags(read_entrants):
    before, _ = read_entrants({"twin_5002_1_t.in": "", "twin_5003_2_t.in": ""})
    after, _ = read_entrants({"twin_5001_3_t.in": ""})
    assert len(before) == 2 and len(after) == 3
    assert all(
        after[name].members[0].id == entrant.members[0].id for name, entrant in before.items()
    )
    assert not any(character.isdigit() for name in after for character in name)


def test_student_archive_cannot_add_entrants(read_entrants):
    forged = build_zip({"made_1_2_t.in": "", "up_3_4_t.in": ""})
    entrants, _ = read_entrants({"forger.zip": forged, "honest/t.in": ""})
    assert list(entrants) == ["forger", "honest"]


def test_download_next_to_a_separate_submission_warns(read_entrants):
    download = build_zip({"a_1_2_t.in": "", "b_3_4_t.in": ""})
    entrants, warnings = read_entrants({"submissions.zip": download, "by-mail/t.in": ""})
    assert list(entrants) == ["a", "b", "by-mail"]
    assert "submissions.zip: read as a download" in warnings


def test_download_next_to_its_extracted_copy_is_rejected(read_entrants):
    with pytest.raises(UsageError, match="keep one"):
        read_entrants(
            {"submissions.zip": build_zip({"a_1_2_t.in": ""}), "submissions/a_1_2_t.in": ""}
        )
