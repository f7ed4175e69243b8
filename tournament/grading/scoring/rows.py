"""Convert between the standings DataFrame and the rows that templates and stored rounds use."""

from collections.abc import Mapping
from typing import Any

lazy import pandas as pd

from tournament.grading.scoring.grades import GRADE_STEPS
from tournament.grading.scoring.standings import sort_standings

StandingsRow = dict[str, Any]  # an entrant's `name`, and a value for each column


def to_standings_rows(standings: pd.DataFrame) -> list[StandingsRow]:
    """Return a dict for each entrant. For staff, the rank and the grade columns are None."""
    by_name = standings.astype(object).where(standings.notna(), None).to_dict("index")
    return [
        {"name": name, **{str(column): value for column, value in row.items()}}
        for name, row in by_name.items()
    ]


def to_standings_table(rows: list[StandingsRow]) -> pd.DataFrame:
    return pd.DataFrame(rows).set_index("name").rename_axis("entrant").astype({"rank": "Int64"})


def get_pass_counts(row: StandingsRow) -> tuple[int, int]:
    """Return (passed, possible) for classmates' cases, or for staff cases if there are none."""
    if row["possible"] or (row["cases"] and not row["staff"]):
        return row["passed"], row["possible"]
    return row["staff_passed"], row["staff_possible"]


def to_public_standings(standings: pd.DataFrame, public_names: Mapping[str, str]) -> pd.DataFrame:
    """Return `standings` without the grade columns, indexed by `public_names`.

    The rows are sorted again, since the order within a tie would hint at the real names.
    """
    return sort_standings(
        standings.drop(columns=list(GRADE_STEPS), errors="ignore").rename(index=public_names)
    )
