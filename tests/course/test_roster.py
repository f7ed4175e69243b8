import pytest

from tests.course.packing import build_zip, write_files
from tournament.core.entrant import Member
from tournament.core.errors import UsageError
from tournament.course.roster import read_roster

ENTRY_POINT = "run-stdin-test"
ROSTER = (
    "name,id,email,username,group\n"
    "Sorts Fast,7001,sorts@example.edu,sfast,\n"
    "Hashés Well,7002,hashes@example.edu,hwell,\n"
    "Pairs Left,7003,left@example.edu,pleft,Team 1\n"
    "Pairs Right,7004,right@example.edu,pright,Team 1\n"
    "Sends Nothing,7005,nothing@example.edu,snothing,\n"
)


def parse_members(tmp_path, content):
    return [
        student.member
        for student in read_roster(write_files(tmp_path, {"r.csv": content}) / "r.csv")
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            "Student,ID,SIS User ID,SIS Login ID,Section,Lab (5)\n    Points Possible,,,,,10\n"
            '"Fast, Sorts",104,007,sfast,A,\n"Student, Test",999,,x,A,\n',
            Member("Sorts Fast", "007", username="sfast", canvas_id="104"),
        ),
        (
            '"Last Name"\t"First Name"\t"Username"\t"Student ID"\nFast\tSorts\tsfast\t007\n'.encode(
                "utf-16"
            ),
            Member("Sorts Fast", "007", username="sfast"),
        ),
        (
            "OrgDefinedId,Username,Last Name,First Name,End-of-Line Indicator\n"
            "#007,#sfast,Fast,Sorts,#\n",
            Member(
                "Sorts Fast",
                "007",
                username="sfast",
                brightspace_id="007",
                brightspace_username="sfast",
            ),
        ),
        (
            "\ufeffClass list\r\n\r\nFirst name;Surname;ID number;Email address\r\n"
            'Sorts;Fast;="007";s@x.edu\r\n;;;\r\n',
            Member("Sorts Fast", "007", "s@x.edu"),
        ),
        (
            "Name,SID,Email,Role\nSorts Fast,007,s@x.edu,Student\nGrades All,,g@x.edu,TA\n",
            Member("Sorts Fast", "007", "s@x.edu"),
        ),
        (
            "identifier,github_username,github_id,name\ns@x.edu,sfast,123,Sorts Fast\n",
            Member("Sorts Fast", email="s@x.edu"),
        ),
    ],
    ids=["canvas", "blackboard", "brightspace", "moodle", "gradescope", "classroom"],
)
def test_each_course_system_export_is_parsed(tmp_path, content, expected):
    assert parse_members(tmp_path, content) == [expected]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Sorts Fast,7001\n", "line 1: no headings"),
        ("name,id\n", "no students"),
        ("name,id\nFast, Sorts,1\n", "line 2: more cells than headings"),
        ('name,id\n"open,1\nother,2\n', "line 2: not valid CSV"),
        ("name,id\none,1\n\ntwo,1\n", "line 4: the ID 1 is also on line 2"),
        ("name,id\none,2.02712E+11\n", "line 2: a spreadsheet has rounded"),
        (build_zip({"xl/workbook.xml": ""}), "save it as CSV"),
    ],
)
def test_a_bad_roster_is_refused_with_its_line(tmp_path, content, message):
    with pytest.raises(UsageError, match=message):
        parse_members(tmp_path, content)


@pytest.mark.parametrize(
    "names",
    [
        ("7001/", "hashes@example.edu/", "team-1/"),
        ("cs3-hw4-sfast/", "Well, Hashes/", "pright/"),
        ("fastsorts_7002_91_", "wellhashes_12_92_", "team_1_13_93_"),
        tuple(f"{n}_assignsubmission_file/" for n in ("Sorts Fast_1", "Hashés Well_2", "Team 1_1")),
        tuple(f"hw_{n}_attempt_2026-10-01-09-15-00_" for n in ("sfast", "hwell", "Team 1")),
        tuple(
            f"{n} - Oct 1, 2026 915 AM - "
            for n in ("1-9 - Sorts Fast", "2-9 - Hashés Well", "3-9 - Pairs Left")
        ),
    ],
    ids=["ids", "logins", "canvas", "moodle", "blackboard", "brightspace"],
)
def test_roster_supplies_names_for_directories_and_downloads(read_entrants, class_directory, names):
    files = {f"{name}{ENTRY_POINT}": "" for name in names} | {"roster.csv": ROSTER, "robby.in": ""}
    entrants, warnings = read_entrants(files, roster="roster.csv")
    assert {
        name: [member.id for member in entrant.members]
        for name, entrant in entrants.items()
        if entrant.program
    } == {
        "Sorts Fast": ["7001"],
        "Hashés Well": ["7002"],
        "Team 1": ["7004", "7003"] if "pright/" in names else ["7003", "7004"],
    }
    assert [name for name, entrant in entrants.items() if entrant.is_absent] == ["Sends Nothing"]
    assert not warnings


def test_group_submissions_are_merged_only_if_identical(read_entrants):
    files = {f"{name}/t.in": "same" for name in ("pleft", "pright", "sfast")}
    entrants, _ = read_entrants(files | {"roster.csv": ROSTER}, roster="roster.csv")
    assert [name for name, entrant in entrants.items() if not entrant.is_absent] == [
        "Sorts Fast",
        "Team 1",
    ]
    entrants, warnings = read_entrants({"pright/t.in": "other"}, roster="roster.csv")
    assert {"Pairs Left", "Pairs Right"} <= entrants.keys() and "different work" in warnings


def test_unmatched_or_ambiguous_directory_is_still_graded(read_entrants):
    files = {
        "Same Name/t.in": "",
        "stranger/t.in": "",
        "r.csv": "name,id\nSame Name,1\nSame Name,2\n",
    }
    entrants, warnings = read_entrants(files, roster="r.csv")
    assert sorted(entrant.members[0].id for entrant in entrants.values() if entrant.is_absent) == [
        "1",
        "2",
    ]
    assert warnings.count("matches no one student") == 2 and len(entrants) == 4


def test_student_directory_with_a_staff_name_is_rejected(read_entrants):
    files = {
        f"instructor/{ENTRY_POINT}": "",
        "r.csv": "name,id,username\nNamed Oddly,7001,instructor\n",
    }
    with pytest.raises(UsageError, match=r"treated as staff.*Named Oddly"):
        read_entrants(files, roster="r.csv")
