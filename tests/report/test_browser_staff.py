"""Browser tests of the staff page's lists, and of pvcheck's HTML report."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.report.browsers import copy_with_button
from tests.report.factories import make_pairs_case, make_results, replace_program_result
from tournament.core.case import Status
from tournament.core.entrant import Entrant
from tournament.core.verdict import Verdict
from tournament.course.settings import ScoringSettings
from tournament.grading.results import FailureGroup
from tournament.grading.review.items import build_review_items
from tournament.kinds.pairs.kind import Pairs
from tournament.report.staff.page import write_staff_page

pytestmark = pytest.mark.slow


@pytest.fixture(scope="session")
def staff_directory(tmp_path_factory):
    """Return the page of a class with these points (passed + broke): author 0 + 4, b 1, c 1, d 1.

    The author's case 1 is disputed, and only b gives the author's answer. A ruling changed the
    answer to case 2, which b and c now pass, and which only d and the reference passed before.
    """
    overruled_case = make_pairs_case(b"2\n", "old\n")
    suites = {
        "author": [
            make_pairs_case(b"1\n", "9\n", claimed="x" * 21_000, disputed=True),
            replace(overruled_case, expected="new\n", ruled=True, before_ruling=overruled_case),
            make_pairs_case(b"3\n", "", status=Status.UNFAIR, doubt="the validator rejects it"),
        ],
        "instructor": [make_pairs_case(b"4\n", "16\n", hidden=True)],
    }
    hidden_key = ("instructor", 1)
    failures = {
        "b": {("author", 1): "xx", hidden_key: "15"},
        "c": {("author", 1): "xx", hidden_key: "15"},
        "d": {("author", 2): "old", hidden_key: Verdict.CRASH},
        "instructor": {("author", 2): "old"},
    }
    entrants = [Entrant(name, is_staff=name == "instructor") for name in {**suites, **failures}]
    results = make_results(Pairs(), entrants, suites, failures, ScoringSettings(min_cases=0))
    for name in failures:
        is_passing_by_key = {("author", 1): name == "b", ("author", 2): name not in "bc"}
        alternative_verdicts = {
            key: Verdict.PASS if is_passing else Verdict.WRONG
            for key, is_passing in is_passing_by_key.items()
        }
        group = FailureGroup("common", "Common symptom.", [0], is_cause=False)
        groups = [FailureGroup("rare", "Rare cause.", [1])] if name not in "bc" else [group]
        results = replace_program_result(
            results, name, alternative_verdicts=alternative_verdicts, groups=groups
        )
    settings = results.settings.model_copy(update={"reference": ("instructor",)})
    results = replace(results, settings=settings, review_items=build_review_items(results))
    directory = tmp_path_factory.mktemp("staff")
    write_staff_page(directory, results, {entrant.name: entrant.name for entrant in entrants})
    return directory


def test_a_disputed_case_has_three_short_rulings_with_their_effects(open_page, staff_directory):
    page = open_page(staff_directory)
    review = page.locator("#review .entry").first
    expect(review.locator("summary")).to_contain_text("3 points and 2 ranks at stake")
    review.locator("summary").click()
    rulings = review.locator(".ruling")
    expect(rulings.locator("h4")).to_have_text(
        ["The course's answer stands", "Uphold its author", "Strike it"]
    )
    assert copy_with_button(page, rulings.get_by_title("Copy").first).endswith('"course answer"')
    assert len(rulings.locator("pre").nth(1).text_content()) < 60
    expect(rulings.first).to_contain_text("No score would change")
    expect(rulings.nth(1).locator("li")).to_have_text(
        ["d 1 → 0 rank 2 → 4", "author 4 → 5", "b 1 → 2", "c 1 → 1 rank 2 → 3"]
    )
    expect(rulings.last.locator("li")).to_have_text(["author 4 → 2", "d 1 → 0 rank 2 → 4"])
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_ruling_in_force_is_listed_with_what_it_changed(open_page, staff_directory):
    rulings = open_page(staff_directory).locator("#rulings")
    expect(rulings).to_contain_text("The answer changed from old to new")
    expect(rulings.locator(".tag")).to_have_text("the reference instructor now fails it")
    rulings.locator("summary").click()
    expect(rulings.locator(".effect li")).to_have_text(
        ["b 0 → 1 rank 3 → 2", "c 0 → 1 rank 3 → 2", "d 2 → 1"]
    )


def test_hidden_excluded_and_common_failures_are_listed(open_page, staff_directory):
    page = open_page(staff_directory)
    expect(page.locator("#excluded summary")).to_contain_text("author, case 3")
    expect(page.locator("#review")).not_to_contain_text("case 3")
    expect(page.locator("#bugs summary b")).to_have_text(["2 students", "1 student"])
    page.locator("#hidden summary").click()
    wrong, crash = page.locator("#hidden .shared-failure").all()
    expect(wrong.locator("a")).to_have_text(["b", "c"])
    expect(wrong.locator("pre")).to_contain_text("15")
    expect(crash.locator("a")).to_have_text(["d"])
    expect(crash).to_contain_text("Segmentation fault")


def test_the_pvcheck_report_fits_a_phone_and_shows_a_missing_line_once(open_page, tmp_path):
    lines = "".join(f"{number}\n" for number in range(60))
    long_name = "a_long_name_" * 8
    (tmp_path / long_name).write_text(f"[.TEST]\n{long_name}\n[A]\n{lines}")
    command = [Path(sys.executable).with_name("pvcheck"), "-F", "html", "-f", long_name, "--"]
    command += ["sh", "-c", "echo [A]; seq 0 4; seq 6 59"]
    with (tmp_path / "index.html").open("w") as report:
        subprocess.run(command, cwd=tmp_path, stdout=report, check=False)
    page = open_page(tmp_path)
    expect(page.locator("section td")).to_have_text(["6", "5", "", "no line"])
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.evaluate("getComputedStyle(document.body).colorScheme") == "light dark"
    page.evaluate("document.body.style.colorScheme = 'dark'")
    expect(page.locator("p.error")).to_have_css("background-color", "rgb(74, 32, 32)")
