"""Where the nodes of a tidy tree go. layout.js does the same in the browser, as folds open and close.

"Across" is the way siblings spread, and "along" the way the tree grows. Each level has three bands: one
where branches curve, one for their labels, and one for the nodes. A label stands on the straight end of its
own branch, so it can belong to no other.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

SIBLING_GAP, COUSIN_GAP, STEM = 16, 24, 12


@dataclass(frozen=True)
class Block:
    """The room that a node and its branch need. Blocks come in reading order."""

    parent: int  # a position in the list; -1 for the root
    breadth: float  # of the node or its label, whichever is greater
    length: float
    tail: float  # what sticks out past the node, such as a fold's tag
    label_length: float
    ribbon: float
    port_room: float  # how much of the node's breadth its branches may leave from


@dataclass(frozen=True)
class Place:
    across: float
    along: float
    label_along: float
    # The branch: across at its start, then along at its start and at each end of its curve.
    port: float
    start: float
    curve_from: float
    curve_to: float


# For each depth of a subtree, its least and greatest extent across.
Contour = list[tuple[float, float]]


def arrange(blocks: Sequence[Block]) -> tuple[list[Place], float, float]:
    """Each block's place, then the breadth and length of the whole."""
    children: list[list[int]] = [[] for _ in blocks]
    depths = [0] * len(blocks)
    for position, block in enumerate(blocks[1:], 1):
        children[block.parent].append(position)
        depths[position] = depths[block.parent] + 1
    across, breadth = _spread(blocks, children)

    levels: list[list[int]] = [[] for _ in range(max(depths) + 1)]
    for position, depth in enumerate(depths):
        levels[depth].append(position)
    ports = _ports(blocks, children)
    places = {0: Place(across[0], blocks[0].length / 2, 0, 0, 0, 0, 0)}
    end = blocks[0].length + blocks[0].tail
    for level in levels[1:]:
        swing = max(abs(across[position] - across[blocks[position].parent]) for position in level)
        curve_to = end + min(28 + swing / 8, 130)
        near_side = curve_to + max(blocks[position].label_length for position in level) + STEM
        for position in level:
            block = blocks[position]
            parent = places[block.parent]
            places[position] = Place(
                across[position],
                near_side + block.length / 2,
                near_side - STEM - block.label_length / 2,
                parent.across + ports[position],
                parent.along,
                end,
                curve_to,
            )
        end = near_side + max(blocks[position].length + blocks[position].tail for position in level)
    return [places[position] for position in range(len(blocks))], breadth, end


def _spread(blocks: Sequence[Block], children: list[list[int]]) -> tuple[list[float], float]:
    """Subtrees are pushed together until they touch at some depth, and a parent is centred on its children."""
    across = [0.0] * len(blocks)
    contours: dict[int, Contour] = {}
    for position in reversed(range(len(blocks))):
        below = [contours.pop(child) for child in children[position]]
        merged: Contour = []
        if below:
            # Packing from both sides, then averaging, keeps a small subtree midway between two large ones.
            mirrored = [[(-high, -low) for low, high in contour] for contour in reversed(below)]
            offsets = [(one - other) / 2 for one, other in zip(_packed(below), _packed(mirrored)[::-1], strict=True)]
            middle = (offsets[0] + offsets[-1]) / 2
            for child, contour, offset in zip(children[position], below, offsets, strict=True):
                across[child] = offset - middle
                _add(merged, contour, across[child])
        half = blocks[position].breadth / 2
        contours[position] = [(-half, half), *merged]
    across[0] = -min(low for low, _ in contours[0])
    for position, block in enumerate(blocks[1:], 1):
        across[position] += across[block.parent]
    return across, across[0] + max(high for _, high in contours[0])


def _packed(contours: list[Contour]) -> list[float]:
    offsets, merged = [0.0], list(contours[0])
    for contour in contours[1:]:
        offsets.append(
            max(
                high - low + (COUSIN_GAP if depth else SIBLING_GAP)
                for depth, ((_, high), (low, _)) in enumerate(zip(merged, contour, strict=False))
            )
        )
        _add(merged, contour, offsets[-1])
    return offsets


def _add(merged: Contour, contour: Contour, offset: float) -> None:
    """Extend `merged` with a contour that lies after it."""
    for depth, (low, high) in enumerate(contour):
        if depth < len(merged):
            merged[depth] = (merged[depth][0], high + offset)
        else:
            merged.append((low + offset, high + offset))


def _ports(blocks: Sequence[Block], children: list[list[int]]) -> dict[int, float]:
    """Sibling ribbons leave side by side, as a river divides."""
    ports = {}
    for block, below in zip(blocks, children, strict=True):
        edges = [0.0]
        for child in below:
            edges.append(edges[-1] + blocks[child].ribbon)
        for child, (low, high) in zip(below, pairwise(edges), strict=True):
            ports[child] = (low + high - edges[-1]) / 2 * min(1, block.port_room / edges[-1])
    return ports
