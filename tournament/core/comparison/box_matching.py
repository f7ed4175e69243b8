"""Bipartite matching between boxes and the points that they contain.

A line's numbers are a point, and the tolerance around an expected line is a box. Greedy matching
can miss a solution, so this searches for augmenting paths (Pothen-Fan). A k-d tree finds the
edges, of which there may be quadratically many.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from operator import le, sub

type Point[T] = tuple[T, ...]
type Box[T] = tuple[Point[T], Point[T]]  # the lower and upper corners, inclusive


@dataclass(slots=True, eq=False)
class _TreeNode:
    bounding_box: Box[int]
    children: tuple[_TreeNode, ...]  # empty for a leaf
    point_index: int  # meaningful only for a leaf


def match_boxes(
    boxes: Sequence[Box[Decimal]], points: Sequence[Point[Decimal]]
) -> tuple[int | None, list[int]]:
    """Assign a distinct point to each box.

    Return (None, indexes of the unused points), or (index of a box that has no point, []).
    """
    if not boxes or not points:
        return (0, []) if boxes else (None, list(range(len(points))))
    ranked_boxes, ranked_points = _compress_coordinates(boxes, points)
    matcher = _BoxMatcher(ranked_boxes, _build_tree(ranked_points, list(range(len(points)))))
    # In one dimension, this order needs no augmenting path.
    pending_indexes = sorted(range(len(boxes)), key=lambda index: ranked_boxes[index][1])
    while pending_indexes:
        visited_nodes: set[_TreeNode] = set()
        # Only the first search of a phase is exhaustive, since later ones skip visited points.
        if not matcher.extend_matching(pending_indexes[0], visited_nodes):
            return pending_indexes[0], []
        pending_indexes = [
            index
            for index in pending_indexes[1:]
            if not matcher.extend_matching(index, visited_nodes)
        ]
    return None, [index for index in range(len(points)) if index not in matcher.box_by_point]


class _BoxMatcher:
    def __init__(self, boxes: Sequence[Box[int]], root: _TreeNode) -> None:
        self.box_by_point: dict[int, int] = {}
        self._boxes = boxes
        self._root = root
        self._matched_nodes: set[_TreeNode] = set()

    def extend_matching(self, box_index: int, visited_nodes: set[_TreeNode]) -> bool:
        """Match `box_index`, by a path that avoids `visited_nodes`. Return whether one exists."""
        box_path: list[int] = [box_index]
        point_path: list[int] = []
        while box_path:
            box = self._boxes[box_path[-1]]
            if (point_index := _pop_point(self._root, box, self._matched_nodes)) is not None:
                self.box_by_point.update(zip([*point_path, point_index], box_path, strict=True))
                return True
            if (point_index := _pop_point(self._root, box, visited_nodes)) is not None:
                point_path.append(point_index)
                box_path.append(self.box_by_point[point_index])
            else:
                del box_path[-1], point_path[-1:]
        return False


def _compress_coordinates(
    boxes: Sequence[Box[Decimal]], points: Sequence[Point[Decimal]]
) -> tuple[list[Box[int]], list[Point[int]]]:
    """Replace coordinates with ranks, which are equal for values that no box distinguishes."""
    axes = [
        (sorted(box[0][axis] for box in boxes), sorted(box[1][axis] for box in boxes))
        for axis in range(len(points[0]))
    ]

    def rank_point(point: Point[Decimal]) -> Point[int]:
        return tuple(
            bisect_right(minimums, value) + bisect_left(maximums, value)
            for value, (minimums, maximums) in zip(point, axes, strict=True)
        )

    ranked_boxes = [(rank_point(lower), rank_point(upper)) for lower, upper in boxes]
    return ranked_boxes, list(map(rank_point, points))


def _build_tree(points: Sequence[Point[int]], indexes: list[int]) -> _TreeNode:
    """Return the k-d tree of the `points` at `indexes`, each node split on its widest axis."""
    if len(indexes) == 1:
        return _TreeNode((points[indexes[0]], points[indexes[0]]), (), indexes[0])
    columns = list(zip(*map(points.__getitem__, indexes), strict=True))
    lower, upper = tuple(map(min, columns)), tuple(map(max, columns))
    if widths := list(map(sub, upper, lower, strict=True)):
        axis = widths.index(max(widths))
        indexes.sort(key=lambda index: points[index][axis])
    middle = len(indexes) // 2
    children = (_build_tree(points, indexes[:middle]), _build_tree(points, indexes[middle:]))
    return _TreeNode((lower, upper), children, -1)


def _pop_point(node: _TreeNode, box: Box[int], removed_nodes: set[_TreeNode]) -> int | None:
    """Return the index of a point in `box`, or None, and add its leaf to `removed_nodes`."""
    lower, upper = node.bounding_box
    if node in removed_nodes or not (
        all(map(le, box[0], upper, strict=True)) and all(map(le, lower, box[1], strict=True))
    ):
        return None
    if not node.children:
        removed_nodes.add(node)
        return node.point_index
    for child in node.children:
        if (point_index := _pop_point(child, box, removed_nodes)) is not None:
            if removed_nodes.issuperset(node.children):
                removed_nodes.add(node)
            return point_index
    return None
