"""Breiman's weakest link: the order in which a rising price for each leaf takes a tree's splits away."""

import heapq
from collections.abc import Mapping, Sequence


def link_strengths(
    decisions: Mapping[int, Sequence[int]], risks: Sequence[float], has_rows: Sequence[bool]
) -> dict[int, float]:
    """Each decision's strength: the least price at which the best subtree from it down is a lone leaf.

    `decisions` gives their children, parents first. A leaf without rows is free.

    From the leaves up, a split takes in the groups of splits below it that save more for each leaf than it does, as
    those can go only when it goes. Each node hands on a heap of the groups that are left, strongest first.
    """
    strengths = {}
    heaps: dict[int, list[tuple[float, float, int]]] = {}
    for node, children in reversed(list(decisions.items())):
        *smaller, heap = sorted((heaps.pop(child, []) for child in children), key=len)
        for other in smaller:
            for group in other:
                heapq.heappush(heap, group)
        saved = risks[node] - sum(risks[child] for child in children)
        added = sum(has_rows[child] for child in children) - 1
        while heap and -heap[0][0] * added >= (saved if added else 0):
            _, saved_below, added_below = heapq.heappop(heap)
            saved += saved_below
            added += added_below
        strengths[node] = saved / max(added, 1)
        heapq.heappush(heap, (-strengths[node], saved, added))
        heaps[node] = heap
    return strengths
