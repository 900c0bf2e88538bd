"""Joining sibling leaves that predict the same."""

from graphtree.editing.draft import Draft
from graphtree.table.values import Value
from graphtree.tree.model import Attributes, Tree

Group = list[tuple[int, Attributes]]


def merge_leaves(draft: Draft) -> None:
    """From the bottom up, so that a decision whose leaves all join can join its own siblings."""
    tree = draft.view
    for node, _ in reversed(list(tree.walk())):
        groups = _agreeing(tree, node)
        if len(groups) == len(tree.branches(node)):
            continue
        shares = [sum(edge["missing_share"] for _, edge in group) for group in groups]
        for group, share in zip(groups, shares, strict=True):
            first = group[0][0]
            if len(groups) > 1:
                draft.set_edge(node, first, _joined(tree, node, group) | {"missing_share": share / sum(shares)})
            if len(group) > 1:
                _make_one_leaf(draft, first if len(groups) > 1 else node, [child for child, _ in group])
        draft.renewed.add(node)


def _agreeing(tree: Tree, node: int) -> list[Group]:
    """The branches in groups. An interval can join only the one before it."""
    groups: list[Group] = []
    by_prediction: dict[Value, Group] = {}
    for child, edge in tree.branches(node):
        prediction = tree.node(child)["prediction"] if tree.is_leaf(child) else None
        group = None if prediction is None else by_prediction.get(prediction)
        if group is None or ("values" not in edge and group is not groups[-1]):
            groups.append(group := [])
        group.append((child, edge))
        if prediction is not None:
            by_prediction[prediction] = group
    return groups


def _joined(tree: Tree, node: int, group: Group) -> Attributes:
    if highs := [edge["high"] for _, edge in group if "values" not in edge]:
        return {"high": highs[-1]}
    values = (value for _, edge in group for value in edge["values"])
    return {"values": sorted(values, key=tree.feature_at(node).codes.__getitem__)}


def _make_one_leaf(draft: Draft, node: int, leaves: list[int]) -> None:
    prediction = draft.view.node(leaves[0])["prediction"]
    pinned = any(draft.view.node(leaf).get("pinned") for leaf in leaves)
    draft.graph.remove_nodes_from(leaf for leaf in leaves if leaf != node)
    draft.cut(node)
    if pinned:
        draft.pin(node, prediction)
    else:
        draft.view.node(node)["prediction"] = draft.promised[node] = prediction
