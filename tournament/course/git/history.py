"""The commits seen in one repository, and when. Timestamps are seconds since the epoch.

Field aliases are the keys in history.json, and must not change.
"""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from tournament.core.errors import Fault

FORMAT_VERSION = 1
_HISTORY_FILE_NAME = "history.json"


@dataclass(frozen=True)
class Commit:
    id: str
    committed_at: Annotated[float, Field(alias="dated")]  # the committer date, which can be forged
    # The last poll that did not find the commit; 0 if the first poll found it.
    last_absent_at: Annotated[float, Field(alias="absent")]
    first_seen_at: Annotated[float, Field(alias="seen")]  # the first poll that found it

    @property
    def arrived_at(self) -> float:
        """The committer date, clamped to the interval in which polling saw the commit appear."""
        return min(max(self.committed_at, self.last_absent_at), self.first_seen_at)

    def is_on_time(self, deadline: float) -> bool:
        return self.arrived_at <= deadline and self.last_absent_at < deadline


@dataclass
class CommitHistory:
    commits: list[Commit] = field(default_factory=list)  # first-parent, in order of arrival
    last_polled_at: Annotated[float, Field(alias="looked")] = 0  # start of the last successful poll
    force_pushed_at: Annotated[float, Field(alias="rewritten")] = 0  # last force-push detection
    error: str = ""  # error message of the last poll; empty if it succeeded
    branch: str = ""  # the branch that was last fetched
    refs: dict[str, str] = field(default_factory=dict)  # other branches and tags: commit by name
    ref_commits: dict[str, Commit] = field(default_factory=dict)  # their past and current commits
    refs_polled_at: float = 0  # start of the last poll that updated `refs`
    unmerged_branches: list[str] = field(default_factory=list)  # with commits that `branch` lacks
    format: int = FORMAT_VERSION


_HISTORY_ADAPTER = TypeAdapter(CommitHistory)


def read_history(directory: Path) -> CommitHistory | None:
    """Read history.json in `directory`. Return None if the repository has never been collected."""
    try:
        history = _HISTORY_ADAPTER.validate_json((directory / _HISTORY_FILE_NAME).read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError:
        raise Fault(
            f"{directory / _HISTORY_FILE_NAME} is damaged; restore it, or delete {directory} and "
            f"collect again, "
            "after which only committer dates can be compared with the deadlines"
        ) from None
    if history.format > FORMAT_VERSION:
        raise Fault(
            f"{directory / _HISTORY_FILE_NAME} was written by a later release of tournament: "
            f"upgrade"
        )
    return history


def write_history(directory: Path, history: CommitHistory) -> None:
    """Replace history.json atomically, so that neither a reader nor a crash sees a partial file."""
    temporary_path = directory / f"{_HISTORY_FILE_NAME}.new"
    temporary_path.write_bytes(_HISTORY_ADAPTER.dump_json(history, indent=1, by_alias=True))
    os.replace(temporary_path, directory / _HISTORY_FILE_NAME)
