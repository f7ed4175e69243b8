"""Pair the expected and actual lines of an unordered section.

A line may match several others (`3.14` matches both `3.1` and `3.14`), so taking the first match
is not enough: this is a maximum matching, found by augmenting paths.
"""

from collections import deque
from collections.abc import Sequence

from tournament.kinds.pvcheck.tokens import NormalizedToken, infer_rule, normalize_token


class _TrieNode:
    """A trie node. The expected lines that end at one node match the same actual lines."""

    __slots__ = ("assigned_indexes", "capacity", "children", "expected_indexes")

    def __init__(self) -> None:
        self.children: dict[
            int, dict[NormalizedToken, _TrieNode]
        ] = {}  # by rule, then by normalized token
        self.expected_indexes: list[int] = []
        self.capacity = 0  # number of expected lines that are still unpaired
        # Indexes of the actual lines assigned to this node, keyed by their candidate nodes.
        self.assigned_indexes: dict[tuple[_TrieNode, ...], list[int]] = {}


def pair_lines(expected: Sequence[str], actual: Sequence[str]) -> dict[int, int]:
    """Return a map from actual to expected line index. Earlier lines have priority."""
    root = _TrieNode()
    terminal_nodes = {_insert_line(root, index, line) for index, line in enumerate(expected)}
    candidates_by_line = {line: _find_matching_nodes(root, line) for line in set(actual)}
    saturated_nodes: set[_TrieNode] = set()
    for index, line in enumerate(actual):
        _assign_line(index, candidates_by_line[line], saturated_nodes)
    pairs: dict[int, int] = {}
    for node in terminal_nodes:
        actual_indexes = sorted(
            index for group in node.assigned_indexes.values() for index in group
        )
        pairs.update(zip(actual_indexes, node.expected_indexes, strict=False))
    return pairs


def _insert_line(node: _TrieNode, index: int, line: str) -> _TrieNode:
    for token in line.split():
        rule = infer_rule(token)
        node = node.children.setdefault(rule, {}).setdefault(
            normalize_token(token, rule), _TrieNode()
        )
    node.expected_indexes.append(index)
    node.capacity += 1
    return node


def _find_matching_nodes(root: _TrieNode, line: str) -> tuple[_TrieNode, ...]:
    nodes = [root]
    for token in line.split():
        nodes = [
            child
            for node in nodes
            for rule, children in node.children.items()
            if (child := children.get(normalize_token(token, rule)))
        ]
    return tuple(node for node in nodes if node.expected_indexes)


def _assign_line(
    index: int, candidates: tuple[_TrieNode, ...], saturated_nodes: set[_TrieNode]
) -> None:
    """Assign actual line `index` to one of `candidates`, along an augmenting path if necessary.

    If there is no path, add the visited nodes to `saturated_nodes`, which later searches skip.
    """
    predecessors: dict[_TrieNode, tuple[_TrieNode, tuple[_TrieNode, ...]] | None]
    predecessors = dict.fromkeys(node for node in candidates if node not in saturated_nodes)
    queue = deque(predecessors)
    while queue and not queue[0].capacity:
        node = queue.popleft()
        for group, line_indexes in node.assigned_indexes.items():
            for neighbor in group if line_indexes else ():
                if neighbor not in predecessors and neighbor not in saturated_nodes:
                    predecessors[neighbor] = node, group
                    queue.append(neighbor)
    if not queue:
        saturated_nodes.update(predecessors)
        return
    node = queue[0]
    node.capacity -= 1
    while step := predecessors[node]:
        previous, group = step
        node.assigned_indexes.setdefault(group, []).append(previous.assigned_indexes[group].pop())
        node = previous
    node.assigned_indexes.setdefault(candidates, []).append(index)
