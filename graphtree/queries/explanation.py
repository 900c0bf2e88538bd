"""Why one row gets its prediction."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from graphtree.language import Language
from graphtree.queries.summaries import event_decimals
from graphtree.table import Feature, Value, plain
from graphtree.text import exact, percent, printable, rounded, visible
from graphtree.tree import (
    ShownBranch,
    ShownBranches,
    Tree,
    blended_outputs,
    encode_cell,
    heaviest_leaf,
    leaves_reached,
    prediction_from,
    reach,
    row_cells,
)

_MOST_LISTED = 5


@dataclass(frozen=True, repr=False)
class Explanation:
    """One row's way through a tree. It prints as sentences.

    Attributes
    ----------
    prediction : class or float
        What the tree predicts for the row.
    probabilities : dict or None
        Each class's probability. None for regression.
    path : list of int
        The nodes from the root to the row's leaf; for a divided row, to its heaviest.
    leaves : dict
        The share of the row in each leaf that it reaches.
    sentences : list of str
        The printed lines.
    """

    prediction: Value
    probabilities: dict[Value, float] | None
    path: list[int]
    leaves: dict[int, float]
    sentences: list[str]

    def __repr__(self) -> str:
        return "\n".join(map(printable, self.sentences))


def explain(tree: Tree, row: Any) -> Explanation:
    cells = row_cells(tree, row)
    leaves = leaves_reached(tree, reach(tree, cells))
    prediction = prediction_from(tree, leaves)
    probabilities = dict(zip(tree.classes, blended_outputs(tree, leaves), strict=False)) or None
    path = tree.path(heaviest_leaf(leaves))
    shown = ShownBranches(tree)
    is_overruled = not leaves.keys().isdisjoint(tree.overruled)
    sentences = [
        _verdict(tree, prediction, probabilities),
        *(_decision(node, shown[child], cells) for node, child in pairwise(path)),
        *([_leaf(tree, path[-1])] if len(leaves) == 1 else _blend(tree, leaves, probabilities)),
        *([] if is_overruled else _costs(tree, prediction, probabilities or {})),
    ]
    return Explanation(prediction, probabilities, path, leaves, sentences)


def _verdict(tree: Tree, prediction: Value, probabilities: Mapping[Value, float] | None) -> str:
    tr = tree.language
    outcome = f"{tree.outcome.prediction_name(tree.target, tr)} = {tree.outcome.label(prediction)}"
    if tree.positive is None or not probabilities:
        return tr("The tree predicts {outcome}.", outcome=outcome)
    return tr(
        "The tree predicts {outcome}, and gives {event} a probability of {chance}.",
        outcome=outcome,
        event=tr.class_name(tree.positive),
        chance=percent(probabilities[tree.positive], event_decimals(tree, tree.positive)),
    )


def _decision(node: int, shown: ShownBranch, cells: Mapping[str, Any]) -> str:
    return shown.language("Node {node}: {answer}.", node=node, answer=_answer(shown, cells))


def _answer(shown: ShownBranch, cells: Mapping[str, Any]) -> str:
    """The row's value, and why it takes this branch."""
    branch, tr = shown.branch, shown.language
    feature = branch.feature
    number = encode_cell(feature, cells)

    def having(value: object) -> str:
        return tr("{name} is {value}", name=feature.name, value=value)

    if feature.means_missing(cells[feature.name]):
        fact = tr("{name} is missing", name=feature.name)
    elif number == branch.flag_value:
        return having(branch.flag_value)
    elif not feature.has_categories:
        fact = having(exact(feature.decode(number)))
        label = (branch if number % 1 else branch.as_shown()).label.replace(", ", f" {tr('and')} ")
        if label == "= -inf":
            return fact
        if label == "any value":
            return tr("{fact}, not missing", fact=fact)
        return tr("{fact}, which is {interval}", fact=fact, interval=label)
    elif number == number and feature.decode(number) in branch.categories:
        cell = plain(cells[feature.name], feature.name)
        category = cell if feature.is_skipped(cell) else feature.decode(number)
        fact = having(feature.word(category, tr))
        others = _few(feature, [value for value in branch.categories if value != category], tr)
        return tr("{fact}, which goes with {others}", fact=fact, others=others) if others else fact
    else:
        value = feature.word(plain(cells[feature.name], feature.name), tr)
        fact = tr("{fact}, which no branch lists", fact=having(value))
    values = _few(feature, branch.categories, tr) or shown.values[0]
    if branch.missing_share < 1:
        return tr(
            "{fact}, so the row is divided: {share} of it takes the branch for {values}",
            fact=fact,
            share=percent(branch.missing_share),
            values=values,
        )
    if branch.is_for_missing:
        return fact
    return tr("{fact}, so the row takes the branch for {values}", fact=fact, values=values)


