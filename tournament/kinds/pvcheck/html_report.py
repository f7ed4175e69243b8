"""The pvcheck report as one self-contained HTML page."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from tournament.core.safe_text import escape_unprintable
from tournament.kinds.pvcheck.alignment import list_aligned_mismatches
from tournament.kinds.pvcheck.exports import format_section_score, list_section_names
from tournament.kinds.pvcheck.runner import PvcheckResult
from tournament.kinds.pvcheck.text_report import count_grades, format_command_line


def render_html_report(results: Sequence[PvcheckResult], test_file: str) -> str:
    environment = Environment(
        loader=PackageLoader("tournament.kinds.pvcheck"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: escape_unprintable(value) if isinstance(value, str) else value,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    page = environment.get_template("report.html").render(
        test_file=test_file,
        results=results,
        names=list_section_names(results),
        grade_counts=count_grades(results),
        format_section_score=format_section_score,
        format_command_line=format_command_line,
        list_aligned_mismatches=list_aligned_mismatches,
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()  # valid in any stdout encoding
