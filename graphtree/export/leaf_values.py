"""The one table of what each leaf gives a row, which SQL and generated code both write out."""

from typing import NamedTuple

from graphtree.errors import GraphtreeError
from graphtree.table import Value
from graphtree.text import exact, with_article
from graphtree.tree import Tree

# Texts that a leaf may have beside its prediction. Each becomes a column in SQL, and a function in code.
_LABELS = ("action",)


class LeafColumn(NamedTuple):
    """One value for each leaf. A divided row blends an output, and takes anything else from its heaviest leaf."""

    name: str
    values: dict[int, Value | None]
    output: int | None = None  # the position in `Node.outputs`


def prediction_column(tree: Tree) -> LeafColumn:
    predictions = {leaf: tree.node(leaf).prediction for leaf in tree.leaves}
    return LeafColumn("prediction", predictions, None if tree.classes else 0)


def probability_columns(tree: Tree) -> list[LeafColumn]:
    if not tree.classes:
        raise GraphtreeError(f"Probabilities are for classes, and this is {with_article(tree.task)} tree.")
    outputs = {leaf: tree.node(leaf).outputs for leaf in tree.leaves}
    return [
        LeafColumn(f"probability {exact(label)}", {leaf: own[position] for leaf, own in outputs.items()}, position)
        for position, label in enumerate(tree.classes)
    ]


def label_columns(tree: Tree) -> list[LeafColumn]:
    """The labels that at least one leaf has."""
    nodes, _ = tree.as_mappings()
    columns = [LeafColumn(name, {leaf: nodes[leaf].get(name) for leaf in tree.leaves}) for name in _LABELS]
    return [column for column in columns if any(isinstance(value, str) for value in column.values.values())]


def leaf_columns(tree: Tree, probabilities: bool) -> dict[str, LeafColumn]:
    """The table, by the names of its columns."""
    ids = LeafColumn("leaf", {leaf: leaf for leaf in tree.leaves})
    others = [*(probability_columns(tree) if probabilities else ()), *label_columns(tree), ids]
    return {each.name: each for each in (prediction_column(tree), *others)}
