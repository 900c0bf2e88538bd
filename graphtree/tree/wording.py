"""How a branch reads in text, pictures and explanations: it names only what can reach it."""

import math
from typing import NamedTuple

from graphtree.language import ENGLISH, Language
from graphtree.text import p_text
from graphtree.tree.conditions import Condition, branch_conditions, interval_text, missing_note, narrowed
from graphtree.tree.model import ROOT, Node, Tree
from graphtree.tree.split import Branch, unlisted_label


def significance_words(node: Node) -> list[str]:
    """CHAID's test of a decision, as papers report it: `χ²(2) = 14.53` and `p = 0.004`."""
    if node.statistic is None or node.df is None or node.p_value is None:
        return []
    test = f"χ²({node.df:.0f})" if node.residual_df is None else f"F({node.df:.0f}, {node.residual_df:.0f})"
    return [f"{test} = {node.statistic:,.2f}", p_text(node.p_value)]


class ShownBranch(NamedTuple):
    """A branch, less whatever the decisions above it send elsewhere."""

    branch: Branch
    takes_others: bool  # whole rows of training categories that its decision does not list
    language: Language = ENGLISH

    @property
    def values(self) -> list[str]:
        """`bus` and `car`; `C1 to G5`; `≤ 2.45`; `missing`."""
        branch, feature, tr = self.branch, self.branch.feature, self.language
        if branch.categories:
            return feature.words(branch.categories, tr)
        if branch.interval == (-math.inf, math.inf):
            return [tr("any value")]
        if branch.interval:
            return [branch.as_shown().label if branch.flag_value is None else f"= {branch.flag_value}"]
        if branch.missing_share:
            return [unlisted_label(feature, tr)]
        return [tr("any other" if self.takes_others else "no possible value")]

    @property
    def note(self) -> str:
        """What else takes the branch, beside its `values`."""
        tr = self.language
        note = missing_note(self.branch.feature, self.branch.missing_share, tr)
        if self.branch.is_for_missing:
            return note if self.branch.missing_share < 1 else ""
        if self.takes_others:
            return tr("{missing} or other", missing=note) if note else tr("or any other")
        return note

    def __str__(self) -> str:
        branch, name, tr = self.branch, self.branch.feature.name, self.language
        if branch.interval:
            test = interval_text(branch, tr)
        elif branch.categories:
            test = f"{name} = {tr.comma.join(self.values)}"
        elif branch.missing_share or self.takes_others:
            test = tr("{name} is {value}", name=name, value=self.values[0])
        else:
            test = tr("{name} has no possible value", name=name)
        if not (note := self.note):
            return test
        return tr("{test}, and {note}", test=test, note=note) if 0 < branch.missing_share < 1 else f"{test} {note}"


class ShownBranches:
    """Each node's incoming branch, worked out when it is asked for, as a picture shows little of a large tree."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._conditions: dict[int, dict[str, Condition]] = {ROOT: {}}
        self._shown: dict[int, ShownBranch] = {}

    def __getitem__(self, child: int) -> ShownBranch:
        waiting = [child]
        while waiting[-1] not in self._conditions:
            waiting.append(self._tree.parent(waiting[-1]) or ROOT)
        for decision in reversed(waiting[1:]):
            self._add_children(decision)
        return self._shown[child]

    def _add_children(self, decision: int) -> None:
        split = self._tree.split(decision)
        above = self._conditions[decision]
        for child, own in branch_conditions(split).items():
            self._conditions[child] = narrowed(above, own)
            passing = self._conditions[child][split.feature.name]
            branch = split.branches[child]
            categories = tuple(value for value in branch.categories if value in passing.categories)
            has_others = len(passing.categories) > len(categories) or (split.feature.has_others and passing.missing > 0)
            self._shown[child] = ShownBranch(
                Branch(
                    split.feature,
                    categories,
                    branch.interval if passing.admits_values else None,
                    branch.missing_share if passing.missing else 0.0,
                ),
                takes_others=branch.missing_share == 1 and has_others,
                language=self._tree.language,
            )
