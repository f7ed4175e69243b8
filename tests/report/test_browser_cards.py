"""Browser tests of failure and case cards: display, filters, permalinks and replay."""

import re
import subprocess
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from tests.report.browsers import copy_with_button, download_link_target
from tests.report.factories import (
    BLANK,
    FARM,
    HORN,
    MARKUP,
    SCRABBLE,
    make_pairs_case,
    make_results,
    make_scrabble_case,
    make_scrabble_results,
    replace_program_result,
)
from tournament.core.case import Input
from tournament.core.entrant import Entrant
from tournament.core.observation import Observation
from tournament.core.verdict import Verdict
from tournament.course.settings import Settings
from tournament.grading.results import FailureGroup, ReviewItem
from tournament.kinds.pairs.kind import Pairs
from tournament.kinds.pvcheck.kind import Pvcheck
from tournament.report.write import write_reports

pytestmark = pytest.mark.slow

BLANK_L = make_scrabble_case("(8 8 l) (8 9 I) (8 10 T)", "4")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Return a site where "buggy" fails all 8 + 2 cases of two suites, crashing on the last."""
    suites = {"first": [HORN] * 7 + [BLANK], "second": [FARM, BLANK_L]}
    failures = {("first", number): "1" for number in range(1, 9)}
    failures |= {("second", 1): "18", ("second", 2): Verdict.CRASH}
    results = make_results(
        SCRABBLE, [*map(Entrant, [*suites, "buggy"])], suites, {"buggy": failures}
    )
    groups = [
        FailureGroup("ones", "It says 1.", [6, *range(6)]),
        FailureGroup("reuse", "It reuses.", [8, 7]),
    ]
    output_directory = tmp_path_factory.mktemp("results")
    write_reports(
        replace_program_result(results, "buggy", groups=groups, command="./run-stdin-test"),
        output_directory,
        None,
        False,
    )
    return output_directory / "site"


def get_failure_links(page):
    return page.locator("#failures .card h3 a")


def write_single_failure_site(output_directory, kind, case, observation, verdict=Verdict.WRONG):
    entrants = [Entrant("author"), Entrant("subject")]
    results = make_results(
        kind, entrants, {"author": [case]}, {"subject": {("author", 1): verdict}}
    )
    write_reports(
        replace_program_result(results, "subject", observations=[observation]),
        output_directory,
        None,
        False,
    )
    return output_directory / "site"


def test_every_failure_group_is_listed_with_its_first_case(open_page, site):
    page = open_page(site, "entrants/buggy.html")
    expect(get_failure_links(page)).to_have_text(
        ["first, case 7", "second, case 1", "second, case 2"]
    )
    expect(page.locator(".banner strong")).to_have_text(
        ["It says 1.", "It reuses.", "Other failures."]
    )
    expect(page.locator(".causes small")).to_have_text(["7 failures", "2 failures", "1 failure"])


@pytest.mark.parametrize("from_server", [False, True])
def test_filters_are_stored_in_the_url_fragment(open_page, serve_directory, site, from_server):
    page = open_page(serve_directory(site) if from_server else site, "entrants/buggy.html")
    second_suite_titles = ["second, case 1", "second, case 2"]
    page.get_by_label("Suite").select_option(label="second (2)")
    expect(get_failure_links(page)).to_have_text(second_suite_titles)
    page.get_by_label("Cause").select_option("reuse")
    expect(get_failure_links(page)).to_have_text(second_suite_titles[:1])
    assert page.evaluate("location.hash") == "#suite=second&cause=reuse"
    page.reload()
    expect(get_failure_links(page)).to_have_text(second_suite_titles[:1])
    get_failure_links(page).click()
    expect(page.locator("details[open] .played")).to_have_text(list("FAM"))
    page.evaluate("setTimeout(() => history.back())")
    expect(get_failure_links(page)).to_have_text(second_suite_titles[:1])
    expect(page.get_by_label("Cause")).to_have_value("reuse")
    page.evaluate("setTimeout(() => history.back())")
    expect(get_failure_links(page)).to_have_text(second_suite_titles)
    expect(page.get_by_label("Cause")).to_have_value("")
    expect(page.get_by_label("Suite")).to_have_value("second")
    page.get_by_label("Verdict").select_option("crash")
    expect(get_failure_links(page)).to_have_text(second_suite_titles[1:])
    page.locator(".causes").get_by_text("It reuses.").click()
    expect(get_failure_links(page)).to_have_text(["second, case 1", "first, case 8"])


def test_each_failure_has_a_permalink(open_page, site):
    page = open_page(site, "entrants/buggy.html#cause=reuse")
    url = page.get_by_role("link", name="Link").last.evaluate("link => link.href")
    page.goto("about:blank")
    page.goto(url)
    expect(get_failure_links(page)).to_have_text(["first, case 8"])
    expect(get_failure_links(page)).to_be_in_viewport()
    expect(page.locator(".banner")).to_contain_text("It reuses.")
    for stale_fragment in ("failure=first/99", "failure=gone/1", "suite=gone", "cause=gone"):
        page.evaluate("hash => { location.hash = hash }", stale_fragment)
        expect(page.get_by_role("status")).to_contain_text("No failure that is shown here matches")
        page.get_by_role("link", name="Clear the filter").click()
        expect(get_failure_links(page)).to_have_count(3)


def test_the_full_input_and_the_command_are_shown_and_copied_by_keyboard(open_page, site):
    page = open_page(site, "entrants/buggy.html#failure=second/1")
    page.get_by_text("Replay it").press("Enter")
    input_element = page.locator(".replay pre").first
    assert input_element.text_content().encode() == FARM.input.stdin
    assert input_element.evaluate("pre => pre.scrollHeight <= pre.clientHeight")
    assert copy_with_button(page, page.get_by_title("Copy the input")).encode() == FARM.input.stdin
    assert (
        copy_with_button(page, page.get_by_title("Copy the command"))
        == "./run-stdin-test < second-1.in"
    )
    assert (
        download_link_target(page.get_by_role("link", name="Save second-1.in")) == FARM.input.stdin
    )
    page.evaluate("delete Navigator.prototype.clipboard")  # as on a server without HTTPS
    expect(page.get_by_title("Copy the input")).to_have_text("Copy")
    assert copy_with_button(page, page.get_by_title("Copy the input")).encode() == FARM.input.stdin


def test_show_more_moves_the_focus_to_the_first_new_card(open_page, site):
    page = open_page(site, "entrants/buggy.html#cause=all")
    expect(get_failure_links(page)).to_have_count(6)
    page.get_by_role("button", name="Show more").press("Enter")
    expect(get_failure_links(page)).to_have_count(10)
    page.keyboard.press("Tab")
    expect(get_failure_links(page).nth(6)).to_be_focused()


def test_a_board_shows_premiums_under_old_tiles_and_a_blank_as_a_capital(open_page, site):
    def get_corner_colour(row, column):
        tile = page.locator(f"[title^='row {row}, column {column}:'] .tile")
        return tile.evaluate("tile => getComputedStyle(tile, '::before').backgroundColor")

    page = open_page(site, "entrants/buggy.html#failure=second/1")
    expect(page.locator(".triple-word.square")).to_have_count(8)
    expect(page.locator(".answers pre")).to_have_text(["9", "18"])
    expect(page.locator(".why")).to_contain_text("4 + 1 + 1 + 3")
    transparent = "rgba(0, 0, 0, 0)"
    assert (
        get_corner_colour(8, 7) == transparent != get_corner_colour(8, 8)
    )  # HORN's R is on the centre's double word
    page = open_page(site, "cases/second.html#case-2")
    expect(page.locator(".played")).to_have_text(list("LIT"))
    expect(page.locator(".blank")).to_have_attribute("data-value", "0")


def test_a_crash_card_says_that_its_explanation_is_of_the_expected_answer(open_page, site):
    page = open_page(site, "entrants/buggy.html#failure=second/2")
    expect(page.locator(".card .tag")).to_have_text("crash")
    expect(page.locator(".why h4")).to_have_text("Why that answer is expected")


def test_correct_output_with_a_nonzero_exit_status_is_explained(open_page, tmp_path):
    case = make_pairs_case(b"3\n", "[.SECTIONS]\nA unordered\n\n[A]\n9\n", disputed=True)
    site = write_single_failure_site(
        tmp_path, Pvcheck(), case, Observation("[A]\n9\n", status=1), Verdict.CRASH
    )
    page = open_page(site, "entrants/subject.html")
    expect(page.locator(".answers pre")).to_have_text(["[A] 9", "[A] 9"])
    expect(page.locator(".ending")).to_have_text(re.compile("output is right.*exit status 1"))
    expect(page.locator(".card")).to_contain_text("its author expected another answer")


@pytest.mark.parametrize("line_count", [80, 20_000])
def test_a_long_output_is_shown_at_its_first_difference(open_page, tmp_path, line_count):
    expected = "".join(f"line {number}\n" for number in range(1, line_count))
    wrong_observation = Observation(expected.replace("line 50\n", "line fifty\n"))
    page = open_page(
        write_single_failure_site(
            tmp_path, Pairs(), make_pairs_case(expected.encode(), expected), wrong_observation
        ),
        "entrants/subject.html",
    )
    expect(page.locator(".got h4")).to_have_text("Got, from line 47")
    expect(page.locator(".got pre")).to_contain_text("line 49 line fifty line 51")
    expect(page.locator(".expected pre")).to_contain_text("line 49 line 50 line 51")
    expect(page.locator(".card")).to_contain_text("expected '50', got 'fifty'")
    page.locator(".unfold").first.click()
    expect(page.locator(".card pre").first).to_contain_text("line 79")
    page.get_by_text("Replay it").click()
    assert download_link_target(page.get_by_role("link", name="Save")) == expected.encode()


def test_a_case_download_includes_its_files_and_its_command_replays_it(open_page, tmp_path):
    case_input = Input(b"typed\n", ("data/a b", "-"), (("data/a b", b"\0\xffheld\n"),))
    case = make_pairs_case(case_input, "x\n", exit_status=3, expected_files=(("made", b"wanted"),))
    page = open_page(
        write_single_failure_site(tmp_path, Pairs(), case, Observation("y")),
        "entrants/subject.html",
    )
    expect(page.locator(".card")).to_contain_text("It must end with exit status 3")
    expect(page.locator(".block", has_text="It must write made")).to_contain_text("wanted")
    page.get_by_text("Replay it").click()
    link = page.get_by_role("link", name="Save")
    (tmp_path / link.get_attribute("download")).write_bytes(download_link_target(link))
    command = page.locator(".command pre").text_content().replace("./your-program", "cat")
    completed_process = subprocess.run(
        command, shell=True, cwd=tmp_path, capture_output=True, check=True
    )
    assert completed_process.stdout.endswith(b"\0\xffheld\ntyped\n")


def test_markup_is_escaped(open_page, tmp_path):
    case = make_pairs_case(
        Input(MARKUP.encode(), (MARKUP,), ((MARKUP, b"held"),)), "[A]\n1\n", title=MARKUP
    )
    failures = {"echo": {(MARKUP, 1): MARKUP}}
    results = make_results(
        Pvcheck(), [Entrant(MARKUP), Entrant("echo")], {MARKUP: [case]}, failures
    )
    results = replace_program_result(
        results, "echo", groups=[FailureGroup("key", MARKUP, [0], True, MARKUP)]
    )
    review_item = ReviewItem(MARKUP, MARKUP, results.cases[0], MARKUP, uphold_ruling=MARKUP)
    results = replace(results, settings=Settings(title=MARKUP), review_items=[review_item])
    for round_name in (MARKUP, "later"):
        write_reports(results, tmp_path, round_name, False)
    page = open_page(tmp_path / "site", "progress.html")
    page.locator(".buttons a").last.click()
    expect(page.locator("#past-round")).to_contain_text(MARKUP)
    page.locator("#heat-map .suites a").click()
    expect(page.locator("h1")).to_have_text(MARKUP)
    page.locator("#victims a").click()
    expect(page.locator(".card h3")).to_have_text(f"{MARKUP}, case 1{MARKUP}")
    expect(page.locator(".got pre")).to_have_text(MARKUP)
    expect(page.locator(".card")).to_contain_text("[A] is missing")
    assert page.locator("img[src='x']").count() == 0
    page = open_page(tmp_path / "staff")
    for summary in page.locator(".entry > summary").all():
        summary.click()
    expect(page.locator(".card h3")).to_have_count(2)
    assert page.locator("img[src='x']").count() == 0
    assert all("<img src=x" not in path.read_text() for path in tmp_path.glob("s*/**/*.html"))


def test_staff_see_a_bugs_students_and_each_reviewed_case_with_its_ruling(open_page, tmp_path):
    results = make_scrabble_results()
    results = replace_program_result(
        results, "crashes", groups=[FailureGroup("blanks", "It says so.", [1], True, "a.c:7")]
    )
    results = replace_program_result(
        results, "Counts Blanks", **vars(results.program_results["crashes"])
    )
    ruling = f'{results.cases[0].id} = "14"'
    review_item = ReviewItem("disputed", "correct", results.cases[0], "", uphold_ruling=ruling)
    write_reports(replace(results, review_items=[review_item]), tmp_path, None, True)
    page = open_page(tmp_path, "staff/index.html")
    review = page.locator("#review")
    review.locator("summary").click()
    expect(review.locator(".played")).to_have_text(list("HORN"))
    assert copy_with_button(page, review.get_by_title("Copy the ruling")) == ruling
    bugs = page.locator("#bugs")
    expect(bugs.locator("summary")).to_contain_text("2 students")
    bugs.locator("summary").click()
    expect(bugs.locator(".card")).to_contain_text("private stderr")
    expect(bugs.locator(".card")).to_contain_text("a.c:7")
    bugs.get_by_role("link", name="Counts Blanks").click()  # its page is under an alias
    expect(page.locator("#failures .card .tag")).to_have_text(["crash"])
