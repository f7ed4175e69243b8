"""Publish a stored round's pages, without what earlier releases should not have shown."""

import re
from pathlib import Path

from tournament.core.staging import link_tree

# Release 0.2.0's lateness tag, and the byline if it had no other content.
_LATENESS_PATTERN = re.compile(
    r'<p class="byline">\s*<span class="tag late">[^<]*late</span>\s*</p>\n'
    r'| <span class="tag late">[^<]*late</span>'
)


def copy_stored_pages(source: Path, target: Path) -> None:
    """Copy the pages in `source` to `target`, removing each mention of lateness."""
    link_tree(source, target)
    # The leaderboard tags every entrant whose own pages do.
    leaderboard = target / "index.html"
    if leaderboard.exists() and not _LATENESS_PATTERN.search(
        leaderboard.read_text(encoding="utf-8")
    ):
        return
    for page in list(target.rglob("*.html")):
        text, match_count = _LATENESS_PATTERN.subn("", page.read_text(encoding="utf-8"))
        if match_count:
            page.unlink()  # it is a hard link to the stored file, which must not change
            page.write_text(text, encoding="utf-8")