def _few(feature: Feature, values: Sequence[Value], tr: Language) -> str:
    words = feature.words(values, tr)
    if len(words) > _MOST_LISTED:
        first = _MOST_LISTED - 1
        words = [*(feature.word(value, tr) for value in values[:first]), tr("{n:,} others", n=len(values) - first)]
    return tr.either(words)


def _leaf(tree: Tree, leaf: int) -> str:
    tr = tree.language
    node = tree.node(leaf)
    fact = tr(
        "Leaf {leaf} was set by hand to {label}" if node.pinned else "Leaf {leaf} predicts {label}",
        leaf=leaf,
        label=node.label,
    )
    if not (rows := node.rows):
        return tr("{fact}." if rows is None else "{fact}, though no training row reached it.", fact=fact)
    held = tr.count(rows, "{n} training row", "{n} training rows")
    if node.weight is not None:
        held = tr("{rows} of weight {weight}", rows=held, weight=rounded(node.weight))
    if not node.counts:
        return tr("{fact} and holds {rows}.", fact=fact, rows=held)
    shares = _shares(tree, {label: count / (node.mass or 1) for label, count in node.counts.items()})
    return tr("{fact} and holds {rows}: {shares}.", fact=fact, rows=held, shares=shares)


def _shares(tree: Tree, shares: Mapping[Value, float]) -> str:
    tr = tree.language

    def part(share: float, decimals: int, label: str) -> str:
        return tr("{share} {label}", share=percent(share, decimals), label=label)

    if tree.positive is not None:
        return part(shares[tree.positive], event_decimals(tree, tree.positive), tr.class_name(tree.positive))
    ranked = sorted((item for item in shares.items() if item[1] > 0), key=lambda item: -item[1])
    words = [part(share, tree.rate_decimals, visible(label)) for label, share in ranked[:_MOST_LISTED]]
    rest = sum(share for _, share in ranked[_MOST_LISTED:])
    return tr.comma.join([*words, tr("{share} others", share=percent(rest))] if rest else words)


def _blend(tree: Tree, leaves: Mapping[int, float], probabilities: Mapping[Value, float] | None) -> Iterator[str]:
    tr = tree.language
    ranked = sorted(leaves, key=lambda leaf: -leaves[leaf])
    yield tr("The row ends in {n:,} leaves.", n=len(leaves))
    parts = [(leaves[leaf], _leaf(tree, leaf)) for leaf in ranked[:_MOST_LISTED]]
    if rest := ranked[_MOST_LISTED:]:
        parts.append((sum(leaves[leaf] for leaf in rest), tr.count(len(rest), "{n} other leaf.", "{n} other leaves.")))
    for share, where in parts:
        yield "  " + tr("{share} of it: {where}", share=percent(share), where=where)
    if probabilities:
        yield tr("Weighted by these shares, they give {shares}.", shares=_shares(tree, probabilities))
        if not leaves.keys().isdisjoint(tree.overruled):
            yield tr("For the prediction, a leaf that was set against its probabilities counts wholly for its label.")
    else:
        yield tr("The prediction is their mean, weighted by these shares.")


def _costs(tree: Tree, prediction: Value, probabilities: Mapping[Value, float]) -> Iterator[str]:
    likeliest = max(probabilities, key=probabilities.__getitem__, default=prediction)
    cost = dict(zip(tree.classes, tree.costs, strict=True))
    if likeliest != prediction and cost[prediction] > cost[likeliest]:
        yield tree.language(
            "Class {likeliest} is likelier, but missing {label} costs {ratio:.3g} times as much.",
            likeliest=exact(likeliest),
            label=exact(prediction),
            ratio=cost[prediction] / cost[likeliest],
        )
