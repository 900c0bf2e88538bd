"""The spellings that the reader made one, which a database still holds as they were typed."""

import copy
from typing import Any

import pandas as pd

from graphtree.errors import GraphtreeError
from graphtree.reading import Reading
from graphtree.tree.model import Tree

Spellings = dict[str, dict[str, str]]


def merged_spellings(reading: Reading, tree: Tree) -> Spellings:
    """For each column of text that the tree tests, the category of each cell that is spelt otherwise."""
    merged = {}
    for feature in tree.tested:
        read = reading.frame[feature.name]
        if isinstance(read.dtype, pd.StringDtype):
            pairs = pd.DataFrame({"typed": reading.cells.iloc[:, reading.names.index(feature.name)], "read": read})
            merged[feature.name] = {
                typed: category
                for typed, category in pairs.drop_duplicates().itertuples(index=False)
                if isinstance(typed, str) and typed != category and category in feature.codes
            }
    return {name: found for name, found in merged.items() if found}


def with_every_spelling(tree: Tree) -> Tree:
    """The tree with each spelling of its training file on the branch of its category."""
    if not (spellings := tree.graph.graph.get("spellings")):
        return tree
    if not _are_spellings(spellings):
        raise GraphtreeError("The model is damaged: its 'spellings' must map each column's cells to categories.")
    graph = copy.deepcopy(tree.graph)
    lists = [(feature["name"], feature.get("categories")) for feature in graph.graph["features"]]
    lists += [(graph.nodes[node]["feature"], edge.get("values")) for node, _, edge in graph.edges.data()]
    for name, values in lists:
        if values:
            listed, known = set(values), tree.features[name].codes
            values += [cell for cell, own in spellings.get(name, {}).items() if own in listed and cell not in known]
    return Tree(graph)


def _are_spellings(found: Any) -> bool:
    return isinstance(found, dict) and all(
        isinstance(cells, dict) and all(isinstance(text, str) for pair in cells.items() for text in pair)
        for cells in found.values()
    )
