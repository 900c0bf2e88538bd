"""Warning of an edit that breaks what the tree was asked to keep. The edit is made all the same."""

from graphtree.errors import warn
from graphtree.text import counted
from graphtree.tree import Tree, crossed_leaves


def warn_of_crossed_leaves(before: Tree, after: Tree) -> None:
    """Warn of each monotone constraint that held before the edit, and no longer does."""
    if crossed := crossed_leaves(after):
        for name in crossed.keys() - crossed_leaves(before).keys():
            way = "falls" if after.attribute("monotonic_cst")[name] > 0 else "rises"
            warn(
                f"This edit breaks the constraint that the {after.outcome.LEVEL.heading} never {way} as "
                f"{name!r} rises: it does from leaf {crossed[name][0]} to leaf {crossed[name][1]}."
            )


def warn_of_small_leaves(before: Tree, after: Tree, least: float) -> None:
    new = [(after.node(leaf).rows or 0, leaf) for leaf in after.leaves if leaf not in before]
    rows, leaf = min(new, default=(least, None))
    if rows < least:
        warn(f"Leaf {leaf} has {counted(rows)}, which is under the least size of {least:,g}.")
