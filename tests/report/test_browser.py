"""Browser tests of the standings, suites and rounds pages."""

import io
import re
import zipfile
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
from playwright.sync_api import expect

from tests.report.browsers import download_link_target
from tests.report.factories import (
    BLANK,
    FARM,
    HORN,
    OVERLAP,
    SCRABBLE,
    make_pairs_results,
    make_results,
    make_scrabble_results,
    read_file_tree,
)
from tournament.core.entrant import Entrant
from tournament.report.write import write_reports

pytestmark = pytest.mark.slow

RELEASE_RESULTS = Path(__file__).parents[1] / "end_to_end/release/results.zip"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("results")
    write_reports(make_pairs_results("8"), output_directory, "Week 1", False)
    write_reports(make_scrabble_results(), output_directory, "Week 2", False)
    return output_directory / "site"


@pytest.fixture(scope="module", params=[40, 300])
def large_site(request, tmp_path_factory):
    """Return (site, names). Each student fails only the next one's case: all tie, in name order."""
    names = [f"student-{number:03}" for number in range(request.param)]
    name_pairs = zip(names, [*names[1:], names[0]], strict=True)
    failures = {name: {(author, 1): "0"} for name, author in name_pairs} | {"instructor": {}}
    entrants = [*map(Entrant, names), Entrant("instructor", is_staff=True)]
    output_directory = tmp_path_factory.mktemp("results")
    results = make_results(SCRABBLE, entrants, dict.fromkeys(names, (HORN,)), failures)
    write_reports(results, output_directory, None, False)
    return output_directory / "site", names


def move_mouse_to_cell(page, figure, row, row_count, column, column_count):
    """Scroll a cell of the chart `figure` into view, hover over it, and return its (x, y)."""
    coordinates = figure.locator(".plot").evaluate(
        """(plot, [top, left]) => {
            const marker = plot.appendChild(document.createElement("i"));
            marker.style.cssText = `position:absolute;top:${top}%;left:${left}%`;
            marker.scrollIntoView({block: "center", inline: "center"});
            const {x, y} = marker.getBoundingClientRect();
            marker.remove();
            return [Math.round(x), Math.round(y)];
        }""",
        [100 * (row + 0.5) / row_count, 100 * (column + 0.5) / column_count],
    )
    page.mouse.move(*coordinates)
    return coordinates


def test_each_bar_has_a_readout_and_links_to_its_student(open_page, large_site):
    site, names = large_site
    page = open_page(site)
    page.set_viewport_size({"width": 1200, "height": 800})
    chart, last_index = page.locator("#points"), len(names) - 1
    for bar_index in (0, last_index, 17):
        coordinates = move_mouse_to_cell(page, chart, 0, 1, bar_index, len(names))
        readout_pattern = (
            rf"{names[bar_index]}, rank 1: {last_index - 1} passed . 1 \+ 1 broke . 1 = "
            rf"{last_index} points"
        )
        expect(chart.locator(".readout")).to_have_text(re.compile(readout_pattern))
    page.mouse.click(*coordinates)
    expect(page.locator("h1")).to_have_text(names[17])


def test_each_heat_map_cell_has_a_readout_and_links_to_its_failures(open_page, large_site):
    site, names = large_site
    page = open_page(site)
    chart, student_count = page.locator("#heat-map"), len(names)
    readout = chart.locator(".readout")
    if student_count > 60:
        chart.get_by_label("Fit the whole class").uncheck()
    expect(chart.locator(".programs a").last).to_have_text("staff instructor")
    move_mouse_to_cell(page, chart, student_count, student_count + 1, 3, student_count)
    expect(readout).to_have_text(re.compile("instructor failed none of student-003.s 1 case"))
    move_mouse_to_cell(
        page, chart, student_count - 3, student_count + 1, student_count - 2, student_count
    )
    expect(readout).to_contain_text(f"{names[-3]} failed 1 of {names[-2]}")
    expect(chart.locator(".pointed")).to_have_count(2)
    for label in (readout, chart.locator(".programs .pointed")):
        expect(label).to_be_in_viewport()
    chart.locator(".cursor").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowRight")
    expect(readout).to_contain_text(f"{names[-2]} failed 1 of {names[-1]}")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(names[-2])
    expect(page.get_by_label("Suite")).to_have_value(names[-1])
    expect(page.locator(".card h3 a")).to_have_text([f"{names[-1]}, case 1"])


