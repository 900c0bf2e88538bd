"""What refits on resamples tell of a tree. editing/stability.py makes them."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import pandas as pd

from graphtree.errors import GraphtreeTypeError
from graphtree.language import Language
from graphtree.queries.breakdown import table_text
from graphtree.text import percent, printable, visible
from graphtree.tree import Tree, threshold_text

SELDOM = 0.5  # Under this share, a refit more likely than not asks something else.
_MOST_SHOWN = 30


@dataclass(frozen=True, repr=False, kw_only=True)
class Stability:
    """How much of a tree comes back when it is fitted again on resamples. It prints as a short report.

    Attributes
    ----------
    resamples : int
        The number of refits, each on half of the rows or groups.
    nodes : DataFrame
        By decision: its `feature`; the `share` of refits that test it at the node with most nearly the same rows;
        the commonest `other` column there, with its `other_share`; and `low` and `high`, which hold nine in ten of
        their cuts.
    columns : DataFrame
        By column, the `share` of refits that test it anywhere.
    agreement : float
        How alike the tree's and a refit's predictions are, on average: the share of rows that get the same class
        or, for a number or the probability of `positive`, Lin's concordance correlation. 1 is the same.
    """

    tree: Tree
    resamples: int
    nodes: pd.DataFrame
    columns: pd.DataFrame
    agreement: float

    def shares_in(self, tree: Tree) -> dict[int, float]:
        """The shares that still hold in an edited tree: those of decisions with the same path and column."""

        def place(of: Tree, node: int) -> list[Any]:
            above = [(child, [*map(str, of.split(up).branches.values())]) for up, child in pairwise(of.path(node))]
            return [*above, of.split(node).feature.name]

        shares = dict(zip(self.nodes.index.tolist(), self.nodes["share"].tolist(), strict=True))
        kept = tree.decisions.intersection(shares)
        return {node: shares[node] for node in kept if tree is self.tree or place(tree, node) == place(self.tree, node)}

    def sentences(self, tree: Tree) -> list[str]:
        """The findings, in that tree's language."""
        tr, seldom = tree.language, sum(share < SELDOM for share in self.shares_in(tree).values())
        alike = tr("A refit gives {share} of the rows the same class.", share=percent(self.agreement))
        if tree.outcome.is_ranked:
            alike = tr(
                "A refit's predictions agree with the tree's at {score:.2f}, where 1 is the same.", score=self.agreement
            )
        return [
            tr("The tree was fitted again {n} times, each on half of the rows.", n=self.resamples),
            alike,
            tr("Splits that came back less than half the time: {n:,} of {all:,}.", n=seldom, all=len(tree.decisions)),
        ]

    def words(self, tree: Tree) -> pd.DataFrame:
        """`nodes`, as it reads."""
        tr, shares = tree.language, self.shares_in(tree)
        lines = [
            [
                str(node),
                visible(name),
                percent(share) + (" *" if share < SELDOM else "  "),
                _range(low, high, tr),
                "-" if other is None else f"{visible(other)} ({percent(other_share)})",
            ]
            for node, name, share, other, other_share, low, high in self.nodes.itertuples()
            if node in shares
        ]
        headings = [tr("node"), tr("column"), tr("comes back"), tr("cut"), tr("usual other column")]
        return pd.DataFrame(lines, columns=headings)

    @staticmethod
    def note(tr: Language) -> str:
        return tr("A * marks a split that came back less than half the time. A range holds nine in ten of the cuts.")

    def __repr__(self) -> str:
        tr, words = self.tree.language, self.words(self.tree)
        paragraphs = ["\n".join(self.sentences(self.tree))]
        if len(words):
            # The top of the tree matters most.
            shown = words.iloc[sorted(sorted(words.index, key=self._depth)[:_MOST_SHOWN])]
            paragraphs += [table_text(shown, index=False), self.note(tr)]
        if len(used := self.columns["share"].loc[lambda shares: shares > 0]):
            listed = [f"{visible(name)} {percent(share)}" for name, share in used.iloc[:10].items()]
            paragraphs.append(printable(tr("Used anywhere: {columns}.", columns=tr.first_few(listed, len(used)))))
        return "\n\n".join(paragraphs)

    def _depth(self, position: int) -> int:
        return len(self.tree.path(int(self.nodes.index[position])))


def _range(low: Any, high: Any, tr: Language) -> str:
    if low == high:
        return "-" if low is None else threshold_text(low)
    return tr("{low} to {high}", low=threshold_text(low), high=threshold_text(high))


def checked_stability(given: Any) -> Stability | None:
    if not isinstance(given, Stability | None):
        raise GraphtreeTypeError(f"stability is what tree.stability(X, y) returns, not {given!r:.60}.")
    return given
