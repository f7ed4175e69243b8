"""Browser tests of a site with two rounds: touch, narrow screens, Back, links and load errors."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.report.factories import (
    MARKUP,
    make_pairs_case,
    make_results,
    replace_program_result,
)
from tournament.core.case import Status
from tournament.core.entrant import Entrant
from tournament.core.verdict import Verdict
from tournament.course.settings import ScoringSettings
from tournament.grading.results import FailureGroup
from tournament.kinds.pairs.kind import Pairs
from tournament.report.write import write_reports

pytestmark = pytest.mark.slow

NAMES = ["buggy", "fixes-everything-in-week-two", "Ødd Łimits", *(f"s{n:02}" for n in range(37))]


def make_week_results(is_first_week):
    """Return results in which each of 40 students has 30 cases, and "buggy" fails 8 + 2 + 3 + 1."""
    suites = {
        name: [make_pairs_case(f"{name[:3]} {n}\n".encode(), "ok\n") for n in range(30)]
        for name in NAMES
    }
    suites["instructor"] = [make_pairs_case(b"staff\n", "ok\n")]
    suites["s00"] += [
        make_pairs_case(f"{status} {MARKUP}\n".encode(), "private answer", status=status)
        for status in (Status.UNFAIR, Status.STRUCK, Status.SURPLUS)
    ]
    failures = {name: {} for name in NAMES}
    failures["buggy"] = {("s00", number): "no" for number in range(1, 9)}
    failures["buggy"] |= {("s01", 1): "no", ("s01", 2): Verdict.CRASH, ("instructor", 1): "no"}
    failures["buggy"] |= {("buggy", number): "no" for number in range(1, 4)}
    if is_first_week:
        failures[NAMES[1]] = {(name, n): "week one" for name in NAMES[3:23] for n in range(1, 31)}
    entrants = [*map(Entrant, NAMES), Entrant("instructor", is_staff=True)]
    results = make_results(Pairs(), entrants, suites, failures, ScoringSettings(min_cases=0))
    return replace_program_result(results, "buggy", groups=[FailureGroup("own", "Own.", [0, 1, 2])])


@pytest.fixture(scope="session")
def first_and_latest_site(tmp_path_factory):
    directory = tmp_path_factory.mktemp("term")
    write_reports(make_week_results(True), directory / "results", "Week 1", False)
    shutil.copytree(directory / "results/site", directory / "first")
    write_reports(make_week_results(False), directory / "results", "Week 2", False)
    return directory / "first", directory / "results/site"


@pytest.fixture
def site(first_and_latest_site):
    return first_and_latest_site[1]


def go_back(page):
    page.evaluate("setTimeout(() => history.back())")


def tap_point(page, x, y):
    if page.context.browser.browser_type.name == "chromium":
        page.touchscreen.tap(x, y)
        return
    # Playwright has no touch input for Firefox. Emulate it, with its snapping to a nearby link.
    page.evaluate(
        """([clientX, clientY]) => {
            const hits = [0, -12, 12].map((dx) => document.elementFromPoint(clientX + dx, clientY));
            const target = hits.find((hit) => hit.matches(".cursor")) ?? hits[0];
            const options = {clientX, clientY, pointerType: "touch", bubbles: true};
            for (const type of ["pointerdown", "click"]) {
                target.dispatchEvent(new PointerEvent(type, options));
            }
        }""",
        [x, y],
    )


@pytest.mark.parametrize(("figure_id", "text"), [("points", "{}, rank"), ("heat-map", "of {}")])
def test_a_tap_selects_a_neighbour_and_only_a_second_tap_follows_it(browser, site, figure_id, text):
    options = {"has_touch": True} if browser.browser_type.name == "chromium" else {}
    with browser.new_page(viewport={"width": 390, "height": 740}, **options) as page:
        page.goto((site / "index.html").as_uri())
        names = page.locator("#standings tbody a").all_text_contents()
        figure = page.locator(f"#{figure_id}")
        figure.evaluate("figure => figure.scrollIntoView()")
        box = figure.locator(".plot").bounding_box()
        cell_width = box["width"] / (40 if figure_id == "points" else 41)
        for column in (2, 3, 4):
            point = box["x"] + (column + 0.5) * cell_width, box["y"] + 28
            tap_point(page, *point)
            expect(figure.locator(".readout")).to_contain_text(text.format(names[column]))
        tap_point(page, *point)
        expect(page.locator("h1")).to_have_text(names[4 if figure_id == "points" else 1])


@pytest.mark.parametrize("path", ["index.html", "progress.html", "suites.html"])
def test_no_table_is_cut_off_on_the_narrowest_phone(open_page, site, path):
    page = open_page(site, path)
    for width in (320, 390):
        page.set_viewport_size({"width": width, "height": 740})
        assert page.locator(".sheet").evaluate("sheet => sheet.scrollWidth <= sheet.clientWidth")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_link_to_a_failure_opens_its_round_a_week_later(open_page, first_and_latest_site):
    first_site, site = first_and_latest_site
    path = f"entrants/{NAMES[1]}.html"
    page = open_page(first_site, f"{path}#failure=s00/2")
    link = page.get_by_role("link", name="Link").evaluate("link => link.href")
    assert link == page.evaluate("location.href")
    page = open_page(site, link.removeprefix(f"{first_site.as_uri()}/"))
    expect(page.locator(".got pre")).to_have_text("week one")
    expect(page.locator("#past-round")).to_contain_text("Week 1 is a past round")
    for suffix in ("?round=deleted#failure=s00/2", "#failure=s00/2"):
        page = open_page(site, path + suffix)
        expect(page.get_by_role("alert")).to_contain_text("round")


@pytest.mark.parametrize("script", ["s00.js", "index.js"])
def test_a_failed_data_load_is_reported(browser, site, tmp_path, script):
    for name in ("entrants", "static", "data"):
        shutil.copytree(site / name, tmp_path / name)
    (tmp_path / "data" / script).unlink()
    with browser.new_page() as page:
        page.goto(f"{tmp_path.as_uri()}/entrants/buggy.html#failure=s00/2")
        expect(page.get_by_role("alert")).to_contain_text("could not be loaded")
        expect(page.get_by_role("alert")).to_be_in_viewport()
        expect(page.locator("main")).not_to_contain_text("No failure")


def test_failure_counts_add_up_and_follow_the_other_filters(open_page, site):
    page = open_page(site, "entrants/buggy.html")
    expect(page.locator(".passed dd")).to_have_text("1,160 of 1,170")
    expect(page.locator("#failures h2")).to_have_text("Failures 14")
    expect(page.locator("#failure-sources")).to_have_text(
        re.compile("10 on classmates. cases, 3 on its author.s own cases, 1 on staff cases")
    )
    verdict_options = page.get_by_label("Verdict").locator("option")
    expect(verdict_options).to_have_text(["Any verdict", "wrong (13)", "crash (1)"])
    page.get_by_label("Suite").select_option("s00")
    expect(verdict_options).to_have_text(["Any verdict", "wrong (8)", "crash (0)"])
    expect(page.get_by_label("Cause")).to_contain_text("Own. (0)")
    expect(page.get_by_label("Suite")).to_contain_text("s01 (2)")


def test_back_restores_sorting_search_and_show_more(open_page, site):
    page = open_page(site)
    for _ in range(2):
        page.get_by_role("button", name="Entrant").click()
    page.get_by_role("searchbox").fill("s0")
    links = page.locator("#standings tbody a:visible")
    links.first.click()
    expect(page.locator("h1")).to_have_text("s09")
    go_back(page)
    expect(links).to_have_text([f"s0{digit}" for digit in range(9, -1, -1)])
    expect(page.get_by_role("searchbox")).to_have_value("s0")

    page = open_page(site, "entrants/buggy.html#cause=all")
    page.get_by_role("button", name="Show more").click()
    card_links = page.locator("#failures .card h3 a")
    expect(card_links).to_have_count(12)
    card_links.last.click()
    expect(page.locator("#own")).to_be_visible()
    go_back(page)
    expect(card_links).to_have_count(12)
    expect(card_links.last).to_be_in_viewport()


def test_the_heat_map_shows_every_program_and_says_what_is_scrolled_away(open_page, site):
    page = open_page(site)
    figure = page.locator("#heat-map")
    assert figure.locator(".scroller").evaluate("box => box.scrollHeight <= box.clientHeight")
    expect(figure.locator(".overflow-hint")).to_have_text(re.compile(r"\d+ more suites"))
    page.locator("#points .cursor").focus()
    while not figure.locator(".cursor").evaluate("cursor => cursor === document.activeElement"):
        page.keyboard.press("Tab")
    expect(figure.locator(".cursor")).to_be_in_viewport(ratio=0.9)
    expect(figure.locator(".readout")).to_be_in_viewport()
    page.set_viewport_size({"width": 1200, "height": 800})
    expect(figure.locator(".overflow-hint")).to_be_hidden()


def test_the_progress_chart_names_its_lines_and_changes_have_a_unit(open_page, site):
    page = open_page(site, "progress.html")
    assert "fixes-everything" in (site / "charts/progress.svg").read_text()
    # 600 of 1,170 cases are 51.3%.
    expect(page.locator("#progress tr", has_text=NAMES[1])).to_contain_text("▲ 51.3 pp")
    expect(page.locator(".lead")).to_contain_text("percentage points (pp)")
    plot, readout = page.locator("#lines .plot"), page.locator("#lines .readout")
    box = plot.bounding_box()
    plot.click(position={"x": 0.2 * box["width"], "y": 0.8 * box["height"]})
    expect(readout).to_have_text(f"{NAMES[1]}: 48.7% → 100%")
    page.get_by_label("Highlight a student").select_option(label="buggy")
    expect(readout).to_have_text("buggy: 99.1% → 99.1%")


def test_a_suite_opens_all_its_cases_and_shows_an_unscored_input(open_page, site):
    page = open_page(site, "cases/s00.html")
    page.get_by_role("button", name="Open all").click()
    expect(page.locator("#own .expected:visible")).to_have_count(30)
    page.get_by_role("button", name="Close all").click()
    expect(page.locator("#own details[open]")).to_have_count(0)
    page.get_by_text("Show its input").click()  # only the unfair case has one
    expect(page.locator("#uncounted pre").first).to_have_text(f"unfair {MARKUP}")
    source = (site / "cases/s00.html").read_text()
    assert not re.search(r"private answer|(struck|surplus) \\u003c", source)


def test_an_address_spells_out_every_letter(open_page, site):
    page = open_page(site)
    page.locator("#standings").get_by_role("link", name="Ødd Łimits").click()
    expect(page.locator("h1")).to_have_text("Ødd Łimits")
    assert "/entrants/odd-limits--" in page.url
