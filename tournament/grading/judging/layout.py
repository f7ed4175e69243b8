"""Detect outputs that pass only because the comparison ignores whitespace."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Set

from tournament.core.comparison import Comparison
from tournament.core.kind import Kind

_MAX_LISTED_NAMES = 3


def can_compare_exactly(kind: Kind) -> bool:
    """Return whether `kind` compares by words, and `compare = "exact"` could replace that."""
    settings = kind.settings
    is_comparison = isinstance(settings, Comparison)
    return is_comparison and settings.compare == "words" and settings.tolerance is None


def has_different_layout(expected: str, output: str) -> bool:
    """Return whether the texts have equal words but look different. Trailing space is invisible."""
    return (
        expected != output
        and _split_visible_lines(expected) != _split_visible_lines(output)
        and expected.split() == output.split()
    )


def describe_ignored_layouts(
    keys_by_name: Mapping[str, Set[tuple[str, int]]], references: Collection[str]
) -> Iterator[str]:
    """Yield a warning if programs pass cases with another layout than the expected one.

    `keys_by_name` has the keys of those cases for each program. Where a reference differs from the
    answer too, the case's author typed it loosely, so the case is not counted.
    """
    loose_keys = {key for name in references for key in keys_by_name.get(name, ())}
    counts = Counter({name: len(keys - loose_keys) for name, keys in keys_by_name.items()})
    if names := [name for name, count in counts.most_common() if count]:
        subject = "1 program passes" if len(names) == 1 else f"{len(names):,} programs pass"
        examples = ", ".join(names[:_MAX_LISTED_NAMES]) + ", ..." * (len(names) > _MAX_LISTED_NAMES)
        yield (
            f"{subject} cases only because whitespace is ignored ({examples}). "
            'If spaces and line breaks matter, set compare = "exact".'
        )


def _split_visible_lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.rstrip().split("\n")]
