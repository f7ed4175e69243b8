"""Private data never appears on the public site."""

import json
import re
from dataclasses import replace

import pytest

from tests.report.factories import (
    HORN,
    SCRABBLE,
    UNFAIR,
    make_members,
    make_pairs_case,
    make_pairs_results,
    make_results,
    make_scrabble_results,
    read_csv_rows,
    read_site_text,
    replace_program_result,
)
from tournament.core.entrant import Entrant, Member
from tournament.core.observation import FailureDetails, Observation
from tournament.report.privacy.scrub import REDACTION_MARK, Scrubber
from tournament.report.write import write_reports
from tournament.rounds.aliases import AliasRegistry

SOURCE = 'int main(void) {\n  int secret_total = read_number();\n  puts("a square is big");\n}\n'
SCRUBBER = Scrubber(
    [Entrant("a", members=make_members("70014")), Entrant("b", members=make_members("AB-12"))],
    ["Très Lent"],
)


def generate_site_text(results, output_directory, anonymous=False):
    write_reports(results, output_directory, None, anonymous)
    return read_site_text(output_directory)


def test_private_fields_stay_private(tmp_path):
    results = replace_program_result(
        make_scrabble_results(), "crashes", command="private command", fault="private fault"
    )
    site = generate_site_text(results, tmp_path)
    assert "The opening" in site
    assert not re.findall(r"private|SIGSEGV|example\.edu|\b7001[123]\b", site)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("no file /srv/course/x.txt here", "no file # here"),
        ('File "/Users/Two Words/hw/a.py", line 3', 'File "#", line 3'),
        ("cannot open/home/me/words", "cannot open#"),
        (r"at C:\Users\Two Words\a.java", "at #"),
        ("'~/hw/a' and file:///srv/a", "'#' and #"),
        ("by first.last+hw@cs.example.edu.", "by #."),
        ("s70014, x_70014_y, ab-12, 20231234", "#, x_#_y, #, #"),
        ("TRES LENT; Lent, Tre\u0300s; lenttres", "#; #; #"),
        ("3/4 and/or (a)/b </b> 7001 lent", "3/4 and/or (a)/b </b> 7001 lent"),
    ],
)
def test_paths_emails_ids_and_names_are_scrubbed(text, expected):
    assert SCRUBBER.scrub_prose(text).replace(REDACTION_MARK, "#") == expected


def test_titles_reasons_and_scrabble_outputs_are_scrubbed(tmp_path):
    leak = "/srv/secret me@secret.edu 70014"
    cases = [replace(HORN, title=leak), replace(UNFAIR, reason=leak, file="x_70014_tests.in")]
    entrants = [Entrant("author", members=make_members("70014")), Entrant("chatty")]
    failures = {"chatty": {("author", 1): f"{leak} {'long ' * 30} secret"}}
    site = generate_site_text(
        make_results(SCRABBLE, entrants, {"author": cases}, failures), tmp_path
    )
    assert "long" in site
    assert not re.findall(r"secret|(?<![\d.])70014", site)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("output", "is_published"),
    [
        (SOURCE, False),
        ("oops: int secret_total=read_number(); failed", False),
        ("a square is big", True),
    ],
)
def test_output_that_quotes_the_source_is_withheld(tmp_path, output, is_published):
    (tmp_path / "main.c").write_text(SOURCE)
    site = generate_site_text(
        make_pairs_results(output, subject=Entrant("quine", tmp_path)), tmp_path / "out"
    )
    assert "secret_total" not in site
    assert ("a square is big" in site) == is_published


def test_a_difference_quotes_no_part_of_what_was_scrubbed(tmp_path):
    output = f"the /srv/{'secret/' * 40} /etc/hosts"
    site = generate_site_text(
        make_pairs_results(output, make_pairs_case(b"/etc/hosts\n", "the end\n")), tmp_path
    )
    assert "secret" not in site
    assert (
        json.dumps(f"the {REDACTION_MARK} /etc/hosts") in site
    )  # a path in the case's input is public


@pytest.mark.parametrize(
    ("stdin", "anonymous"),
    [
        (b"secret 70015\n", False),
        (b"secret Author@example.edu\n", False),
        (b"secret writes\n", True),
    ],
)
def test_a_case_that_identifies_its_author_is_not_published(tmp_path, stdin, anonymous):
    assert "secret" not in generate_site_text(
        make_pairs_results("secret", make_pairs_case(stdin, "ok")), tmp_path, anonymous
    )