def test_sorting_keeps_staff_last_and_compares_numbers_numerically(open_page, site, tmp_path):
    page = open_page(site)
    names = page.locator("#standings tbody a:visible")
    students = ["correct", "Counts Blanks", "crashes", "no-program"]
    expect(names).to_have_text([*students, "instructor", "robby"])
    expect(page.locator(".staff tr").last).to_contain_text("no program")
    expect(page.locator("#standings")).not_to_contain_text("late")
    page.get_by_role("button", name="Broke").click()
    expect(names.nth(2)).to_have_text("no-program")
    page.get_by_role("button", name="Entrant").click()
    page.get_by_role("button", name="Entrant").click()
    expect(names).to_have_text([*reversed(students), "robby", "instructor"])

    suites = {"nine": [HORN] * 9, "ten": [HORN] * 10, "two": [HORN] * 2}
    write_reports(
        make_results(SCRABBLE, [*map(Entrant, suites)], suites, {}), tmp_path, None, False
    )
    page = open_page(tmp_path / "site", "suites.html")
    page.get_by_role("button", name="Cases").click()
    expect(page.locator("tbody th")).to_have_text(["ten", "nine", "two"])


def test_search_ignores_case_accents_punctuation_and_word_order(open_page, tmp_path):
    queries_by_name = {
        "Writes O'Neil": ["oneil", "o\u2019neil", "O'NEIL", "o neil"],
        "Émile Zola": ["Zola, Emile", "E\u0301mile"],
        "Søren Łuk-Weiß": ["soren", "SØREN", "luk weiss", "lukweiss"],
        "试验": ["验"],
    }
    write_reports(
        make_results(SCRABBLE, [*map(Entrant, queries_by_name)], {}, {}), tmp_path, None, False
    )
    page = open_page(tmp_path / "site")
    for name, queries in queries_by_name.items():
        for query in queries:
            page.get_by_role("searchbox").fill(query)
            expect(page.locator("#standings tbody a:visible")).to_have_text([name])
    page.get_by_role("searchbox").fill("nobody")
    expect(page.get_by_text("No name matches")).to_be_visible()


def test_an_anonymous_site_says_where_to_find_ones_alias(open_page, tmp_path):
    write_reports(make_scrabble_results(), tmp_path, None, True)
    notice = open_page(tmp_path / "site").locator(".notice")
    expect(notice).to_contain_text("alias")
    expect(notice).to_be_in_viewport()
    quoted = re.search("“(.*)”", notice.inner_text())[1]
    assert quoted in (tmp_path / "feedback/crashes.txt").read_text()


def test_suite_list_links_to_a_suite_page_whose_first_case_is_in_the_viewport(open_page, site):
    page = open_page(site, "suites.html")
    page.locator("tr", has_text="correct").get_by_role("link", name="View").click()
    expect(page.locator("#own summary").first).to_be_in_viewport()
    expect(page.locator("#victims a")).to_have_text(["instructor2", "Counts Blanks1", "crashes1"])
    expect(page.locator("#uncounted")).to_contain_text("it needs two Zs")
    page.locator("#own summary").last.click()
    expect(page.locator("#own .card")).to_contain_text("(8 16 T) is off the board")
    page.reload()
    page.get_by_text("Broke 2 programs").click()
    expect(page.locator("#own .chips a")).to_have_text(["crashes", "instructor"])
    page.locator("#own .chips a").first.click()
    expect(page.locator("#failures .card h3 a")).to_have_text(["correct, case 3"])


def test_downloads_contain_every_case_and_each_marker_finds_its_card(
    open_page, serve_directory, site
):
    site_url = serve_directory(site)
    page = open_page(site_url, "suites.html")
    inputs, answers, archive = (
        download_link_target(page.get_by_role("link", name=f"all.{extension}"))
        for extension in ("in", "out", "zip")
    )
    assert answers.split() == b"6 illegal illegal 9 illegal 14".split()
    with zipfile.ZipFile(io.BytesIO(archive)) as files:
        assert len(files.namelist()) == 8
        assert files.read("robby.in").endswith(b"The opening\n" + HORN.input.stdin)
    assert (
        download_link_target(page.locator("tr", has_text="robby").get_by_role("link", name=".out"))
        == b"14\n"
    )

    farm_marker_line = inputs.partition(FARM.input.stdin)[0].decode().splitlines()[-1]
    for query in (farm_marker_line, "blanks, case 2"):
        page = open_page(site_url, "suites.html")
        page.get_by_label("Find a downloaded case").fill(query)
        page.keyboard.press("Enter")
        expect(page.locator("details[open] .played")).to_have_text(list("FAM"))
    page = open_page(site_url, "suites.html")
    page.get_by_label("Find a downloaded case").fill("nobody 2")
    page.keyboard.press("Enter")
    expect(page.locator("output")).to_contain_text("No author matches")


