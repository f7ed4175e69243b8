"""Entrant names map to file names that are safe, stable, and unique on any file system."""

import re
import unicodedata

from hypothesis import example, given
from hypothesis import strategies as st

from tournament.core.filenames import make_readable_filenames, make_slug, make_url_slug

EDGE_CASE_NAMES = {
    *("all", "ALL", "index", "nul", "Con.x", "..", "../up", "a/b", "a-b", "a b", "A B", "-rf", ""),
    *("caf\u00e9", "cafe\u0301", "cafe", "\u8a66\u9a13", "\udcff", "x" * 300, "x" * 301),
    *(make_slug("A B"), make_slug("A B").upper(), "\U00020000" * 60),
}


@given(st.sets(st.text("aA-. /\u00e9\u00df", max_size=4)))
@example(EDGE_CASE_NAMES)
def test_file_names_are_unique_after_case_folding_and_unicode_normalization(names):
    for file_names in (
        [make_slug(name) for name in names],
        list(make_readable_filenames(names).values()),
    ):
        normalized_names = {
            unicodedata.normalize("NFD", file_name).casefold() for file_name in file_names
        }
        assert len(normalized_names) == len(names)
        assert not normalized_names & {"all", "index", "nul", "con.x"}
        assert all(re.fullmatch(r"\w[^/\\]*", file_name) for file_name in file_names)
        assert all(len(file_name.encode()) < 250 for file_name in file_names)


def test_ordinary_names_are_unchanged():
    assert make_slug("no-bingo") == "no-bingo"
    assert re.fullmatch("tres-lent--[0-9a-f]{10}", make_slug("Très Lent"))
    assert make_readable_filenames(["Très Lent", "no-bingo"]) == {
        n: n for n in ("Très Lent", "no-bingo")
    }


def test_a_url_transliterates_letters_that_a_stored_directory_name_drops():
    assert make_url_slug("Søren Łuk-Weiß").startswith("soren-luk-weiss--")
    assert make_url_slug("Søk") != make_url_slug("Sok")
    assert make_slug("Søk 1").startswith("sk-1--")  # as release 0.2.0 named a round's directory