def test_an_anonymous_site_has_no_name_title_or_file_label(tmp_path):
    results = replace_program_result(
        make_scrabble_results(), "instructor", notes=("It hung on Counts Blanks.",)
    )
    site = generate_site_text(results, tmp_path, anonymous=True)
    assert not re.findall(r"(?i)correct|counts.blanks|crashes|no-program", site)
    assert not re.findall(r"The opening|tests\.in|two Zs|onerror", site)
    assert json.loads((tmp_path / "keys/aliases.json").read_text())["key"] not in site

    aliases = dict(read_csv_rows(tmp_path / "aliases.csv")[1:])
    assert set(aliases) == {"correct", "Counts Blanks", "crashes", "no-program"}
    feedback_text = (tmp_path / "feedback/crashes.txt").read_text()
    assert f"you are {aliases['crashes']}" in feedback_text
    assert f"{aliases['correct']}, case 3" in feedback_text
    assert "correct" not in feedback_text
    standings_html = (tmp_path / "site/index.html").read_text().partition("<tbody>")[2]
    tied_aliases = [aliases["Counts Blanks"], aliases["crashes"]]
    assert sorted(tied_aliases, key=standings_html.index) == sorted(tied_aliases)


def test_an_anonymous_site_hides_a_signature_that_matches_no_name(tmp_path):
    site = generate_site_text(
        make_pairs_results("by Nickname: the square is 8"), tmp_path, anonymous=True
    )
    assert "Nickname" not in site
    assert "the square is 8" in site


def test_aliases_are_unique_stable_when_names_are_added_and_depend_on_the_key(tmp_path):
    names = [f"entrant-{number}" for number in range(3000)]  # enough for hashes to collide
    initial_book = AliasRegistry().with_names(names[1500:])
    initial_book.save(tmp_path / "book")
    extended_book = AliasRegistry.load(tmp_path / "book").with_names(names)
    assert initial_book.aliases.items() <= extended_book.aliases.items()
    assert len(set(extended_book.aliases.values())) == len(names)
    assert (
        len(AliasRegistry().with_names(names).aliases.items() & extended_book.aliases.items()) < 10
    )


def test_a_message_that_the_readme_quotes_is_not_source(tmp_path):
    (tmp_path / "README.md").write_text("On an error it prints:\nInvalid input\n")
    results = make_pairs_results("Invalid input\n", subject=Entrant("documented", tmp_path))
    assert "Invalid input" in generate_site_text(results, tmp_path / "out")


def test_the_validators_message_keeps_its_numbers_but_no_id(tmp_path):
    case = replace(UNFAIR, reason="n is 70014, and at most 1000000 is allowed")
    results = make_results(
        SCRABBLE, [Entrant("a", members=make_members("70014"))], {"a": [case]}, {}
    )
    assert f"n is {REDACTION_MARK}, and at most 1000000 is allowed" in generate_site_text(
        results, tmp_path
    )


def test_a_commit_and_a_groups_members_are_not_on_an_anonymous_site(tmp_path):
    members = (Member(name="Pairs Up", username="pairsup7"),)
    team = Entrant("Team 1", members=members, commit="c0ffee" * 6, days_late=2)
    results = make_pairs_results("8", make_pairs_case(b"made by pairs up\n", "ok"), team)
    named_site = generate_site_text(results, tmp_path / "named")
    assert all(text in named_site for text in ("c0ffee", "made by"))
    assert "days late" not in named_site
    assert not re.findall("c0ffee|made by", generate_site_text(results, tmp_path, anonymous=True))


@pytest.mark.parametrize("anonymous", [False, True])
def test_a_checkers_message_is_shown_unless_it_quotes_scrubbed_text(tmp_path, anonymous):
    def generate_site(output, message):
        observation = Observation(
            output, failure_details=FailureDetails((message,), staff_message="secret")
        )
        results = replace_program_result(
            make_pairs_results(output), "subject", observations=[observation]
        )
        return generate_site_text(results, tmp_path, anonymous)

    unscrubbed_site = generate_site("8\n", "8 is no square")
    assert "8 is no square" in unscrubbed_site and "secret" not in unscrubbed_site
    assert "secret" not in generate_site("/home/secret/a\n", "'e/secret/a' is no number")


def test_files_of_a_personal_case_and_the_authors_own_files_are_not_published(tmp_path):
    files = (("out", b"secret 70015"),)
    for case in (
        make_pairs_case(b"3\n", "9", expected_files=files),
        make_pairs_case(b"3\n", "9", claimed_files=files),
    ):
        assert "secret" not in generate_site_text(make_pairs_results("8", case), tmp_path)
