"""What the page shows of one node: its rule and figures, its columns by gain, and its rows."""

import math
from decimal import MIN_EMIN, Context, Decimal
from typing import Any

import numpy as np

from graphtree.drawing.cards import curve_plot
from graphtree.drawing.tree_view import inline_key
from graphtree.editing.splitting import at_of_branches, ranked_splits
from graphtree.learning.chaid.crosstabs import SplitTest
from graphtree.outcomes import size_words
from graphtree.queries.measuring import measure_words
from graphtree.table import Feature, Value
from graphtree.text import amount, percent, printable, rounded, shortened, visible
from graphtree.tree import Tree, conditions_at
from graphtree.workbench.counted_tree import CountedTree, Json
from graphtree.workbench.phrases import Words

_PAGE_ROWS = 50
_CURVE_WIDTH = 130


def node_details(counted: CountedTree, node: int) -> Json:
    tree = counted.tree
    own, is_leaf = tree.node(node), tree.is_leaf(node)
    training = counted.training([node])
    samples = {"training": training, "validation": counted.validation([node])}
    figures = {"training": tree.outcome.details(own, tree.language) if own.sums else [], "validation": []}
    if own.sums and (sample := counted.sample):
        figures["validation"] = sample.outcome.sample_words(*sample.tally([node]).sample, tree.language)
    return {
        "node": node,
        "heading": counted.words.say(
            "leaf_heading" if is_leaf else "decision_heading", node=node, label=visible(own.label)
        ),
        "isLeaf": is_leaf,
        "action": own.action,
        "actions": [*filter(None, counted.subject.palette.actions)],
        "isByHand": bool(own.pinned or own.forced),
        "isFlagged": node in counted.subject.flagged,
        "rule": [shortened(printable(condition.text(tree.language))) for condition in conditions_at(tree, node)],
        "samples": [
            {
                "name": name,
                "sizes": " · ".join(
                    size_words(each.rows[0], each.weights[0] if each.is_weighted else None, tree.language)
                ),
                "figure": each.figures(training, named=True)[0],
                "parts": each.class_bars()[0],
                "measures": " · ".join([*figures[name], *measure_words(counted.measures([node])[name])]),
            }
            for name, each in samples.items()
            if each
        ],
        "curve": inline_key(curve_plot(counted.subject, node, _CURVE_WIDTH)) if own.curve else "",
        "classes": [visible(label) for label in tree.classes],
        "prediction": _editable(tree, own.prediction) if is_leaf else None,
        "gainName": _gain_name(counted),
        "columns": _columns(counted, node),
    }


def _gain_name(counted: CountedTree) -> str:
    """The name of the criterion's score. One that has no phrase goes by its name in the table of criteria."""
    if counted.snapshot.view.recipe.merges:
        return counted.words.say("adjusted_p")
    score = counted.snapshot.view.recipe.criterion.score if counted.outcome.criterion is None else "share_explained"
    return counted.words.phrases.get(score, score.replace("_", " "))


def _editable(tree: Tree, prediction: Value) -> float:
    """A class as its position, or a mean as a person would type it."""
    return float(f"{tree.outcome.guesses([prediction])[0]:.6g}")


def gain_text(counted: CountedTree, node: int, gain: float) -> str:
    """A split's gain. A drop in variance has the target's unit squared, so it is given as a share of the node's."""
    if counted.outcome.criterion is None:
        return f"{gain:.4f}" if gain >= 5e-5 or not gain else f"{gain:.0e}"
    return percent(gain / (counted.tree.node(node).impurity or math.inf), 1)


def _evidence(test: SplitTest) -> float:
    return max(-test.log_adjusted, 0)


def p_of_log(log_p: float) -> str:
    """A p-value to two digits, however far it lies below the least float."""
    return format(Decimal(log_p).exp(Context(Emin=MIN_EMIN)), ".4f" if log_p > math.log(1e-3) else ".1e")