def test_progress_shows_who_improved_and_the_newest_round_first(open_page, tmp_path):
    def make_week_results(**failure_counts):
        entrants = [*map(Entrant, ["absent", "improves", "slips"]), Entrant("robby", is_staff=True)]
        failures = {
            name: {("robby", number + 1): "0" for number in range(failure_count)}
            for name, failure_count in failure_counts.items()
        }
        return make_results(SCRABBLE, entrants, {"robby": [HORN, FARM, BLANK, OVERLAP]}, failures)

    for number in range(1, 5):
        write_reports(make_week_results(improves=3, slips=0), tmp_path, f"Week {number}", False)
    write_reports(make_week_results(improves=1, slips=1), tmp_path, "Week 5", False)
    page = open_page(tmp_path / "site", "progress.html")
    expect(page.locator("#improved li")).to_have_text(["+50 ppimprovesfrom 25% to 75%"])
    row = page.locator("#progress tr", has_text="slips")
    expect(row.locator("td")).to_have_text(["▼ 25 pp", "75%", *["100%"] * 4])
    absent_row = page.locator("#progress tr", has_text="absent")
    expect(absent_row.locator("td").nth(1)).to_have_text("no program")
    expect(page.locator("tfoot .number")).to_have_text(["75%", *["62.5%"] * 4])
    newest_button_box = page.get_by_role("button", name="Week 5").bounding_box()
    assert newest_button_box["x"] + newest_button_box["width"] <= page.viewport_size["width"]


def test_a_past_round_has_a_notice_that_links_to_the_latest_round(open_page, serve_directory, site):
    page = open_page(serve_directory(site), "progress.html")
    expect(page.locator("#past-round")).to_have_count(0)
    page.get_by_role("link", name="Week 1").click()
    expect(page.locator("#past-round")).to_contain_text("Week 1 is a past round")
    page.locator("#standings").get_by_role("link", name="subject").click()
    expect(page.locator(".answers pre")).to_have_text(["the square is 9", "8"])
    page.get_by_role("link", name="See the latest standings").click()
    expect(page.locator(".masthead .tag")).to_have_text("Week 2")
    page.go_back()
    page.get_by_role("link", name="Progress").click()
    expect(page.locator("h1")).to_have_text("Progress")


def test_a_round_that_the_first_release_stored_works_and_is_marked(open_page, tmp_path):
    with zipfile.ZipFile(RELEASE_RESULTS) as archive:
        archive.extractall(tmp_path)
    stored = read_file_tree(tmp_path / "rounds")
    write_reports(replace(make_scrabble_results(), review_items=()), tmp_path, "Week 3", False)
    assert stored.items() <= read_file_tree(tmp_path / "rounds").items()
    page = open_page(tmp_path / "site", "progress.html")
    page.get_by_role("link", name="Week 1").click()
    page.locator("#standings tbody a").nth(1).click()
    expect(page.locator("#past-round")).to_contain_text("Week 1 is a past round")
    expect(page.locator("#failures .card .square")).to_have_count(225)


def test_no_link_is_broken_and_no_page_overflows_a_phone_viewport(open_page, site):
    output_directory = site.parent
    visited_paths, pending_paths = set(), [output_directory / "staff/index.html"]
    while pending_paths:
        path = pending_paths.pop()
        assert path.is_file()
        if path in visited_paths or path.suffix != ".html":
            continue
        visited_paths.add(path)
        if path.name == "progress.html" and path.parent != site:
            continue  # a past round's copy only redirects, which another test covers
        page = open_page(output_directory, str(path.relative_to(output_directory)))
        expect(page.locator(".card:empty")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)"), path
        links = page.evaluate("[...document.links].map(link => link.href)")
        links = [link for link in links if not link.startswith("data:")]
        base_directory = site if path.is_relative_to(site) else output_directory
        assert all(link.startswith(f"{base_directory.as_uri()}/") for link in links)
        pending_paths += [Path(unquote(urlparse(link).path)) for link in links]
    assert visited_paths == {output_directory / "staff/index.html", *site.rglob("*.html")}
