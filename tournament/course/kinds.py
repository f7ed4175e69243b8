"""Find a kind by name. Built-in and plugin kinds share one entry-point group."""

from importlib.metadata import entry_points

from tournament.core.errors import UsageError
from tournament.core.kind import Kind

ENTRY_POINT_GROUP = "tournament.kinds"
DEFAULT_KIND = "scrabble"


def list_kind_names() -> list[str]:
    return sorted(entry_points(group=ENTRY_POINT_GROUP).names)


def find_kind(name: str) -> type[Kind]:
    matching_entry_points = entry_points(group=ENTRY_POINT_GROUP, name=name)
    if not matching_entry_points:
        raise UsageError(
            f"no kind is named {name}; those installed are {', '.join(list_kind_names())}"
        )
    try:
        kind: type[Kind] = matching_entry_points[name].load()
    except (ImportError, AttributeError) as error:
        raise UsageError(f"the kind {name} can't be loaded: {error}") from error
    return kind