def _columns(counted: CountedTree, node: int) -> list[Json]:
    """The columns, by the gain of their best split. One without any comes last, as a person may force one."""
    view = counted.snapshot.view
    ranked = ranked_splits(counted.snapshot, node)
    # Under CHAID a split's merit is minus the log of its adjusted p.
    tests = {each.feature.name: each.merged.test for each in counted.snapshot.candidates(node) if each.merged}
    merits = [_evidence(tests[name]) for name in ranked["feature"]] if view.recipe.merges else ranked["gain"]
    best = max(merits, default=0) or 1

    def line(name: str, at: Any, merit: float) -> Json:
        text = p_of_log(-merit) if view.recipe.merges else gain_text(counted, node, merit)
        return {"at": _at_text(view.features[name], at, counted.words), "gain": text, "share": min(merit / best, 1)}

    found = {
        name: line(name, at, merit) for name, at, merit in zip(ranked["feature"], ranked["at"], merits, strict=True)
    }
    for name in counted.columns:
        found.setdefault(name, {"at": counted.words.say("no_split"), "gain": "", "share": 0})
    tested = None if view.is_leaf(node) else view.split(node).feature.name
    if tested is not None and tested in found:  # It keeps the rank of its best split, but shows the one in use.
        branches = list(view.split(node).branches.values())
        listed = [branch for branch in branches if not branch.is_for_missing]
        merit = counted.tree.node(node).gain or 0
        if view.recipe.merges:
            merit = _evidence(counted.snapshot.stats.test(node, branches))
        found[tested] = line(tested, at_of_branches(listed), merit)
    return [
        {"position": counted.columns[name], "name": visible(name), "isTested": name == tested, **figures}
        for name, figures in found.items()
    ]


def _at_text(feature: Feature, at: Any, words: Words) -> str:
    if at is None:
        return words.say("each_category")
    parts = at if isinstance(at, list) else [at]
    parts = [part for part in parts if part not in ([], math.inf)]  # without a branch of missing values
    if not parts or (len(parts) == 1 and isinstance(parts[0], list)):
        return words.say("only_missing")
    if not isinstance(parts[0], list):
        return words.language.first_few([f"≤ {visible(cut)}" for cut in parts[:3]], len(parts))
    if len(parts) > 2:
        return words.count("n_branches", len(parts))
    few = min(parts, key=len)
    return printable(words.language.first_few(feature.words(few[:3], words.language), len(few)))


def node_rows(counted: CountedTree, node: int, start: int) -> Json:
    """A page of the node's rows. The target, the roles and the columns on the node's path come first."""
    view, places = counted.snapshot.view, counted.columns
    table = view.table
    rows, _, shares = counted.snapshot.stats.parts([node])
    total = len(rows)
    page = np.argsort(rows)[start : start + _PAGE_ROWS]
    rows, shares = rows[page], shares[page]
    targets, *_ = given = view.outcome.given_columns(table.y[rows])
    names = [view.target, *(table.roles.get(role) or counted.words.say(f"field_{role}") for role in view.outcome.roles)]
    columns = [(visible(name), [*map(visible, own.tolist())]) for name, own in zip(names, given, strict=True)]
    amounts = {"field_weight": table.sample_weight, "field_frequency": table.frequency}
    by_row = {key: each[rows] for key, each in amounts.items() if each is not None}
    for key, each in (by_row | ({"share": shares} if (shares != 1).any() else {})).items():
        columns.append((counted.words.say(key), [rounded(value) for value in each.tolist()]))
    on_path = [view.split(above).feature.name for above in view.path(node) if not view.is_leaf(above)]
    for name in dict.fromkeys([*on_path, *places]):
        feature, values = view.features[name], table.values[rows, places[name]].tolist()
        columns.append((visible(name), ["" if math.isnan(x) else visible(feature.decode(x)) for x in values]))
    is_text = {visible(name): feature.has_categories for name, feature in view.features.items()}
    is_text[visible(view.target)] = targets.dtype.kind == "O"
    span = {"first": amount(start + 1), "last": amount(start + len(rows)), "n": amount(total)}
    return {
        "title": counted.words.say("rows_range" if total else "rows_none", node=node, **span),
        "headings": [name for name, _ in columns],
        "isText": [is_text.get(name, False) for name, _ in columns],
        "rows": list(zip(*(cells for _, cells in columns), strict=True)),
        "previous": max(start - _PAGE_ROWS, 0) if start else None,
        "next": start + _PAGE_ROWS if start + _PAGE_ROWS < total else None,
    }
