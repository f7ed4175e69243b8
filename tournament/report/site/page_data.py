"""The data that the site's scripts render.

Each case is stored once, in a script for its suite that pages load on demand. Unlike a JSON file,
a script can be loaded from file://.
"""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from tournament.core.case import Case
from tournament.core.filenames import make_url_slug
from tournament.core.kind import Kind
from tournament.core.safe_text import escape_unprintable
from tournament.core.verdict import Verdict
from tournament.grading.results import FailureGroup
from tournament.report.privacy.public import PublicProgram, PublicResults, PublicSuite
from tournament.report.site.cards import JsonObject, build_case_card, build_output_card

_MAX_UNSCORED_CASES = 200
_PLACEHOLDER_COMMAND = "./your-program"  # replaces a command that is not public


def write_data_scripts(root_directory: Path, public_results: PublicResults) -> None:
    """Write the scripts in data/: the index, one for each suite, and the failure matrix."""
    visible_suites = [suite for suite in public_results.suites if suite.case_range]
    write_index_script(
        root_directory,
        public_results.kind,
        public_results.command,
        public_results.programs,
        visible_suites,
    )
    for suite in visible_suites:
        cards = _build_suite_cards(root_directory, public_results, suite)
        _write_script(
            root_directory,
            make_url_slug(suite.name),
            "Cases.receive",
            suite.case_range.start,
            cards,
        )
    scored_suites = [suite for suite in public_results.suites if suite.case_count]
    matrix = {
        "slugs": [make_url_slug(suite.name) for suite in scored_suites],
        "sizes": [suite.case_count for suite in scored_suites],
        "failed": public_results.matrix.to_numpy().tolist(),
    }
    _write_script(
        root_directory, "all", "Matrix.receive", matrix
    )  # no suite's slug is "all" or "index"


def write_index_script(
    root_directory: Path,
    kind: Kind,
    command: str,
    programs: Sequence[PublicProgram] = (),
    suites: Sequence[PublicSuite] = (),
) -> None:
    """Write data/index.js, which passes the site's metadata to `Cases.describe`."""
    drawing = kind.drawing()
    metadata = {
        "programs": [
            (escape_unprintable(program.name), make_url_slug(program.name)) for program in programs
        ],
        "suites": [
            (escape_unprintable(suite.name), make_url_slug(suite.name), suite.case_range.start)
            for suite in suites
        ],
        "verdicts": {verdict.value: verdict.label for verdict in Verdict},
        "drawing": drawing.data if drawing else None,
        "command": escape_unprintable(command),
    }
    _write_script(root_directory, "index", "Cases.describe", metadata)


def get_failure_groups(program: PublicProgram) -> list[FailureGroup]:
    """Return the failure groups of `program`, if any, plus one for its ungrouped failures."""
    grouped_indexes = {index for group in program.groups for index in group.case_indexes}
    if not grouped_indexes or len(grouped_indexes) == len(program.failed_indexes):
        return list(program.groups)
    ungrouped_indexes = [
        index for index in program.failed_indexes.tolist() if index not in grouped_indexes
    ]
    return [
        *program.groups,
        FailureGroup("ungrouped", "Other failures.", ungrouped_indexes, is_cause=False),
    ]


def build_failure_data(
    public_results: PublicResults, program: PublicProgram, groups: Sequence[FailureGroup]
) -> JsonObject:
    """Return the data for failures.js, as parallel lists: they are much smaller than objects."""
    verdicts = public_results.verdicts[
        public_results.program_rows[program.name], program.failed_indexes
    ]
    return {
        "program": {"slug": make_url_slug(program.name)},
        "command": _PLACEHOLDER_COMMAND if program.has_custom_command else None,
        "orderDependent": program.order_dependent,
        "cases": program.failed_indexes.tolist(),
        "verdicts": verdicts.tolist(),
        "outputs": program.output_indexes,
        "shown": list(map(build_output_card, program.outputs)),
        "groups": [
            {
                "key": group.key,
                "text": escape_unprintable(group.text),
                "places": np.searchsorted(program.failed_indexes, group.case_indexes).tolist(),
            }
            for group in groups
        ],
    }


def build_unscored_cards(
    root_directory: Path, kind: Kind, suite: PublicSuite
) -> list[tuple[Case, JsonObject | None]]:
    """Return the first unscored cases of `suite`, each with a card if its input is public."""
    author = make_url_slug(suite.name)
    return [
        (
            case,
            build_case_card(kind, case, f"{author}-{case.number}", root_directory)
            if case.input.size
            else None,
        )
        for case in suite.unscored_cases[:_MAX_UNSCORED_CASES]
    ]


def count_failures_by_source(public_results: PublicResults, name: str) -> dict[str, int]:
    """Return the program's failure counts on "classmates", "own" and "staff" cases."""
    counts = dict.fromkeys(("classmates", "own", "staff"), 0)
    counts_by_suite = public_results.matrix.loc[name].to_dict()
    for suite in public_results.suites:
        source = "own" if suite.name == name else "staff" if suite.staff else "classmates"
        counts[source] += int(counts_by_suite.get(suite.name, 0))
    return counts


def write_rounds_script(root_directory: Path, round_names: Iterable[str]) -> None:
    """Write data/all-rounds.js, which lists the past rounds whose pages are published."""
    slugs = list(map(make_url_slug, round_names))
    _write_script(root_directory, "all-rounds", "redirectToLinkedRound", slugs)


def _build_suite_cards(
    root_directory: Path, public_results: PublicResults, suite: PublicSuite
) -> list[JsonObject]:
    cards: list[JsonObject] = []
    author = make_url_slug(suite.name)
    for index, break_mask in zip(
        suite.case_range, public_results.get_break_mask(suite).T, strict=True
    ):
        case = public_results.cases[index]
        card: JsonObject = {"number": case.number, "title": case.title}
        if case.expected is not None:
            card = build_case_card(
                public_results.kind, case, f"{author}-{case.number}", root_directory
            )
        cards.append(card | {"victims": np.flatnonzero(break_mask).tolist()})
    return cards


def _write_script(root_directory: Path, name: str, function_name: str, *arguments: object) -> None:
    """Write data/`name`.js, which calls `function_name` with `arguments` as JSON."""
    arguments_json = json.dumps(arguments, separators=(",", ":"))[1:-1]
    (root_directory / "data").mkdir(exist_ok=True)
    (root_directory / "data" / f"{name}.js").write_text(
        f"{function_name}({arguments_json});\n", encoding="ascii"
    )
