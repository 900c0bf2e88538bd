"""Joining sibling leaves that predict the same, and have the same action."""

from graphtree.editing.draft import Draft
from graphtree.table import Value
from graphtree.tree import Branch

Group = dict[int, Branch]  # by child


def merge_leaves(draft: Draft) -> None:
    """Join leaves from the bottom up, so that a decision whose leaves all join can join its own siblings."""
    for node in reversed([node for node, _ in draft.walk() if not draft.is_leaf(node)]):
        groups = _agreeing(draft, node)
        if len(groups) == len(draft.children(node)):
            continue
        shares = [sum(branch.missing_share for branch in group.values()) for group in groups]
        for group, share in zip(groups, shares, strict=True):
            first = next(iter(group))
            if len(groups) > 1:
                draft.set_branch(node, first, _joined(list(group.values()), share / sum(shares)))
            if len(group) > 1:
                _make_one_leaf(draft, first if len(groups) > 1 else node, list(group))
        draft.renewed.add(node)


def _agreeing(draft: Draft, node: int) -> list[Group]:
    """The branches in groups. An interval can join only the one before it."""
    groups: list[Group] = []
    alike: dict[tuple[Value, str | None], Group] = {}
    for child, branch in draft.split(node).branches.items():
        answer = (draft.node(child).prediction, draft.actions.shared.get(child)) if draft.is_leaf(child) else None
        group = None if answer is None else alike.get(answer)
        if group is None or (branch.interval and group is not groups[-1]):
            groups.append(group := {})
        group[child] = branch
        if answer is not None:
            alike[answer] = group
    return groups


def _joined(branches: list[Branch], missing_share: float) -> Branch:
    feature = branches[0].feature
    ends = [end for branch in branches for end in branch.interval or ()]
    categories = sorted((value for branch in branches for value in branch.categories), key=feature.codes.__getitem__)
    return Branch(feature, tuple(categories), (ends[0], ends[-1]) if ends else None, missing_share)


def _make_one_leaf(draft: Draft, node: int, leaves: list[int]) -> None:
    prediction = draft.node(leaves[0]).prediction
    keep = draft.pin if any(draft.node(leaf).pinned for leaf in leaves) else draft.keep_prediction
    draft.remove(leaf for leaf in leaves if leaf != node)
    draft.cut(node)
    keep(node, prediction)
